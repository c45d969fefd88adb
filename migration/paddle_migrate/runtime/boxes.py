"""Anchors, overlaps and suppression of boxes."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .maths import without_gradient
from .operators import can_run_operators, constant_operator


def boxes_at_cells(feature: Tensor, boxes: Any, steps: Any, offset: float) -> Tensor:
    """The boxes, moved to each cell of a feature map: [height, width, len(boxes), 4]."""
    ones = paddle.ones_like(paddle.sum(feature[:1, :1], axis=[0, 1]), "float32")
    x, y = ((paddle.cumsum(ones, 1 - i) + (offset - 1)) * step for i, step in enumerate(steps))
    centres = paddle.unsqueeze(paddle.stack([x, y, x, y], axis=2), 2)
    return without_gradient(centres + paddle.assign(np.array(boxes, "float32")))


def with_variances(boxes: Tensor, variance: Any) -> Any:
    """The boxes, and a tensor of their shape that repeats the four variances."""
    variances = paddle.zeros_like(boxes) + paddle.assign(np.array(variance, "float32"))
    return without_gradient(boxes), without_gradient(variances)


def grid_anchors(
    input: Tensor,
    anchor_sizes: Any = None,
    aspect_ratios: Any = None,
    variance: Any = (0.1, 0.1, 0.2, 0.2),
    stride: Any = None,
    offset: float = 0.5,
    name: str | None = None,
) -> Any:
    """Faster R-CNN's anchors for each cell, in pixels, and their variances."""
    boxes = []
    for ratio in np.ravel(aspect_ratios):
        width = math.floor(math.sqrt(stride[0] * stride[1] / ratio) + 0.5)
        height = math.floor(width * ratio + 0.5)
        for size in np.ravel(anchor_sizes):
            x, y = (size / stride[0] * width - 1) / 2, (size / stride[1] * height - 1) / 2
            boxes.append([-x - offset, -y - offset, x - offset, y - offset])
    found = with_variances(boxes_at_cells(input, boxes, stride, offset), variance)
    return tuple(paddle.cast(part, input.dtype) for part in found)


def dense_priors(
    input: Tensor,
    image: Tensor,
    densities: Any = None,
    fixed_sizes: Any = None,
    fixed_ratios: Any = None,
    variance: Any = (0.1, 0.1, 0.2, 0.2),
    clip: bool = False,
    steps: Any = (0.0, 0.0),
    offset: float = 0.5,
    flatten_to_2d: bool = False,
    name: str | None = None,
) -> Any:
    """A square of density x density priors in each cell, as shares of the image's size."""
    (rows, columns), (height, width) = (
        paddle.split(paddle.cast(paddle.shape(t)[2:], "float32"), 2) for t in (input, image)
    )
    given = [paddle.full([1], step, "float32") for step in steps]
    steps = given if all(steps) else [width / columns, height / rows]
    pitch = paddle.floor((steps[0] + steps[1]) * 0.5)
    layout = [
        (size * math.sqrt(ratio) / 2, size / math.sqrt(ratio) / 2, j + 0.5, i + 0.5, int(density))
        for size, density in zip(fixed_sizes, densities)
        for ratio in fixed_ratios
        for i, j in np.ndindex(int(density), int(density))
    ]
    table = np.array(layout, "float32")
    shifts = paddle.floor(pitch / paddle.assign(table[:, [4]].copy()))
    shifts = shifts * paddle.assign(table[:, [2, 3, 2, 3]].copy()) - pitch * 0.5
    boxes = boxes_at_cells(input, np.hstack([-table[:, :2], table[:, :2]]), steps, offset) + shifts
    low, high = paddle.split(boxes / paddle.concat([width, height, width, height]), 2, axis=3)
    boxes = paddle.concat([paddle.clip(low, min=0.0), paddle.clip(high, max=1.0)], axis=3)
    boxes = paddle.clip(boxes, 0.0, 1.0) if clip else boxes
    return with_variances(paddle.reshape(boxes, [-1, 4]) if flatten_to_2d else boxes, variance)


def box_overlaps(
    x: Tensor, y: Tensor, box_normalized: bool = True, name: str | None = None
) -> Tensor:
    """The intersection over union of each box of x with each of y. It passes no gradient."""
    left, top, right, bottom = paddle.split(x, 4, axis=1)
    x0, y0, x1, y1 = paddle.split(paddle.transpose(y, [1, 0]), 4)
    extra = 0.0 if box_normalized else 1.0
    width = paddle.clip(paddle.minimum(right, x1) - paddle.maximum(left, x0) + extra, min=0.0)
    height = paddle.clip(paddle.minimum(bottom, y1) - paddle.maximum(top, y0) + extra, min=0.0)
    areas = (right - left + extra) * (bottom - top + extra) + (x1 - x0 + extra) * (y1 - y0 + extra)
    return without_gradient(width * height / (areas - width * height + 1e-10))


def suppress_by_class(
    bboxes: Tensor,
    scores: Tensor,
    score_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    nms_threshold: float = 0.3,
    normalized: bool = True,
    nms_eta: float = 1.0,
    background_label: int = 0,
    name: str | None = None,
) -> Tensor:
    """Rows of [class, score, box] after non-maximum suppression, or [[-1]] if there is none."""
    options = {
        "score_threshold": float(score_threshold),
        "nms_top_k": nms_top_k,
        "keep_top_k": keep_top_k,
        "nms_threshold": float(nms_threshold),
        "normalized": normalized,
        "nms_eta": float(nms_eta),
        "background_label": background_label,
    }
    if can_run_operators():
        inputs = {"BBoxes": bboxes, "Scores": scores}
        return constant_operator("multiclass_nms", inputs, {"Out": bboxes.dtype}, **options)[0]
    kept = paddle._C_ops.multiclass_nms3(bboxes, scores, None, *options.values())[0]
    return kept.detach() if kept.shape[0] else paddle.full([1, 1], -1, bboxes.dtype)


