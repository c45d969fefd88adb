"""Giving a clip to an optimizer, in dygraph mode."""

from typing import Any

from ..model import Clause, Gist, Json, Kind, Note, Raises, Returns, Text
from .building import FLUID_SGD, GENERATIONS, SGD, call, clipped_step, make_clip, parameters, step

STEPPED = {"value": [[-1], [-1]], "norm": [[-1], [-1]], "global": [[-0.6], [-0.8]]}
_G17, _G20 = (make_clip(generation, "global") for generation in ("1.7", "2.0"))
_PLAIN = call(FLUID_SGD, 1.0)
NO_KEYWORD = "unexpected keyword argument 'grad_clip'"
_DECAYING = {"weights": [[10, 10]], "grads": [[-3, -4]]}
_L2 = call("paddle.fluid.regularizer.L2Decay", 0.1)
_APART = [{"params": parameters(0)}, {"params": parameters(1)}]
_EXEMPT = [{}, {"need_clip": False}]
_NORM_, _VALUE_ = "paddle.nn.utils.clip_grad_norm_", "paddle.nn.utils.clip_grad_value_"
_SPECIAL_PARAMETERS: tuple[tuple[str, Any, Json], ...] = (
    ("own-rate", [[-0.3], [-0.8]], {"attrs": [{"learning_rate": 0.5}, {}]}),
    ("unused-parameter", [[0], [-1]], {"grads": [None, [4]]}),
)
_UNCLIPPED = Returns(grads_after=[[3], [4]])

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
                for method, weights in STEPPED.items()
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
            *(
                clipped_step(name, generation, "global", Returns(weights=weights), **options)
                for generation in ("1.7", "1.8")
                for name, weights, options in _SPECIAL_PARAMETERS
            ),
        ],
        [
            Note(
                "up to 1.7",
                Kind.API,
                {"*@1.8": Raises("build", "TypeError", NO_KEYWORD)},
                Gist(
                    ("An optimizer's `grad_clip` argument", "an error", "accepted"),
                    ("优化器的 `grad_clip` 参数", "会报错", "可以使用"),
                ),
                Text("Optimizers have no `grad_clip` argument.", "优化器没有 `grad_clip` 参数。"),
                Text(
                    "Use `minimize(grad_clip=)` in dygraph mode, and `set_gradient_clip` in a static graph.",
                    "动态图请用 `minimize(grad_clip=)`，静态图请用 `set_gradient_clip`。",
                ),
            ),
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
            clipped_step("after-step", "1.8", "global", _UNCLIPPED),
            *(
                clipped_step(f"after-{method}", generation, method, _UNCLIPPED)
                for method in ("value", "norm")
                for generation in GENERATIONS
            ),
            *(
                clipped_step(
                    "accumulated",
                    generation,
                    "global",
                    Returns(grads_accumulated=[[6], [8]]),
                    backward_again=True,
                )
                for generation in ("1.7", "1.8")
            ),
        ],
        [
            Note(
                "from 3.0",
                Kind.SILENT,
                {
                    "after-step@2.0": Returns(grads_after=[[0.6], [0.8]]),
                    "accumulated@2.0": Returns(grads_accumulated=[[3.6], [4.8]]),
                },
                Gist(
                    ("`.grad` after a step with global-norm clipping", "clipped", "unclipped"),
                    ("全局范数裁剪并更新之后的 `.grad`", "是裁剪后的值", "是裁剪前的值"),
                ),
                Text(
                    "Clipping by the global norm overwrites `.grad`, so the second pass gives 3.6 and 4.8.",
                    "全局范数裁剪会改写 `.grad`，第二次反向传播后得到 3.6 和 4.8。",
                ),
                Text(
                    "Log gradients before the step, and clear them after it.",
                    "请在更新之前记录梯度，并在更新之后清零。",
                ),
            ),
            Note(
                "up to 1.8",
                Kind.SILENT,
                {"accumulated@*": Returns(grads_accumulated=[[3], [4]])},
                Gist(
                    (
                        "The gradients after a second backward pass",
                        "the new ones alone",
                        "the sum of both passes",
                    ),
                    ("第二次反向传播之后的梯度", "只有新的梯度", "是两次之和"),
                ),
                Text(
                    "A second backward pass replaces the gradients: they read 3 and 4 again.",
                    "第二次反向传播会覆盖梯度，读到的仍是 3 和 4。",
                ),
                Text(
                    "From 2.0, clear the gradients after each step.",
                    "从 2.0 起，请在每步更新之后清零梯度。",
                ),
            ),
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
            *(
                clipped_step(
                    name.lower(),
                    generation,
                    "global",
                    Returns(weights=[weights]),
                    name,
                    {"regularization": _L2, **settings},
                    **_DECAYING,
                )
                for name, generations, settings, weights in (
                    ("SGD", ["1.8"], {}, [9.6, 9.8]),
                    ("Momentum", ["1.7", "1.8"], {"momentum": 0.9}, [9.6, 9.8]),
                    ("Adam", ["1.7", "1.8"], {}, [9, 9]),
                )
                for generation in generations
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
                "2.0 to 2.1",
                Kind.API,
                {"*": Raises()},
                Gist(
                    ("Parameter groups", "an error", "clipped each on its own"),
                    ("参数组", "会报错", "按组分别裁剪"),
                ),
                Text("There are no parameter groups.", "不支持参数组。"),
                Text("Pass a flat list of parameters.", "请传入参数列表。"),
            ),
        ],
        exists="from 2.0",
    ),
    Clause(
        "utils.torch-style",
        Text(
            "`paddle.nn.utils.clip_grad_*` follows PyTorch",
            "`paddle.nn.utils.clip_grad_*` 遵循 PyTorch 的约定",
        ),
        Text(
            "`clip_grad_norm_` came with 2.5, and `clip_grad_value_` with 2.6. Both work in place and ignore `need_clip`. `clip_grad_norm_` adds 1e-6 to the norm, returns the norm, and rejects `norm_type=3`. `clip_grad_value_` rejects a negative bound. So replacing a clipping class with one of them can change the results.",
            "`clip_grad_norm_` 从 2.5 起提供，`clip_grad_value_` 从 2.6 起提供。两者都原地修改梯度，并且忽略 `need_clip`。`clip_grad_norm_` 会给范数加上 1e-6，返回范数，不接受 `norm_type=3`；`clip_grad_value_` 不接受负的边界。用它们替换裁剪类，数值并不完全相同。",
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
        exists="from 2.5",
    ),
)
