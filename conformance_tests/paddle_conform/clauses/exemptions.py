"""Leaving some parameters out of a clip."""

from ..model import Clause, Gist, Kind, Note, Raises, Returns, Text
from .building import METHODS, clip, make_clip
from .calling import CLIPPED

_WITH_EXEMPT = [[3, 4], [12]]
_SECOND = {"all_but": [1]}
_NO_KEYWORD = Raises("build", "TypeError", "unexpected keyword argument 'need_clip'")

CLAUSES = (
    Clause(
        "exempt.by-flag",
        Text(
            "`ParamAttr(need_clip=False)` excludes a parameter from clipping",
            "`ParamAttr(need_clip=False)` 使参数不被裁剪",
        ),
        Text(
            "`ClipGradBy*` returns such a parameter's gradient unchanged, and leaves it out of the global norm. With limit 1 and an excluded gradient [12], the gradient [3, 4] becomes [0.6, 0.8]. The value must be `False`; 0 has no effect. These classes have no `need_clip` argument, and raise `TypeError` for one.",
            "`ClipGradBy*` 原样返回这类参数的梯度，也不把它计入全局范数：阈值为 1，[3, 4] 与不裁剪的 [12] 一起传入时，变为 [0.6, 0.8]。只有 `False` 有效，0 无效。这些类没有 `need_clip` 参数，传入会抛出 `TypeError`。",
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
                for method, clipped in CLIPPED.items()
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
            *(
                clip(
                    f"global-flag@{generation}",
                    make_clip(generation, "global"),
                    _WITH_EXEMPT,
                    Returns(grads=[CLIPPED["global"], [12]]),
                    attrs=[{}, {"need_clip": False}],
                    paddle_only=True,
                )
                for generation in ("1.7", "1.8")
            ),
        ],
        [
            Note(
                "up to 1.8",
                Kind.API,
                {"global-flag@*": _NO_KEYWORD},
                Gist(
                    ("`ParamAttr(need_clip=False)`", "a `TypeError`", "applied"),
                    ("`ParamAttr(need_clip=False)`", "抛出 `TypeError`", "会生效"),
                ),
                Text(
                    "`ParamAttr` raises `TypeError` for `need_clip`.",
                    "向 `ParamAttr` 传入 `need_clip` 会抛出 `TypeError`。",
                ),
                Text(
                    "On 1.8, give the clip a `need_clip` function.",
                    "在 1.8 中请给裁剪对象传入 `need_clip` 函数。",
                ),
            ),
        ],
    ),
    Clause(
        "exempt.by-function",
        Text(
            "In 1.8, a `need_clip` function picks the parameters", "1.8 用 `need_clip` 函数选择参数"
        ),
        Text(
            "`GradientClipBy*` clips the parameters for which the function returns true. The others keep their gradients and are left out of the global norm. The result is the same as with `ParamAttr(need_clip=False)` in 2.0, which 1.8 does not have.",
            "`GradientClipBy*` 只裁剪该函数返回真值的参数，其余参数的梯度不变，也不计入全局范数。结果与 2.0 的 `ParamAttr(need_clip=False)` 相同，但 1.8 不支持这种写法。",
        ),
        [
            *(
                clip(
                    f"{method}@1.8",
                    make_clip("1.8", method, need_clip=_SECOND),
                    _WITH_EXEMPT,
                    Returns(grads=[clipped, [12]]),
                )
                for method, clipped in CLIPPED.items()
            ),
            clip(
                "not-a-function@1.8",
                make_clip("1.8", "global", need_clip=False),
                _WITH_EXEMPT,
                Raises("build", "TypeError"),
            ),
            *(
                clip(
                    f"global@{generation}",
                    make_clip(generation, "global", need_clip=_SECOND),
                    _WITH_EXEMPT,
                    Returns(grads=[CLIPPED["global"], [12]]),
                    paddle_only=True,
                )
                for generation in ("1.7", "2.0")
            ),
        ],
        [
            Note(
                "2.0 to 2.4",
                Kind.API,
                {f"{method}@1.8": _NO_KEYWORD for method in METHODS},
                Gist(
                    ("A `need_clip` function", "a `TypeError`", "applied"),
                    ("`need_clip` 函数", "抛出 `TypeError`", "可以选择参数"),
                ),
                Text(
                    "The old names are aliases of `ClipGradBy*`, and raise `TypeError` for `need_clip`.",
                    "旧类名只是 `ClipGradBy*` 的别名，传入 `need_clip` 会抛出 `TypeError`。",
                ),
                Text(
                    "Set `p.need_clip = bool(f(p))` on each parameter.",
                    "请对每个参数设置 `p.need_clip = bool(f(p))`。",
                ),
            ),
            Note(
                "up to 1.7, from 2.0",
                Kind.API,
                {"global@[12].[07]": _NO_KEYWORD},
                Gist(
                    ("A `need_clip` function", "a `TypeError`", "applied"),
                    ("`need_clip` 函数", "抛出 `TypeError`", "可以选择参数"),
                ),
                Text(
                    "`GradClipBy*` and `ClipGradBy*` raise `TypeError` for `need_clip`.",
                    "向 `GradClipBy*` 和 `ClipGradBy*` 传入 `need_clip` 会抛出 `TypeError`。",
                ),
                Text(
                    "From 2.0, set `p.need_clip = bool(f(p))` on each parameter.",
                    "从 2.0 起，请对每个参数设置 `p.need_clip = bool(f(p))`。",
                ),
            ),
        ],
    ),
)
