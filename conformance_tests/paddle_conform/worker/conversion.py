"""Requests of the kind "convert"."""

from __future__ import annotations

from typing import Any

from .framework import Framework
from .layers import STATE, prepared, state_of, tensor_of
from .outcomes import Json, stage


def convert(target: Framework, request: Json) -> Json:
    """Convert a model. Most values are lists, with an entry for each place that holds a layer.

    ``model`` is an index into ``layers``, or ``{"children" | "list" | "layer_list": [models]}``.
    """
    converter = target.resolve(request["api"])
    with target.eager():
        calls = [
            dict(call, kwargs=target.argument(call["kwargs"], ())) for call in request["layers"]
        ]
        layers = [prepared(target, call, request) for call in calls]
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
        return {
            **by_place([_compare(target, old, new) for old, new in zip(before, after)]),
            "in_place": result is model,
            "distinct_layers": len({id(layer) for layer in after}),
            "attr_name": getattr(calls[0]["kwargs"].get("weight_attr"), "name", None),
        }


def by_place(rows: list[Json]) -> Json:
    return {key: [row[key] for row in rows] for key in rows[0]}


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
        **state_of(target, new),
        "classes": type(new).__name__,
        "same_layer": new is old,
        "shared": [name for name in STATE if tensor_of(new, name) is tensor_of(old, name)],
        "frozen": [n for n in ("weight", "bias") if target.is_frozen(tensor_of(new, n))],
        "keys_gained": sorted(set(new.state_dict()) - set(old.state_dict())),
        "training": new.training,
        "momentum": new._momentum,
        "epsilon": new._epsilon,
        "data_format": getattr(new, "_data_format", None),
        "use_global_stats": new._use_global_stats,
        "hooks": target.count_forward_hooks(new),
    }
