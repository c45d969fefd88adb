"""``set_gradient_clip``, which only Paddle has."""

from typing import Any

from ..model import Case, Clause, Expectation, Gist, Json, Kind, Note, Raises, Text
from .building import FLUID_SGD, NAN, SGD, call, make_clip, parameters, step
from .static_graph import DECIDE_FIRST, EXEMPT, UNCLIPPED, USE_OPTIMIZER, applied

_SETTERS = {
    "1.8": ("paddle.fluid.clip.set_gradient_clip", FLUID_SGD),
    "2.0": ("paddle.nn.clip.set_gradient_clip", SGD),
}


def _setting(method: str, limit: float = 1, on: tuple[int, ...] = (), **kwargs: Any) -> Json:
    return {"method": method, "limit": limit, "on": on, "kwargs": kwargs}


def _set(
    name: str,
    settings: list[Json],
    expect: Expectation,
    when: str = "before minimize",
    **options: Any,
) -> list[Case]:
    """The same ``set_gradient_clip`` calls, under fluid's name and under the name from 2.5."""
    cases = []
    own_limit = options.pop("own_limit", None)
    for generation, (setter, sgd) in _SETTERS.items():
        calls = []
        for setting in settings:
            clip = make_clip(generation, setting["method"], setting["limit"], **setting["kwargs"])
            chosen = [parameters(*setting["on"])] if setting["on"] else []
            calls.append({"when": when, "call": call(setter, clip, *chosen)})
        own = {"grad_clip": make_clip(generation, "norm", own_limit)} if own_limit else {}
        cases.append(
            step(
                f"{name}@{generation}",
                call(sgd, 1.0, **own),
                expect,
                **{"mode": "static", "set_clips": calls, **options},
            )
        )
    return cases


_GLOBAL = [_setting("global")]

