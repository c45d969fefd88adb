"""The class that a user's subclass of a batch-norm layer is converted to.

It derives from the subclass and then from our synchronized layer, so the subclass keeps all its
methods and its ``super().forward`` is ours. Its own calls of ``batch_norm`` are intercepted.
"""

import functools
import inspect
import types
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import Module

from . import tracing
from .interception import Interception


@functools.cache
def synchronized_class(plain: Any, sync: Any) -> type[Module]:
    def __reduce_ex__(self: Any, protocol: int) -> tuple[Any, ...]:
        return blank, (plain, sync), self.__getstate__()

    # A model may call any public method in place of forward, and that may reach batch_norm too.
    entries = [
        name
        for name in dir(plain)
        if name == "__call__" or not (name.startswith("_") or hasattr(sync, name))
        if inspect.isfunction(inspect.getattr_static(plain, name))
        and getattr(plain, name) is not getattr(Module, name, None)
    ]
    namespace = {name: _intercepted(getattr(plain, name)) for name in entries}
    # Ours must come before torch's SyncBatchNorm, which has a forward of its own.
    last = (torch.nn.SyncBatchNorm,) if issubclass(plain, torch.nn.SyncBatchNorm) else ()
    cls = types.new_class(
        f"Sync{plain.__name__}",
        (plain, sync, *last),
        exec_body=lambda body: body.update(
            namespace, __module__=__name__, __reduce_ex__=__reduce_ex__
        ),
    )
    cls.forward = _checked(cls.forward)  # type: ignore[attr-defined]
    return cls


def blank(plain: type, sync: type) -> Module:
    """Pickles name this function, because the class has no name that can be imported."""
    return object.__new__(synchronized_class(plain, sync))


def _intercepted(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def intercepted(self: Module, *args: Any, **kwargs: Any) -> Any:
        if not self.training:
            return method(self, *args, **kwargs)
        with Interception(self):
            return method(self, *args, **kwargs)

    return intercepted


def _checked(method: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(method)
    def forward(self: Module, *args: Any, **kwargs: Any) -> Any:
        for x in (*args, *kwargs.values()):
            if tracing.is_symbolic(x):
                if tracing.path_in_trace(self, x):
                    return tracing.record_call(self, x, args, kwargs)
                if self.training:
                    raise tracing.bare_in_training(self)
        if not self.training:
            return method(self, *args, **kwargs)
        interception = Interception(self)
        with interception:
            result = method(self, *args, **kwargs)
        interception.check()
        return result

    return forward
