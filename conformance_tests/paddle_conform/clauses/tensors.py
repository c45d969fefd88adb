"""Gradients of other dtypes, shapes, layouts and magnitudes."""

from ..model import Clause, Crashes, Kind, Note, Raises, Returns, Text
from ..releases import between
from .building import (
    ALL,
    FROM_26,
    METHODS,
    NAN,
    ONLY_20,
    ONLY_33,
    UP_TO_17,
    UP_TO_20,
    clip,
    each_generation,
    make_clip,
)

_DOUBLE = [{"values": [3, 4], "dtype": "float64"}]
_DOUBLE_UNIT = Returns(grads=[[0.6, 0.8]], dtypes=["float64"])
_SPARSE = [{"rows": [0, 0, 2], "values": [1.5, 1.5, 4]}]
_RAISES = Raises("apply")
_USE_FLOAT32 = Text("Clip float32 gradients.", "请使用 float32 的梯度。")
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
        "dtype.float64",
        Text("float64 gradients", "float64 梯度"),
        Text(
            "A float64 gradient is clipped in float64. Beside a float32 one it shares the global norm, and each keeps its dtype.",
            "float64 梯度按 float64 精度裁剪。与 float32 梯度混用时，两者共用全局范数，并各自保持原来的数据类型。",
        ),
        [
            *each_generation(
                "value", "value", 0.1, _DOUBLE, Returns(grads=[[0.1, 0.1]], dtypes=["float64"])
            ),
            *each_generation("norm", "norm", 1, _DOUBLE, _DOUBLE_UNIT),
            *each_generation("global", "global", 1, _DOUBLE, _DOUBLE_UNIT),
            clip(
                "global-with-dtype@1.7",
                make_clip("1.7", "global", dtype="float64"),
                _DOUBLE,
                _DOUBLE_UNIT,
            ),
            *each_generation(
                "mixed",
                "global",
                1,
                [[3], {"values": [4], "dtype": "float64"}],
                Returns(grads=[[0.6], [0.8]], dtypes=["float32", "float64"]),
            ),
        ],
        [
            Note(
                UP_TO_17,
                Kind.API,
                {"value@*": _RAISES},
                Text("Clipping by value raises.", "按范围值裁剪会报错。"),
                _USE_FLOAT32,
            ),
            Note(
                ("1.8.5", "2.0.0"),
                Kind.SILENT,
                {"value@*": Returns(grads=[[0.10000000149011612] * 2])},
                Text(
                    "The bounds are rounded to float32: 0.1 becomes 0.10000000149.",
                    "上下界会舍入到 float32：0.1 变为 0.10000000149。",
                ),
                Text(
                    "Allow for that when you compare with 2.6 or later.",
                    "与 2.6 及以后的版本比较数值时，请考虑这一误差。",
                ),
            ),
            Note(
                ALL,
                Kind.API,
                {"norm@*": _RAISES},
                Text(
                    "Clipping by norm raises: it has no float64 kernel on a CPU.",
                    "通过 L2 范数裁剪会报错：CPU 上没有 float64 的 kernel。",
                ),
                _USE_FLOAT32,
            ),
            Note(
                ("1.6.1",),
                Kind.API,
                {"global@*": _RAISES, "global-with-dtype@1.7": Raises("build", "TypeError")},
                Text(
                    "Clipping by the global norm raises, and there is no `dtype` argument.",
                    "通过全局范数裁剪会报错，也没有 `dtype` 参数。",
                ),
                _USE_FLOAT32,
            ),
            Note(
                ("1.7.2", "1.8.5"),
                Kind.API,
                {"global@*": _RAISES},
                Text(
                    "Clipping by the global norm raises, unless 1.7 is given `dtype`.",
                    "通过全局范数裁剪会报错，除非在 1.7 中指定 `dtype`。",
                ),
                Text(
                    "On 1.7 pass `dtype='float64'`. From 2.0, drop that argument.",
                    "在 1.7 中传入 `dtype='float64'`；从 2.0 起去掉该参数。",
                ),
            ),
            Note(
                UP_TO_20,
                Kind.API,
                {"mixed@*": _RAISES},
                Text("A mixture of float32 and float64 raises.", "float32 与 float64 混用会报错。"),
                _USE_FLOAT32,
            ),
        ],
    ),
    Clause(
        "dtype.half",
        Text("float16 and bfloat16 gradients", "float16 与 bfloat16 梯度"),
        Text(
            "Half-precision gradients are clipped, and keep their dtype.",
            "半精度梯度同样可以裁剪，数据类型保持不变。",
        ),
        [
            case
            for dtype in ("float16", "bfloat16")
            for method, limit, clipped in (
                ("value", 2, [2, 2]),
                ("norm", 2.5, [1.5, 2]),
                ("global", 2.5, [1.5, 2]),
            )
            for case in each_generation(
                f"{method}-{dtype}",
                method,
                limit,
                [{"values": [3, 4], "dtype": dtype}],
                Returns(grads=[clipped], dtypes=[dtype]),
            )
        ],
        [
            Note(
                ALL,
                Kind.API,
                {"*": Raises("apply", saying="kernel")},
                Text(
                    "On a CPU all three clips raise: there are no kernels. GPUs were not run.",
                    "在 CPU 上三种裁剪都会报错，因为没有对应的 kernel。GPU 上未运行。",
                ),
                _USE_FLOAT32,
            )
        ],
    ),
    Clause(
        "tensor.sparse",
        Text("Repeated rows of a sparse gradient are merged first", "稀疏梯度先合并重复的行"),
        Text(
            "An embedding's rows 0, 0 and 2 with the values 1.5, 1.5 and 4 are the gradient [3, 0, 4], and that is what is clipped.",
            "Embedding 的第 0、0、2 行梯度分别为 1.5、1.5、4 时，先合并为 [3, 0, 4]，再进行裁剪。",
        ),
        [
            *each_generation("value", "value", 1, _SPARSE, Returns(grads=[[[1], [0], [1]]])),
            *each_generation("norm", "norm", 1, _SPARSE, Returns(grads=[[[0.6], [0], [0.8]]])),
            *each_generation("global", "global", 1, _SPARSE, Returns(grads=[[[0.6], [0], [0.8]]])),
        ],
        [
            Note(
                ("1.6.1",),
                Kind.BUG,
                {"*": Raises("input")},
                Text(
                    "In dygraph mode a sparse embedding fails even with no clip.",
                    "动态图下，即使不裁剪，稀疏 Embedding 也会报错。",
                ),
                Text("Make the embedding dense.", "请关闭 Embedding 的稀疏更新。"),
            ),
            Note(
                ONLY_20,
                Kind.BUG,
                {"norm@*": _RAISES},
                Text("Clipping by norm raises.", "通过 L2 范数裁剪会报错。"),
                _USE_DENSE,
            ),
            Note(
                FROM_26,
                Kind.BUG,
                {"value@*": Crashes(or_raises=True)},
                Text(
                    "Clipping by value aborts the process or raises; which of the two can vary between runs.",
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
                UP_TO_20,
                Kind.API,
                {"global-0d@*": _RAISES},
                Text(
                    "The global norm raises for a 0-d gradient.",
                    "全局范数裁剪遇到 0 维梯度会报错。",
                ),
                Text("Give the parameter the shape [1].", "请把参数的形状设为 [1]。"),
            ),
            Note(
                ONLY_33,
                Kind.BUG,
                {"global-0d@*": Returns(grads=[[1]])},
                Text(
                    "The global norm gives a 0-d gradient the shape [1].",
                    "全局范数裁剪会把 0 维梯度的形状变成 [1]。",
                ),
                Text("Give the parameter the shape [1].", "请把参数的形状设为 [1]。"),
            ),
            Note(
                between("1.7.2", "2.6.2"),
                Kind.API,
                {"global-empty@*": _RAISES},
                Text(
                    "The global norm raises for an empty gradient.",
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
                ALL,
                Kind.BUG,
                {"*-huge@*": Returns(grads=[[0, 0]])},
                Text(
                    "From about 1e19 the norm overflows, and the gradients become 0.",
                    "梯度达到约 1e19 后范数上溢，梯度变为 0。",
                ),
                _USE_VALUE,
                silent=True,
            ),
            Note(
                UP_TO_20,
                Kind.BUG,
                {"norm-tiny@*": Returns(grads=[[NAN, NAN]])},
                Text(
                    "Clipping a tiny gradient by norm gives NaN.",
                    "通过 L2 范数裁剪极小的梯度会得到 NaN。",
                ),
                Text(
                    "Clip by the global norm, or move to 2.6.", "请改用全局范数裁剪，或升级到 2.6。"
                ),
                silent=True,
            ),
            Note(
                ALL,
                Kind.BUG,
                {"global-tiny@*": Returns(grads=[[3e-25, 4e-25]])},
                Text(
                    "The global norm of tiny gradients underflows to 0, so they are not clipped.",
                    "极小梯度的全局范数下溢为 0，因此不会被裁剪。",
                ),
                Text("Keep the limit well above 1e-19.", "请使阈值远大于 1e-19。"),
                silent=True,
            ),
            Note(
                FROM_26,
                Kind.BUG,
                {"norm-tiny@*": Returns(grads=[[3e-25, 4e-25]])},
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
