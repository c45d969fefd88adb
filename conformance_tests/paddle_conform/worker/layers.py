"""Requests of the kinds "batch_norm" and "rank"."""

from __future__ import annotations

from typing import Any

from .framework import Framework
from .outcomes import Json, stage

STATE = {"weight": "weight", "bias": "bias", "mean": "_mean", "variance": "_variance"}


def batch_norm(target: Framework, request: Json) -> Json:
    """Run a layer on some batches. With ``dy``, also go backward and take an SGD step of rate 1."""
    target.resolve(request["layer"]["api"])
    if request.get("needs_gpu_kernel"):
        target.require_sync(1)
    with target.eager():
        layer = prepared(target, request["layer"], request)
        other = target.build(request["layer"]) if request.get("second_layer") else None
        if request.get("mode"):
            getattr(layer, request["mode"])()
        if other is not None:
            other.eval()
        values: Json = {
            "keys": list(layer.state_dict()),
            "parameter_count": len(list(layer.parameters())),
            "mean_name": getattr(layer._mean, "name", None),
            "momentum": layer._momentum,
            "epsilon": layer._epsilon,
            "use_global_stats": layer._use_global_stats,
        }
        values.update(_passes(target, layer, layer, request))
        return {**values, **state_of(target, layer)}


def rank(target: Framework, request: Json) -> Json:
    """One rank's part of a case. With ``converter``, the layer sits deep in a converted model."""
    with target.eager():
        model = layer = prepared(target, request["layer"], request)
        if "converter" in request:
            converter = target.resolve(request["converter"]["api"])
            with stage("build"):
                model = converter(target.sequential(target.sequential(layer)))
            layer = model[0][0]
        if request.get("mode"):
            getattr(model, request["mode"])()
        return {**_passes(target, model, layer, request), **state_of(target, layer)}


def _passes(target: Framework, model: Any, layer: Any, request: Json) -> Json:
    values: Json = {}
    for batch in request["batches"]:
        x = target.tensor(batch, requires_grad="dy" in request)
        with stage("apply"):
            y = model(x)
        values["y"] = target.read(y)
    if "dy" in request:
        values.update(_train(target, layer, x, y, request["dy"]))
    return values


def tensor_of(layer: Any, name: str) -> Any:
    # 1.6 calls the weight _scale, and the bias _bias.
    old = {"weight": "_scale", "bias": "_bias"}.get(name, "")
    return getattr(layer, old if hasattr(layer, old) else STATE[name])


def state_of(target: Framework, layer: Any) -> Json:
    tensors = {name: tensor_of(layer, name) for name in STATE}
    return {name: None if t is None else target.read(t) for name, t in tensors.items()}


def prepared(target: Framework, call: Json, request: Json) -> Any:
    layer = target.build(call)
    for name, values in request.get("state", {}).items():
        target.assign(tensor_of(layer, name), values)
    for name in request.get("freeze", ()):
        target.freeze(tensor_of(layer, name))
    return layer


def _train(target: Framework, layer: Any, x: Any, y: Any, dy: Any) -> Json:
    loss = target.total(y * target.tensor(dy))
    with stage("backward"):
        loss.backward()
    affine = {name: tensor_of(layer, name) for name in ("weight", "bias")}
    values = {f"d_{name}": None if t is None else target.grad_of(t) for name, t in affine.items()}
    values["dx"] = target.grad_of(x)
    target.descend(loss, list(layer.parameters()))
    return values
