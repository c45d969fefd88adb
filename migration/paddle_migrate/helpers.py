"""The definitions of ``runtime/``, as the text that goes into a user's project."""

import ast
import json
import re
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from .text.patch import Edit, Patched
from .text.source import Source
from .text.wrapping import WIDTH

RUNTIME = Path(__file__).with_name("runtime")
COMPAT = "fluid_compat"
"""The module that holds a project's helpers."""
ADVICE = "ADVICE"
"""The one helper that is no definition: the texts that stand-ins raise."""
_PLAIN = (
    "collections contextlib copy functools gc math operator os paddle pickle random re sys time "
    "types warnings weakref yaml "
)
MODULES = {**{name: name for name in _PLAIN.split()}, "np": "numpy"}
"""What new code may use, and the module that each name stands for."""


@dataclass(frozen=True)
class Helper:
    name: str
    code: str

    @property
    def reads(self) -> tuple[str, ...]:
        """The helpers and modules that it uses."""
        return _reads(self.code)

    @cached_property
    def docstring(self) -> str | None:
        definition = ast.parse(self.code).body[0]
        is_defined = isinstance(definition, ast.FunctionDef | ast.ClassDef)
        return ast.get_docstring(definition) if is_defined else None  # type: ignore[arg-type]


@cache
def _reads(code: str) -> tuple[str, ...]:
    nodes = list(ast.walk(ast.parse(code)))
    own = {n.arg for n in nodes if isinstance(n, ast.arg)}
    own |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    return tuple(dict.fromkeys(n.id for n in nodes if isinstance(n, ast.Name) and n.id not in own))


@cache
def homes() -> dict[str, Path]:
    """The file of each helper."""
    return {
        name: path
        for path in sorted(RUNTIME.glob("*.py"))
        for name in re.findall(r"(?m)^(?:def|class) (\w+)", path.read_text("utf-8"))
    }


@cache
def _defined_in(path: Path) -> dict[str, Helper]:
    source = Source(path.read_text("utf-8"))
    edits = [_plain_signature(source, function) for function in source.all(ast.FunctionDef)]
    edits += (
        Edit(source.end(n.target), source.end(n.annotation)) for n in source.all(ast.AnnAssign)
    )
    patched = Patched(source.text, edits)
    return {
        node.name: Helper(node.name, patched.text[start:end])
        for node in source.tree.body
        if isinstance(node, ast.FunctionDef | ast.ClassDef)
        for start, end in [map(patched.forward, (source.line_start(node), source.line_end(node)))]
    }


def _plain_signature(source: Source, function: ast.FunctionDef) -> Edit:
    """Annotations would make the copy longer, and need imports of their own."""
    assert function.returns
    for argument in ast.walk(function.args):
        if isinstance(argument, ast.arg):
            argument.annotation = None
    listed, margin = ast.unparse(function.args).replace("'", '"'), source.indent(function)
    if len(f"{margin}def {function.name}({listed}):") > WIDTH:
        listed = textwrap.indent(textwrap.fill(listed, WIDTH - len(margin) - 4), f"{margin}    ")
        listed = f"\n{listed}\n{margin}"
    opening = source.text.index("(", source.start(function)) + 1
    return Edit(opening, source.end(function.returns), (listed, ")"))


def named(name: str) -> Helper:
    return _defined_in(homes()[name])[name]


def defined_in(source: Source) -> list[Helper]:
    """Those of a user's file."""
    found = []
    for node in source.tree.body:
        name = getattr(node, "name", None) or getattr(getattr(node, "targets", [0])[0], "id", None)
        if name:
            code = source.text[source.line_start(node) : source.line_end(node)]
            found.append(Helper(name, code.replace("\r\n", "\n")))
    return found


def advice(texts: Mapping[str, str]) -> Helper:
    items = (f"    {json.dumps(name)}: {json.dumps(texts[name])},\n" for name in sorted(texts))
    return Helper(ADVICE, f"{ADVICE} = {{\n{''.join(items)}}}" if texts else f"{ADVICE} = {{}}")


def advice_in(helper: Helper) -> dict[str, str]:
    return dict(ast.literal_eval(helper.code.partition("=")[2].strip()))


def merged(old: Helper | None, new: Helper) -> Helper:
    return advice(advice_in(old) | advice_in(new)) if old and new.name == ADVICE else new


def with_needs(names: Iterable[str], others: Mapping[str, Helper]) -> list[Helper]:
    """These helpers, each after those that it uses. ``others`` go before those of ``runtime/``."""
    found: dict[str, Helper] = {}
    seen: set[str] = set()

    def add(name: str) -> None:
        if name not in seen and (name in others or name in homes()):
            seen.add(name)
            helper = others.get(name) or named(name)
            for needed in helper.reads:
                add(needed)
            found[name] = helper

    for name in names:
        add(name)
    return list(found.values())


def import_line(name: str) -> str:
    return f"import {MODULES[name]}" + f" as {name}" * (MODULES[name] != name)


def module_text(helpers: list[Helper]) -> str:
    """Their imports, and then their definitions."""
    used = {name for helper in helpers for name in helper.reads if name in MODULES}
    outer = used & {"np", "paddle", "yaml"}
    groups = ("\n".join(map(import_line, sorted(names))) for names in (used - outer, outer))
    imports = "\n\n".join(filter(None, groups))
    return "\n\n\n".join(filter(None, (imports, *(helper.code for helper in helpers)))) + "\n"
