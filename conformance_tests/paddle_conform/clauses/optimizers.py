"""Giving a clip to an optimizer, in dygraph mode."""

from ..model import Clause, Kind, Note, Raises, Returns, Text
from .building import (
    FLUID_SGD,
    ONLY_20,
    ONLY_33,
    SGD,
    UP_TO_17,
    UP_TO_20,
    call,
    make_clip,
    parameters,
    step,
)

_STEPPED = {"value": [[-1], [-1]], "norm": [[-1], [-1]], "global": [[-0.6], [-0.8]]}
_G17, _G18, _G20 = (make_clip(generation, "global") for generation in ("1.7", "1.8", "2.0"))
_PLAIN = call(FLUID_SGD, 1.0)
_NO_KEYWORD = "unexpected keyword argument 'grad_clip'"
_DECAYING = {"weights": [[10, 10]], "grads": [[-3, -4]]}
_L2 = call("paddle.fluid.regularizer.L2Decay", 0.1)
_APART = [{"params": parameters(0)}, {"params": parameters(1)}]
_EXEMPT = [{}, {"need_clip": False}]
_NORM_, _VALUE_ = "paddle.nn.utils.clip_grad_norm_", "paddle.nn.utils.clip_grad_value_"

CLAUSES = (
    Clause(
        "optimizer.grad-clip",
        Text(
            "An optimizer applies its `grad_clip` at each step", "优化器每一步都会应用 `grad_clip`"
        ),
        Text(
            "With gradients 3 and 4, a global limit of 1 and a learning rate of 1, SGD moves the weights by 0.6 and 0.8. A parameter's own `learning_rate` multiplies the clipped gradient.",
            "梯度为 3 和 4、全局范数阈值为 1、学习率为 1 时，SGD 使权重分别变化 0.6 和 0.8。参数自身的 `learning_rate` 作用于裁剪之后的梯度。",
        ),
        [
            *(
                step(
                    f"{method}@{generation}",
                    call(api, 1.0, grad_clip=make_clip(generation, method)),
                    Returns(weights=weights),
                )
                for method, weights in _STEPPED.items()
                for generation, api in (("1.8", FLUID_SGD), ("2.0", SGD))
            ),
            step(
                "exempt@2.0",
                call(SGD, 1.0, grad_clip=_G20),
                Returns(weights=[[-1], [-4]]),
                attrs=_EXEMPT,
            ),
            step(
                "own-rate@2.0",
                call(SGD, 1.0, grad_clip=_G20),
                Returns(weights=[[-0.3], [-0.8]]),
                attrs=[{"learning_rate": 0.5}, {}],
            ),
            step(
                "unused-parameter@2.0",
                call(SGD, 1.0, grad_clip=_G20),
                Returns(weights=[[0], [-1]]),
                grads=[None, [4]],
            ),
        ],
        [
            Note(
                UP_TO_17,
                Kind.API,
                {"*@1.8": Raises("build", "TypeError", _NO_KEYWORD)},
                Text("Optimizers have no `grad_clip` argument.", "优化器没有 `grad_clip` 参数。"),
                Text(
                    "Use `minimize(grad_clip=)` in dygraph mode, and `set_gradient_clip` in a static graph.",
                    "动态图请用 `minimize(grad_clip=)`，静态图请用 `set_gradient_clip`。",
                ),
            )
        ],
    ),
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
                for method, weights in _STEPPED.items()
            ),
            step(
                "global@1.8",
                _PLAIN,
                Returns(weights=_STEPPED["global"]),
                minimize={"grad_clip": _G18},
            ),
        ],
        [
            Note(
                UP_TO_17,
                Kind.API,
                {"global@1.8": Raises("apply", "TypeError", "not callable")},
                Text(
                    "A `GradientClipBy*` object raises here: it serves static graphs only.",
                    "传入 `GradientClipBy*` 对象会报错，它只能用于静态图。",
                ),
                Text("Use `GradClipBy*`.", "请使用 `GradClipBy*`。"),
            ),
            Note(
                ("1.8.5", "2.0.0"),
                Kind.API,
                {"global@1.8": Raises("apply", "TypeError", _NO_KEYWORD)},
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
            "`minimize(loss, parameter_list=[a])` updates `a` alone, and so does naming the other in `no_grad_set`.",
            "`minimize(loss, parameter_list=[a])` 只更新 `a`；把另一个参数放进 `no_grad_set` 效果相同。",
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
        ],
        [
            Note(
                releases,
                Kind.BUG,
                {name: Returns(weights=[[-3], [-4]])},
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
            for releases, name, keyword in (
                (("1.7.2", "1.8.5"), "parameter-list", "parameter_list"),
                (UP_TO_20, "no-grad-set", "no_grad_set"),
            )
        ],
    ),
    Clause(
        "optimizer.grad-untouched",
        Text("A step leaves `.grad` unclipped", "更新之后 `.grad` 仍是裁剪前的值"),
        Text(
            "After the step the gradients still read 3 and 4. A second backward pass without clearing makes them 6 and 8.",
            "更新之后读到的梯度仍是 3 和 4。不清零再做一次反向传播，梯度变为 6 和 8。",
        ),
        [
            step(
                "after-step@1.7",
                _PLAIN,
                Returns(grads_after=[[3], [4]]),
                minimize={"grad_clip": _G17},
            ),
            step("after-step@2.0", call(SGD, 1.0, grad_clip=_G20), Returns(grads_after=[[3], [4]])),
            step(
                "accumulated@2.0",
                call(SGD, 1.0, grad_clip=_G20),
                Returns(grads_accumulated=[[6], [8]]),
                backward_again=True,
            ),
        ],
        [
            Note(
                ONLY_33,
                Kind.SILENT,
                {
                    "after-step@2.0": Returns(grads_after=[[0.6], [0.8]]),
                    "accumulated@2.0": Returns(grads_accumulated=[[3.6], [4.8]]),
                },
                Text(
                    "The global norm leaves `.grad` clipped, so the second pass gives 3.6 and 4.8.",
                    "全局范数裁剪会改写 `.grad`，第二次反向传播后得到 3.6 和 4.8。",
                ),
                Text(
                    "Log gradients before the step, and clear them after it.",
                    "请在更新之前记录梯度，并在更新之后清零。",
                ),
            )
        ],
    ),
    Clause(
        "optimizer.clip-before-decay",
        Text("Clipping comes before weight decay", "先裁剪，再做权重衰减"),
        Text(
            "Weight decay is not clipped and does not count in the norm. With weights [10, 10], gradient [-3, -4], global limit 1, decay 0.1 and learning rate 1, SGD and Momentum give [9.6, 9.8], Adam [9, 9] and AdamW [10, 10].",
            "权重衰减项不被裁剪，也不计入范数。权重为 [10, 10]、梯度为 [-3, -4]、全局范数阈值为 1、衰减系数为 0.1、学习率为 1 时，SGD 和 Momentum 得到 [9.6, 9.8]，Adam 得到 [9, 9]，AdamW 得到 [10, 10]。",
        ),
        [
            step(
                "sgd@1.7",
                call(FLUID_SGD, 1.0, regularization=_L2),
                Returns(weights=[[9.6, 9.8]]),
                minimize={"grad_clip": _G17},
                **_DECAYING,
            ),
            *(
                step(
                    f"{name.lower()}@2.0",
                    call(f"paddle.optimizer.{name}", 1.0, weight_decay=0.1, grad_clip=_G20),
                    Returns(weights=[weights]),
                    **_DECAYING,
                )
                for name, weights in (
                    ("SGD", [9.6, 9.8]),
                    ("Momentum", [9.6, 9.8]),
                    ("Adam", [9, 9]),
                    ("AdamW", [10, 10]),
                )
            ),
        ],
    ),
    Clause(
        "optimizer.parameter-groups",
        Text("The global norm is per parameter group", "全局范数按参数组分别计算"),
        Text(
            "With gradients 3 and 4 in separate groups, a global limit of 1 gives 1 and 1, not 0.6 and 0.8. A group's own `grad_clip` wins over the optimizer's. For one norm over the whole model, use one group.",
            "梯度 3 和 4 分属两个参数组时，全局范数阈值 1 得到的是 1 和 1，而不是 0.6 和 0.8。参数组自己的 `grad_clip` 优先于优化器的设置。要对整个模型计算一个范数，请只用一个参数组。",
        ),
        [
            *(
                step(
                    name.lower(),
                    call(f"paddle.optimizer.{name}", 1.0, grad_clip=_G20),
                    Returns(weights=[[-1], [-1]]),
                    groups=_APART,
                )
                for name in ("SGD", "Momentum")
            ),
            # Adam's first step hides the size of a gradient, unless epsilon is of the same order.
            *(
                step(
                    name.lower(),
                    call(
                        f"paddle.optimizer.{name}",
                        1.0,
                        epsilon=1.0,
                        weight_decay=0.0,
                        grad_clip=_G20,
                    ),
                    Returns(weights=[[-0.5], [-0.5]]),
                    groups=_APART,
                )
                for name in ("Adam", "AdamW")
            ),
            step(
                "own-settings",
                call(SGD, 1.0, grad_clip=_G20),
                Returns(weights=[[-0.5], [-2]]),
                groups=[
                    _APART[0] | {"learning_rate": 0.5},
                    _APART[1] | {"grad_clip": make_clip("2.0", "value", 2)},
                ],
            ),
        ],
        [
            Note(
                ONLY_20,
                Kind.API,
                {"*": Raises()},
                Text("There are no parameter groups.", "不支持参数组。"),
                Text("Pass a flat list of parameters.", "请传入参数列表。"),
            )
        ],
    ),
    Clause(
        "utils.torch-style",
        Text(
            "`paddle.nn.utils.clip_grad_*` follows PyTorch",
            "`paddle.nn.utils.clip_grad_*` 遵循 PyTorch 的约定",
        ),
        Text(
            "These functions of 2.6 and later work in place and ignore `need_clip`. `clip_grad_norm_` adds 1e-6 to the norm, returns the norm, and refuses `norm_type=3`. `clip_grad_value_` refuses a negative bound. They do not replace the classes number for number.",
            "这两个函数从 2.6 起提供，原地修改梯度，并且忽略 `need_clip`。`clip_grad_norm_` 会给范数加上 1e-6，返回范数，不接受 `norm_type=3`；`clip_grad_value_` 不接受负的边界。用它们替换裁剪类，数值并不完全相同。",
        ),
        [
            step(
                name,
                call(SGD, 1.0),
                expect,
                before_step=call(api, parameters(0, 1), *args),
                attrs=_EXEMPT,
                grads=grads,
            )
            for name, api, args, grads, expect in (
                ("norm", _NORM_, [1], [[3], [4]], Returns(grads_after=[[0.6], [0.8]], returned=5)),
                (
                    "norm-small",
                    _NORM_,
                    [1e-8],
                    [[3e-8], [4e-8]],
                    Returns(grads_after=[[3e-16 / 1.05e-6], [4e-16 / 1.05e-6]]),
                ),
                ("norm-type-3", _NORM_, [1, 3], [[3], [4]], Raises()),
                ("value", _VALUE_, [1], [[3], [4]], Returns(grads_after=[[1], [1]])),
                ("value-negative", _VALUE_, [-1], [[3], [4]], Raises()),
            )
        ],
    ),
)
