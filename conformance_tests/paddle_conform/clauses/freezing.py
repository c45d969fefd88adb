"""Freezing only the weight, or only the bias, of a batch-norm layer."""

from typing import Any

from ..model import Case, Clause, Expectation, Gist, Kind, Note, Raises, Returns, Text
from .batch_norm import X
from .batch_norm_state import old_layers
from .building import BATCH_NORM_1D, FLUID_BATCH_NORM, batch_norm, call

# One step of rate 1 takes the weight from 1 to -1, and the bias from 0 to -4.
_DY = [[1], [3]]
_BIAS_TRAINS, _WEIGHT_TRAINS = Returns(weight=[1], bias=[-4]), Returns(weight=[-1], bias=[0])
_BOTH_TRAIN = Returns(weight=[-1], bias=[-4])
_USE_RATE = Text(
    "On 2.6 and later, `ParamAttr(learning_rate=0)` freezes one of them alone.",
    "在 2.6 及以后的版本中，可以用 `ParamAttr(learning_rate=0)` 单独冻结其中一个。",
)


def _new(name: str, expect: Expectation, **kwargs: Any) -> Case:
    return batch_norm(f"{name}@2.0", call(BATCH_NORM_1D, 1, **kwargs), X, expect, dy=_DY)


def _fluid_attr(name: str, **attr: Any) -> Case:
    return batch_norm(
        f"{name}@1.x",
        call(FLUID_BATCH_NORM, 1, param_attr=call("paddle.fluid.ParamAttr", **attr)),
        X,
        _BIAS_TRAINS,
        dy=_DY,
    )


