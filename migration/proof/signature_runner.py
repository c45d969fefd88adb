"""Prints the signatures of APIs under a real release, 1.7 to 3.3.

Usage: python signature_runner.py NAMES.json

NAMES.json has a list for each API: the paths at which it may be found, in order.
"""

import ast
import contextlib
import importlib
import inspect
import json
import re
import sys


def resolve(path):
    found = importlib.import_module("paddle")
    for part in path.split(".")[1:]:
        if inspect.ismodule(found) and not hasattr(found, part):
            importlib.import_module(f"{found.__name__}.{part}")
        found = getattr(found, part)
    return found


def spelled(default):
    """As source. An object that is no literal is given by the name of its type."""
    with contextlib.suppress(ValueError, SyntaxError):
        ast.literal_eval(repr(default))
        return repr(default)
    if re.fullmatch(r"[\w.-]+", str(default)):
        return str(default)
    return getattr(default, "__name__", None) or f"{type(default).__name__}(...)"


def declared(api):
    """Its parameters, without annotations. Raises ValueError for most of what C++ defines."""
    is_class = inspect.isclass(api)
    if is_class and api.__init__ is object.__init__:
        return ""
    signature = inspect.signature(api.__init__ if is_class else api)
    parts = []
    for p in list(signature.parameters.values())[is_class:]:
        if p.kind == p.KEYWORD_ONLY and not any(part.startswith("*") for part in parts):
            parts.append("*")
        stars = {p.VAR_POSITIONAL: "*", p.VAR_KEYWORD: "**"}.get(p.kind, "")
        parts.append(stars + p.name + ("" if p.default is p.empty else f"={spelled(p.default)}"))
    return ", ".join(parts)


def documented(api):
    """The overloads that pybind11 writes into a docstring."""
    function = api.__init__ if inspect.isclass(api) else api
    pattern = r"(?m)^(?:\d+\. )?\w+\((?!\*args)(?:self: [\w.]+(?:, )?)?(.*)\) -> "
    return re.findall(pattern, function.__doc__ or "")


def described(api):
    if inspect.ismodule(api) or not callable(api):
        return {"kind": "module" if inspect.ismodule(api) else "value"}
    kind = "class" if inspect.isclass(api) else "function"
    try:
        return {"kind": kind, "takes": declared(api)}
    except ValueError:
        return {"kind": kind, "overloads": documented(api)}


def outcome(paths):
    for path in paths:
        with contextlib.suppress(ImportError, AttributeError):
            elsewhere = {} if path == paths[0] else {"at": path}
            return {"status": "values", "values": {**described(resolve(path)), **elsewhere}}
    return {"status": "absent", "reason": "no such name"}


if __name__ == "__main__":
    with open(sys.argv[1]) as given:
        print("\n--- outcomes:", json.dumps([outcome(paths) for paths in json.load(given)]))
