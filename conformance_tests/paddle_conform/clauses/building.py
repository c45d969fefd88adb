"""Short ways to write cases."""

from typing import Any

from ..model import REFERENCE, Case, Expectation, Json, apis_in
from ..releases import VERSIONS, span
from ..worker.framework import call_of

call = call_of
NAN, INF = float("nan"), float("inf")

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
    GENERATIONS["1.7"]: (*span("up to 1.7"), REFERENCE),
    GENERATIONS["1.8"]: (*span("up to 2.4"), REFERENCE),
    FLUID_SGD: (*span("up to 2.5"), REFERENCE),
    "paddle.fluid.clip.": span("up to 2.4"),
    "paddle.fluid.dygraph.": span("up to 2.4"),
    "paddle.fluid.regularizer.": span("up to 2.4"),
    "paddle.fluid.": span("up to 2.5"),
    "paddle.nn.clip.": span("from 2.5"),
    "paddle.nn.utils.clip_grad_norm_": span("from 2.5"),
    "paddle.nn.utils.": span("from 2.6"),
    "paddle.nn.BatchNorm1D": (*span("from 2.0"), REFERENCE),
    "paddle.nn.BatchNorm2D": (*span("from 2.0"), REFERENCE),
    "paddle.nn.BatchNorm3D": (*span("from 2.0"), REFERENCE),
    "paddle.nn.BatchNorm": span("from 2.0"),
    "paddle_ref.": (REFERENCE,),
    "paddle.": (*span("from 2.0"), REFERENCE),
}


def generation_of(release: str | None) -> str:
    """The newest classes that a release can call. Anything else is asked in those of 2.0."""
    return "1.7" if release in span("up to 1.7") else "1.8" if release in span("1.8") else "2.0"


def is_spelt_for(case: Case, generation: str) -> bool:
    """Whether the case calls that generation's classes, and no other's."""
    others = tuple(start for name, start in GENERATIONS.items() if name != generation)
    return all(
        not api.startswith(others) and api.startswith("paddle.fluid.") == (generation != "2.0")
        for api in case.apis
    )


def parameters(*indices: int) -> list[Json]:
    return [{"parameter": index} for index in indices]


def case(name: str, request: Json, expect: Expectation, without: str = "") -> Case:
    """``without`` is the span of releases that have the names, but not what the case needs."""
    present = {*VERSIONS, REFERENCE} - set(span(without))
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


def signature(name: str, api: str, expect: Expectation, **options: Any) -> Case:
    return case(name, {"kind": "signature", "api": api} | options, expect)


def describe(name: str, built: Json, expect: Expectation) -> Case:
    return case(name, {"kind": "describe", "call": built}, expect)


def clip(name: str, clipper: Json, grads: list[Any], expect: Expectation, **options: Any) -> Case:
    request = {"kind": "clip", "clip": clipper, "grads": grads, "attrs": [{}] * len(grads)}
    # Up to 1.7, GradientClipBy* objects serve static graphs and cannot be called.
    without = "up to 1.7" if clipper["api"].startswith(GENERATIONS["1.8"]) else ""
    if any(isinstance(g, dict) and g.get("dtype") == "bfloat16" for g in grads):
        without = "up to 2.0"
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
    return case(name, request, expect, "up to 1.7" if "needs_keyword" in request else "")


def clipped_step(
    name: str,
    generation: str,
    method: str,
    expect: Expectation,
    optimizer: str = "SGD",
    settings: Json | None = None,
    **options: Any,
) -> Case:
    """A step at rate 1, with the clip given to the optimizer as that generation gives it."""
    name, clipper = f"{name}@{generation}", make_clip(generation, method)
    api = f"paddle.fluid.optimizer.{optimizer}Optimizer"
    if generation == "1.7":
        options["minimize"] = {"grad_clip": clipper}
        return step(name, call(api, 1.0, **settings or {}), expect, **options)
    if generation == "1.8":
        options["needs_keyword"] = "grad_clip"
    else:
        api = f"paddle.optimizer.{optimizer}"
    return step(name, call(api, 1.0, **settings or {}, grad_clip=clipper), expect, **options)


def batch_norm(name: str, layer: Json, x: Any, expect: Expectation, **options: Any) -> Case:
    request = {"kind": "batch_norm", "layer": layer, "batches": [] if x is None else [x]}
    return case(name, request | options, expect)


def convert(name: str, layer: Json, expect: Expectation, **options: Any) -> Case:
    """By default the model is a container that holds ``layer``."""
    request = {"kind": "convert", "api": CONVERT, "layers": [layer], "model": {"children": [0]}}
    return case(name, request | options, expect)
