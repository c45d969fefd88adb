"""The few things that Paddle and the reference spell differently."""

from __future__ import annotations

import importlib
from abc import ABC, abstractmethod
from contextlib import ExitStack, contextmanager
from typing import Any, ContextManager, Iterator, Sequence

import numpy as np

from .outcomes import Absent, Json, stage


def tensor_spec(spec: Any) -> Json:
    """A tensor in a request: nested lists of float32, or a mapping with ``values``.

    The mapping may add a ``dtype``, the ``shape`` of an empty batch, or ``rows`` for a sparse
    gradient with one value per row.
    """
    return {"dtype": "float32", **(spec if isinstance(spec, dict) else {"values": spec})}


def array_of(spec: Json) -> Any:
    array = np.array(spec["values"], spec["dtype"])
    return array.reshape(spec.get("shape", array.shape))


def call_of(api: str, *args: Any, **kwargs: Any) -> Json:
    """A call in a request."""
    return {"api": api, "args": list(args), "kwargs": kwargs}


def plain(values: Any) -> Any:
    """Nested lists of the shortest decimals that give these floats back."""
    array = np.asarray(values)
    if array.dtype == np.float32:
        array = np.array([float(str(x)) for x in array.ravel()]).reshape(array.shape)
    return array.tolist()


def find(dotted: str) -> Any:
    """The object of that name, importing what it takes."""
    parts = dotted.split(".")
    found: Any = importlib.import_module(parts[0])
    for end, part in enumerate(parts[1:], 2):
        name = ".".join(parts[:end])
        try:
            found = getattr(found, part, None) or importlib.import_module(name)
        except ModuleNotFoundError as error:
            if error.name != name:
                raise
            raise Absent(f"there is no {name}") from None
    return found


@contextmanager
def guarded(*guards: ContextManager[object]) -> Iterator[None]:
    """Enter Paddle's guards, and leave them cleanly even after an exception.

    Up to 1.8 they do not restore anything when one passes through, and the next case would suffer.
    """
    error = None
    with ExitStack() as stack:
        for guard in guards:
            stack.enter_context(guard)
        try:
            yield
        except Exception as caught:
            error = caught
    if error is not None:
        raise error


class Framework(ABC):
    layer_class: Any
    layer_list_class: Any
    sequential: Any

    @abstractmethod
    def resolve(self, api: str) -> Any:
        """The object that stands for a Paddle name. Raises Absent."""

    @abstractmethod
    def eager(self) -> ContextManager[object]:
        """A clean scope for one request in dygraph mode."""

    @abstractmethod
    def tensor(self, spec: Any, requires_grad: bool = False) -> Any: ...

    @abstractmethod
    def parameter(self, name: str, values: Any, attr: Json) -> Any:
        """A float32 parameter, built with ``ParamAttr(**attr)``."""

    @abstractmethod
    def read(self, tensor: Any) -> Any:
        """A tensor as nested lists, dense even if it is sparse."""

    @abstractmethod
    def dtype_of(self, tensor: Any) -> str: ...

    @abstractmethod
    def grad_of(self, tensor: Any) -> Any:
        """Nested lists, or None."""

    @abstractmethod
    def total(self, tensor: Any) -> Any: ...

    @abstractmethod
    def assign(self, tensor: Any, values: Any) -> None: ...

    @abstractmethod
    def descend(self, loss: Any, parameters: list[Any]) -> None:
        """One step of plain SGD at rate 1, after the backward pass."""

    @abstractmethod
    def freeze(self, parameter: Any) -> None: ...

    @abstractmethod
    def is_frozen(self, parameter: Any) -> bool: ...

    @abstractmethod
    def add_forward_hook(self, layer: Any) -> None:
        """Add a hook that does nothing."""

    @abstractmethod
    def count_forward_hooks(self, layer: Any) -> int: ...

    @abstractmethod
    def require_sync(self, ranks: int) -> None:
        """Raises NotRun unless ``SyncBatchNorm`` can compute here, on that many ranks."""

    @abstractmethod
    def join(self, rank: int, size: int, meeting: Json) -> None:
        """Become one rank of a group. ``meeting`` has free ``ports`` and an empty ``folder``."""

    def static_step(self, request: Json) -> Json:
        raise Absent("there is no static graph")

    def poutyne_fit(self, request: Json) -> Json:
        raise Absent("Poutyne trains torch models only")

    def build(self, call: Json, known: Sequence[Any] = (), **more: Any) -> Any:
        """Make the call ``{"api", "args", "kwargs"}``, whose arguments may be calls too.

        ``{"parameter": i}`` is ``known[i]``, and ``{"all_but": [i]}`` is a ``need_clip`` function.
        """
        function = self.resolve(call["api"])
        args = [self.argument(value, known) for value in call["args"]]
        kwargs = {key: self.argument(value, known) for key, value in call["kwargs"].items()}
        with stage("build"):
            return function(*args, **kwargs, **more)

    def argument(self, value: Any, known: Sequence[Any]) -> Any:
        if isinstance(value, list):
            return [self.argument(item, known) for item in value]
        if not isinstance(value, dict):
            return value
        if "api" in value:
            return self.build(value, known)
        if "parameter" in value:
            return known[value["parameter"]]
        if "all_but" in value:
            return lambda p: all(p is not known[index] for index in value["all_but"])
        return {key: self.argument(item, known) for key, item in value.items()}
