"""Calling a clip object on pairs: None gradients, exemptions, and what becomes of the input."""

from ..model import Clause, Crashes, Kind, Note, Raises, Returns, Text
from .building import (
    METHODS,
    ONLY_20,
    ONLY_33,
    UP_TO_17,
    UP_TO_26,
    clip,
    each_generation,
    make_clip,
)

_CLIPPED = {"value": [1, 1], "norm": [0.6, 0.8], "global": [0.6, 0.8]}
_WITH_EXEMPT = [[3, 4], [12]]
_SECOND = {"all_but": [1]}
_NO_KEYWORD = Raises("build", "TypeError", "unexpected keyword argument 'need_clip'")

CLAUSES = (
    Clause(
        "call.none-gradient",
        Text("A pair whose gradient is `None`", "梯度为 `None` 的参数"),
        Text(
            "`GradClipBy*` keeps such a pair in its result. `GradientClipBy*` and `ClipGradBy*` drop it, so the result can be shorter than the input: match by parameter, not by position.",
            "`GradClipBy*` 会在结果中保留这样的 (参数, 梯度) 对；`GradientClipBy*` 和 `ClipGradBy*` 会将其丢弃，结果可能比输入短，因此请按参数而不是按位置对应。",
        ),
        [
            clip(
                f"{method}@{generation}",
                make_clip(generation, method),
                [None, [3, 4]],
                Returns(kept=[0, 1], grads=[None, clipped])
                if generation == "1.7"
                else Returns(kept=[1], grads=[clipped]),
            )
            for method, clipped in _CLIPPED.items()
            for generation in ("1.7", "1.8", "2.0")
        ],
    ),
    Clause(
        "call.nothing-to-clip",
        Text("There may be nothing to clip", "没有可裁剪的梯度"),
        Text(
            "An empty list gives an empty list. When every gradient is `None`, the global-norm classes of all generations return the pairs as they came.",
            "输入空列表，返回空列表。所有梯度都是 `None` 时，各代的全局范数裁剪类都原样返回输入。",
        ),
        [
            *(
                case
                for method in METHODS
                for case in each_generation(f"{method}-empty", method, 1, [], Returns(kept=[]))
            ),
            *each_generation(
                "global-all-none", "global", 1, [None], Returns(kept=[0], grads=[None])
            ),
            clip("value-all-none@2.0", make_clip("2.0", "value"), [None], Returns(kept=[])),
            clip("norm-all-none@2.0", make_clip("2.0", "norm"), [None], Returns(kept=[])),
        ],
        [
            Note(
                UP_TO_17,
                Kind.API,
                {"global-*": Raises("apply")},
                Text("`GradClipByGlobalNorm` raises.", "`GradClipByGlobalNorm` 会报错。"),
                Text("Call `backward()` before you clip.", "请先调用 `backward()` 再裁剪。"),
            )
        ],
    ),
    Clause(
        "call.input-untouched",
        Text("The input is left alone", "不修改输入"),
        Text(
            "A clip returns new tensors. The gradients that it was given keep their values.",
            "裁剪返回新的 Tensor，传入的梯度保持原值。",
        ),
        [
            case
            for method in METHODS
            for case in each_generation(
                method, method, 1, [[3, 4]], Returns(input_after=[[3, 4]], same_object=[False])
            )
        ],
        [
            Note(
                ONLY_33,
                Kind.SILENT,
                {"global@2.0": Returns(input_after=[[0.6, 0.8]], same_object=[True])},
                Text(
                    "`ClipGradByGlobalNorm` scales the gradients in place and returns the same objects.",
                    "`ClipGradByGlobalNorm` 原地缩放梯度，并返回同一个对象。",
                ),
                Text(
                    "Clone a gradient first if you need its unclipped value.",
                    "如果还需要裁剪前的值，请先 clone。",
                ),
            )
        ],
    ),
    Clause(
        "call.iterator",
        Text("The pairs may come from an iterator", "输入可以是迭代器"),
        Text(
            "An iterator of pairs, such as a `zip`, gives the same result as a list.",
            "传入 `zip` 等迭代器，结果与传入列表相同。",
        ),
        [
            case
            for method, clipped in _CLIPPED.items()
            for case in each_generation(
                method, method, 1, [[3, 4]], Returns(grads=[clipped]), iterator=True
            )
        ],
        [
            Note(
                UP_TO_26,
                Kind.BUG,
                {"global@*": Returns(grads=[])},
                Text(
                    "The global-norm classes use the iterator up, and return an empty list.",
                    "全局范数裁剪类会耗尽迭代器，返回空列表。",
                ),
                Text("Pass a list.", "请传入列表。"),
                silent=True,
            ),
            Note(
                ONLY_33,
                Kind.BUG,
                {"global@*": Raises("apply", "TypeError")},
                Text(
                    "`ClipGradByGlobalNorm` raises `TypeError`.",
                    "`ClipGradByGlobalNorm` 抛出 `TypeError`。",
                ),
                Text("Pass a list.", "请传入列表。"),
            ),
        ],
    ),
    Clause(
        "call.built-before-guard",
        Text("A clip may be built before dygraph mode starts", "可以在进入动态图之前构造裁剪对象"),
        Text(
            "A clip object holds numbers only, so it does not matter where it is built.",
            "裁剪对象只保存数值，在哪里构造都可以。",
        ),
        each_generation(
            "global", "global", 1, [[3, 4]], Returns(grads=[[0.6, 0.8]]), build_before_guard=True
        ),
        [
            Note(
                (release,),
                Kind.BUG,
                {"global@1.7": instead},
                text,
                Text(
                    "Build it inside `fluid.dygraph.guard()`.",
                    "请在 `fluid.dygraph.guard()` 内构造。",
                ),
            )
            for release, instead, text in (
                (
                    "1.6.1",
                    Raises("apply"),
                    Text(
                        "Such a `GradClipByGlobalNorm` raises when applied.",
                        "这样构造的 `GradClipByGlobalNorm` 在执行裁剪时报错。",
                    ),
                ),
                (
                    "1.7.2",
                    Crashes(),
                    Text(
                        "Such a `GradClipByGlobalNorm` aborts the process.",
                        "这样构造的 `GradClipByGlobalNorm` 会使进程崩溃。",
                    ),
                ),
            )
        ],
    ),
    Clause(
        "exempt.by-flag",
        Text(
            "`ParamAttr(need_clip=False)` exempts a parameter",
            "`ParamAttr(need_clip=False)` 使参数不被裁剪",
        ),
        Text(
            "`ClipGradBy*` returns an exempt gradient as it is, and leaves it out of the global norm: [3, 4] beside an exempt [12] becomes [0.6, 0.8]. Only `False` exempts; 0 does not. These classes have no `need_clip` argument, and raise `TypeError` for one.",
            "`ClipGradBy*` 原样返回这类参数的梯度，也不把它计入全局范数：[3, 4] 与不裁剪的 [12] 一起传入时，变为 [0.6, 0.8]。只有 `False` 有效，0 无效。这些类没有 `need_clip` 参数，传入会抛出 `TypeError`。",
        ),
        [
            *(
                clip(
                    f"{method}@2.0",
                    make_clip("2.0", method),
                    _WITH_EXEMPT,
                    Returns(grads=[clipped, [12]]),
                    attrs=[{}, {"need_clip": False}],
                )
                for method, clipped in _CLIPPED.items()
            ),
            *(
                clip(
                    f"{method}-argument@2.0",
                    make_clip("2.0", method, need_clip=_SECOND),
                    _WITH_EXEMPT,
                    _NO_KEYWORD,
                )
                for method in METHODS
            ),
            clip(
                "zero-is-not-false@2.0",
                make_clip("2.0", "value"),
                [[12]],
                Returns(grads=[[1]]),
                attrs=[{"need_clip": 0}],
            ),
            clip(
                "all-exempt@2.0",
                make_clip("2.0", "global"),
                [[12], None],
                Returns(grads=[[12], None]),
                attrs=[{"need_clip": False}, {}],
            ),
        ],
    ),
    Clause(
        "exempt.by-function",
        Text(
            "In 1.8, a `need_clip` function picks the parameters", "1.8 用 `need_clip` 函数选择参数"
        ),
        Text(
            "`GradientClipBy*` clips the parameters for which the function returns true. The others keep their gradients and are left out of the global norm. The numbers are those of the 2.0 flag, which 1.8's `ParamAttr` lacks.",
            "`GradientClipBy*` 只裁剪该函数返回真值的参数，其余参数的梯度不变，也不计入全局范数。数值结果与 2.0 的标志位写法相同；1.8 的 `ParamAttr` 没有这个标志位。",
        ),
        [
            *(
                clip(
                    f"{method}@1.8",
                    make_clip("1.8", method, need_clip=_SECOND),
                    _WITH_EXEMPT,
                    Returns(grads=[clipped, [12]]),
                )
                for method, clipped in _CLIPPED.items()
            ),
            clip(
                "not-a-function@1.8",
                make_clip("1.8", "global", need_clip=False),
                _WITH_EXEMPT,
                Raises("build", "TypeError"),
            ),
        ],
        [
            Note(
                ONLY_20,
                Kind.API,
                {f"{method}@1.8": _NO_KEYWORD for method in METHODS},
                Text(
                    "The old names are aliases of `ClipGradBy*`, and raise `TypeError` for `need_clip`.",
                    "旧类名只是 `ClipGradBy*` 的别名，传入 `need_clip` 会抛出 `TypeError`。",
                ),
                Text(
                    "Set `p.need_clip = bool(f(p))` on each parameter.",
                    "请对每个参数设置 `p.need_clip = bool(f(p))`。",
                ),
            )
        ],
    ),
)
