"""Gradients that are sparse, empty, 0-d, huge or tiny."""

from ..model import Clause, Crashes, Gist, Kind, Note, Raises, Returns, Text
from .building import METHODS, NAN, each_generation

_SPARSE = [{"rows": [0, 0, 2], "values": [1.5, 1.5, 4]}]
_RAISES = Raises("apply")
_USE_DENSE = Text(
    "Clip by the global norm, or make the embedding dense.",
    "请改用全局范数裁剪，或关闭 Embedding 的稀疏更新。",
)
_USE_VALUE = Text(
    "Clip by value first if gradients can grow that large.",
    "如果梯度可能大到这种程度，请先按范围值裁剪。",
)

CLAUSES = (
    Clause(
        "tensor.sparse",
        Text("Repeated rows of a sparse gradient are merged first", "稀疏梯度先合并重复的行"),
        Text(
            "Suppose that an embedding's sparse gradient lists rows 0, 0 and 2, with the values 1.5, 1.5 and 4. These are first summed to [3, 0, 4], which is then clipped.",
            "Embedding 的第 0、0、2 行梯度分别为 1.5、1.5、4 时，先合并为 [3, 0, 4]，再进行裁剪。",
        ),
        [
            *each_generation("value", "value", 1, _SPARSE, Returns(grads=[[[1], [0], [1]]])),
            *each_generation("norm", "norm", 1, _SPARSE, Returns(grads=[[[0.6], [0], [0.8]]])),
            *each_generation("global", "global", 1, _SPARSE, Returns(grads=[[[0.6], [0], [0.8]]])),
        ],
        [
            Note(
                "1.6",
                Kind.BUG,
                {"*": Raises("input")},
                Gist(
                    (
                        "A sparse gradient in dygraph mode",
                        "an error even without clipping",
                        "clipped",
                    ),
                    ("动态图下的稀疏梯度", "即使不裁剪也报错", "可以裁剪"),
                ),
                Text(
                    "In dygraph mode a sparse embedding fails even with no clip.",
                    "动态图下，即使不裁剪，稀疏 Embedding 也会报错。",
                ),
                Text("Make the embedding dense.", "请关闭 Embedding 的稀疏更新。"),
            ),
            Note(
                "2.0 to 2.3",
                Kind.BUG,
                {"norm@*": _RAISES},
                Gist(
                    ("A sparse gradient clipped by norm", "an error", "clipped"),
                    ("按 L2 范数裁剪稀疏梯度", "会报错", "可以裁剪"),
                ),
                Text("Clipping by norm raises an error.", "通过 L2 范数裁剪会报错。"),
                _USE_DENSE,
            ),
            Note(
                "2.4",
                Kind.BUG,
                {"norm@*": Crashes(or_raises=True, or_garbage=True)},
                Gist(
                    (
                        "A sparse gradient clipped by norm",
                        "a crash, an error or garbage",
                        "clipped",
                    ),
                    ("按 L2 范数裁剪稀疏梯度", "会崩溃、报错或得到随机值", "可以裁剪"),
                ),
                Text(
                    "Clipping by norm aborts the process, raises an error, or returns garbage; it varies between runs.",
                    "通过 L2 范数裁剪会使进程崩溃、报错或返回随机值，每次运行可能不同。",
                ),
                _USE_DENSE,
                silent=True,
            ),
            Note(
                "2.4 to 2.5",
                Kind.BUG,
                {"value@*": Crashes(or_raises=True, or_garbage=True)},
                Gist(
                    (
                        "A sparse gradient clipped by value",
                        "a crash, an error or garbage",
                        "clipped",
                    ),
                    ("按范围值裁剪稀疏梯度", "会崩溃、报错或得到随机值", "可以裁剪"),
                ),
                Text(
                    "Clipping by value aborts the process, raises an error, or returns garbage; it varies between runs.",
                    "按范围值裁剪会使进程崩溃、报错或返回随机值，每次运行可能不同。",
                ),
                _USE_DENSE,
                silent=True,
            ),
            Note(
                "from 2.6",
                Kind.BUG,
                {"value@*": Crashes(or_raises=True)},
                Gist(
                    ("A sparse gradient clipped by value", "a crash or an error", "clipped"),
                    ("按范围值裁剪稀疏梯度", "会崩溃或报错", "可以裁剪"),
                ),
                Text(
                    "Clipping by value aborts the process or raises an error; which of the two can vary between runs.",
                    "按范围值裁剪会使进程崩溃或报错，具体是哪一种，每次运行可能不同。",
                ),
                _USE_DENSE,
            ),
        ],
    ),
    Clause(
        "tensor.degenerate-shapes",
        Text("0-d and empty gradients", "0 维梯度与空梯度"),
        Text(
            "A 0-d gradient is clipped and stays 0-d. An empty one stays empty, and adds nothing to the norm.",
            "0 维梯度照常裁剪，且仍为 0 维。空梯度保持为空，对范数没有贡献。",
        ),
        [
            case
            for method in METHODS
            for case in (
                *each_generation(f"{method}-0d", method, 1, [5], Returns(grads=[1])),
                *each_generation(f"{method}-empty", method, 1, [[], [5]], Returns(grads=[[], [1]])),
            )
        ],
        [
            Note(
                "up to 2.4",
                Kind.API,
                {"global-0d@*": _RAISES},
                Gist(
                    (
                        "A 0-d gradient clipped by the global norm",
                        "an error",
                        "clipped, and still 0-d",
                    ),
                    ("按全局范数裁剪 0 维梯度", "会报错", "仍为 0 维"),
                ),
                Text(
                    "Clipping by the global norm raises an error for a 0-d gradient.",
                    "全局范数裁剪遇到 0 维梯度会报错。",
                ),
                Text("Give the parameter the shape [1].", "请把参数的形状设为 [1]。"),
            ),
            Note(
                "2.5, from 3.0",
                Kind.BUG,
                {"global-0d@*": Returns(grads=[[1]])},
                Gist(
                    (
                        "A 0-d gradient clipped by the global norm",
                        "given the shape [1]",
                        "clipped, and still 0-d",
                    ),
                    ("按全局范数裁剪 0 维梯度", "形状变为 [1]", "仍为 0 维"),
                ),
                Text(
                    "Clipping by the global norm gives a 0-d gradient the shape [1].",
                    "全局范数裁剪会把 0 维梯度的形状变成 [1]。",
                ),
                Text("Give the parameter the shape [1].", "请把参数的形状设为 [1]。"),
            ),
            Note(
                "1.7 to 2.6",
                Kind.API,
                {"global-empty@*": _RAISES},
                Gist(
                    ("An empty gradient clipped by the global norm", "an error", "allowed"),
                    ("按全局范数裁剪空梯度", "会报错", "可以使用"),
                ),
                Text(
                    "Clipping by the global norm raises an error for an empty gradient.",
                    "全局范数裁剪遇到空梯度会报错。",
                ),
                Text("Leave empty parameters out of the optimizer.", "请不要把空参数交给优化器。"),
            ),
        ],
    ),
    Clause(
        "tensor.extreme-magnitudes",
        Text("Huge and tiny gradients keep their direction", "极大和极小的梯度保持方向不变"),
        Text(
            "Finite gradients are clipped correctly even where their squares overflow or underflow float32: [3e20, 4e20] becomes [0.6, 0.8] under limit 1.",
            "只要梯度是有限值，即使其平方在 float32 下上溢或下溢，也能正确裁剪：阈值为 1 时，[3e20, 4e20] 变为 [0.6, 0.8]。",
        ),
        [
            case
            for method in ("norm", "global")
            for case in (
                *each_generation(
                    f"{method}-huge", method, 1, [[3e20, 4e20]], Returns(grads=[[0.6, 0.8]])
                ),
                *each_generation(
                    f"{method}-tiny",
                    method,
                    1e-25,
                    [[3e-25, 4e-25]],
                    Returns(grads=[[6e-26, 8e-26]]),
                ),
            )
        ],
        [
            Note(
                "all",
                Kind.BUG,
                {"*-huge@*": Returns(grads=[[0, 0]])},
                Gist(
                    ("A huge gradient clipped by a norm", "zero", "scaled to the limit"),
                    ("按范数裁剪极大的梯度", "得到 0", "缩放到阈值"),
                ),
                Text(
                    "From about 1e19 the norm overflows, and the gradients become 0.",
                    "梯度达到约 1e19 后范数上溢，梯度变为 0。",
                ),
                _USE_VALUE,
                silent=True,
            ),
            Note(
                "up to 2.0",
                Kind.BUG,
                {"norm-tiny@*": Returns(grads=[[NAN, NAN]])},
                Gist(
                    ("A tiny gradient clipped by its own norm", "NaN", "scaled to the limit"),
                    ("按 L2 范数裁剪极小的梯度", "得到 NaN", "缩放到阈值"),
                ),
                Text(
                    "Clipping a tiny gradient by norm gives NaN.",
                    "通过 L2 范数裁剪极小的梯度会得到 NaN。",
                ),
                Text(
                    "Clip by the global norm, or move to 2.1.", "请改用全局范数裁剪，或升级到 2.1。"
                ),
                silent=True,
            ),
            Note(
                "all",
                Kind.BUG,
                {"global-tiny@*": Returns(grads=[[3e-25, 4e-25]])},
                Gist(
                    (
                        "A tiny gradient clipped by the global norm",
                        "left unclipped",
                        "scaled to the limit",
                    ),
                    ("按全局范数裁剪极小的梯度", "不被裁剪", "缩放到阈值"),
                ),
                Text(
                    "The global norm of tiny gradients underflows to 0, so they are not clipped.",
                    "极小梯度的全局范数下溢为 0，因此不会被裁剪。",
                ),
                Text("Keep the limit well above 1e-19.", "请使阈值远大于 1e-19。"),
                silent=True,
            ),
            Note(
                "from 2.1",
                Kind.BUG,
                {"norm-tiny@*": Returns(grads=[[3e-25, 4e-25]])},
                Gist(
                    (
                        "A tiny gradient clipped by its own norm",
                        "left unclipped",
                        "scaled to the limit",
                    ),
                    ("按 L2 范数裁剪极小的梯度", "不被裁剪", "缩放到阈值"),
                ),
                Text(
                    "A tiny gradient's own norm underflows to 0, so it is not clipped.",
                    "极小梯度自身的范数下溢为 0，因此不会被裁剪。",
                ),
                Text("Keep the limit well above 1e-19.", "请使阈值远大于 1e-19。"),
                silent=True,
            ),
        ],
    ),
)