CLAUSES = (
    Clause(
        "batch-norm.freeze-one",
        Text("The weight and the bias freeze separately", "权重和偏置可以单独冻结"),
        Text(
            "Setting `weight_attr` or `bias_attr` to `False`, `ParamAttr(trainable=False)` or `ParamAttr(learning_rate=0)` freezes that one parameter, and so does `stop_gradient`. The other parameter still trains. `True` is the same as `None`.",
            "把 `weight_attr` 或 `bias_attr` 设为 `False`、`ParamAttr(trainable=False)` 或 `ParamAttr(learning_rate=0)`，或者设置 `stop_gradient`，都只冻结对应的那一个参数，另一个照常训练。`True` 与 `None` 等价。",
        ),
        [
            _new("neither", _BOTH_TRAIN),
            _new("true", _BOTH_TRAIN, weight_attr=True),
            _new("weight-false", _BIAS_TRAINS, weight_attr=False),
            _new("bias-false", _WEIGHT_TRAINS, bias_attr=False),
            _new(
                "untrainable", _BIAS_TRAINS, weight_attr=call("paddle.ParamAttr", trainable=False)
            ),
            _new(
                "rate-zero", _BIAS_TRAINS, weight_attr=call("paddle.ParamAttr", learning_rate=0.0)
            ),
            batch_norm(
                "stop-gradient@2.0",
                call(BATCH_NORM_1D, 1),
                X,
                _BIAS_TRAINS,
                dy=_DY,
                freeze=["weight"],
            ),
            batch_norm("neither@1.x", call(FLUID_BATCH_NORM, 1), X, _BOTH_TRAIN, dy=_DY),
            *old_layers("stop-gradient", _BIAS_TRAINS, {}, dy=_DY, freeze=["weight"]),
            _fluid_attr("untrainable", trainable=False),
            _fluid_attr("rate-zero", learning_rate=0.0),
            *old_layers("weight-false", _BIAS_TRAINS, {"param_attr": False}, dy=_DY),
            *old_layers("bias-false", _WEIGHT_TRAINS, {"bias_attr": False}, dy=_DY),
        ],
        [
            Note(
                "up to 2.4",
                Kind.API,
                {"*-false@1.x": Raises()},
                Gist(
                    (
                        "`False` as `param_attr` or `bias_attr` of `fluid.dygraph.BatchNorm`",
                        "an error",
                        "accepted",
                    ),
                    (
                        "`fluid.dygraph.BatchNorm` 的 `param_attr` 或 `bias_attr` 设为 `False`",
                        "会报错",
                        "可以使用",
                    ),
                ),
                Text(
                    "`fluid.dygraph.BatchNorm` raises an error for `False`.",
                    "`fluid.dygraph.BatchNorm` 不接受 `False`。",
                ),
                Text("Use `ParamAttr(learning_rate=0)`.", "请使用 `ParamAttr(learning_rate=0)`。"),
            ),
            Note(
                "2.0 to 2.5",
                Kind.BUG,
                {"true@2.0": Raises("build", "AttributeError")},
                Gist(
                    ("`weight_attr=True`", "an error", "the same as `None`"),
                    ("`weight_attr=True`", "会报错", "与 `None` 等价"),
                ),
                Text(
                    "`True` as `weight_attr` or `bias_attr` raises an error.",
                    "`weight_attr` 或 `bias_attr` 设为 `True` 会报错。",
                ),
                Text("Pass `None`.", "请传入 `None`。"),
            ),
            Note(
                "2.0 to 2.5",
                Kind.API,
                {"*-false@nn": Raises("build")},
                Gist(
                    ("Freezing only the weight or only the bias", "an error", "allowed"),
                    ("只冻结权重或只冻结偏置", "会报错", "不影响另一个"),
                ),
                Text(
                    "`paddle.nn.BatchNorm` raises an error for `False`.",
                    "`paddle.nn.BatchNorm` 不接受 `False`。",
                ),
                Text("Leave the parameter out of the optimizer.", "请不要把该参数交给优化器。"),
            ),
            Note(
                "up to 2.3",
                Kind.BUG,
                {"stop-gradient@*": Raises("backward")},
                Gist(
                    ("Freezing only the weight or only the bias", "an error", "allowed"),
                    ("只冻结权重或只冻结偏置", "会报错", "不影响另一个"),
                ),
                Text(
                    "With `stop_gradient` on one of the two, the backward pass raises an error.",
                    "只对其中一个设置 `stop_gradient` 时，反向传播会报错。",
                ),
                Text("Leave the parameter out of the optimizer.", "请不要把该参数交给优化器。"),
            ),
            Note(
                "2.0 to 2.3",
                Kind.BUG,
                {
                    "*-false@2.0": Raises("backward"),
                    "rate-zero@2.0": Raises("backward"),
                },
                Gist(
                    ("Freezing only the weight or only the bias", "an error", "allowed"),
                    ("只冻结权重或只冻结偏置", "会报错", "不影响另一个"),
                ),
                Text(
                    "With `False` or `learning_rate=0` on one of the two, the backward pass raises an error.",
                    "只对其中一个使用 `False` 或 `learning_rate=0` 时，反向传播会报错。",
                ),
                Text(
                    "Freeze both or neither, or leave the parameter out of the optimizer.",
                    "请同时冻结两者或都不冻结，或者不把该参数交给优化器。",
                ),
            ),
            Note(
                "2.4 to 2.5",
                Kind.BUG,
                dict.fromkeys(
                    ("*-false@2.0", "rate-zero@2.0", "stop-gradient@*"),
                    Returns(weight=[1], bias=[0]),
                ),
                Gist(
                    ("Freezing only the weight or only the bias", "both frozen", "allowed"),
                    ("只冻结权重或只冻结偏置", "两者都被冻结", "不影响另一个"),
                ),
                Text(
                    "With `False`, `learning_rate=0` or `stop_gradient` on one, the other gets no gradient either.",
                    "对其中一个使用 `False`、`learning_rate=0` 或 `stop_gradient` 后，另一个也得不到梯度。",
                ),
                Text("Leave the parameter out of the optimizer.", "请不要把该参数交给优化器。"),
                silent=True,
            ),
            Note(
                "2.0 to 2.5",
                Kind.BUG,
                {"untrainable@*": _BOTH_TRAIN},
                Gist(
                    ("A weight with `trainable=False`", "trained", "frozen"),
                    ("设置了 `trainable=False` 的权重", "仍被训练", "被冻结"),
                ),
                Text(
                    "A weight with `trainable=False` trains anyway.",
                    "设置了 `trainable=False` 的权重仍会被训练。",
                ),
                Text("Leave the parameter out of the optimizer.", "请不要把该参数交给优化器。"),
                silent=True,
            ),
            Note(
                "from 2.6",
                Kind.BUG,
                {
                    "weight-false@*": Returns(weight=None, bias=[0]),
                    "bias-false@*": Returns(weight=[1], bias=None),
                    "untrainable@2.0": Returns(weight=[1], bias=[0]),
                    "stop-gradient@*": Returns(weight=[1], bias=[0]),
                },
                Gist(
                    ("Freezing only the weight or only the bias", "both frozen", "allowed"),
                    ("只冻结权重或只冻结偏置", "两者都被冻结", "不影响另一个"),
                ),
                Text(
                    "With `False`, `trainable=False` or `stop_gradient` on one, the other gets no gradient either.",
                    "对其中一个使用 `False`、`trainable=False` 或 `stop_gradient` 后，另一个也得不到梯度。",
                ),
                _USE_RATE,
                silent=True,
            ),
        ],
    ),
)
