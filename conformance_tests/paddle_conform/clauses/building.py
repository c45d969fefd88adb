"""Short ways to write cases."""

from collections.abc import Sequence
from typing import Any

from ..model import REFERENCE, Case, Expectation, Json, apis_in
from ..releases import VERSIONS, between

NAN, INF = float("nan"), float("inf")
ALL = VERSIONS
UP_TO_17 = between("1.6.1", "1.7.2")
UP_TO_18 = between("1.6.1", "1.8.5")
UP_TO_20 = between("1.6.1", "2.0.0")
UP_TO_26 = between("1.6.1", "2.6.2")
ONLY_20, ONLY_33 = ("2.0.0",), ("3.3.1",)
FROM_18 = between("1.8.5", "3.3.1")
FROM_20 = between("2.0.0", "3.3.1")
FROM_26 = between("2.6.2", "3.3.1")

GENERATIONS = {
    "1.7": "paddle.fluid.dygraph_grad_clip.GradClipBy",
    "1.8": "paddle.fluid.clip.GradientClipBy",
    "2.0": "paddle.nn.ClipGradBy",
}
METHODS = {"value": "Value", "norm": "Norm", "global": "GlobalNorm"}
FLUID_SGD = "paddle.fluid.optimizer.SGDOptimizer"
SGD = "paddle.optimizer.SGD"
FLUID_BATCH_NORM = "paddle.fluid.dygraph.BatchNorm"
BATCH_NORM_1D = "paddle.nn.BatchNorm1D"
SYNC = "paddle.nn.SyncBatchNorm"
CONVERT = f"{SYNC}.convert_sync_batchnorm"

# Which targets have a name, by its start; the first match counts. The judge holds every target
# to this table, so that an API cannot go missing unnoticed.
_PRESENT = {
    GENERATIONS["1.7"]: (*UP_TO_17, REFERENCE),
    GENERATIONS["1.8"]: (*UP_TO_20, REFERENCE),
    FLUID_SGD: (*UP_TO_20, REFERENCE),
    "paddle.fluid.": UP_TO_20,
    "paddle.nn.clip.": FROM_26,
    "paddle.nn.utils.": FROM_26,
    "paddle.nn.BatchNorm1D": (*FROM_20, REFERENCE),
    "paddle.nn.BatchNorm2D": (*FROM_20, REFERENCE),
    "paddle.nn.BatchNorm3D": (*FROM_20, REFERENCE),
    "paddle.nn.BatchNorm": FROM_20,
    "paddle_ref.": (REFERENCE,),
    "paddle.": (*FROM_20, REFERENCE),
}


def call(api: str, *args: Any, **kwargs: Any) -> Json:
    return {"api": api, "args": list(args), "kwargs": kwargs}


def parameters(*indices: int) -> list[Json]:
    return [{"parameter": index} for index in indices]


def case(name: str, request: Json, expect: Expectation, without: Sequence[str] = ()) -> Case:
    present = {*ALL, REFERENCE} - set(without)
    if request.get("paddle_only"):
        present -= {REFERENCE}
    for api in apis_in(request):
        present &= set(next(have for start, have in _PRESENT.items() if api.startswith(start)))
    return Case(name, request, expect, frozenset(present))


def clip_class(generation: str, method: str) -> str:
    return GENERATIONS[generation] + METHODS[method]


def make_clip(generation: str, method: str, limit: Any = 1, **kwargs: Any) -> Json:
    """The documented argument mapping. For "value", ``limit`` is ``(min, max)`` or one bound."""
    args = [limit]
    if method == "value":
        low, high = limit if isinstance(limit, tuple) else (None, limit)
        args = [low, high] if generation == "1.7" else [high] if low is None else [high, low]
    return call(clip_class(generation, method), *args, **kwargs)


def signature(name: str, api: str, expect: Expectation) -> Case:
    return case(name, {"kind": "signature", "api": api}, expect)


def describe(name: str, built: Json, expect: Expectation) -> Case:
    return case(name, {"kind": "describe", "call": built}, expect)


def clip(name: str, clipper: Json, grads: list[Any], expect: Expectation, **options: Any) -> Case:
    request = {"kind": "clip", "clip": clipper, "grads": grads, "attrs": [{}] * len(grads)}
    # Up to 1.7, GradientClipBy* objects serve static graphs and cannot be called.
    without = UP_TO_17 if clipper["api"].startswith(GENERATIONS["1.8"]) else ()
    if any(isinstance(g, dict) and g.get("dtype") == "bfloat16" for g in grads):
        without = UP_TO_20
    return case(name, request | options, expect, without)


def each_generation(
    name: str, method: str, limit: Any, grads: list[Any], expect: Expectation, **options: Any
) -> list[Case]:
    return [
        clip(f"{name}@{generation}", make_clip(generation, method, limit), grads, expect, **options)
        for generation in GENERATIONS
    ]


def step(name: str, optimizer: Json, expect: Expectation, **options: Any) -> Case:
    """By default two weights of 0, with gradients 3 and 4, in dygraph mode."""
    request: Json = {"kind": "step", "optimizer": optimizer, "mode": "dygraph"}
    request |= {"grads": [[3], [4]]} | options
    count = len(request["grads"])
    request = {"weights": [[0]] * count, "attrs": [{}] * count} | request
    request["requires"] = sorted(set(apis_in(request)))
    if request["mode"] == "static":
        request["paddle_only"] = True
    return case(name, request, expect)


def batch_norm(name: str, layer: Json, x: Any, expect: Expectation, **options: Any) -> Case:
    request = {"kind": "batch_norm", "layer": layer, "batches": [] if x is None else [x]}
    return case(name, request | options, expect)


def convert(name: str, layer: Json, expect: Expectation, **options: Any) -> Case:
    """By default the model is a container that holds ``layer``."""
    request = {"kind": "convert", "api": CONVERT, "layers": [layer], "model": {"children": [0]}}
    return case(name, request | options, expect)
