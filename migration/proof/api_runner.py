"""Prints every name of the ``paddle`` package under a real release, 1.6 to 3.3."""

import contextlib
import importlib
import inspect
import json
import pkgutil
import re
import sys

import paddle
from signature_runner import declared

# Of these, only the existence is recorded.
CLOSED = re.compile(
    r".*\.(tests?|libs|include|proto|__main__|\w+_pb2|passes|sot|cinn\w*|tensorrt|decomposition"
    r"|pir|_pir_ops|ir|auto_parallel|auto_tuner|ps|launch|parameter_server|meta_optimizers|runtime"
    r"|elastic|_typing|core_(no)?avx|libpaddle|gast|(dy2static|dygraph_to_static)\.(?!program_)\w+"
    r"|communication\.stream\.\w+|slim\.(?!quantization)\w+|incubate\.(fleet|distributed|cc))$"
)
CLASSES = (
    *("Tensor", "nn.Layer", "optimizer.Optimizer", "optimizer.lr.LRScheduler", "amp.GradScaler"),
    *("static.Executor", "static.Program", "static.CompiledProgram", "io.DataLoader", "Model"),
    *("inference.Config", "framework.core.VarDesc", "framework.core.VarDesc.VarType"),
)
_ABSENT = object()


def is_own(name):
    return f"{name}.".startswith("paddle.")


def name_of(module):
    """``core`` and ``_C_ops`` copy all of another module, its ``__name__`` too."""
    if sys.modules.get(module.__name__) is module:
        return module.__name__
    return next((name for name, one in sys.modules.items() if one is module), module.__name__)


def behind(thing, path):
    """The module that a proxy stands for, as ``paddle.tensor`` does once it can be called too."""
    module = sys.modules.get(path)
    if module is None or inspect.ismodule(thing) or not hasattr(type(thing), "__getattr__"):
        return thing
    public = [name for name in vars(module) if not name.startswith("_")]
    return module if all(hasattr(thing, name) for name in public) else thing


def members_of(module):
    named = (pair for pair in vars(module).items() if not pair[0].startswith("__"))
    return {name: behind(thing, f"{module.__name__}.{name}") for name, thing in list(named)}


def walk():
    """The modules, each with its members, or with None if it is closed or does not load."""
    loaded = {name: module for name, module in sys.modules.items() if is_own(name)}
    # Importing a module may hide a function of the same name in its package.
    before = {name: members_of(module) for name, module in loaded.items()}
    modules, found, waiting = {}, {}, ["paddle"]
    for name in waiting:
        if name in found:
            continue
        found[name] = None
        if CLOSED.match(name):
            continue
        try:
            module = loaded.get(name) or importlib.import_module(name)
        except BaseException:
            continue
        modules[name] = module
        found[name] = before.get(name) or members_of(module)
        inner = pkgutil.iter_modules(vars(module).get("__path__", []))
        waiting += sorted(f"{name}.{entry.name}" for entry in inner)
    return modules, found, set(loaded)


def classes():
    for path in CLASSES:
        found = paddle
        for part in path.split("."):
            found = getattr(found, part, None)
        if inspect.isclass(found):
            yield f"paddle.{path}", found


def signature(thing):
    """None where C++ defines it, since a declaration for the docs may not be what it reads."""
    function = thing.__init__ if inspect.isclass(thing) else thing
    with contextlib.suppress(ValueError, TypeError):
        inner = inspect.unwrap(function)
        if inspect.isfunction(inner) or inspect.ismethod(inner):
            return declared(thing)
    return None


def described(thing):
    """None for what another library defines."""
    if inspect.ismodule(thing):
        return {"kind": "module", "home": name_of(thing)} if is_own(name_of(thing)) else None
    if not (inspect.isclass(thing) or inspect.isroutine(thing)):
        is_foreign = type(thing).__module__ in ("typing", "__future__", "logging")
        return None if is_foreign else {"kind": "value"}
    home = getattr(thing, "__module__", None)
    if isinstance(home, str) and home in sys.modules and not home.startswith("paddle"):
        is_wrapper = hasattr(thing, "__wrapped__")
        if not is_wrapper and hasattr(sys.modules[home], getattr(thing, "__name__", "")):
            return None
    kind = "class" if inspect.isclass(thing) else "def"
    return {"kind": kind, "id": id(thing), "from": str(home), "takes": signature(thing)}


def main():
    modules, found, loaded = walk()
    result = {}
    for name, members in found.items():
        entry = result[name] = {"loaded": name in loaded, "members": None}
        if members is not None:
            listed = vars(modules[name]).get("__all__", ())
            entry["listed"] = [item for item in listed if isinstance(item, str)]
            entry["package"] = "__path__" in vars(modules[name])
            entry["members"] = {key: described(thing) for key, thing in members.items()}
    kept = []  # So that no two objects get one id.
    for path, cls in classes():
        members = {key: getattr(cls, key, _ABSENT) for key in dir(cls) if not key.startswith("__")}
        kept.append(members)
        about = {key: described(thing) for key, thing in members.items() if thing is not _ABSENT}
        result[path] = {"class": id(cls), "members": about}
    print("\n--- outcomes:", json.dumps(result))


if __name__ == "__main__":
    main()
