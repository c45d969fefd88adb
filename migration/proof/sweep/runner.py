"""row_runner.py with what generated calls need. It runs under a real release, beside that file."""

from __future__ import annotations

import builtins
import re
import signal
import sys
from typing import Any

import numpy as np
import row_runner as base

PLAIN, OBJECTIVE, OUTCOME = dict(base.INPUTS), base.objective, base.outcome
SHAPES = {
    "single": (1,),
    "rank1": (3,),
    "rank3": (2, 3, 4),
    "rank4": (2, 3, 2, 3),
    "rank5": (2, 2, 1, 3, 2),
    "thin": (2, 1),
}
EDGES = (0, 1, 1, -1, 0, 0.5, 6, -3, 3, -0.5, 1.5, 2.5, 0)
SECONDS = 60


def derived(name: str, kind: str) -> Any:
    """An input in another shape or type, or with ties, zeros and the usual bounds for values."""
    plain = PLAIN[name]
    if kind in SHAPES:
        size = int(np.prod(SHAPES[kind]))
        array = np.resize(plain, size)
        if plain.dtype.kind == "f" and name not in base.TARGETS:
            array = array * (1 - np.arange(size) // plain.size * 0.07)
        return array.astype(plain.dtype).reshape(SHAPES[kind])
    if kind == "edges":
        array = np.resize(np.array(EDGES, plain.dtype), plain.size)
        if name == "y":  # Half of it equals x.
            array[1::2] = array[1::2][::-1].copy() - 1
        array = array.reshape(plain.shape)
        return array if plain.min() < 0 else np.minimum(np.abs(array), np.ceil(plain.max()))
    if plain.dtype.kind == "f" and kind.startswith("int"):
        return (np.sign(plain) * np.ceil(np.abs(plain) * 3)).astype(kind)
    return plain.astype(kind)


class Fitting(base.Assign):  # type: ignore[misc]
    """Fixed values, in whatever shape the varied arguments give the parameter."""

    def __call__(self, var: Any, *block: Any) -> Any:
        self._value = base.values(*var.shape, phase=len(var.shape)) / 2
        if re.search("64", str(var.dtype)):
            self._value = self._value.astype("float64")
        return super().__call__(var, *block)


def weights(*shape: int, **options: Any) -> Any:
    return base.Attr(initializer=Fitting(base.values(*shape)), **options)


def outcome(mode: str, example: dict[str, Any]) -> Any:
    """Without gradients if the example says so, or if fluid fails only in computing them."""
    signal.alarm(SECONDS)
    names = sorted(set(re.findall(r"\b([a-z_]+?)__(\w+)", example["code"])))
    made = {f"{name}__{kind}": derived(name, kind) for name, kind in names if name in PLAIN}
    base.INPUTS = {**PLAIN, **made}
    base.TARGETS = tuple(name for name in base.INPUTS if re.match("soft|binary", name))
    losses = []

    def objective(outputs: list[Any]) -> Any:
        losses.append(outputs)
        return None if example.get("forward_only") else OBJECTIVE(outputs)

    base.objective = objective
    found = OUTCOME(mode, example)
    if base.OLD and losses and found["status"] == "raised" and not example.get("forward_only"):
        return {**outcome(mode, {**example, "forward_only": True}), "forward_only": True}
    return found


if __name__ == "__main__":
    vars(builtins)["hidden"] = lambda value: value
    base.weights, base.outcome = weights, outcome
    base.main(*sys.argv[1:])
