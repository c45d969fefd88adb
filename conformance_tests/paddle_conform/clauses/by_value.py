"""Clipping by value."""

from ..model import Clause, Gist, Kind, Note, Raises, Returns, Text
from .building import INF, NAN, call, clip, clip_class, each_generation

_OLD, _MIDDLE, _NEW = (clip_class(generation, "value") for generation in ("1.7", "1.8", "2.0"))
_GRADS = [[-3, 0.5, 4]]
_CLAMPED = Returns(grads=[[-1, 0.5, 2]])
_SYMMETRIC = Returns(grads=[[-1, 0.5, 1]])

CLAUSES = (
    Clause(
        "value.clamp",
        Text("Each element is clamped", "逐元素限制在范围内"),
        Text(
            "Elements outside the range move to the nearer bound, and the others stay. With the range [-1, 2], the gradient [-3, 0.5, 4] becomes [-1, 0.5, 2]. The range need not contain zero.",
            "超出范围的元素取最近的边界值，其余元素不变。范围为 [-1, 2] 时，梯度 [-3, 0.5, 4] 变为 [-1, 0.5, 2]。范围可以不包含 0。",
        ),
        [
            *each_generation("both-sides", "value", (-1, 2), _GRADS, _CLAMPED),
            *each_generation("within", "value", (-5, 5), _GRADS, Returns(grads=_GRADS)),
            *each_generation("above-zero", "value", (1, 2), _GRADS, Returns(grads=[[1, 1, 2]])),
            *each_generation(
                "below-zero", "value", (-2, -1), _GRADS, Returns(grads=[[-2, -1, -1]])
            ),
            *each_generation(
                "matrix",
                "value",
                2,
                [[[1, -3], [5, 0]], [7]],
                Returns(grads=[[[1, -2], [2, 0]], [2]]),
            ),
        ],
    ),
    Clause(
        "value.argument-order",
        Text("The order of the bounds", "上下界的参数顺序"),
        Text(
            "`GradClipByValue(min_value, max_value)` takes the minimum first. `GradientClipByValue(max, min)` and `ClipGradByValue(max, min)` take the maximum first. So `GradClipByValue(-1, 2)` is `ClipGradByValue(max=2, min=-1)`, and renaming the class alone gives an error.",
            "`GradClipByValue(min_value, max_value)` 下界在前；`GradientClipByValue(max, min)` 和 `ClipGradByValue(max, min)` 上界在前。因此 `GradClipByValue(-1, 2)` 对应 `ClipGradByValue(max=2, min=-1)`，只改类名会报错。",
        ),
        [
            clip("keywords@1.7", call(_OLD, min_value=-1, max_value=2), _GRADS, _CLAMPED),
            clip("keywords@1.8", call(_MIDDLE, max=2, min=-1), _GRADS, _CLAMPED),
            clip("keywords@2.0", call(_NEW, max=2, min=-1), _GRADS, _CLAMPED),
            *each_generation("swapped", "value", (2, -1), _GRADS, Raises()),
        ],
    ),
    Clause(
        "value.one-bound",
        Text("One bound gives a range around zero", "只给一个边界时，范围关于 0 对称"),
        Text(
            "`ClipGradByValue(1)` clamps to [-1, 1], as do `GradClipByValue(None, 1)` and `GradClipByValue(1)`. `GradientClipByValue` and `ClipGradByValue` do not accept `(None, 1)`.",
            "`ClipGradByValue(1)` 的范围是 [-1, 1]，`GradClipByValue(None, 1)` 和 `GradClipByValue(1)` 也是如此。`GradientClipByValue` 和 `ClipGradByValue` 不接受 `(None, 1)` 这种写法。",
        ),
        [
            *each_generation("symmetric", "value", 1, _GRADS, _SYMMETRIC),
            clip("first-only@1.7", call(_OLD, 1), _GRADS, _SYMMETRIC),
            clip("none-first@1.8", call(_MIDDLE, None, 1), _GRADS, Raises("build", "TypeError")),
            clip("none-first@2.0", call(_NEW, None, 1), _GRADS, Raises("build", "TypeError")),
        ],
        [
            Note(
                "up to 1.7",
                Kind.BUG,
                {"first-only@1.7": Raises("apply")},
                Gist(
                    ("`GradClipByValue(1)`", "an error", "the range [-1, 1]"),
                    ("`GradClipByValue(1)`", "会报错", "表示范围 [-1, 1]"),
                ),
                Text(
                    "`GradClipByValue(1)` can be built, but raises an error when applied.",
                    "`GradClipByValue(1)` 可以构造，但执行裁剪时报错。",
                ),
                Text("Write `GradClipByValue(-1, 1)`.", "请写成 `GradClipByValue(-1, 1)`。"),
            ),
        ],
    ),
    Clause(
        "value.equal-bounds",
        Text("The bounds may be equal", "上下界可以相等"),
        Text(
            "With both bounds at 1, every element becomes 1.", "上下界都是 1 时，所有元素都变为 1。"
        ),
        each_generation("ones", "value", (1, 1), _GRADS, Returns(grads=[[1, 1, 1]])),
        [
            Note(
                "up to 1.8",
                Kind.API,
                {"*": Raises("apply")},
                Gist(
                    ("Clipping with equal bounds", "an error", "allowed"),
                    ("上下界相等的裁剪", "会报错", "可以使用"),
                ),
                Text("Applying the clip raises an error.", "执行裁剪时报错。"),
                Text("Keep the maximum above the minimum.", "请保证上界大于下界。"),
            ),
        ],
    ),
    Clause(
        "value.non-finite",
        Text("NaN stays, infinity is clamped", "NaN 保留，无穷大被裁剪"),
        Text(
            "With the range [-1, 1], the gradient [NaN, inf, -inf] becomes [NaN, 1, -1].",
            "范围为 [-1, 1] 时，梯度 [NaN, inf, -inf] 变为 [NaN, 1, -1]。",
        ),
        each_generation("mixed", "value", 1, [[NAN, INF, -INF]], Returns(grads=[[NAN, 1, -1]])),
    ),
)
