"""The arguments of ``minimize`` in dygraph mode."""

from ..model import Clause, Gist, Kind, Note, Raises, Returns, Text
from .building import FLUID_SGD, SGD, call, make_clip, parameters, step
from .optimizers import NO_KEYWORD, STEPPED

_G18, _G20 = (make_clip(generation, "global") for generation in ("1.8", "2.0"))
_PLAIN = call(FLUID_SGD, 1.0)
_ONLY_FIRST = Returns(weights=[[-3], [0]])

CLAUSES = (
    Clause(
        "optimizer.minimize",
        Text("Up to 1.7, `minimize` takes the clip", "1.7 及以前由 `minimize` 接收裁剪对象"),
        Text(
            "In dygraph mode, `minimize(loss, grad_clip=clip)` gives the same step as a later optimizer's `grad_clip`.",
            "在动态图下，`minimize(loss, grad_clip=clip)` 的更新结果与后来在优化器上设置 `grad_clip` 相同。",
        ),
        [
            *(
                step(
                    f"{method}@1.7",
                    _PLAIN,
                    Returns(weights=weights),
                    minimize={"grad_clip": make_clip("1.7", method)},
                )
                for method, weights in STEPPED.items()
            ),
            step(
                "global@1.8",
                _PLAIN,
                Returns(weights=STEPPED["global"]),
                minimize={"grad_clip": _G18},
            ),
            step(
                "global@2.0",
                call(SGD, 1.0),
                Returns(weights=STEPPED["global"]),
                minimize={"grad_clip": _G20},
                paddle_only=True,
            ),
        ],
        [
            Note(
                "up to 1.7",
                Kind.API,
                {"global@1.8": Raises("apply", "TypeError", "not callable")},
                Gist(
                    (
                        "A `GradientClipBy*` object given to `minimize`",
                        "a “not callable” error",
                        "applied",
                    ),
                    ("向 `minimize` 传入 `GradientClipBy*` 对象", "因对象不可调用而报错", "会生效"),
                ),
                Text(
                    "A `GradientClipBy*` object raises an error here, because it works only in static graphs.",
                    "传入 `GradientClipBy*` 对象会报错，它只能用于静态图。",
                ),
                Text("Use `GradClipBy*`.", "请使用 `GradClipBy*`。"),
            ),
            Note(
                "from 1.8",
                Kind.API,
                {"global@*": Raises("apply", "TypeError", NO_KEYWORD)},
                Gist(
                    ("`minimize(grad_clip=)`", "an unknown argument", "applied"),
                    ("`minimize(grad_clip=)`", "是未知参数", "会生效"),
                ),
                Text(
                    "`minimize` raises `TypeError` for `grad_clip`.",
                    "向 `minimize` 传入 `grad_clip` 会抛出 `TypeError`。",
                ),
                Text(
                    "Give the clip to the optimizer's constructor.",
                    "请把裁剪对象传给优化器的构造函数。",
                ),
            ),
        ],
    ),
    Clause(
        "optimizer.minimize-some",
        Text("`minimize` can update some of the parameters", "`minimize` 可以只更新部分参数"),
        Text(
            "`minimize(loss, None, [a])` updates only the parameter `a`. Listing the other parameters in `no_grad_set` does the same. The third argument is `parameter_list` in `fluid`, and `parameters` in `paddle.optimizer`.",
            "`minimize(loss, None, [a])` 只更新 `a`；把另一个参数放进 `no_grad_set` 效果相同。第三个参数在 `fluid` 中名为 `parameter_list`，在 `paddle.optimizer` 中名为 `parameters`。",
        ),
        [
            step(
                "parameter-list",
                _PLAIN,
                Returns(weights=[[-3], [0]]),
                minimize={"parameter_list": parameters(0)},
            ),
            step(
                "no-grad-set",
                _PLAIN,
                Returns(weights=[[-3], [0]]),
                minimize={"no_grad_set": parameters(1)},
            ),
            step("positional", _PLAIN, _ONLY_FIRST, minimize_args=[None, parameters(0)]),
            *(
                step(f"{name}@2.0", call(SGD, 1.0), _ONLY_FIRST, paddle_only=True, **given)
                for name, given in (
                    ("parameter-list", {"minimize": {"parameters": parameters(0)}}),
                    ("no-grad-set", {"minimize": {"no_grad_set": parameters(1)}}),
                    ("positional", {"minimize_args": [None, parameters(0)]}),
                )
            ),
        ],
        [
            Note(
                releases,
                Kind.BUG,
                dict.fromkeys(names, Returns(weights=[[-3], [-4]])),
                Gist(
                    (f"`minimize`'s `{keyword}` in dygraph mode", "ignored", "applied"),
                    (f"动态图下 `minimize` 的 `{keyword}`", "被忽略", "会生效"),
                ),
                Text(
                    f"In dygraph mode `{keyword}` is ignored, and every parameter is updated.",
                    f"在动态图下 `{keyword}` 被忽略，所有参数都会更新。",
                ),
                Text(
                    "Give the optimizer only the parameters that it should update.",
                    "请只把需要更新的参数传给优化器。",
                ),
                silent=True,
            )
            for releases, names, keyword in (
                ("1.7 to 1.8", ["parameter-list", "positional"], "parameter_list"),
                ("all", ["no-grad-set*"], "no_grad_set"),
            )
        ],
    ),
)
