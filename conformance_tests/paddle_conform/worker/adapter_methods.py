"""A user's adapter: making it, finding its methods, and calling one of them."""

from __future__ import annotations

import difflib
import importlib
import inspect
import unittest
from typing import Any

from .framework import array_of
from .outcomes import Absent, BrokenProtocol, Json, NotRun, stage

METHODS = (
    "clip_by_value",
    "clip_by_norm",
    "clip_by_global_norm",
    "optimizer_step",
    "batch_norm",
    "sync_batch_norm",
    "join_ranks",
    "make_batch_norm",
    "make_container",
    "convert_sync_batchnorm",
    "describe_layer",
    "default_batch_norm",
)


class Adapter:
    def __init__(self, given: Any, device: str) -> None:
        """``given`` is an object, a class, or the ``module:object`` of either."""
        if isinstance(given, str):
            module, _, name = given.partition(":")
            given = getattr(importlib.import_module(module), name)
        else:
            name = getattr(given, "__name__", type(given).__name__)
        is_class = bool(inspect.isclass(given))
        if is_class and "device" in inspect.signature(given).parameters:
            given = given(device=device)
        elif device != "cpu":
            raise TypeError(f"to run on {device}, {name} must be a class with a device argument")
        elif is_class:
            given = given()
        self._object = given
        self.name = str(getattr(given, "name", None) or name)
        self.version = str(getattr(given, "version", "unknown"))
        self.methods = [name for name in METHODS if getattr(given, name, None) is not None]

    def call(
        self, name: str, *arguments: Any, optional: Json | None = None, **keywords: Any
    ) -> Any:
        self.require(name)
        method = getattr(self._object, name)
        signature = inspect.signature(method)
        # By name, not through **keywords: that would accept an option and ignore it.
        for key in optional or ():
            if key not in signature.parameters:
                raise Absent(f"the adapter's {name} has no argument {key}")
        keywords = _arrays({**keywords, **(optional or {})})
        # Outside the stage: a wrong signature is no refusal of the input.
        try:
            signature.bind(*arguments, **keywords)
        except TypeError as error:
            wanted = ", ".join(keywords) or "one argument"
            raise BrokenProtocol(f"the adapter's {name} must take {wanted}: {error}") from None
        with stage("any"):
            try:
                return method(*arguments, **keywords)
            except NotImplementedError as error:
                raise Absent(str(error) or f"{name} is not implemented") from None
            except unittest.SkipTest as error:
                raise NotRun(str(error) or f"{name} cannot run here") from None

    def require(self, *names: str) -> None:
        for name in names:
            if name not in self.methods:
                raise Absent(f"the adapter has no {name}")

    def misspellings(self) -> list[str]:
        """A warning for each method that looks meant for the suite, and will never be called."""
        by_letters = {_letters(name): name for name in METHODS}
        warnings = []
        for name in dir(self._object):
            if name.startswith("_") or name in METHODS:
                continue
            own = inspect.getattr_static(self._object, name, None)
            if not (inspect.isroutine(own) or callable(own)) or inspect.isclass(own):
                continue
            for near in difflib.get_close_matches(_letters(name), by_letters, 1, cutoff=0.6):
                # Beside the right name, it is more likely a helper, unless it is all but the same.
                likeness = difflib.SequenceMatcher(None, _letters(name), near).ratio()
                if by_letters[near] not in self.methods or likeness > 0.88:
                    warnings.append(
                        f"the adapter's {name} is never called; did you mean {by_letters[near]}?"
                    )
        return warnings


def _letters(name: str) -> str:
    return name.replace("_", "").lower()


def _arrays(value: Any) -> Any:
    if isinstance(value, dict):
        if "dtype" in value:
            return array_of(value)
        return {key: _arrays(item) for key, item in value.items()}
    return [_arrays(item) for item in value] if isinstance(value, list) else value
