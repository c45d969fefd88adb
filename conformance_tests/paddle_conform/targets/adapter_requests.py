"""A case as the arguments of an adapter's method. The protocol is in the manual.

Each function raises ``NotAsked`` for a case that is about Paddle's own names or objects.
"""

from collections.abc import Collection, Sequence
from typing import Any

from ..clauses.building import BATCH_NORM_1D, FLUID_BATCH_NORM, SYNC, clip_class
from ..model import Json
from ..worker.framework import tensor_spec
from ..worker.outcomes import NotAsked

_BOUNDS = {"1.7": ("min_value", "max_value"), "1.8": ("max", "min"), "2.0": ("max", "min")}
_CLIPS = {
    clip_class(generation, method): (name, names)
    for generation, bounds in _BOUNDS.items()
    for method, name, names in (
        ("value", "clip_by_value", bounds),
        ("norm", "clip_by_norm", ("clip_norm",)),
        ("global", "clip_by_global_norm", ("clip_norm",)),
    )
}
_LAYERS = {f"paddle.nn.BatchNorm{n}D": n for n in (1, 2, 3)}
_NO_AFFINE = {"weight_attr": False, "bias_attr": False}
_OPTIMIZERS = ("sgd", "momentum", "adam", "adamw")


def require(condition: object) -> None:
    if not condition:
        raise NotAsked("the case is about Paddle's own Python objects")


def _only(mapping: Json, *keys: str) -> None:
    require(set(mapping) <= set(keys))


def _arguments(call: Json, names: Sequence[str], *keywords: str) -> Json:
    require(len(call["args"]) <= len(names))
    given: Json = dict(zip(names, call["args"], strict=False)) | call["kwargs"]
    _only(given, *names, *keywords)
    return given


def _call(method: str, arguments: Json, **optional: Any) -> Json:
    """An optional keyword is sent only when the case needs it, to a method that names it."""
    needed = {key: value for key, value in optional.items() if value is not None}
    return {"kind": "call", "method": method, "arguments": arguments, "optional": needed}


def _limits(call: Json) -> Json:
    require(call["api"] in _CLIPS)
    method, names = _CLIPS[call["api"]]
    takes_function = call["api"].startswith("paddle.fluid.clip.")
    given = _arguments(call, names, *["need_clip"] * takes_function)
    given = {key.removesuffix("_value"): v for key, v in given.items() if key != "need_clip"}
    if method == "clip_by_value":
        require(given.get("max") is not None)
        if given.get("min") is None:
            given["min"] = -given["max"]
    return {"method": method} | {name: float(limit) for name, limit in given.items()}


def _flags(clip: Json, attrs: Sequence[Json]) -> list[bool]:
    function = clip["kwargs"].get("need_clip", {"all_but": []})
    require(isinstance(function, dict))
    flags = [attr.get("need_clip", n not in function["all_but"]) for n, attr in enumerate(attrs)]
    require(all(isinstance(flag, bool) for flag in flags))
    return flags


def clip(request: Json) -> Json:
    _only(request, "kind", "clip", "grads", "attrs")
    limits = _limits(request["clip"])
    grads = [tensor_spec(grad) for grad in request["grads"]]
    require(all(grad["values"] is not None for grad in grads))
    rows = [grad.get("rows") for grad in grads]
    bfloat16 = any(grad["dtype"] == "bfloat16" for grad in grads)
    for grad in grads:
        if grad.pop("rows", None):
            grad["values"] = [[value] for value in grad["values"]]
        grad["dtype"] = "float32" if bfloat16 else grad["dtype"]
    arguments = {"grads": grads, "need_clip": _flags(request["clip"], request["attrs"])}
    return _call(
        limits.pop("method"),
        arguments | limits,
        sparse_rows=rows if any(rows) else None,
        bfloat16=bfloat16 or None,
    )


