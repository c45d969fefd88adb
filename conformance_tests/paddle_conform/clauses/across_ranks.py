"""``SyncBatchNorm`` on two and three processes. Each value is a list with an entry for each rank."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..model import Case, Clause, Json, Returns, Text
from . import formulas
from .building import CONVERT, SYNC, call, case

_STATE = {"weight": [2, -0.5], "bias": [1, 3]}
_FORWARD, _BACKWARD, _RUNNING = ("y",), ("dx", "d_weight", "d_bias"), ("mean", "variance")
_EVERYTHING = (*_FORWARD, *_BACKWARD, *_RUNNING)
# By name: each rank's batch size, and the shape of one sample.
_EVEN = {"two": ((2, 2), (2,)), "three": ((2, 2, 2), (2, 2, 3))}


def _spec(array: Any) -> Any:
    return array.tolist() if array.size else {"values": [], "shape": list(array.shape)}


def _trained(
    name: str,
    sizes: Sequence[int],
    sample: tuple[int, ...],
    keys: Sequence[str] = _EVERYTHING,
    layout: str = "NCHW",
    plain_layer: str = "",
) -> Case:
    """One batch of two channels, shared out to the ranks, against NumPy on the joined batch."""
    ends = np.cumsum(sizes)[:-1]
    xs, dys = (
        np.split(np.array(formulas.pattern(sum(sizes), *sample, stride=stride)), ends)
        for stride in (7, 4)
    )
    xs = [x + rank for rank, x in enumerate(xs)]  # So that no two ranks have the same mean.
    axis = 1 if layout == "NCHW" else -1
    expected = formulas.batch_norm_of_ranks(xs, dys, _STATE["weight"], _STATE["bias"], axis)
    shares = [
        {"batches": [_spec(x)]} | ({"dy": _spec(dy)} if "dx" in keys else {})
        for x, dy in zip(xs, dys, strict=True)
    ]
    layer = call(plain_layer or SYNC, 2, data_format=layout)
    request = {"kind": "ranks", "layer": layer, "state": _STATE, "ranks": shares}
    if plain_layer:
        request["converter"] = {"api": CONVERT}
    return case(name, request, Returns(**{key: expected[key] for key in keys}))


def _even(keys: Sequence[str]) -> list[Case]:
    return [
        *(_trained(name, sizes, sample, keys) for name, (sizes, sample) in _EVEN.items()),
        _trained("channels-last", (2, 2), (3, 1, 2), keys, "NHWC"),
    ]


def _by_hand(
    name: str, batches: Sequence[list[list[float]] | None], expect: Returns, **options: Any
) -> Case:
    """One channel. Each rank has a list of batches, or None if it does not call the layer."""
    shares: list[Json | None] = [
        {"batches": [[[value] for value in batch] for batch in own]} if own else None
        for own in batches
    ]
    request = {"kind": "ranks", "layer": call(SYNC, 1), "ranks": shares}
    return case(name, request | options, expect)


def _normalized(mean: float, variance: float, *ranks: list[float]) -> list[Any]:
    return [[[(value - mean) / (variance + 1e-5) ** 0.5] for value in own] for own in ranks]


_GIVEN: Json = {"state": {"mean": [1], "variance": [4]}, "mode": "eval"}

CLAUSES = (
    Clause(
        "sync-batch-norm.forward",
        Text("All ranks are normalized as one batch", "各 rank 合为一个 batch 做归一化"),
        Text(
            "A rank is one process of a distributed job. The mean and variance are computed over the values of all ranks together. Two ranks that hold [0, 2] and [4, 6] both use mean 3 and variance 5. That holds with one sample on each rank, too.",
            "rank 指分布式训练中的一个进程。均值和方差按所有 rank 的数据一起计算。两个 rank 分别持有 [0, 2] 和 [4, 6] 时，都使用均值 3 和方差 5。每个 rank 只有一个样本时也是如此。",
        ),
        [
            _by_hand("by-hand", [[[0, 2]], [[4, 6]]], Returns(y=_normalized(3, 5, [0, 2], [4, 6]))),
            *_even(_FORWARD),
            _trained("one-sample-each", (1, 1, 1), (2,), _FORWARD),
        ],
        exists="from 2.0",
    ),
    Clause(
        "sync-batch-norm.backward",
        Text("The gradient of the input accounts for every rank", "输入的梯度计入所有 rank 的贡献"),
        Text(
            "Think of all ranks' batches as joined into one, and their losses as summed. Each rank gets its own slice of the gradient of that joined input. The gradients of the weight and the bias come from the rank's own batch only. The data-parallel wrapper combines those across ranks, so summing them in the layer would count them twice.",
            "以各 rank 的损失之和为总损失，每个 rank 的输入得到合并后 batch 的梯度中属于自己的部分。权重和偏置的梯度只包含本 rank 的份额：它们由数据并行的封装负责规约，如果在层内求和就会重复计算。",
        ),
        _even(_BACKWARD),
        exists="from 2.0",
    ),
    Clause(
        "sync-batch-norm.running-statistics",
        Text("Every rank has the same running statistics", "各 rank 的全局均值和方差相同"),
        Text(
            "They are updated with the mean and the biased variance of all ranks' values together. Starting from 0 and 1, ranks with [0, 2] and [4, 6] both reach 0.3 and 1.4.",
            "它们按合并后 batch 的均值和有偏方差更新。初始值为 0 和 1 时，持有 [0, 2] 和 [4, 6] 的两个 rank 都得到 0.3 和 1.4。",
        ),
        [
            _by_hand(
                "by-hand", [[[0, 2]], [[4, 6]]], Returns(mean=[[0.3]] * 2, variance=[[1.4]] * 2)
            ),
            _by_hand(
                "two-batches",
                [[[0, 2], [1, 1]], [[4, 6], [3, 3]]],
                Returns(mean=[[0.47]] * 2, variance=[[1.36]] * 2),
            ),
            *_even(_RUNNING),
        ],
        exists="from 2.0",
    ),
    Clause(
        "sync-batch-norm.large-mean",
        Text("A large mean does not spoil the variance", "均值很大时方差仍然准确"),
        Text(
            "Ranks with [8192, 8194] and [8196, 8198] have variance 5. Computing it in float32 as the mean of the squares minus the square of the mean would lose it to rounding.",
            "两个 rank 分别持有 [8192, 8194] 和 [8196, 8198] 时，方差为 5。如果在 float32 下用“平方的均值减去均值的平方”计算，结果会被舍入误差淹没。",
        ),
        [_by_hand("two", [[[8192, 8194]], [[8196, 8198]]], Returns(variance=[[1.4]] * 2))],
        exists="from 2.0",
    ),
    Clause(
        "sync-batch-norm.uneven-ranks",
        Text("Each rank is weighted by its number of values", "各 rank 按数据量加权"),
        Text(
            "Batches may differ in size. Ranks with [0, 0, 0] and [4] have mean 1, not 2. Outputs, gradients and running statistics are still the same as for all batches joined into one.",
            "各 rank 的 batch 大小可以不同。分别持有 [0, 0, 0] 和 [4] 时，均值是 1 而不是 2。输出、梯度以及全局均值和方差仍与合并后的 batch 一致。",
        ),
        [
            _by_hand(
                "by-hand",
                [[[0, 0, 0]], [[4]]],
                Returns(y=_normalized(1, 3, [0, 0, 0], [4]), mean=[[0.1]] * 2),
            ),
            _trained("two", (4, 2), (2, 2, 1)),
            _trained("three", (1, 5, 2), (2,)),
        ],
        exists="from 2.0",
    ),
    Clause(
        "sync-batch-norm.empty-rank",
        Text("An empty rank takes part", "batch 为空的 rank 同样参与同步"),
        Text(
            "A rank with an empty batch adds nothing to the mean or the variance, and does not block the other ranks. It gets the same running statistics as the others, and zero gradients.",
            "batch 为空的 rank 对均值和方差没有贡献，也不会让其他 rank 一直等待。它得到与其他 rank 相同的全局均值和方差，梯度为零。",
        ),
        [
            _trained("first-of-two", (0, 3), (2,)),
            _trained("middle-of-three", (2, 0, 3), (2, 2, 1)),
            _trained("two-of-three", (4, 0, 0), (2, 3)),
        ],
        exists="from 2.0",
    ),
    Clause(
        "sync-batch-norm.evaluation",
        Text("Evaluation needs no other rank", "评估模式不需要其他 rank"),
        Text(
            "After `eval()` each rank uses the running statistics, and leaves them alone. Nothing is sent, so one rank may evaluate while the others do not.",
            "调用 `eval()` 后，各 rank 使用全局均值和方差且不更新它们。此时没有通信，因此可以只在一个 rank 上做评估。",
        ),
        [
            _by_hand(
                "all-ranks",
                [[[1, 3]], [[5, 9]]],
                Returns(y=_normalized(1, 4, [1, 3], [5, 9]), mean=[[1]] * 2, variance=[[4]] * 2),
                **_GIVEN,
            ),
            _by_hand(
                "one-of-two", [[[1, 3]], None], Returns(y=_normalized(1, 4, [1, 3])), **_GIVEN
            ),
            _by_hand(
                "one-of-three",
                [[[1, 3]], None, None],
                Returns(y=_normalized(1, 4, [1, 3])),
                **_GIVEN,
            ),
        ],
        exists="from 2.0",
    ),
    Clause(
        "convert.synchronizes",
        Text("A converted model is synchronized", "转换后的模型会跨卡同步"),
        Text(
            "After conversion, a batch norm layer at any depth of the model gives the same outputs, gradients and running statistics as if all ranks' batches were joined into one.",
            "转换之后，嵌套在模型深处的普通批归一化层，其输出、梯度以及全局均值和方差都与合并后的 batch 一致。",
        ),
        [
            _trained("two", (2, 2), (2, 3, 1), plain_layer="paddle.nn.BatchNorm2D"),
            _trained("three-uneven", (3, 1, 2), (2,), plain_layer="paddle.nn.BatchNorm1D"),
        ],
        exists="from 2.0",
    ),
)
