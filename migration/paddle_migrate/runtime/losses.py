"""Losses."""

from __future__ import annotations

import types
from typing import Any

import paddle
from paddle import Tensor

from .maths import without_gradient
from .operators import parameter_maker


def cross_entropy_of_probs(
    probs: Tensor, label: Tensor, soft_label: bool = False, ignore_index: int = -100
) -> Tensor:
    """The cross entropy of each sample, from probabilities. Paddle's own takes logits."""
    if soft_label:
        logs = paddle.clip(paddle.log(probs), min=-1e20)
        return -paddle.sum(without_gradient(label) * logs, axis=-1, keepdim=True)
    is_column = len(label.shape) == len(probs.shape)
    label = paddle.squeeze(label, -1) if is_column else label
    counted = label != ignore_index
    ids = label * paddle.cast(counted, label.dtype)
    classes = probs.shape[-1] if probs.shape[-1] > 0 else paddle.shape(probs)[-1:]
    chosen = paddle.cast(paddle.nn.functional.one_hot(ids, classes), probs.dtype)
    likelihood = paddle.sum(probs * without_gradient(chosen), axis=-1)
    loss = -paddle.log(paddle.where(counted, likelihood, paddle.ones_like(likelihood)))
    loss = paddle.clip(loss, max=1e20)
    return paddle.unsqueeze(loss, -1) if is_column else loss


def sigmoid_loss(logit: Tensor, label: Tensor) -> Tensor:
    """Each element's binary cross entropy. Paddle 3.3 has a wrong gradient at a logit of 0."""
    logit = logit + without_gradient(paddle.cast(logit == 0, logit.dtype)) * 1e-30
    return paddle.nn.functional.binary_cross_entropy_with_logits(logit, label, reduction="none")


def masked_sigmoid_loss(
    logit: Tensor, label: Tensor, ignore_index: int = -100, normalize: bool = False
) -> Tensor:
    """Binary cross entropy without the ignored labels, divided by the others' count if asked."""
    counted = without_gradient(paddle.cast(label != ignore_index, logit.dtype))
    loss = sigmoid_loss(logit, label)
    return loss * counted / (paddle.clip(paddle.sum(counted), min=1e-5) if normalize else 1.0)


def smooth_l1_of_rows(
    x: Tensor,
    y: Tensor,
    inside_weight: Tensor | None = None,
    outside_weight: Tensor | None = None,
    sigma: Any = None,
) -> Tensor:
    """Each sample's summed smooth L1 loss, as a column. It turns linear at 1 / sigma ** 2."""
    weighted = inside_weight is not None and outside_weight is not None
    turn = 1.0 if sigma is None else 1.0 / sigma**2
    gap = paddle.abs((x - y) * without_gradient(inside_weight) if weighted else x - y)
    loss = paddle.where(gap < turn, gap * gap * (0.5 / turn), gap - 0.5 * turn)
    loss = loss * without_gradient(outside_weight) if weighted else loss
    return paddle.sum(paddle.flatten(loss, 1), axis=1, keepdim=True)


def kl_divergence(x: Tensor, target: Tensor, reduction: str) -> Tensor:
    """Paddle's kl_div. In the new IR of 3.3, its "batchmean" fails on an unknown batch size."""
    if reduction != "batchmean":
        return paddle.nn.functional.kl_div(x, target, reduction)
    losses = paddle.nn.functional.kl_div(x, target, "none")
    return paddle.sum(paddle.mean(losses, axis=0))


def pairwise_ranking_loss(scores: Tensor, label: Tensor) -> Tensor:
    """The mean of -log(sigmoid(the label's score - another's)) over the other classes."""
    count = scores.shape[-1]
    chosen = paddle.cast(
        paddle.nn.functional.one_hot(paddle.squeeze(label, -1), count), scores.dtype
    )
    gaps = scores - paddle.sum(scores * chosen, axis=-1, keepdim=True)
    losses = paddle.nn.functional.softplus(gaps) * (1 - chosen)
    return paddle.sum(losses, axis=-1, keepdim=True) / (count - 1)


def accuracy_with_counts(
    scores: Tensor,
    label: Tensor,
    k: int = 1,
    correct: Tensor | None = None,
    total: Tensor | None = None,
) -> Tensor:
    """The accuracy. It also writes the numbers of right answers and of samples to the tensors."""
    accuracy = paddle.metric.accuracy(scores, label, k)
    samples = paddle.cast(paddle.shape(scores)[:1], "float32")
    for count, output in ((paddle.round(accuracy * samples), correct), (samples, total)):
        if output is not None:
            paddle.assign(paddle.cast(count, "int32"), output)
    return accuracy


def tree_softmax_loss(
    input: Tensor,
    label: Tensor,
    num_classes: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    name: str | None = None,
    path_table: Tensor | None = None,
    path_code: Tensor | None = None,
    is_custom: bool = False,
    is_sparse: bool = False,
) -> Tensor:
    """hsigmoid_loss, with the parameters that it needs."""
    make, nodes = parameter_maker("hierarchical_sigmoid", name), num_classes - (not is_custom)
    weight = make(param_attr, [nodes, input.shape[1]], input.dtype)
    bias = make(bias_attr, [nodes, 1], input.dtype, is_bias=True)
    return paddle.nn.functional.hsigmoid_loss(
        input, label, num_classes, weight, bias, path_table, path_code, is_custom and is_sparse
    )


def loss_to_centers(
    input: Tensor,
    label: Tensor,
    num_classes: int,
    alpha: Any,
    param_attr: Any,
    update_center: bool = True,
) -> Tensor:
    """Half the squared distance of each sample to its class's centre, which then moves to it."""
    centers = parameter_maker("center_loss")(param_attr, [num_classes, input.shape[1]], input.dtype)
    centers.stop_gradient = True
    if isinstance(alpha, float) and not paddle.in_dynamic_mode():  # 1.x's checkpoints hold it.
        paddle.static.create_global_var([1], alpha, "float32", True, name="centerloss_alpha")
    chosen = paddle.nn.functional.one_hot(paddle.reshape(label, [-1]), num_classes)
    chosen = without_gradient(paddle.cast(chosen, input.dtype))
    gaps = input - without_gradient(paddle.matmul(chosen, centers))
    if update_center:
        pull = paddle.matmul(chosen, without_gradient(gaps), transpose_x=True)
        counts = paddle.unsqueeze(paddle.sum(chosen, axis=0), 1) + 1
        paddle.assign(without_gradient(centers + pull / counts * alpha), centers)
    return paddle.sum(gaps * gaps, axis=1, keepdim=True) * 0.5


def with_one_dim(layer: Any) -> Any:
    """Give a loss layer's sum or mean the shape [1] that it had in 1.x."""

    def forward(self: Any, input: Tensor, label: Tensor) -> Tensor:
        loss = type(self).forward(self, input, label)
        return loss if loss.shape else loss.reshape([1])

    layer.forward = types.MethodType(forward, layer)
    return layer
