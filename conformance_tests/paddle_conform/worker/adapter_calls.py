"""Calls a user's adapter. It gets NumPy arrays, and may return anything that NumPy can read."""

from __future__ import annotations

import importlib
import inspect
import os
import platform
import sys
from typing import Any

import numpy as np

from .framework import plain
from .outcomes import Absent, Json, outcome_of, stage


class AdapterCalls:
    def __init__(self, spec: str, device: str) -> None:
        module, _, name = spec.partition(":")
        sys.path.insert(0, os.getcwd())
        found = getattr(importlib.import_module(module), name)
        is_class = bool(inspect.isclass(found))
        if is_class and "device" in inspect.signature(found).parameters:
            found = found(device=device)
        elif device != "cpu":
            raise TypeError(f"to run on {device}, {spec} must be a class with a device argument")
        elif is_class:
            found = found()
        self._adapter = found
        self._name = str(getattr(found, "name", name))

    def provenance(self) -> Json:
        return {
            "adapter": self._name,
            "version": str(getattr(self._adapter, "version", "unknown")),
            "python": platform.python_version(),
        }

    def answer(self, request: Json) -> Json:
        return outcome_of(lambda: self._call(request["method"], request["arguments"]))

    def _call(self, name: str, arguments: Json) -> Json:
        method = getattr(self._adapter, name, None)
        if method is None:
            raise Absent(f"the adapter has no {name}")
        keywords = {key: _arrays(value) for key, value in arguments.items()}
        # Outside the stage: a wrong signature is no refusal of the input.
        inspect.signature(method).bind(**keywords)
        with stage("any"):
            try:
                result = method(**keywords)
            except NotImplementedError as error:
                raise Absent(str(error) or f"{name} is not implemented") from None
        if name == "batch_norm":
            if not isinstance(result, dict):
                raise TypeError(f"batch_norm must return a dict, not {type(result).__name__}")
            return {key: plain(value) for key, value in result.items()}
        if not isinstance(result, (list, tuple)):
            raise TypeError(f"{name} must return a list of arrays, not {type(result).__name__}")
        return {
            "grads": [plain(grad) for grad in result],
            "dtypes": [str(np.asarray(grad).dtype) for grad in result],
        }


def _arrays(value: Any) -> Any:
    if isinstance(value, dict):
        return np.array(value["values"], value["dtype"])
    return [_arrays(item) for item in value] if isinstance(value, list) else value
