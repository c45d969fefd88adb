"""Gradients of other dtypes than float32."""

from ..model import Clause, Gist, Kind, Note, Raises, Returns, Text
from .building import clip, each_generation, make_clip

_DOUBLE = [{"values": [3, 4], "dtype": "float64"}]
_DOUBLE_UNIT = Returns(grads=[[0.6, 0.8]], dtypes=["float64"])
_RAISES = Raises("apply")
_USE_FLOAT32 = Text("Clip float32 gradients.", "请使用 float32 的梯度。")

CLAUSES = (
    Clause(
        "dtype.float64",
        Text("float64 gradients", "float64 梯度"),
        Text(
            "A float64 gradient is clipped in float64. If float32 gradients are present too, all share one global norm, and each keeps its dtype.",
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
                "up to 1.7",
                Kind.API,
                {"value@*": _RAISES},
                Gist(
                    ("A float64 gradient clipped by value", "an error", "clipped"),
                    ("按范围值裁剪 float64 梯度", "会报错", "可以裁剪"),
                ),
                Text("Clipping by value raises an error.", "按范围值裁剪会报错。"),
                _USE_FLOAT32,
            ),
            Note(
                "1.8 to 2.3",
                Kind.SILENT,
                {"value@*": Returns(grads=[[0.10000000149011612] * 2])},
                Gist(
                    ("The bounds for a float64 gradient", "rounded to float32", "exact"),
                    ("float64 梯度的上下界", "舍入到 float32", "保持精确"),
                ),
                Text(
                    "The bounds are rounded to float32: 0.1 becomes 0.10000000149.",
                    "上下界会舍入到 float32：0.1 变为 0.10000000149。",
                ),
                Text(
                    "Allow for that when you compare with 2.4 or later.",
                    "与 2.4 及以后的版本比较数值时，请考虑这一误差。",
                ),
            ),
            Note(
                "all",
                Kind.API,
                {"norm@*": _RAISES},
                Gist(
                    ("A float64 gradient clipped by norm", "an error", "clipped"),
                    ("按 L2 范数裁剪 float64 梯度", "会报错", "可以裁剪"),
                ),
                Text(
                    "Clipping by norm raises an error: it has no float64 kernel on a CPU.",
                    "通过 L2 范数裁剪会报错：CPU 上没有 float64 的 kernel。",
                ),
                _USE_FLOAT32,
            ),
            Note(
                "1.6",
                Kind.API,
                {"global@*": _RAISES, "global-with-dtype@1.7": Raises("build", "TypeError")},
                Gist(
                    ("A float64 gradient clipped by the global norm", "always an error", "clipped"),
                    ("按全局范数裁剪 float64 梯度", "总是报错", "可以裁剪"),
                ),
                Text(
                    "Clipping by the global norm raises an error, and there is no `dtype` argument.",
                    "通过全局范数裁剪会报错，也没有 `dtype` 参数。",
                ),
                _USE_FLOAT32,
            ),
            Note(
                "1.7 to 1.8",
                Kind.API,
                {"global@*": _RAISES},
                Gist(
                    (
                        "A float64 gradient clipped by the global norm",
                        "an error by default",
                        "clipped",
                    ),
                    ("按全局范数裁剪 float64 梯度", "默认报错", "可以裁剪"),
                ),
                Text(
                    "Clipping by the global norm raises an error, unless 1.7 is given `dtype`.",
                    "通过全局范数裁剪会报错，除非在 1.7 中指定 `dtype`。",
                ),
                Text(
                    "On 1.7 pass `dtype='float64'`. From 2.0, drop that argument.",
                    "在 1.7 中传入 `dtype='float64'`；从 2.0 起去掉该参数。",
                ),
            ),
            Note(
                "up to 2.3",
                Kind.API,
                {"mixed@*": _RAISES},
                Gist(
                    ("A mixture of float32 and float64 gradients", "an error", "clipped"),
                    ("混用 float32 与 float64 梯度", "会报错", "可以裁剪"),
                ),
                Text(
                    "A mixture of float32 and float64 raises an error.",
                    "float32 与 float64 混用会报错。",
                ),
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
                "all",
                Kind.API,
                {"*": Raises("apply", saying="kernel")},
                Gist(
                    ("A half-precision gradient on a CPU", "an error", "clipped"),
                    ("CPU 上的半精度梯度", "会报错", "可以裁剪"),
                ),
                Text(
                    "On a CPU, all three kinds of clipping raise an error, because they have no half-precision kernels. GPUs were not run.",
                    "在 CPU 上三种裁剪都会报错，因为没有对应的 kernel。GPU 上未运行。",
                ),
                _USE_FLOAT32,
            ),
        ],
    ),
)
