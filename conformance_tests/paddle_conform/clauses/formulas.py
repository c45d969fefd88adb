"""Expected values in float64 NumPy, written from the definitions. Nothing here uses paddle_ref."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..model import Json


def pattern(*shape: int, stride: int = 7) -> Any:
    """Irregular multiples of 1/4, which every float type holds exactly."""
    index = np.arange(int(np.prod(shape)))
    return (((index * index + stride * index) % 23 - 9) / 4).reshape(shape).tolist()


def by_norm(grads: list[Any], limit: float) -> list[Any]:
    return [by_global_norm([grad], limit)[0] for grad in grads]


def by_global_norm(grads: list[Any], limit: float) -> list[Any]:
    norm = np.sqrt(sum(np.square(grad).sum() for grad in grads))
    return [(np.array(grad) * limit / max(norm, limit)).tolist() for grad in grads]


def batch_norm(x: Any, dy: Any, weight: Any, bias: Any, channel_axis: int) -> Json:
    """One training batch through a new layer with default momentum and epsilon."""
    shape = np.moveaxis(np.array(x), channel_axis, -1).shape
    rows, d_rows = (
        np.moveaxis(np.array(a), channel_axis, -1).reshape(-1, shape[-1]) for a in (x, dy)
    )
    std = np.sqrt(rows.var(0) + 1e-5)
    normal = (rows - rows.mean(0)) / std
    d_normal = d_rows * weight
    dx = (d_normal - d_normal.mean(0) - normal * (d_normal * normal).mean(0)) / std
    return {
        "y": np.moveaxis((normal * weight + bias).reshape(shape), -1, channel_axis).tolist(),
        "dx": np.moveaxis(dx.reshape(shape), -1, channel_axis).tolist(),
        "d_weight": (d_rows * normal).sum(0).tolist(),
        "d_bias": d_rows.sum(0).tolist(),
        "mean": (0.1 * rows.mean(0)).tolist(),
        "variance": (0.9 + 0.1 * rows.var(0)).tolist(),
    }


def batch_norm_of_ranks(
    xs: Sequence[Any], dys: Sequence[Any], weight: Any, bias: Any, channel_axis: int
) -> Json:
    """Batch norm of the joined batch, as a list by rank for each value.

    The loss is the sum of the ranks' losses. Each rank has its own share of the weight's and the
    bias's gradients, which a data-parallel wrapper reduces afterwards.
    """
    x, dy = np.concatenate(xs), np.concatenate(dys)
    whole = batch_norm(x, dy, weight, bias, channel_axis)
    owner = np.repeat(range(len(xs)), [len(own) for own in xs])
    mine = [owner == rank for rank in range(len(xs))]
    shares = [batch_norm(x, (dy.T * rows).T, weight, bias, channel_axis) for rows in mine]
    return {
        **{key: [np.array(whole[key])[rows].tolist() for rows in mine] for key in ("y", "dx")},
        **{key: [share[key] for share in shares] for key in ("d_weight", "d_bias")},
        **{key: [whole[key]] * len(xs) for key in ("mean", "variance")},
    }
