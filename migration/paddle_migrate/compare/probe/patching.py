"""Finding and wrapping the parts of Paddle, whose homes differ between releases."""

from __future__ import annotations

import functools
import inspect
import sys
from typing import Any, Callable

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


def core(name: str) -> Any:
    """A name under ``paddle.fluid``, which is ``paddle.base`` from 2.6."""
    return find(f"paddle.base.{name}", f"paddle.fluid.{name}")


def in_dygraph() -> bool:
    """On 2.3, fluid's own function knows only the new engine, which is off."""
    return bool((find("paddle.in_dynamic_mode") or core("framework.in_dygraph_mode"))())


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


def wrap_everywhere(journal: Journal, original: Any, around: Around) -> None:
    """Wraps a function under every name that Paddle has imported it by."""
    wrapper = _wrapper(journal, original, around)
    for module_name, module in list(sys.modules.items()):
        if module_name.split(".")[0] == "paddle" and inspect.ismodule(module):
            for name, value in list(vars(module).items()):
                if value is original:
                    setattr(module, name, wrapper)


def optimizer_bases() -> list[Any]:
    """2.0 has both families."""
    return find_all("paddle.fluid.optimizer.Optimizer", "paddle.optimizer.Optimizer")


def watch_applied_gradients(journal: Journal, see: Callable[[Any, Any], None]) -> None:
    """Calls ``see(parameter, gradient)`` after the clip and before weight decay.

    Every release calls ``append_regularization_ops`` there: a function up to 2.0, then a method.
    """

    def around_at(position: int) -> Around:
        def around(original: Any, *args: Any, **kwargs: Any) -> Any:
            pairs = args[position] if len(args) > position else kwargs["parameters_and_grads"]
            with journal.observing():
                for parameter, gradient in pairs:
                    if gradient is not None:
                        see(parameter, gradient)
            return original(*args, **kwargs)

        return around

    name = "append_regularization_ops"
    for function in find_all(f"paddle.fluid.regularizer.{name}"):
        wrap_everywhere(journal, function, around_at(0))
    for base in optimizer_bases():
        wrap(journal, base, name, around_at(1))
