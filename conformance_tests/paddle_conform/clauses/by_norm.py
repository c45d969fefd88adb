"""Clipping by each tensor's norm, and by the global norm."""

from ..model import Clause, Gist, Kind, Note, Raises, Returns, Text
from . import formulas
from .building import INF, NAN, clip, each_generation, make_clip

_SEVERAL = [formulas.pattern(2, 3), formulas.pattern(2, 2, 2, stride=3), [0.25]]
_UNIT = Returns(grads=[[0.6, 0.8]])
_AUTO_SKIP = make_clip("2.0", "global", 5, auto_skip_clip=True)

CLAUSES = (
    Clause(
        "norm.per-tensor",
        Text("Each tensor is scaled on its own", "每个 Tensor 单独缩放"),
        Text(
            "A gradient whose L2 norm is above the limit is scaled down to the limit. The others stay. With limit 1, [3, 4] becomes [0.6, 0.8], and the two gradients [3] and [4] become [1] and [1].",
            "L2 范数超过阈值的梯度被缩放到范数等于阈值，其余梯度不变。阈值为 1 时，[3, 4] 变为 [0.6, 0.8]；两个梯度 [3] 和 [4] 则变为 [1] 和 [1]。",
        ),
        [
            *each_generation("one-tensor", "norm", 1, [[3, 4]], _UNIT),
            *each_generation("two-tensors", "norm", 1, [[3], [-4]], Returns(grads=[[1], [-1]])),
            *each_generation("one-within", "norm", 6, [[3, 4], [12]], Returns(grads=[[3, 4], [6]])),
            *each_generation(
                "several-shapes",
                "norm",
                1.5,
                _SEVERAL,
                Returns(grads=formulas.by_norm(_SEVERAL, 1.5)),
            ),
        ],
    ),
    Clause(
        "norm.zero-gradient",
        Text("A zero gradient stays zero", "全零梯度保持为零"),
        Text(
            "Clipping by value, by norm and by the global norm all leave [0, 0] as it is.",
            "三种裁剪方式都不会改变 [0, 0]。",
        ),
        [
            case
            for method in ("value", "norm", "global")
            for case in each_generation(method, method, 1, [[0, 0]], Returns(grads=[[0, 0]]))
        ],
        [
            Note(
                "up to 2.0",
                Kind.BUG,
                {"norm@*": Returns(grads=[[NAN, NAN]])},
                Gist(
                    ("A zero gradient clipped by norm", "NaN", "zero"),
                    ("按 L2 范数裁剪全零梯度", "得到 NaN", "保持为零"),
                ),
                Text(
                    "Clipping by norm turns an all-zero gradient into NaN.",
                    "通过 L2 范数裁剪时，全零梯度会变成 NaN。",
                ),
                Text(
                    "If a gradient can be all zero, clip by the global norm or move to 2.1.",
                    "如果梯度可能全为零，请改用全局范数裁剪，或升级到 2.1。",
                ),
                silent=True,
            ),
        ],
    ),
    Clause(
        "norm.non-finite",
        Text("NaN or infinity affects only its own tensor", "NaN 或无穷大只影响所在的 Tensor"),
        Text(
            "Clipped by norm, [NaN, 2] becomes [NaN, NaN] and [inf, 2] becomes [NaN, 0]. The other gradients are clipped as usual.",
            "通过 L2 范数裁剪后，[NaN, 2] 变为 [NaN, NaN]，[inf, 2] 变为 [NaN, 0]。其他梯度照常裁剪。",
        ),
        [
            *each_generation(
                "nan", "norm", 1, [[NAN, 2], [3, 4]], Returns(grads=[[NAN, NAN], [0.6, 0.8]])
            ),
            *each_generation(
                "inf", "norm", 1, [[INF, 2], [3, 4]], Returns(grads=[[NAN, 0], [0.6, 0.8]])
            ),
        ],
    ),
    Clause(
        "norm.no-epsilon",
        Text("Nothing is added to the norm", "范数上不加极小量"),
        Text(
            "The divisor is the larger of the norm and the limit. With limit 1e-8, [3e-8, 4e-8] becomes [6e-9, 8e-9]; with limit 5, [3, 4] stays. PyTorch's `clip_grad_norm_` adds 1e-6 to the norm, and so gives different numbers.",
            "除数取范数与阈值中较大的一个。阈值为 1e-8 时，[3e-8, 4e-8] 变为 [6e-9, 8e-9]；阈值为 5 时，[3, 4] 不变。PyTorch 的 `clip_grad_norm_` 会给范数加上 1e-6，因此结果不同。",
        ),
        [
            case
            for method in ("norm", "global")
            for case in (
                *each_generation(
                    f"{method}-small", method, 1e-8, [[3e-8, 4e-8]], Returns(grads=[[6e-9, 8e-9]])
                ),
                *each_generation(
                    f"{method}-at-limit", method, 5, [[3, 4]], Returns(grads=[[3, 4]])
                ),
            )
        ],
    ),
    Clause(
        "global-norm.joint-scale",
        Text("All gradients share one scale", "所有梯度共用一个缩放系数"),
        Text(
            "The global norm is the square root of the sum of the squares of all elements. It is neither a sum of norms nor a root mean square. The gradients [3] and [4] have global norm 5: limit 1 makes them [0.6] and [0.8], and limit 6 leaves them alone.",
            "全局范数是所有元素平方和的平方根，既不是各范数相加，也不是均方根。梯度 [3] 和 [4] 的全局范数为 5：阈值为 1 时变为 [0.6] 和 [0.8]，阈值为 6 时保持不变。",
        ),
        [
            *each_generation("two-tensors", "global", 1, [[3], [4]], Returns(grads=[[0.6], [0.8]])),
            *each_generation("within", "global", 6, [[3], [4]], Returns(grads=[[3], [4]])),
            *each_generation(
                "each-within", "global", 4.5, [[3], [-4]], Returns(grads=[[2.7], [-3.6]])
            ),
            *each_generation(
                "several-shapes",
                "global",
                1.5,
                _SEVERAL,
                Returns(grads=formulas.by_global_norm(_SEVERAL, 1.5)),
            ),
        ],
    ),
    Clause(
        "global-norm.non-finite",
        Text("The global norm with a NaN or an infinity", "梯度含 NaN 或无穷大时的全局范数裁剪"),
        Text(
            "In dygraph mode, one NaN makes the global norm NaN, and then nothing is scaled: another gradient such as [3, 4] is not clipped. If one element is infinite, it becomes NaN and every other element becomes 0. Neither case raises an error.",
            "在动态图下，只要出现一个 NaN，全局范数就是 NaN，所有梯度都不缩放，其他梯度（如 [3, 4]）也不会被裁剪。出现无穷大时，该元素变为 NaN，其余元素都变为 0。两种情况都不报错。",
        ),
        [
            *each_generation(
                "nan", "global", 1, [[NAN, 2], [3, 4]], Returns(grads=[[NAN, 2], [3, 4]])
            ),
            *each_generation(
                "inf", "global", 1, [[INF, 2], [3, 4]], Returns(grads=[[NAN, 0], [0, 0]])
            ),
        ],
        [
            Note(
                "from 3.0",
                Kind.SILENT,
                {"nan@2.0": Returns(grads=[[NAN, NAN], [NAN, NAN]])},
                Gist(
                    ("The other gradients, when one holds a NaN", "all NaN", "left unclipped"),
                    ("某个梯度含 NaN 时，其余梯度", "全部变为 NaN", "不被裁剪"),
                ),
                Text("One NaN makes every gradient NaN.", "一个 NaN 会使所有梯度都变成 NaN。"),
                Text(
                    "Skip the step when a gradient is not finite.",
                    "梯度不是有限值时，请跳过这一步更新。",
                ),
            ),
        ],
    ),
    Clause(
        "global-norm.group-name",
        Text("`group_name` does nothing in dygraph mode", "动态图下 `group_name` 不起作用"),
        Text(
            "The second argument of `GradientClipByGlobalNorm` and `ClipGradByGlobalNorm` is `group_name`, which only `set_gradient_clip` reads. In 1.7 the second argument was `dtype`. If you leave it in a migrated call, it becomes the group's name and does no harm.",
            "`GradientClipByGlobalNorm` 和 `ClipGradByGlobalNorm` 的第二个参数是 `group_name`，只有 `set_gradient_clip` 会用到它。1.7 的第二个参数是 `dtype`；如果原样保留，它会被当作组名，不影响结果。",
        ),
        [
            clip(f"{name}@{generation}", built | {"args": [1, second]}, [[3, 4]], _UNIT)
            for generation in ("1.8", "2.0")
            for built in [make_clip(generation, "global")]
            for name, second in (("named", "encoder"), ("dtype-left-in-place", "float32"))
        ],
        exists="from 1.8",
    ),
    Clause(
        "global-norm.auto-skip",
        Text("`auto_skip_clip` still clips", "`auto_skip_clip` 仍会裁剪"),
        Text(
            "With `auto_skip_clip=True` the numbers are the same. The multiplication is skipped, and the input returned, when the norm is within the limit or is NaN.",
            "设置 `auto_skip_clip=True` 后数值不变。只是当范数未超过阈值或为 NaN 时，会省去乘法并直接返回输入。",
        ),
        [
            clip("above", _AUTO_SKIP, [[6, 8]], Returns(grads=[[3, 4]]), paddle_only=True),
            clip(
                "within",
                _AUTO_SKIP,
                [[1, 2]],
                Returns(grads=[[1, 2]], same_object=[True]),
                paddle_only=True,
            ),
            clip(
                "nan", _AUTO_SKIP, [[NAN], [6, 8]], Returns(grads=[[NAN], [6, 8]]), paddle_only=True
            ),
        ],
        [
            Note(
                "2.0 to 2.2",
                Kind.API,
                {"*": Raises("build", "TypeError", "auto_skip_clip")},
                Gist(
                    ("The argument `auto_skip_clip`", "an error", "accepted"),
                    ("`auto_skip_clip` 参数", "会报错", "可以使用"),
                ),
                Text("There is no such argument.", "没有这个参数。"),
                Text("Leave it out.", "去掉该参数即可。"),
            ),
        ],
        exists="from 2.0",
    ),
)
