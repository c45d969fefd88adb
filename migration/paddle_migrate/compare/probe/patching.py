"""Finding and wrapping the parts of a framework, whose homes differ between releases."""

from __future__ import annotations

import functools
import importlib.machinery
import inspect
import sys
from typing import Any, Callable, Container, Iterable

from .journal import Journal

# Takes the original function, then the arguments of the call.
Around = Callable[..., Any]


def find_all(*names: str) -> list[Any]:
    """The distinct objects among these dotted names. It imports nothing."""
    found: list[Any] = []
    for name in names:
        path, *parts = name.split(".")
        thing: Any = sys.modules.get(path)
        for part in parts:
            path = f"{path}.{part}"
            thing = sys.modules.get(path) or getattr(thing, part, None)
        if thing is not None and not any(thing is other for other in found):
            found.append(thing)
    return found


def find(*names: str) -> Any:
    return next(iter(find_all(*names)), None)


def _wrapper(journal: Journal, original: Any, around: Around) -> Any:
    @functools.wraps(original)
    def wrapper(*args: Any, **kwargs: Any) -> Any:
        if not journal.listening:
            return original(*args, **kwargs)
        return around(original, *args, **kwargs)

    return wrapper


def wrap(journal: Journal, owner: Any, name: str, around: Around) -> None:
    """Wraps a method or a module's function, if this release has it."""
    original = getattr(owner, name, None)
    if original is not None:
        setattr(owner, name, _wrapper(journal, original, around))


def wrap_everywhere(journal: Journal, package: str, pairs: Iterable[tuple[Any, Around]]) -> None:
    """Wraps each function under every name that the package has imported it by."""
    wrappers = {id(function): _wrapper(journal, function, around) for function, around in pairs}
    for module_name, module in list(sys.modules.items()):
        if module_name.split(".")[0] == package and inspect.ismodule(module):
            names = vars(module)
            names.update({k: wrappers[id(v)] for k, v in names.items() if id(v) in wrappers})


def arguments(function: Any, args: Any, kwargs: Any) -> dict[str, Any]:
    """By name, with the defaults. Empty if the call does not fit the signature."""
    try:
        bound = inspect.signature(function).bind(*args, **kwargs)
    except (TypeError, ValueError):
        return {}
    bound.apply_defaults()
    return dict(bound.arguments)


class ImportHook:
    """Runs the import of these modules through ``around``, which is given a function to call."""

    def __init__(self, names: Container[str], around: Callable[[Callable[[], None]], None]) -> None:
        self.names, self.around = names, around
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name not in self.names:
            return None
        others = [finder for finder in sys.meta_path if not isinstance(finder, ImportHook)]
        specs = (f.find_spec(name, path) for f in others if hasattr(f, "find_spec"))
        spec: Any = next(filter(None, specs), None)
        if spec is not None and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            loader: Any = spec.loader
            execute = loader.exec_module
            loader.exec_module = lambda module: self.around(lambda: execute(module))
        return spec