def suppress_by_matrix(
    bboxes: Tensor,
    scores: Tensor,
    score_threshold: float,
    post_threshold: float,
    nms_top_k: int,
    keep_top_k: int,
    use_gaussian: bool = False,
    gaussian_sigma: float = 2.0,
    background_label: int = 0,
    normalized: bool = True,
    return_index: bool = False,
    name: str | None = None,
) -> Any:
    """paddle.vision.ops.matrix_nms, without the number of boxes in each image."""
    limits = float(score_threshold), float(post_threshold), nms_top_k, keep_top_k
    decay = use_gaussian, float(gaussian_sigma)
    kept, _, index = paddle.vision.ops.matrix_nms(
        bboxes, scores, *limits, *decay, background_label, normalized, return_index=True
    )
    return (kept, index) if return_index else kept


def decode_detections(
    loc: Tensor,
    scores: Tensor,
    prior_box: Tensor,
    prior_box_var: Any,
    nms_threshold: float = 0.3,
    nms_top_k: int = 400,
    keep_top_k: int = 200,
    score_threshold: float = 0.01,
) -> Tensor:
    """SSD's detections. As in 1.x, class 0 is always the background."""
    boxes = paddle.vision.ops.box_coder(prior_box, prior_box_var, loc, "decode_center_size")
    scores = paddle.transpose(paddle.nn.functional.softmax(scores), [0, 2, 1])
    return suppress_by_class(boxes, scores, score_threshold, nms_top_k, keep_top_k, nms_threshold)


def focal_loss_by_class(
    x: Tensor, label: Tensor, fg_num: Tensor, gamma: float = 2.0, alpha: float = 0.25
) -> Tensor:
    """The focal loss of each logit. Classes count from 1; 0 is the background, and -1 ignored."""
    label = paddle.cast(label, x.dtype)
    classes = paddle.cumsum(paddle.ones_like(x), axis=1)
    right = without_gradient(paddle.cast(classes == label, x.dtype))
    wrong = without_gradient((1 - right) * paddle.cast(label != -1, x.dtype))
    hit, miss = paddle.nn.functional.log_sigmoid(x), paddle.nn.functional.log_sigmoid(-x)
    loss = right * alpha * paddle.exp(miss * gamma) * hit
    loss += wrong * (1 - alpha) * paddle.exp(hit * gamma) * miss
    return -loss / without_gradient(paddle.clip(paddle.cast(fg_num, x.dtype), min=1.0))


def offsets_to_corners(input: Tensor, name: str | None = None) -> Tensor:
    """EAST's geometry: each pixel's position, times 4, less its offsets in x and in y."""
    ones = paddle.ones_like(input)
    is_x = paddle.assign(np.arange(1, input.shape[1] + 1, dtype="float32")[:, None, None] % 2)
    position = paddle.cumsum(ones, 3) * is_x + paddle.cumsum(ones, 2) * (1 - is_x) - 1
    return without_gradient(position * 4 - input)


def yolo_loss_alone(*args: Any, **kwargs: Any) -> Tensor:
    """paddle.vision.ops.yolo_loss, to which the dygraph mode of 2.0 adds two masks."""
    loss = paddle.vision.ops.yolo_loss(*args, **kwargs)
    return loss[0] if isinstance(loss, tuple) else loss


def ssd_heads(
    inputs: Any,
    image: Tensor,
    base_size: int,
    num_classes: int,
    aspect_ratios: Any,
    min_ratio: Any = None,
    max_ratio: Any = None,
    min_sizes: Any = None,
    max_sizes: Any = None,
    steps: Any = None,
    step_w: Any = None,
    step_h: Any = None,
    offset: float = 0.5,
    variance: Any = (0.1, 0.1, 0.2, 0.2),
    flip: bool = True,
    clip: bool = False,
    kernel_size: int = 1,
    pad: int = 0,
    stride: int = 1,
    name: str | None = None,
    min_max_aspect_ratios_order: bool = False,
) -> Any:
    """SSD's offsets and scores for the priors of several feature maps, and those priors."""
    if min_sizes is None and max_sizes is None:
        gap = (max_ratio - min_ratio) // (len(inputs) - 2)
        percents = [(10, 20), *((low, low + gap) for low in range(min_ratio, max_ratio + 1, gap))]
        min_sizes, max_sizes = (base_size * np.array(percents) / 100).T
    step_w, step_h = (step_w, step_h) if steps is None else (steps, steps)
    parts = []
    for i, feature in enumerate(inputs):
        given = min_sizes[i], max_sizes[i], aspect_ratios[i] if aspect_ratios else [], variance
        sizes = [np.array(each, "float64").ravel().tolist() for each in given]
        pitch = [step_w[i], step_h[i]] if step_w else [0.0, 0.0]
        priors = paddle.vision.ops.prior_box(
            feature, image, *sizes, flip, clip, pitch, offset, min_max_aspect_ratios_order
        )
        heads = (
            paddle.static.nn.conv2d(feature, priors[0].shape[2] * width, kernel_size, stride, pad)
            for width in (4, num_classes)
        )
        parts.append([*(paddle.flatten(h.transpose([0, 2, 3, 1]), 1) for h in heads), *priors])
    if len(parts) == 1:
        return tuple(parts[0])
    offsets, scores, *priors = map(list, zip(*parts))
    return (
        paddle.reshape(paddle.concat(offsets, axis=1), [0, -1, 4]),
        paddle.reshape(paddle.concat(scores, axis=1), [0, -1, num_classes]),
        *(paddle.concat([paddle.flatten(t, 0, 2) for t in each]) for each in priors),
    )
