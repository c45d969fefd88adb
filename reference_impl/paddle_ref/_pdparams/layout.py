"""Where Paddle's layers name or lay out a weight differently from torch's."""

import re
from collections.abc import Mapping

from torch import Tensor, nn
from torch.nn.modules.batchnorm import _BatchNorm
from torch.nn.modules.instancenorm import _InstanceNorm

_RECURRENT = re.compile(r"(\w+_[ih]h)_l(\d+)(_reverse)?")


def paddle_views(model: nn.Module, state: Mapping[str, Tensor]) -> dict[str, Tensor]:
    """``state`` under Paddle's keys and shapes. Writing to a view writes to ``state``."""
    layers = dict(model.named_modules(remove_duplicate=False))
    for path, layer in layers.items():
        if isinstance(layer, nn.Linear) and _join(path, "weight") not in state:
            raise ValueError(
                f"The weight of the Linear {path!r} is computed from others, whose layout in "
                "Paddle is unknown. Remove its weight norm or parametrization first."
            )
    views = {}
    for key, tensor in state.items():
        if not isinstance(tensor, Tensor) or nn.parameter.is_lazy(tensor) or tensor.is_meta:
            raise ValueError(f"The model's {key!r} is not a tensor that holds values.")
        path, _, name = key.rpartition(".")
        for paddle_name, view in _in_paddle(layers.get(path), name, tensor).items():
            views[_join(path, paddle_name)] = view
    return views


def optional_keys(model: nn.Module) -> set[str]:
    """Our batch norms' constant weights, which Paddle saves before 2.6 and then leaves out."""
    return {
        _join(path, name)
        for path, layer in model.named_modules(remove_duplicate=False)
        for name in getattr(layer, "_optional_keys", ())
    }


def _join(path: str, name: str) -> str:
    return f"{path}.{name}" if path else name


def _in_paddle(layer: nn.Module | None, name: str, tensor: Tensor) -> dict[str, Tensor]:
    match layer, name:
        case nn.Linear(), "weight":
            return {name: tensor.T}
        case _, "num_batches_tracked":
            return {}
        case _BatchNorm(), "running_mean":
            return {"_mean": tensor}
        case _BatchNorm(), "running_var":
            return {"_variance": tensor}
        case _InstanceNorm(), "weight":
            return {"scale": tensor}
        case nn.PReLU(), "weight":
            return {"_weight": tensor}
        case nn.LayerNorm(), "weight" | "bias":
            return {name: tensor.view(-1)}
        case nn.Bilinear(), "bias":
            return {name: tensor[None]}
        case nn.MultiheadAttention(), "in_proj_weight" | "in_proj_bias":
            kind = name.removeprefix("in_proj_")
            thirds = zip("qkv", tensor.chunk(3), strict=True)
            return {f"{role}_proj.{kind}": third.t() for role, third in thirds}
        case nn.MultiheadAttention(), "q_proj_weight" | "k_proj_weight" | "v_proj_weight":
            return {name.replace("_weight", ".weight"): tensor.T}
        case nn.RNNBase(bidirectional=is_two_way), _ if found := _RECURRENT.fullmatch(name):
            # Paddle lists each weight twice: on the layer, and on the cell that it belongs to.
            kind, depth, reverse = found.groups()
            cell = "cell_bw" if reverse else "cell_fw" if is_two_way else "cell"
            return {name: tensor, f"{depth}.{cell}.{kind}": tensor}
    return {name: tensor}
