"""Tracing a static program: operators are noted as it is built, and fetched when it runs."""

from __future__ import annotations

from typing import Any, Callable, Iterator

import numpy as np

from ..patching import find_all
from ..session import Session
from ..tracing import measured
from .fetches import Fetches, fetch_key
from .homes import core, is_new_ir
from .programs import Contents


def _can_be_fetched(value: Any) -> bool:
    """A dense tensor that an operator makes outside any loop or branch."""
    if is_new_ir(value):
        is_dense = value.initialized() and value.is_dense_tensor_type()
        return bool(is_dense and value.block == value.block.program.global_block())
    is_dense = str(value.type).endswith(("LOD_TENSOR", "DENSE_TENSOR"))
    return is_dense and value.block.idx == 0 and not value.persistable


class StaticTrace:
    def __init__(self, session: Session) -> None:
        self.journal, self.tracer = session.journal, session.tracer
        self.classes = (core("framework.Variable"), *find_all("paddle.pir.Value"))
        self.built: list[tuple[Any, dict[str, Any]]] = []
        self.wanted: list[tuple[Any, dict[str, Any]]] = []

    def values(self, value: Any) -> Iterator[Any]:
        if isinstance(value, self.classes):
            if not is_new_ir(value) or value.initialized():
                yield value
        elif isinstance(value, (dict, list, tuple)):
            for item in value.values() if isinstance(value, dict) else value:
                yield from self.values(item)

    def operator(self, name: str, call: Callable[[], Any], args: Any) -> Any:
        if not self.tracer.is_outermost:
            return call()
        with self.journal.observing():
            inputs = self.tracer.makers(map(fetch_key, self.values(args)))
        result = self.tracer.hidden(call)
        with self.journal.observing():
            for value in filter(_can_be_fetched, self.values(result)):
                found = self.tracer.describe(name, inputs, fetch_key(value), value, 0)
                self.built.append((value, found))
        return result

    def layer(self, name: str, call: Callable[[], Any], args: Any, made: list[str]) -> Any:
        """Of one of Paddle's own layers, which need not call a public function."""
        self.tracer.layers.append({"made": made})
        try:
            return self.operator(name, call, args)
        finally:
            self.tracer.layers.pop()

    def fetches(self, contents: Contents) -> list[Any]:
        built = self.built if self.tracer.is_due else []
        own = [(value if is_new_ir(value) else value.name, value, found) for value, found in built]
        self.wanted = [
            (fetch, {**found, "learns": not value.stop_gradient})
            for fetch, value, found in own
            if contents.computes(fetch) and found["name"] != "data"
        ]
        return [fetch for fetch, _ in self.wanted]

    def measure(self, contents: Contents, fetches: Fetches, feed: Any, losses: list[Any]) -> None:
        arrays = [(fetches[fetch], found) for fetch, found in self.wanted]
        fed = {name: fetches[name] for name in contents.inputs if arrays and contents.trains}
        fed.update(feed if isinstance(feed, dict) else {})
        for value, found in self.built if arrays else ():
            if found["name"] == "data" and value.name in fed:
                arrays.append((np.array(fed[value.name]), {**found, "learns": False}))
        for array, found in arrays:
            if array.size and array.dtype.kind in "biuf":
                self.tracer.add({**found, **measured(array)})
        if contents.trains:
            self.tracer.finish(self.tracer.makers(fetch_key(x) for x in losses if x is not None))
