"""Each weight of torch as Paddle names it and lays it out, which is how weights are compared."""

from __future__ import annotations

from typing import Any, Callable

from ..patching import find

# It returns a view, so writing to the result writes to the weight.
View = Callable[[Any], Any]
STATISTICS = {
    "running_mean": "_mean",
    "running_var": "_variance",
    "_mean": "_mean",
    "_variance": "_variance",
}


def _third(number: int) -> View:
    return lambda tensor: tensor.chunk(3)[number].t()


def views(module: Any, name: str) -> dict[str, View]:
    nn = find("torch.nn")
    if isinstance(module, nn.Linear) and name in ("weight", "weight_v", "weight_orig"):
        return {name: lambda tensor: tensor.t()}
    if isinstance(module, nn.LayerNorm):
        return {name: lambda tensor: tensor.view(-1)}
    if isinstance(module, nn.MultiheadAttention):
        if name.startswith("in_proj_"):
            return {f"{role}_proj.{name[8:]}": _third(n) for n, role in enumerate("qkv")}
        if name.endswith("_proj_weight"):
            return {name.replace("_weight", ".weight"): lambda tensor: tensor.t()}
    return {STATISTICS.get(name, name): lambda tensor: tensor}
