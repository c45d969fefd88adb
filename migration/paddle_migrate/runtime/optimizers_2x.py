"""Optimizers and warm-up as they were on Paddle 2.x."""

from __future__ import annotations

import types
from typing import Any

import paddle
from paddle import Tensor

from .optimizer_wrappers import LookaheadOptimizer
from .optimizers import (
    AdagradOptimizer,
    AdamaxOptimizer,
    FluidOptimizer,
    MomentumOptimizer,
    RMSPropOptimizer,
)
from .optimizers_by_formula import (
    AdadeltaOptimizer,
    DecayedAdagradOptimizer,
    FormulaOptimizer,
    FtrlOptimizer,
    LambOptimizer,
    LarsMomentumOptimizer,
    running_mean,
    trust_ratio,
)
from .schedule_classes import LinearLrWarmup
from .schedules import linear_lr_warmup


class Optimizer2x(FluidOptimizer):
    """On 2.x its rate may also be a scheduler of paddle.optimizer.lr, which the caller steps."""

    def set_dict(self, state_dict: Any) -> None:
        if isinstance(self._learning_rate, paddle.optimizer.lr.LRScheduler):
            self._learning_rate.set_state_dict(state_dict["LR_Scheduler"])
        super().set_dict(state_dict)


class SGD2x(Optimizer2x, paddle.optimizer.SGD):
    """The SGD of fluid on Paddle 2.x."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        later = args[4:]  # 2.3 put multi_precision before the name.
        later = (False, *later) if later and not isinstance(later[0], bool) else later
        kwargs.update(zip(("multi_precision", "name"), later))
        earlier: Any = args[:4]
        super().__init__(*earlier, **kwargs)


class Adam2x(Optimizer2x, paddle.optimizer.Adam):
    """The Adam of fluid on Paddle 2.x, which has today's epsilon."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: Any = 1e-8,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
        lazy_mode: bool = False,
        use_global_beta_pow: bool = False,
        flatten_param_grads: bool = False,
        align_size: int = -1,
    ) -> None:
        own = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon, "lazy_mode": lazy_mode}
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name, **own)


class Lamb2x(Optimizer2x, LambOptimizer):
    """The Lamb of fluid on Paddle 2.x, which has a bias correction."""

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        FormulaOptimizer._create_accumulators(self, block, parameters)
        for parameter in parameters:
            self._add_accumulator("beta1_pow_acc", parameter, fill_value=self._beta1, shape=[1])
            self._add_accumulator("beta2_pow_acc", parameter, fill_value=self._beta2, shape=[1])

    def _change(self, weight: Tensor, gradient: Tensor, rate: Tensor, states: Any) -> Tensor:
        first, second = (self._get_accumulator(f"beta{n}_pow_acc", weight) for n in (1, 2))
        mean = running_mean(states[0], gradient, self._beta1) / (1 - first)
        squares = running_mean(states[1], gradient * gradient, self._beta2) / (1 - second)
        direction = mean / (paddle.sqrt(squares) + self._epsilon)
        if not (self._is_exempt and self._is_exempt(weight)):
            direction = direction + weight * self._decay
        paddle.assign(first * self._beta1, first)
        paddle.assign(second * self._beta2, second)
        return direction * (rate * trust_ratio(weight, direction))


class Ftrl2x(Optimizer2x, FtrlOptimizer):
    """The Ftrl of fluid on Paddle 2.x, which heeds `l2`."""

    def __init__(
        self, learning_rate: Any, l1: float = 0.0, l2: float = 0.0, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, l1 + 1e-10, l2, *args, **kwargs)
        self._l2 = l2 + 1e-10


