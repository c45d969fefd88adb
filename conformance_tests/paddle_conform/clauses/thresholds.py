"""Thresholds at and beyond the edge of sense."""

from ..model import Clause, Gist, Kind, Note, Raises, Returns, Text
from .building import INF, NAN, each_generation

_GRADS = [[3, 4]]
_AT_ONCE = Raises("build")
_NANS, _ZEROS = Returns(grads=[[NAN, NAN]]), Returns(grads=[[0, 0]])
_GIVES_ZEROS, _GIVES_NAN = "1.7 to 1.8", "1.6, from 2.0"
_CHECK = Text(
    "Check a threshold that comes from a configuration before you use it.",
    "阈值来自配置时，请先检查再使用。",
)
_NO_CLIP = Text("To turn clipping off, leave `grad_clip` out.", "要关闭裁剪，请不要传入裁剪对象。")

CLAUSES = (
    Clause(
        "threshold.nonsense",
        Text("The constructor rejects an invalid threshold", "阈值不合法时，构造函数即报错"),
        Text(
            "The constructor raises an error for NaN, for a negative limit, and for a minimum above the maximum. It also rejects 0 as the only bound, or as the limit on each tensor's norm.",
            "以下情况在构造时报错：阈值为 NaN 或负数；下界大于上界；唯一的边界为 0；单个 Tensor 的范数阈值为 0。",
        ),
        [
            case
            for name, method, limit in (
                ("value-zero", "value", 0),
                ("value-negative", "value", -1),
                ("value-nan", "value", NAN),
                ("bounds-reversed", "value", (2, -1)),
                ("bounds-nan", "value", (NAN, 1)),
                ("norm-zero", "norm", 0),
                ("norm-negative", "norm", -1),
                ("norm-nan", "norm", NAN),
                ("global-negative", "global", -1),
                ("global-nan", "global", NAN),
            )
            for case in each_generation(name, method, limit, _GRADS, _AT_ONCE)
        ],
        [
            Note(
                "all",
                Kind.API,
                {"bounds-*": Raises("apply"), "norm-*": Raises("apply")},
                Gist(
                    (
                        "Invalid bounds, or an invalid limit on each tensor's norm",
                        "rejected at the first step",
                        "rejected by the constructor",
                    ),
                    ("不合法的上下界或单个 Tensor 的范数阈值", "到执行裁剪才报错", "在构造时报错"),
                ),
                Text(
                    "Invalid bounds, and an invalid limit on each tensor's norm, raise an error only when clipping first runs.",
                    "上下界不合法或单个 Tensor 的范数阈值不合法时，要到执行裁剪才报错。",
                ),
                _CHECK,
            ),
            Note(
                "all",
                Kind.BUG,
                {"global-negative@*": Returns(grads=[[-0.6, -0.8]])},
                Gist(
                    (
                        "A negative global limit",
                        "accepted, with every gradient reversed",
                        "rejected by the constructor",
                    ),
                    ("全局范数阈值为负数", "使所有梯度反向", "在构造时报错"),
                ),
                Text(
                    "A negative global limit reverses the sign of every gradient.",
                    "全局范数阈值为负数时，所有梯度的符号都会反转。",
                ),
                Text(
                    "Do not use -1 to mean no clipping. Leave `grad_clip` out instead.",
                    "不要用 -1 表示“不裁剪”，不传裁剪对象即可。",
                ),
                silent=True,
            ),
            Note(
                _GIVES_ZEROS,
                Kind.BUG,
                {"global-nan@*": _ZEROS},
                Gist(
                    (
                        "A global limit of NaN",
                        "every gradient set to 0",
                        "rejected by the constructor",
                    ),
                    ("全局范数阈值为 NaN 时", "梯度全部变为 0", "在构造时报错"),
                ),
                Text(
                    "A global limit of NaN makes every gradient 0.",
                    "全局范数阈值为 NaN 时，所有梯度都变为 0。",
                ),
                _CHECK,
                silent=True,
            ),
            Note(
                _GIVES_NAN,
                Kind.BUG,
                {"global-nan@*": _NANS},
                Gist(
                    (
                        "A global limit of NaN",
                        "every gradient set to NaN",
                        "rejected by the constructor",
                    ),
                    ("全局范数阈值为 NaN 时", "梯度全部变为 NaN", "在构造时报错"),
                ),
                Text(
                    "A global limit of NaN makes every gradient NaN.",
                    "全局范数阈值为 NaN 时，所有梯度都变为 NaN。",
                ),
                _CHECK,
                silent=True,
            ),
        ],
    ),
    Clause(
        "threshold.infinite",
        Text("An infinite threshold clips nothing", "阈值为无穷大时不裁剪"),
        Text("With an infinite limit, [3, 4] stays as it is.", "阈值为无穷大时，[3, 4] 保持不变。"),
        [
            case
            for method in ("value", "norm", "global")
            for case in each_generation(method, method, INF, _GRADS, Returns(grads=_GRADS))
        ],
        [
            Note(
                "all",
                Kind.BUG,
                {"norm@*": _NANS},
                Gist(
                    ("Gradients clipped by norm with an infinite limit", "NaN", "unchanged"),
                    ("L2 范数阈值为无穷大时的梯度", "变为 NaN", "保持不变"),
                ),
                Text("Clipping by norm gives NaN.", "通过 L2 范数裁剪得到 NaN。"),
                _NO_CLIP,
                silent=True,
            ),
            Note(
                _GIVES_ZEROS,
                Kind.BUG,
                {"global@*": _ZEROS},
                Gist(
                    ("Gradients clipped with an infinite global limit", "zero", "unchanged"),
                    ("全局范数阈值为无穷大时的梯度", "变为 0", "保持不变"),
                ),
                Text("Clipping by the global norm gives zeros.", "通过全局范数裁剪得到全零。"),
                _NO_CLIP,
                silent=True,
            ),
            Note(
                _GIVES_NAN,
                Kind.BUG,
                {"global@*": _NANS},
                Gist(
                    ("Gradients clipped with an infinite global limit", "NaN", "unchanged"),
                    ("全局范数阈值为无穷大时的梯度", "变为 NaN", "保持不变"),
                ),
                Text("Clipping by the global norm gives NaN.", "通过全局范数裁剪得到 NaN。"),
                _NO_CLIP,
                silent=True,
            ),
        ],
    ),
    Clause(
        "threshold.zero-global",
        Text("A global limit of zero gives zeros", "全局范数阈值为 0 时梯度全为零"),
        Text(
            "A global limit of 0 is accepted. It does not turn clipping off: every gradient becomes 0.",
            "全局范数阈值可以为 0，但这不表示关闭裁剪，而是把所有梯度变为 0。",
        ),
        [
            *each_generation("gradient", "global", 0, _GRADS, _ZEROS),
            *each_generation("zero-gradient", "global", 0, [[0, 0]], _ZEROS),
        ],
        [
            Note(
                "all",
                Kind.BUG,
                {"zero-gradient@*": _NANS},
                Gist(
                    ("A zero gradient under a global limit of 0", "NaN", "zero"),
                    ("全局范数阈值为 0 时的全零梯度", "变为 NaN", "保持为零"),
                ),
                Text(
                    "If the gradients are zero too, the result is NaN.",
                    "如果梯度也全为零，结果是 NaN。",
                ),
                _NO_CLIP,
                silent=True,
            ),
        ],
    ),
)