def step(request: Json) -> Json:
    common = ("kind", "optimizer", "mode", "grads", "weights", "attrs", "requires")
    _only(request, *common, "needs_keyword", "groups", "backward_again", "minimize")
    minimize: Json = request.get("minimize", {})
    _only(minimize, "grad_clip")
    name = request["optimizer"]["api"].rpartition(".")[2].lower().removesuffix("optimizer")
    keywords = ("grad_clip", "weight_decay", "regularization", "epsilon", "momentum")
    given = _arguments(request["optimizer"], ("learning_rate",), *keywords)
    clipper: Json = given.get("grad_clip") or minimize.get("grad_clip") or {}
    require(request["mode"] == "dygraph" and name in _OPTIMIZERS and clipper)
    # Only the oldest classes go to minimize. With the others, the case is about that method.
    require(bool(minimize) == (".dygraph_grad_clip." in clipper["api"]))
    decay = given["regularization"]["args"][0] if "regularization" in given else 0.0
    rates = [attr.get("learning_rate", 1.0) for attr in request["attrs"]]
    groups = []
    for group in request.get("groups", ()):
        indices = [member["parameter"] for member in group["params"]]
        own = _limits(group["grad_clip"]) if "grad_clip" in group else None
        groups.append({"indices": indices, "clip": own})
        for index in indices:
            rates[index] *= group.get("learning_rate", 1.0)
    arguments = {
        "weights": list(map(tensor_spec, request["weights"])),
        "grads": [grad and tensor_spec(grad) for grad in request["grads"]],
        "need_clip": _flags(clipper, request["attrs"]),
        "clip": _limits(clipper),
        "optimizer": name,
        "learning_rate": given["learning_rate"],
        "weight_decay": given.get("weight_decay", decay),
    }
    return _call(
        "optimizer_step",
        arguments,
        epsilon=given.get("epsilon"),
        rates=rates if set(rates) != {1.0} else None,
        groups=groups or None,
        backward_again=request.get("backward_again"),
    )


def _layer(call: Json, request: Json, *keywords: str) -> tuple[Json, Json]:
    """The keywords that every method for a layer takes, and all that the case gave."""
    require(call["api"] in (*_LAYERS, SYNC, FLUID_BATCH_NORM))
    names = ("channels", "momentum", "epsilon")[: 1 if call["api"] == FLUID_BATCH_NORM else 3]
    given = _arguments(call, names, "momentum", "epsilon", "data_format", "data_layout", *keywords)
    require(None not in given.values())
    start = {"weight": 1, "bias": 0, "mean": 0, "variance": 1}
    state = {key: [fill] * given["channels"] for key, fill in start.items()}
    layout = given.get("data_format") or given.get("data_layout") or "NCHW"
    return {
        **{key: tensor_spec(values) for key, values in (state | request.get("state", {})).items()},
        "momentum": given.get("momentum", 0.9),
        "epsilon": given.get("epsilon", 1e-5),
        "training": request.get("mode") != "eval",
        "channel_axis": 1 if layout[1] == "C" else -1,
    }, given


def batch_norm(request: Json, asked: Collection[str]) -> Json:
    """Without ``x`` and ``dy``, which change from batch to batch and from rank to rank."""
    inputs = ("batches", "dy", "ranks", "state", "mode", "freeze", "converter")
    _only(request, "kind", "layer", *inputs, "needs_gpu_kernel", "cpu_only")
    arguments, given = _layer(request["layer"], request, "use_global_stats")
    # In the old layer, False is the default and follows the mode.
    require(given.get("use_global_stats", True) or request["layer"]["api"] != FLUID_BATCH_NORM)
    synchronized = request["layer"]["api"] == SYNC or "converter" in request
    return _call(
        "sync_batch_norm" if synchronized else "batch_norm",
        arguments,
        use_global_stats=given.get("use_global_stats"),
        frozen=request.get("freeze", []) if {"weight", "bias"} & set(asked) else None,
        converted="converter" in request or None,
    )


def new_layer(request: Json) -> Json:
    call = request["layer"]
    require(call["api"] in (SYNC, BATCH_NORM_1D) and call["kwargs"] in ({}, _NO_AFFINE))
    arguments = {"synchronized": call["api"] == SYNC, "args": call["args"]}
    return _call("default_batch_norm", arguments, affine=False if call["kwargs"] else None)


def convert(request: Json) -> Json:
    layers = []
    for call in request["layers"]:
        require(call["api"] in _LAYERS)
        arguments, given = _layer(call, request, "use_global_stats", "weight_attr", "bias_attr")
        for name in ("weight", "bias"):
            if f"{name}_attr" in given:
                require(given[f"{name}_attr"] is False)
                arguments[name] = None
        layers.append(
            _call(
                "make_batch_norm",
                arguments | {"dimensions": _LAYERS[call["api"]]},
                use_global_stats=given.get("use_global_stats"),
                frozen=request.get("freeze"),
                hook=request.get("hook"),
            )
        )
    times = request.get("times", 1)
    return {"kind": "convert", "layers": layers, "model": request["model"], "times": times}
