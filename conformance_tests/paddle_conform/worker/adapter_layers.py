"""Cases about the layers and containers that a user's adapter makes: building, and converting."""

from __future__ import annotations

from typing import Any

from .adapter_methods import Adapter
from .conversion import by_place
from .outcomes import BrokenProtocol, Json

_TENSORS = ("weight", "bias", "mean", "variance")
_OF_A_LAYER = (*_TENSORS, "synchronized", "momentum", "epsilon", "training")


def build(adapter: Adapter, request: Json) -> Json:
    layer = adapter.call("default_batch_norm", optional=request["optional"], **request["arguments"])
    found = _described(adapter, layer, *_OF_A_LAYER)
    return {**_settings(found), **{key: found.get(key) for key in ("keys", "parameter_count")}}


def convert(adapter: Adapter, request: Json) -> Json:
    adapter.require("convert_sync_batchnorm", "make_batch_norm", "describe_layer")
    calls, tree = request["layers"], request["model"]
    layers = [adapter.call(c["method"], optional=c["optional"], **c["arguments"]) for c in calls]

    def assemble(node: Any) -> Any:
        if isinstance(node, int):
            return layers[node]
        ((kind, nodes),) = node.items()
        children = [assemble(child) for child in nodes]
        return children if kind == "list" else adapter.call("make_container", children)

    def described(model: Any, node: Any) -> list[Json]:
        if isinstance(node, int):
            was = f"BatchNorm{calls[node]['arguments']['dimensions']}D"
            return [{**_described(adapter, model, *_OF_A_LAYER), "object": model, "was": was}]
        ((kind, nodes),) = node.items()
        parts = model if kind == "list" else _described(adapter, model, "children")["children"]
        if len(parts) != len(nodes):
            raise BrokenProtocol(f"describe_layer gave {len(parts)} children of {len(nodes)}")
        return [layer for part, child in zip(parts, nodes) for layer in described(part, child)]

    model = result = assemble(tree)
    for _ in range(request["times"]):
        before = described(result, tree)
        result = adapter.call("convert_sync_batchnorm", result)
    after = described(result, tree)
    return {
        **by_place([_compare(old, new) for old, new in zip(before, after)]),
        "in_place": result is model,
        "distinct_layers": len({id(layer["object"]) for layer in after}),
    }


def _described(adapter: Adapter, layer: Any, *keys: str) -> Json:
    found = adapter.call("describe_layer", layer)
    for key in keys:
        if not isinstance(found, dict) or key not in found:
            kind = type(layer).__name__
            raise BrokenProtocol(f"for a {kind}, describe_layer must return a dict with {key}")
    return dict(found)


def _listed(tensor: Any) -> Any:
    if tensor is None:
        return None
    return (tensor if hasattr(tensor, "tolist") else tensor.numpy()).tolist()


def _settings(layer: Json) -> Json:
    tensors = {name: _listed(layer[name]) for name in _TENSORS}
    return {**tensors, **{name: float(layer[name]) for name in ("momentum", "epsilon")}}


def _compare(old: Json, new: Json) -> Json:
    """In the words that the cases use of Paddle's layers."""
    frozen = new.get("frozen", ())
    return {
        **_settings(new),
        "classes": "SyncBatchNorm" if new["synchronized"] else new["was"],
        "same_layer": new["object"] is old["object"],
        "shared": [name for name in _TENSORS if new[name] is old[name]],
        "frozen": [name for name in ("weight", "bias") if name in frozen or new[name] is None],
        "keys_gained": sorted(n for n in _TENSORS if old[n] is None and new[n] is not None),
        "training": bool(new["training"]),
        "data_format": "NCHW" if new.get("channel_axis", 1) == 1 else "NHWC",
        "use_global_stats": new.get("use_global_stats"),
        "hooks": new.get("hooks"),
    }