class LarsMomentum2x(Optimizer2x, LarsMomentumOptimizer):
    """The LarsMomentum of fluid on Paddle 2.x, where a decay of 0 leaves plain momentum."""

    def __init__(
        self,
        *args: Any,
        exclude_from_weight_decay: Any = None,
        epsilon: float = 0,
        multi_precision: bool = False,
        rescale_grad: float = 1.0,
        **kwargs: Any,
    ) -> None:
        super().__init__(*args, **kwargs)
        self._exempt, self._epsilon = exclude_from_weight_decay or (), epsilon

    def _change(self, weight: Tensor, gradient: Tensor, rate: Tensor, states: Any) -> Tensor:
        decay = 0.0 if any(part in weight.name for part in self._exempt) else self._decay
        if decay > 0:
            ours, theirs = (paddle.sqrt(paddle.sum(x * x)) for x in (weight, gradient))
            ratio = ours * self._scale / (theirs + ours * decay + self._epsilon)
            is_scaled = paddle.minimum(ours, theirs) > 0
            rate = rate * paddle.where(is_scaled, ratio, paddle.ones_like(ratio))
        velocity = states[0] * self._momentum + (gradient + weight * decay) * rate
        paddle.assign(velocity, states[0])
        return velocity


class Momentum2x(Optimizer2x, MomentumOptimizer):
    """The Momentum of fluid on Paddle 2.x."""


class Adamax2x(Optimizer2x, AdamaxOptimizer):
    """The Adamax of fluid on Paddle 2.x."""


class Adagrad2x(Optimizer2x, AdagradOptimizer):
    """The Adagrad of fluid on Paddle 2.x."""


class RMSProp2x(Optimizer2x, RMSPropOptimizer):
    """The RMSProp of fluid on Paddle 2.x."""


class Adadelta2x(Optimizer2x, AdadeltaOptimizer):
    """The Adadelta of fluid on Paddle 2.x."""


class DecayedAdagrad2x(Optimizer2x, DecayedAdagradOptimizer):
    """The DecayedAdagrad of fluid on Paddle 2.x."""


def optimizer_classes_2x() -> Any:
    """Fluid's optimizers on Paddle 2.x under both their names, for code that picks one by name."""
    found = [SGD2x, Momentum2x, Adam2x, Adamax2x, Adagrad2x, RMSProp2x, Adadelta2x]
    found += [DecayedAdagrad2x, Ftrl2x, Lamb2x, LarsMomentum2x]
    short = {cls.__name__.partition("2x")[0]: cls for cls in found}
    return types.SimpleNamespace(**short, **{f"{name}Optimizer": short[name] for name in short})


class Lookahead2x(LookaheadOptimizer):
    """On Paddle 2.x, the slow weights start from the result of the first step."""

    def _blend(self, step: Tensor, k: Tensor, alpha: Tensor) -> Any:
        is_due, share = super()._blend(step, k, alpha)
        is_first = paddle.cast(step == 1, "float32")
        return is_due, share * (1 - is_first) + is_first


class LinearLrWarmup2x(LinearLrWarmup):
    """A line from `start_lr` to `end_lr`, and then `learning_rate`."""

    def __init__(
        self, learning_rate: Any, warmup_steps: Any, start_lr: float, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(learning_rate, warmup_steps, start_lr, *args, **kwargs)
        self.start_lr = start_lr

    def step(self) -> Any:
        rate = super().step()
        return rate + self.start_lr if self.step_num < self.warmup_steps else rate


def linear_lr_warmup_2x(learning_rate: Any, warmup_steps: Any, start_lr: Any, end_lr: Any) -> Any:
    """A learning rate that goes from `start_lr` to `end_lr`, and then is `learning_rate`."""
    kind = LinearLrWarmup2x if paddle.in_dynamic_mode() else linear_lr_warmup
    return kind(learning_rate, warmup_steps, start_lr, end_lr)


class FixedRateAdadelta(paddle.optimizer.Adadelta):
    """Adadelta as up to 2.4: it ignores its learning rate, and reads the updated mean change."""

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> None:
        if isinstance(param_and_grad, dict):
            param_and_grad = self._update_param_group(param_and_grad)
        (weight, gradient), rho, epsilon = param_and_grad, self._rho, self._epsilon
        states = "_avg_squared_grad", "_avg_squared_update"
        squares, changes = (self._get_accumulator(name, weight) for name in states)
        paddle.assign(squares * rho + gradient * gradient * (1 - rho), squares)
        scaled = gradient / paddle.sqrt(squares + epsilon)
        paddle.assign(changes * rho + scaled * scaled * (changes + epsilon) * (1 - rho), changes)
        paddle.assign(weight - scaled * paddle.sqrt(changes + epsilon), weight)
        weight.stop_gradient = False
