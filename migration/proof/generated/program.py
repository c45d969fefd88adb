"""From a recipe to the files of its program, and the lines that each habit is responsible for."""

import re
from collections import defaultdict
from typing import NamedTuple

from .recipe import Recipe
from .slots import MARK, Slots
from .spelling import spelled

MAIN = "main.py"
# Each is the slot NAME_py, and may use what those before it define.
_MODULES = ("common", "reader", "nets", "solver", "checkpoint", "evaluation", "engine", "main")
_LIBRARIES = {
    "contextlib": "import contextlib",
    "functools": "import functools",
    "json": "import json",
    "os": "import os",
    "pickle": "import pickle",
    "np": "import numpy as np",
}


class Line(NamedTuple):
    file: str
    number: int


class Program(NamedTuple):
    files: dict[str, bytes]
    responsible: dict[Line, set[str]]


def write(recipe: Recipe) -> Program:
    slots = Slots(recipe)
    codes = {name: code for name in _MODULES if (code := slots[f"{name}_py"])}
    if not slots["import_line"]:
        codes = {"main": "\n".join(codes.values())}
    package = slots["package"]
    files = {f"{package}/__init__.py": b""} if package else {}
    responsible: dict[Line, set[str]] = defaultdict(set)
    homes: dict[str, str] = {}
    for module, code in codes.items():
        path = f"{package}/{module}.py" if package and module != "main" else f"{module}.py"
        header = f"# release: {recipe.release}\n" * (path == MAIN)
        lines = (header + _spaced(_with_imports(code, homes, slots))).splitlines()
        for number, line in enumerate(lines, 1):
            for habit in MARK.findall(line):
                responsible[Line(path, number)].add(habit)
        files[path] = "".join(f"{MARK.sub('', line)}\n" for line in lines).encode()
        homes |= dict.fromkeys(re.findall(r"(?m)^(?:def |class |(?=\w+ = ))(\w+)", code), module)
    return Program(files, dict(responsible))


def _with_imports(code: str, homes: dict[str, str], slots: Slots) -> str:
    code, of_paddle = spelled(code, slots["spelling"])
    imports = [line for name, line in _LIBRARIES.items() if re.search(rf"(?<![\w.]){name}\.", code)]
    imports += of_paddle
    for name, module in homes.items():
        use = re.compile(rf"(?<![\w.\"/!]){name}\b(?!=)")
        if use.search(code):
            imports.append(slots["import_line"].format(module=module, name=name))
            code = use.sub(slots["imported_name"].format(module=module, name=name), code)
    return "\n".join((*dict.fromkeys(imports), "", code))


def _spaced(code: str) -> str:
    code = re.sub(r"(?m)^((?:@.*\n)*(?:def|class) )", r"\n\n\1", code)
    return re.sub(r"\n{4,}", "\n\n\n", code).lstrip("\n")
