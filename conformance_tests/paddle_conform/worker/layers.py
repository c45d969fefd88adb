"""Requests of the kinds "batch_norm" and "convert"."""

from __future__ import annotations

from typing import Any

from .framework import Framework
from .outcomes import Json, stage

_STATE = {"weight": "weight", "bias": "bias", "mean": "_mean", "variance": "_variance"}


def batch_norm(target: Framework, request: Json) -> Json:
    """Run a layer on some batches. With ``dy``, also go backward and take an SGD step of rate 1."""
    target.resolve(request["layer"]["api"])
    if request.get("needs_gpu_kernel"):
        target.require_gpu_kernel()
    with target.eager():
        layer = _prepared(target, request["layer"], request)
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
        for batch in request["batches"]:
            x = target.tensor(batch, requires_grad="dy" in request)
            with stage("apply"):
                y = layer(x)
            values["y"] = target.read(y)
        if "dy" in request:
            values.update(_train(target, layer, x, y, request["dy"]))
        return {**values, **_state(target, layer)}


def _tensor(layer: Any, name: str) -> Any:
    # 1.6 calls the weight _scale, and the bias _bias.
    old = {"weight": "_scale", "bias": "_bias"}.get(name, "")
    return getattr(layer, old if hasattr(layer, old) else _STATE[name])


def _state(target: Framework, layer: Any) -> Json:
    tensors = {name: _tensor(layer, name) for name in _STATE}
    return {name: None if t is None else target.read(t) for name, t in tensors.items()}


def _prepared(target: Framework, call: Json, request: Json) -> Any:
    layer = target.build(call)
    for name, values in request.get("state", {}).items():
        target.assign(_tensor(layer, name), values)
    for name in request.get("freeze", ()):
        target.freeze(_tensor(layer, name))
    return layer


def _train(target: Framework, layer: Any, x: Any, y: Any, dy: Any) -> Json:
    loss = target.total(y * target.tensor(dy))
    with stage("backward"):
        loss.backward()
    affine = {name: _tensor(layer, name) for name in ("weight", "bias")}
    values = {f"d_{name}": None if t is None else target.grad_of(t) for name, t in affine.items()}
    values["dx"] = target.grad_of(x)
    target.descend(loss, list(layer.parameters()))
    return values


def convert(target: Framework, request: Json) -> Json:
    """Convert a model. Most values are lists, with an entry for each place that holds a layer.

    ``model`` is an index into ``layers``, or ``{"children" | "list" | "layer_list": [models]}``.
    """
    converter = target.resolve(request["api"])
    with target.eager():
        calls = [
            dict(call, kwargs=target.argument(call["kwargs"], ())) for call in request["layers"]
        ]
        layers = [_prepared(target, call, request) for call in calls]
        if request.get("hook"):
            for layer in layers:
                target.add_forward_hook(layer)
        model = result = _assemble(target, request["model"], layers)
        if request.get("mode"):
            getattr(model, request["mode"])()
        for _ in range(request.get("times", 1)):
            before = _layers_in(result, request["model"])
            with stage("apply"):
                result = converter(result)
        after = _layers_in(result, request["model"])
        rows = [_compare(target, old, new) for old, new in zip(before, after)]
        return {
            **{key: [row[key] for row in rows] for key in rows[0]},
            "in_place": result is model,
            "distinct_layers": len({id(layer) for layer in after}),
            "attr_name": getattr(calls[0]["kwargs"].get("weight_attr"), "name", None),
        }


def _assemble(target: Framework, node: Any, layers: list[Any]) -> Any:
    if isinstance(node, int):
        return layers[node]
    ((kind, nodes),) = node.items()
    children = [_assemble(target, child, layers) for child in nodes]
    if kind != "children":
        return children if kind == "list" else target.layer_list_class(children)
    parent = target.layer_class()
    for index, child in enumerate(children):
        setattr(parent, f"child{index}", child)
    return parent


def _layers_in(model: Any, node: Any) -> list[Any]:
    if isinstance(node, int):
        return [model]
    ((kind, nodes),) = node.items()
    found = []
    for index, child in enumerate(nodes):
        part = getattr(model, f"child{index}") if kind == "children" else model[index]
        found += _layers_in(part, child)
    return found


def _compare(target: Framework, old: Any, new: Any) -> Json:
    return {
        **_state(target, new),
        "classes": type(new).__name__,
        "same_layer": new is old,
        "shared": [name for name in _STATE if _tensor(new, name) is _tensor(old, name)],
        "frozen": [n for n in ("weight", "bias") if target.is_frozen(_tensor(new, n))],
        "keys_gained": sorted(set(new.state_dict()) - set(old.state_dict())),
        "training": new.training,
        "momentum": new._momentum,
        "epsilon": new._epsilon,
        "data_format": getattr(new, "_data_format", None),
        "use_global_stats": new._use_global_stats,
        "hooks": target.count_forward_hooks(new),
    }
