"""Clipping in static graphs. These clauses are about Paddle alone."""

from typing import Any

from ..model import Clause, Gist, Kind, Note, Raises, Returns, Text
from .building import FLUID_SGD, NAN, SGD, call, clipped_step, make_clip, step


def applied(first: float, second: float, **more: Any) -> Returns:
    return Returns(weights=[[-first], [-second]], **more)


UNCLIPPED = applied(3, 4)
EXEMPT = [{}, {"need_clip": False}]
_BY_ATTR = {"gradient_clip": make_clip("1.8", "value")}
_BY_NEW_ATTR = {"gradient_clip": make_clip("2.0", "value")}
USE_OPTIMIZER = Text(
    "Pass the clipping object to the optimizer as `grad_clip=`.",
    "请通过 `grad_clip=` 把裁剪对象传给优化器。",
)
DECIDE_FIRST = Text(
    "Clipping only some parameters this way never worked as written. Before you migrate, decide which ones should be clipped.",
    "只对部分参数设置裁剪从未按字面意思生效，迁移前请先确定本意。",
)

CLAUSES = (
    Clause(
        "static.optimizer",
        Text(
            "An optimizer's `grad_clip` works in a static graph",
            "优化器的 `grad_clip` 在静态图中同样有效",
        ),
        Text(
            "The results are the same as in dygraph mode, also for parameters that are excluded from clipping. One thing differs: when clipping by the global norm, one NaN makes every gradient NaN.",
            "数值与动态图相同，不裁剪的参数也同样有效。唯一的区别是：使用全局范数时，一个 NaN 会使所有梯度都变成 NaN。",
        ),
        [
            step(
                "global@1.8",
                call(FLUID_SGD, 1.0, grad_clip=make_clip("1.8", "global")),
                applied(0.6, 0.8),
                mode="static",
            ),
            *(
                step(
                    f"{name}@2.0",
                    call(SGD, 1.0, grad_clip=make_clip("2.0", method)),
                    expect,
                    mode="static",
                    **options,
                )
                for name, method, expect, options in (
                    ("global", "global", applied(0.6, 0.8), {}),
                    ("value", "value", applied(1, 1), {}),
                    ("norm", "norm", applied(1, 1), {}),
                    ("exempt", "global", applied(1, 4), {"attrs": EXEMPT}),
                    ("nan", "global", applied(NAN, NAN), {"grads": [[NAN], [4]]}),
                    ("zero-gradient", "norm", applied(0, 1), {"grads": [[0], [4]]}),
                )
            ),
            *(
                clipped_step(name, "1.8", method, expect, mode="static", grads=grads)
                for name, method, expect, grads in (
                    ("value", "value", applied(1, 1), [[3], [4]]),
                    ("norm", "norm", applied(1, 1), [[3], [4]]),
                    ("nan", "global", applied(NAN, NAN), [[NAN], [4]]),
                    ("zero-gradient", "norm", applied(0, 1), [[0], [4]]),
                )
            ),
        ],
        [
            Note(
                "up to 1.7",
                Kind.API,
                {"global@1.8": Raises("build", "TypeError")},
                Gist(
                    ("An optimizer's `grad_clip` in a static graph", "an error", "accepted"),
                    ("静态图中优化器的 `grad_clip` 参数", "会报错", "可以使用"),
                ),
                Text("Optimizers have no `grad_clip` argument.", "优化器没有 `grad_clip` 参数。"),
                Text("Use `set_gradient_clip`.", "请使用 `set_gradient_clip`。"),
            ),
            Note(
                "1.8 to 2.0",
                Kind.BUG,
                {"zero-gradient@*": applied(NAN, 1)},
                Gist(
                    ("A zero gradient clipped by norm in a static graph", "NaN", "zero"),
                    ("静态图中按 L2 范数裁剪全零梯度", "得到 NaN", "保持为零"),
                ),
                Text(
                    "Clipping a zero gradient by norm puts NaN in the weights.",
                    "通过 L2 范数裁剪全零梯度，会使权重变成 NaN。",
                ),
                Text(
                    "Clip by the global norm, or move to 2.1.", "请改用全局范数裁剪，或升级到 2.1。"
                ),
                silent=True,
            ),
            Note(
                "from 3.0",
                Kind.BUG,
                {"value@2.0": Raises("apply", "NotImplementedError")},
                Gist(
                    ("`ClipGradByValue` in a static graph", "an error", "applied"),
                    ("静态图中的 `ClipGradByValue`", "会报错", "会生效"),
                ),
                Text(
                    "`ClipGradByValue` raises `NotImplementedError`.",
                    "`ClipGradByValue` 抛出 `NotImplementedError`。",
                ),
                Text(
                    "Use dygraph mode, or clip by norm or by the global norm.",
                    "请改用动态图，或改用两种范数裁剪之一。",
                ),
            ),
        ],
    ),
    Clause(
        "static.minimize",
        Text("A static `minimize` cannot take a clip", "静态图的 `minimize` 不能接收裁剪对象"),
        Text(
            "In a static graph, `minimize(loss, grad_clip=clip)` raises `TypeError`.",
            "在静态图中，`minimize(loss, grad_clip=clip)` 会抛出 `TypeError`。",
        ),
        [
            step(
                f"global@{generation}",
                call(api, 1.0),
                Raises("apply", "TypeError", "grad_clip"),
                mode="static",
                minimize={"grad_clip": make_clip(generation, "global")},
            )
            for generation, api in (("1.7", FLUID_SGD), ("1.8", FLUID_SGD), ("2.0", SGD))
        ],
        [
            Note(
                "up to 1.7",
                Kind.BUG,
                {"*": applied(3, 4, warned=False)},
                Gist(
                    ("`minimize(grad_clip=)` in a static graph", "ignored", "a `TypeError`"),
                    ("静态图中的 `minimize(grad_clip=)`", "被忽略", "抛出 `TypeError`"),
                ),
                Text(
                    "The argument is accepted and ignored: nothing is clipped.",
                    "该参数会被接受但直接忽略，不做任何裁剪。",
                ),
                Text(
                    "Such a model was trained unclipped. Moving the clip to the optimizer changes its training.",
                    "这样的模型实际上是在没有裁剪的情况下训练的。把裁剪移到优化器上会改变训练结果。",
                ),
                silent=True,
            ),
        ],
    ),
    Clause(
        "static.param-attr",
        Text("`ParamAttr(gradient_clip=)`", "`ParamAttr(gradient_clip=)`"),
        Text(
            "In 1.6 and 1.7 a parameter may name its own clip. It acts in static graphs; dygraph mode ignores it.",
            "在 1.6 和 1.7 中，参数可以指定自己的裁剪对象。它只在静态图中生效，动态图会忽略它。",
        ),
        [
            step(name, call(api, 1.0), expect, mode=mode, attrs=attrs, paddle_only=True)
            for name, api, mode, attrs, expect in (
                ("all", FLUID_SGD, "static", [_BY_ATTR, _BY_ATTR], applied(1, 1)),
                ("first-only", FLUID_SGD, "static", [_BY_ATTR, {}], applied(1, 4)),
                ("last-only", FLUID_SGD, "static", [{}, _BY_ATTR], applied(3, 1)),
                ("dygraph", FLUID_SGD, "dygraph", [_BY_ATTR, _BY_ATTR], UNCLIPPED),
                ("all@2.0", SGD, "static", [_BY_NEW_ATTR, _BY_NEW_ATTR], applied(1, 1)),
            )
        ],
        [
            Note(
                "up to 1.7",
                Kind.BUG,
                {"first-only": UNCLIPPED, "last-only": applied(1, 1)},
                Gist(
                    (
                        "`ParamAttr(gradient_clip=)` on some parameters",
                        "overridden by the setting of the alphabetically last parameter",
                        "applied to just those parameters",
                    ),
                    (
                        "只对部分参数设置 `ParamAttr(gradient_clip=)`",
                        "全部跟随名字排在最后的参数",
                        "只作用于这些参数",
                    ),
                ),
                Text(
                    "Every parameter gets the setting of the one whose name comes last in alphabetical order.",
                    "所有参数都跟随名字排在最后的那个参数的设置。",
                ),
                DECIDE_FIRST,
                silent=True,
            ),
            Note(
                "from 1.8",
                Kind.API,
                {"*": Raises("build", "TypeError", "gradient_clip")},
                Gist(
                    ("`ParamAttr(gradient_clip=)`", "a `TypeError`", "accepted"),
                    ("`ParamAttr(gradient_clip=)`", "抛出 `TypeError`", "可以使用"),
                ),
                Text(
                    "`ParamAttr` raises `TypeError` for `gradient_clip`.",
                    "向 `ParamAttr` 传入 `gradient_clip` 会抛出 `TypeError`。",
                ),
                USE_OPTIMIZER,
            ),
        ],
    ),
)