CLAUSES = (
    Clause(
        "static.set-all",
        Text(
            "`set_gradient_clip` clips every parameter that exists",
            "`set_gradient_clip` 作用于所有已创建的参数",
        ),
        Text(
            "Called after the network is built and before `minimize`, it gives the same step as an optimizer's `grad_clip`. In dygraph mode it raises `AssertionError`.",
            "在组网之后、`minimize` 之前调用时，更新结果与在优化器上设置 `grad_clip` 相同。在动态图下调用会抛出 `AssertionError`。",
        ),
        [
            *_set("global", _GLOBAL, applied(0.6, 0.8)),
            *_set("value", [_setting("value")], applied(1, 1)),
            *_set("norm", [_setting("norm", 3.5)], applied(3, 3.5)),
            *_set("nan", _GLOBAL, applied(NAN, NAN), grads=[[NAN], [4]]),
            *_set("zero-gradient", [_setting("norm")], applied(0, 1), grads=[[0], [4]]),
            *_set("dygraph", _GLOBAL, Raises("build", "AssertionError"), mode="dygraph"),
        ],
        [
            Note(
                "up to 2.0",
                Kind.BUG,
                {"zero-gradient@*": applied(NAN, 1)},
                Gist(
                    ("A zero gradient under `set_gradient_clip` by norm", "NaN", "zero"),
                    ("用 `set_gradient_clip` 按 L2 范数裁剪全零梯度", "得到 NaN", "保持为零"),
                ),
                Text(
                    "Clipping a zero gradient by norm puts NaN in the weights.",
                    "通过 L2 范数裁剪全零梯度，会使权重变成 NaN。",
                ),
                Text("Clip by the global norm.", "请改用全局范数裁剪。"),
                silent=True,
            ),
            Note(
                "from 3.0",
                Kind.BUG,
                {
                    "global@*": UNCLIPPED,
                    "value@*": UNCLIPPED,
                    "norm@*": UNCLIPPED,
                    "nan@*": applied(NAN, 4),
                    "zero-gradient@*": applied(0, 4),
                },
                Gist(
                    ("`set_gradient_clip`", "ignored", "applied"),
                    ("`set_gradient_clip`", "被忽略", "会生效"),
                ),
                Text(
                    "In the default static mode the call is accepted, and nothing is clipped.",
                    "在默认的静态图模式下，调用不会报错，但不做任何裁剪。",
                ),
                USE_OPTIMIZER,
                silent=True,
            ),
        ],
    ),
    Clause(
        "static.set-too-early-or-late",
        Text("When `set_gradient_clip` has no effect", "`set_gradient_clip` 不生效的情形"),
        Text(
            "Called before the network is built, it has no effect and gives no warning. Called after `minimize`, or when the optimizer has its own `grad_clip`, it has no effect and gives a warning. Moving such a call to the optimizer changes training.",
            "在组网之前调用，不生效也没有提示。在 `minimize` 之后调用，或优化器已设置 `grad_clip` 时，不生效但会给出警告。把这类调用迁移到优化器上会改变训练结果。",
        ),
        [
            *_set("before-network", _GLOBAL, applied(3, 4, warned=False), when="before network"),
            *_set("after-minimize", _GLOBAL, applied(3, 4, warned=True), when="after minimize"),
            *_set("optimizer-wins", _GLOBAL, applied(2, 2, warned=True), own_limit=2),
        ],
        [
            Note(
                "up to 1.7, from 3.0",
                Kind.API,
                {"after-minimize@*": applied(3, 4, warned=False)},
                Gist(
                    (
                        "`set_gradient_clip` after `minimize`",
                        "ignored with no warning",
                        "ignored with a warning",
                    ),
                    ("在 `minimize` 之后调用 `set_gradient_clip`", "没有提示", "给出警告"),
                ),
                Text(
                    "A call after `minimize` gives no warning.", "在 `minimize` 之后调用没有警告。"
                ),
                Text("Check the order of the calls yourself.", "请自行检查调用顺序。"),
            ),
            Note(
                "up to 1.7",
                Kind.API,
                {"optimizer-wins@*": Raises("build", "TypeError")},
                Gist(
                    (
                        "`set_gradient_clip` together with an optimizer's `grad_clip`",
                        "an error",
                        "ignored with a warning",
                    ),
                    ("同时使用 `set_gradient_clip` 和优化器的 `grad_clip`", "会报错", "给出警告"),
                ),
                Text("Optimizers have no `grad_clip` argument.", "优化器没有 `grad_clip` 参数。"),
                Text("Use `set_gradient_clip` alone.", "请只使用 `set_gradient_clip`。"),
            ),
            Note(
                "from 3.0",
                Kind.API,
                {"optimizer-wins@*": applied(2, 2, warned=False)},
                Gist(
                    (
                        "`set_gradient_clip` together with an optimizer's `grad_clip`",
                        "ignored with no warning",
                        "ignored with a warning",
                    ),
                    ("同时使用 `set_gradient_clip` 和优化器的 `grad_clip`", "没有提示", "给出警告"),
                ),
                Text(
                    "The optimizer's clip wins with no warning.", "以优化器的设置为准，但没有警告。"
                ),
                Text("Remove the call.", "请删除该调用。"),
            ),
        ],
    ),
    Clause(
        "static.set-some",
        Text(
            "`param_list` should pick the parameters to clip", "`param_list` 本应指定要裁剪的参数"
        ),
        Text(
            "Each listed parameter should get its own clip, and parameters with the same `group_name` should share one global norm, and one limit. In every release that is only true when one clip covers all the parameters.",
            "按照设计，列表中的参数应使用各自的裁剪对象，`group_name` 相同的参数共用一个全局范数和同一个阈值。实际上，只有当同一个裁剪对象覆盖全部参数时才是如此。",
        ),
        [
            *_set("all-listed", [_setting("value", on=(0, 1))], applied(1, 1)),
            *_set("first-only", [_setting("value", on=(0,))], applied(1, 4)),
            *_set("last-only", [_setting("value", on=(1,))], applied(3, 1)),
            *_set(
                "two-clips",
                [_setting("value", on=(0,)), _setting("value", 2, on=(1,))],
                applied(1, 2),
            ),
            *_set(
                "two-groups",
                [
                    _setting("global", on=(0,), group_name="a"),
                    _setting("global", on=(1,), group_name="b"),
                ],
                applied(1, 1),
            ),
            *_set(
                "two-limits",
                [_setting("global", on=(0,)), _setting("global", 2, on=(1,))],
                Raises("apply", "ValueError"),
            ),
        ],
        [
            Note(
                "up to 1.7",
                Kind.BUG,
                {"first-only@*": UNCLIPPED, "last-only@*": applied(1, 1)},
                Gist(
                    (
                        "`set_gradient_clip` with a `param_list`",
                        "overridden by the setting of the alphabetically last parameter",
                        "applied to that list",
                    ),
                    (
                        "带 `param_list` 的 `set_gradient_clip`",
                        "全部跟随名字排在最后的参数",
                        "只作用于列表中的参数",
                    ),
                ),
                Text(
                    "Only the parameter whose name comes last in alphabetical order counts. If it is listed, all parameters are clipped; if not, none is.",
                    "结果由名字排在最后的参数决定：它在列表中则全部裁剪，否则都不裁剪。",
                ),
                DECIDE_FIRST,
                silent=True,
            ),
            Note(
                "1.8 to 2.6",
                Kind.BUG,
                {"*-only@*": UNCLIPPED},
                Gist(
                    (
                        "`set_gradient_clip` with a `param_list`",
                        "ignored unless it lists every parameter",
                        "applied to that list",
                    ),
                    (
                        "带 `param_list` 的 `set_gradient_clip`",
                        "未列出全部参数就不生效",
                        "只作用于列表中的参数",
                    ),
                ),
                Text(
                    "If any parameter is missing from the list, no parameter is clipped.",
                    "只要有一个参数没有设置裁剪，所有参数都不会被裁剪。",
                ),
                DECIDE_FIRST,
                silent=True,
            ),
            Note(
                "up to 2.6",
                Kind.BUG,
                {"two-clips@*": applied(2, 2), "two-groups@*": applied(0.75, 1)},
                Gist(
                    (
                        "`set_gradient_clip` with several clips or groups",
                        "overridden by the setting of the alphabetically last parameter",
                        "applied to each list",
                    ),
                    (
                        "用 `set_gradient_clip` 设置多个裁剪对象或多个组",
                        "全部跟随名字排在最后的参数",
                        "各自生效",
                    ),
                ),
                Text(
                    "With several clipping objects or groups, every parameter gets the one of the parameter whose name comes last in alphabetical order.",
                    "存在多个裁剪对象或多个组时，所有参数都使用名字排在最后的那个参数的设置。",
                ),
                DECIDE_FIRST,
                silent=True,
            ),
            Note(
                "from 3.0",
                Kind.BUG,
                {"*": Raises("build", "TypeError")},
                Gist(
                    ("`set_gradient_clip` with a `param_list`", "a `TypeError`", "accepted"),
                    ("带 `param_list` 的 `set_gradient_clip`", "抛出 `TypeError`", "可以使用"),
                ),
                Text(
                    "A list of parameters raises `TypeError`.", "传入参数列表会抛出 `TypeError`。"
                ),
                USE_OPTIMIZER,
            ),
        ],
    ),
    Clause(
        "static.set-exempt",
        Text(
            "`set_gradient_clip` should skip parameters that are excluded from clipping",
            "`set_gradient_clip` 本应跳过不裁剪的参数",
        ),
        Text(
            "With gradients 3 and 4, and the second excluded from clipping, a global limit of 1 should give 1 and 4.",
            "梯度为 3 和 4 且第二个参数不裁剪时，全局范数阈值 1 本应得到 1 和 4。",
        ),
        [
            *_set("flag", _GLOBAL, applied(1, 4), attrs=EXEMPT),
            _set("function", [_setting("global", need_clip={"all_but": [1]})], applied(1, 4))[0],
        ],
        [
            Note(
                "1.8",
                Kind.BUG,
                {"function@*": applied(0.6, 0.8)},
                Gist(
                    ("A `need_clip` function under `set_gradient_clip`", "ignored", "applied"),
                    ("`set_gradient_clip` 下的 `need_clip` 函数", "被忽略", "会生效"),
                ),
                Text("The `need_clip` function is ignored.", "`need_clip` 函数被忽略。"),
                Text(
                    "The optimizer's `grad_clip` does apply it, so moving the clip there changes training.",
                    "优化器的 `grad_clip` 会遵守它，因此迁移到优化器上会改变训练结果。",
                ),
                silent=True,
            ),
            Note(
                "2.0 to 2.6",
                Kind.BUG,
                {"flag@*": applied(0.6, 0.8)},
                Gist(
                    (
                        "`set_gradient_clip` with a `need_clip` flag",
                        "every parameter clipped",
                        "only the other parameters clipped",
                    ),
                    (
                        "`set_gradient_clip` 遇到 `need_clip` 标志位",
                        "裁剪全部参数",
                        "跳过不裁剪的参数",
                    ),
                ),
                Text("The `need_clip` flag is ignored.", "`need_clip` 标志位被忽略。"),
                Text(
                    "The optimizer's `grad_clip` does apply it, so moving the clip there changes training.",
                    "优化器的 `grad_clip` 会遵守它，因此迁移到优化器上会改变训练结果。",
                ),
                silent=True,
            ),
            Note(
                "from 3.0",
                Kind.BUG,
                {"flag@*": UNCLIPPED},
                Gist(
                    (
                        "`set_gradient_clip` with a `need_clip` flag",
                        "nothing clipped",
                        "only the other parameters clipped",
                    ),
                    (
                        "`set_gradient_clip` 遇到 `need_clip` 标志位",
                        "完全不裁剪",
                        "跳过不裁剪的参数",
                    ),
                ),
                Text("Nothing is clipped.", "不做任何裁剪。"),
                USE_OPTIMIZER,
                silent=True,
            ),
            Note(
                "up to 1.8",
                Kind.API,
                {"flag@*": Raises("build", "TypeError", "need_clip")},
                Gist(
                    (
                        "`set_gradient_clip` with a `need_clip` flag",
                        "a `TypeError`",
                        "only the other parameters clipped",
                    ),
                    (
                        "`set_gradient_clip` 遇到 `need_clip` 标志位",
                        "抛出 `TypeError`",
                        "跳过不裁剪的参数",
                    ),
                ),
                Text("`ParamAttr` has no `need_clip`.", "`ParamAttr` 没有 `need_clip` 参数。"),
                Text("The flag arrives in 2.0.", "该标志位从 2.0 开始提供。"),
            ),
            Note(
                "up to 1.7, 2.0 to 2.4",
                Kind.API,
                {"function@*": Raises("build", "TypeError", "need_clip")},
                Gist(
                    (
                        "A `need_clip` function under `set_gradient_clip`",
                        "a `TypeError`",
                        "applied",
                    ),
                    ("`set_gradient_clip` 下的 `need_clip` 函数", "抛出 `TypeError`", "会生效"),
                ),
                Text(
                    "The clipping classes have no `need_clip` argument.",
                    "裁剪类没有 `need_clip` 参数。",
                ),
                Text("The function exists in 1.8 only.", "该函数参数只存在于 1.8。"),
            ),
        ],
    ),
)
