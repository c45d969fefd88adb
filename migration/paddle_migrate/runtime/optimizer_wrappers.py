"""Optimizers of static graphs that wrap another optimizer."""

from __future__ import annotations

from typing import Any

import paddle
from paddle import Tensor

from .optimizers import FluidOptimizer


class RecomputeOptimizer(FluidOptimizer):
    """Saves memory by computing the tensors between checkpoints again in the backward pass."""

    def __init__(self, optimizer: Any) -> None:
        self.__dict__.update(vars(optimizer), _optimizer=optimizer, _checkpoints=None)

    def _set_checkpoints(self, checkpoints: Any) -> None:
        self._checkpoints = checkpoints

    def backward(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameter_list: Any = None,
        no_grad_set: Any = None,
        callbacks: Any = None,
    ) -> Any:
        with paddle.static.program_guard(loss.block.program, startup_program):
            found = paddle.static.append_backward(
                loss, parameter_list, no_grad_set, checkpoints=self._checkpoints
            )
        return found[0] if isinstance(found, tuple) else found

    def apply_gradients(self, params_grads: Any) -> Any:
        return self._optimizer.apply_gradients(params_grads)


class LookaheadOptimizer:
    """Every `k` steps, moves slow weights towards the trained ones, and goes on from there."""

    def __init__(self, inner_optimizer: Any, alpha: float = 0.5, k: int = 5) -> None:
        self.inner_optimizer, self.alpha, self.k = inner_optimizer, alpha, k

    def minimize(self, loss: Tensor, startup_program: Any = None) -> Any:
        result = self.inner_optimizer.minimize(loss, startup_program=startup_program)
        start = (startup_program or paddle.static.default_startup_program()).global_block()
        with paddle.static.program_guard(loss.block.program, start.program):
            step, k, alpha = (
                paddle.static.create_global_var([1], value, dtype, True, name=f"lookahead_{name}")
                for name, value, dtype in (
                    ("step", 0, "int32"),
                    ("k", self.k, "int32"),
                    ("alpha", self.alpha, "float32"),
                )
            )
            paddle.increment(step)
            is_due, share = self._blend(step, k, alpha)
            for fast in loss.block.all_parameters():
                kind = {"shape": fast.shape, "dtype": fast.dtype, "persistable": True}
                first = start.create_var(name=fast.name + "@SLOW", **kind)
                start.append_op(type="assign", inputs={"X": fast.name}, outputs={"Out": first})
                slow = loss.block.create_var(name=first.name, **kind)
                paddle.assign(slow + (fast - slow) * share, slow)
                paddle.assign(slow * is_due + fast * (1 - is_due), fast)
        return result

    def _blend(self, step: Tensor, k: Tensor, alpha: Tensor) -> Any:
        """Whether the weights go on from the slow ones, and how far those move."""
        is_due = paddle.cast(paddle.mod(step, k) == 0, "float32")
        return is_due, is_due * alpha


class ExponentialMovingAverage(paddle.static.ExponentialMovingAverage):
    """Paddle's class, whose own use of `thres_steps` raises TypeError."""

    def _get_ema_decay(self) -> Tensor:
        steps: Any = self._thres_steps
        self._thres_steps: Any = None
        decay = super()._get_ema_decay()
        if steps is not None:
            with decay.block.program._lr_schedule_guard():
                early = paddle.cast((steps + 1.0) / (steps + 10.0), "float32")
                paddle.assign(paddle.clip(early, max=self._decay), decay)
        return decay


class CompoundingAverage(ExponentialMovingAverage):
    """As in Paddle 1.7 and 1.8, apply() leaves the bias correction in the average."""

    def __init__(
        self, decay: float = 0.999, thres_steps: Any = None, name: str | None = None
    ) -> None:
        super().__init__(decay, thres_steps, name)
        block = self.apply_program.global_block()
        with paddle.static.program_guard(self.apply_program):
            for parameter, _ in self._params_tmps:
                average = self._ema_vars[parameter.name]
                paddle.assign(block.var(parameter.name), block.var(average.name))
