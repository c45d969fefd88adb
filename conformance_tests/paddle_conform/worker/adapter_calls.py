"""Answers requests with a user's adapter, which may return anything that NumPy can read."""

from __future__ import annotations

import platform
from typing import Any

import numpy as np

from . import adapter_layers
from .adapter_methods import Adapter
from .framework import plain
from .outcomes import BrokenProtocol, Json, outcome_of


class AdapterCalls:
    def __init__(self, given: Any, device: str) -> None:
        self._adapter = Adapter(given, device)
        self.offers = {"methods": self._adapter.methods, "warnings": self._adapter.misspellings()}

    def provenance(self) -> Json:
        return {
            "adapter": self._adapter.name,
            "version": self._adapter.version,
            "python": platform.python_version(),
        }

    def answer(self, request: Json) -> Json:
        return outcome_of(lambda: self._values(request))

    def _values(self, request: Json) -> Json:
        if request["kind"] == "convert":
            return adapter_layers.convert(self._adapter, request)
        if request.get("method") == "default_batch_norm":
            return adapter_layers.build(self._adapter, request)
        if request["kind"] == "join":
            address = f"127.0.0.1:{request['meeting']['ports'][0]}"
            self._adapter.call(
                "join_ranks", rank=request["rank"], size=request["size"], address=address
            )
            return {}
        name, arguments = request["method"], request["arguments"]
        result = self._adapter.call(name, optional=request["optional"], **arguments)
        if name == "optimizer_step":
            lists = _checked(name, result, dict)
            return {
                key: [_numbers(name, item) for item in _checked(f"as {key}, {name}", items, list)]
                for key, items in lists.items()
            }
        if name == "batch_norm":
            return {"ranks": [_of_a_layer(name, result)]}
        results = _checked(name, result, list)
        if name == "sync_batch_norm":
            if len(results) != len(arguments["x"]):
                raise BrokenProtocol(f"{name} must return a dict for each batch in x")
            return {"ranks": [_of_a_layer(f"for each rank, {name}", own) for own in results]}
        if "bfloat16" in request["optional"]:  # NumPy cannot read these, so each reads itself.
            dtypes = [str(grad.dtype).rpartition(".")[2] for grad in results]
            return {"grads": [grad.tolist() for grad in results], "dtypes": dtypes}
        dtypes = [str(np.asarray(grad).dtype) for grad in results]
        return {"grads": [_numbers(name, grad) for grad in results], "dtypes": dtypes}


def _of_a_layer(name: str, result: Any) -> Json:
    return {key: _numbers(name, value) for key, value in _checked(name, result, dict).items()}


def _numbers(name: str, array: Any) -> Any:
    if array is not None and np.asarray(array).dtype.kind not in "fiub":
        raise BrokenProtocol(f"{name} must return arrays of numbers, not {type(array).__name__}")
    return plain(array)


def _checked(name: str, result: Any, kind: type) -> Any:
    if not isinstance(result, (list, tuple) if kind is list else kind):
        raise BrokenProtocol(f"{name} must return a {kind.__name__}, not {type(result).__name__}")
    return result
