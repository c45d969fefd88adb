"""The optimizers whose kernels are gone or have changed, written out in tensor operations."""

from __future__ import annotations

import types
from typing import Any

import paddle
from paddle import Tensor

from .optimizers import (
    AdagradOptimizer,
    AdamaxOptimizer,
    AdamOptimizer,
    FluidOptimizer,
    MomentumOptimizer,
    RMSPropOptimizer,
    SGDOptimizer,
)


class FormulaOptimizer(FluidOptimizer, paddle.optimizer.SGD):
    """Subtracts what `_change` returns, which is given one tensor for each name of `_states`."""

    _states: tuple[str, ...] = ()

    def _change(self, weight: Tensor, gradient: Tensor, rate: Tensor, states: Any) -> Tensor:
        raise NotImplementedError

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        for parameter in parameters:
            for name in self._states:
                self._add_accumulator(name, parameter)

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> Any:
        weight, gradient = param_and_grad
        states = [self._get_accumulator(name, weight) for name in self._states]
        with paddle.no_grad():
            dense = paddle.add_n([paddle.zeros_like(weight), gradient])
            change = self._change(weight, dense, super()._create_param_lr(param_and_grad), states)
        return super()._append_optimize_op(block, (weight, change))

    def _create_param_lr(self, param_and_grad: Any) -> Tensor:
        return paddle.ones([1], param_and_grad[0].dtype)


def running_mean(state: Tensor, value: Tensor, kept: float) -> Tensor:
    """Move an optimizer's state towards a value, and return the result."""
    moved = state * kept + value * (1 - kept)
    paddle.assign(moved, state)
    return moved


def trust_ratio(weight: Tensor, other: Tensor, scale: float = 1.0, decay: float = 0.0) -> Tensor:
    """scale * |weight| / (|other| + decay * |weight|), or 1 if either norm is 0."""
    ours, theirs = (paddle.sqrt(paddle.sum(x * x)) for x in (weight, other))
    ratio = ours * scale / (theirs + ours * decay)
    return paddle.where(paddle.minimum(ours, theirs) > 0, ratio, paddle.ones_like(ratio))


class AdadeltaOptimizer(FormulaOptimizer):
    """Paddle 1.8's Adadelta, which ignores its learning rate."""

    _states = ("_avg_squared_grad", "_avg_squared_update")

    def __init__(
        self,
        learning_rate: Any,
        epsilon: float = 1e-6,
        rho: float = 0.95,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name)
        self._epsilon, self._rho = epsilon, rho

    def _change(self, weight: Tensor, gradient: Tensor, rate: Tensor, states: Any) -> Tensor:
        squares = running_mean(states[0], gradient * gradient, self._rho)
        scaled = gradient / paddle.sqrt(squares + self._epsilon)
        changes = running_mean(states[1], scaled * scaled * (states[1] + self._epsilon), self._rho)
        return scaled * paddle.sqrt(changes + self._epsilon)  # Its kernel read the updated mean.


class DecayedAdagradOptimizer(FormulaOptimizer):
    """Paddle 1.8's DecayedAdagrad."""

    _states = ("moment",)

    def __init__(
        self,
        learning_rate: Any,
        decay: float = 0.95,
        epsilon: float = 1e-6,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name)
        self._decay, self._epsilon = decay, epsilon

    def _change(self, weight: Tensor, gradient: Tensor, rate: Tensor, states: Any) -> Tensor:
        squares = running_mean(states[0], gradient * gradient, self._decay)
        return gradient * rate / (paddle.sqrt(squares) + self._epsilon)


class FtrlOptimizer(FormulaOptimizer):
    """Paddle 1.8's Ftrl, which uses `l1` in the place of `l2` too."""

    _states = ("squared", "linear")

    def __init__(
        self,
        learning_rate: Any,
        l1: float = 0.0,
        l2: float = 0.0,
        lr_power: float = -0.5,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name)
        self._l1, self._l2, self._lr_power = l1, l1, lr_power

    def _change(self, weight: Tensor, gradient: Tensor, rate: Tensor, states: Any) -> Tensor:
        squares = states[0] + gradient * gradient
        before, after = (total**-self._lr_power / rate for total in (states[0], squares))
        linear = states[1] + gradient - (after - before) * weight
        paddle.assign(squares, states[0])
        paddle.assign(linear, states[1])
        shrunk = (paddle.sign(linear) * self._l1 - linear) / (after + 2 * self._l2)
        return weight - paddle.where(paddle.abs(linear) > self._l1, shrunk, weight * 0)


class LambOptimizer(FormulaOptimizer):
    """Paddle 1.8's Lamb, which has no bias correction."""

    _states = ("moment1", "moment2")

    def __init__(
        self,
        learning_rate: Any = 0.001,
        lamb_weight_decay: float = 0.01,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-6,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        exclude_from_weight_decay_fn: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name)
        self._beta1, self._beta2, self._epsilon = beta1, beta2, epsilon
        self._decay, self._is_exempt = lamb_weight_decay, exclude_from_weight_decay_fn

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        super()._create_accumulators(block, parameters)
        # Nothing reads these, but a file that holds all of a program's variables counts on them.
        for parameter in () if paddle.in_dynamic_mode() else parameters:
            self._add_accumulator("beta1_pow_acc", parameter, fill_value=self._beta1, shape=[1])
            self._add_accumulator("beta2_pow_acc", parameter, fill_value=self._beta2, shape=[1])

    def _change(self, weight: Tensor, gradient: Tensor, rate: Tensor, states: Any) -> Tensor:
        mean = running_mean(states[0], gradient, self._beta1)
        squares = running_mean(states[1], gradient * gradient, self._beta2)
        direction = mean / (paddle.sqrt(squares) + self._epsilon)
        if not (self._is_exempt and self._is_exempt(weight)):
            direction = direction + weight * self._decay
        return direction * (rate * trust_ratio(weight, direction))


class LarsMomentumOptimizer(FormulaOptimizer):
    """Paddle 1.8's LarsMomentum."""

    _states = ("velocity",)

    def __init__(
        self,
        learning_rate: Any,
        momentum: float,
        lars_coeff: float = 0.001,
        lars_weight_decay: float = 0.0005,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name)
        self._momentum, self._scale, self._decay = momentum, lars_coeff, lars_weight_decay

    def _change(self, weight: Tensor, gradient: Tensor, rate: Tensor, states: Any) -> Tensor:
        rate = rate * trust_ratio(weight, gradient, self._scale, self._decay)
        velocity = states[0] * self._momentum + (gradient + weight * self._decay) * rate
        paddle.assign(velocity, states[0])
        return velocity


def optimizer_classes() -> Any:
    """The optimizers of Paddle 1.8 under both their names, for code that picks one by its name."""
    found = [SGDOptimizer, MomentumOptimizer, AdamOptimizer, AdamaxOptimizer, AdagradOptimizer]
    found += [RMSPropOptimizer, AdadeltaOptimizer, DecayedAdagradOptimizer, FtrlOptimizer]
    found += [LambOptimizer, LarsMomentumOptimizer]
    short = {cls.__name__.partition("Optimizer")[0]: cls for cls in found}
    return types.SimpleNamespace(**short, **{f"{name}Optimizer": short[name] for name in short})
