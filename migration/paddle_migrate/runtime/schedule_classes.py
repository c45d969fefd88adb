"""The learning-rate schedules of dygraph mode, with the protocol of 1.8."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle
from paddle import Tensor


class LearningRateDecay:
    """Paddle 1.8's schedule: step() returns the rate for `step_num`, and a call advances it."""

    counts_steps = True

    def __init__(self, begin: Any = 0, step: int = 1, dtype: str = "float32") -> None:
        self.step_num, self.step_size, self.dtype = begin, step, dtype

    def __call__(self) -> Tensor:
        rate = self.create_lr_var(self.step())
        self.step_num += self.step_size
        return rate

    def step(self) -> Any:
        raise NotImplementedError

    def create_lr_var(self, lr: Any) -> Tensor:
        if hasattr(lr, "stop_gradient"):
            return lr
        return paddle.full([1], float(np.ravel(lr)[0]), self.dtype)

    def _state_keys(self) -> None:
        self.keys = ["step_num"]

    def state_dict(self) -> Any:
        self._state_keys()
        state = {key: getattr(self, key) for key in self.keys}
        return {key: v.numpy().item() if hasattr(v, "numpy") else v for key, v in state.items()}

    def set_dict(self, state_dict: Any) -> None:
        self._state_keys()
        vars(self).update({key: state_dict[key] for key in self.keys})


class PiecewiseDecay(LearningRateDecay):
    """The next value from each boundary on."""

    def __init__(
        self, boundaries: Any, values: Any, begin: int, step: int = 1, dtype: str = "float32"
    ) -> None:
        super().__init__(begin, step, dtype)
        self.boundaries, self.values = boundaries, values

    def step(self) -> Any:
        for boundary, value in zip(self.boundaries, self.values):
            if self.step_num < boundary:
                return value
        return self.create_lr_var(self.values[-1])


class PeriodicDecay(LearningRateDecay):
    """A schedule that depends on how many periods of `decay_steps` have passed."""

    def __init__(
        self,
        learning_rate: Any,
        decay_steps: Any,
        decay_rate: float,
        staircase: bool = False,
        begin: int = 0,
        step: int = 1,
        dtype: str = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.decay_steps = learning_rate, decay_steps
        self.decay_rate, self.staircase = decay_rate, staircase

    def periods(self) -> Tensor:
        passed = self.create_lr_var(self.step_num / self.decay_steps)
        return paddle.floor(passed) if self.staircase else passed


class ExponentialDecay(PeriodicDecay):
    """learning_rate * decay_rate ** periods."""

    def step(self) -> Tensor:
        return self.create_lr_var(self.decay_rate) ** self.periods() * self.learning_rate


class NaturalExpDecay(PeriodicDecay):
    """learning_rate * exp(-decay_rate * periods)."""

    def step(self) -> Tensor:
        return paddle.exp(self.periods() * -self.decay_rate) * self.learning_rate


class InverseTimeDecay(PeriodicDecay):
    """learning_rate / (1 + decay_rate * periods)."""

    def step(self) -> Tensor:
        return self.create_lr_var(self.learning_rate) / (self.periods() * self.decay_rate + 1)


class PolynomialDecay(LearningRateDecay):
    """A polynomial that ends at `end_learning_rate`."""

    def __init__(
        self,
        learning_rate: Any,
        decay_steps: Any,
        end_learning_rate: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        begin: int = 0,
        step: int = 1,
        dtype: str = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.decay_steps = learning_rate, decay_steps
        self.end_learning_rate, self.power, self.cycle = end_learning_rate, power, cycle

    def step(self) -> Tensor:
        done, one = self.create_lr_var(self.step_num / self.decay_steps), self.create_lr_var(1)
        if self.cycle:
            done = done / paddle.maximum(paddle.ceil(done), one)
        left = (one - paddle.minimum(done, one)) ** self.power
        return left * (self.learning_rate - self.end_learning_rate) + self.end_learning_rate


class CosineDecay(LearningRateDecay):
    """Half a cosine over `epochs`, constant within each."""

    def __init__(
        self,
        learning_rate: Any,
        step_each_epoch: Any,
        epochs: Any,
        begin: int = 0,
        step: int = 1,
        dtype: str = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.step_each_epoch = learning_rate, step_each_epoch
        self.epochs = epochs

    def step(self) -> Tensor:
        epoch = paddle.floor(self.create_lr_var(self.step_num / self.step_each_epoch))
        return (paddle.cos(epoch * math.pi / self.epochs) + 1) * self.learning_rate * 0.5


class NoamDecay(LearningRateDecay):
    """A rate that rises for `warmup_steps`, then falls as 1 / sqrt(step)."""

    def __init__(
        self,
        d_model: Any,
        warmup_steps: Any,
        begin: int = 1,
        step: int = 1,
        dtype: str = "float32",
        learning_rate: Any = 1.0,
    ) -> None:
        super().__init__(begin, step, dtype)
        self.d_model, self.warmup_steps, self.learning_rate = d_model, warmup_steps, learning_rate

    def step(self) -> Tensor:
        count = self.create_lr_var(self.step_num)
        lower = paddle.minimum(count**-0.5, count * self.warmup_steps**-1.5)
        return lower * (self.learning_rate * self.d_model**-0.5)


class LinearLrWarmup(LearningRateDecay):
    """A line from zero with the slope of `start_lr` to `end_lr`, and then `learning_rate`."""

    def __init__(
        self,
        learning_rate: Any,
        warmup_steps: Any,
        start_lr: float,
        end_lr: float,
        begin: int = 1,
        step: int = 1,
        dtype: str = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.warmup_steps = learning_rate, warmup_steps
        self.slope = (end_lr - start_lr) / warmup_steps

    def step(self) -> Any:
        later = self.learning_rate() if callable(self.learning_rate) else self.learning_rate
        return self.slope * self.step_num if self.step_num < self.warmup_steps else later


class EpochDecay(LearningRateDecay):
    """A schedule that advances when you call epoch()."""

    counts_steps = False

    def __init__(self, learning_rate: float, dtype: str = "float32") -> None:
        self.step_num, self.dtype, self.base_lr = 0, dtype, float(learning_rate)
        self.epoch(0)

    def __call__(self) -> Tensor:
        return self.create_lr_var(self.learning_rate)

    def epoch(self, epoch: int | None = None) -> None:
        self.epoch_num: int = self.epoch_num + 1 if epoch is None else epoch
        self.learning_rate = self.get_lr()

    def get_lr(self) -> Any:
        raise NotImplementedError

    def _state_keys(self) -> None:
        self.keys = ["epoch_num", "learning_rate"]


class StepDecay(EpochDecay):
    """Multiplies the rate by `decay_rate` every `step_size` epochs."""

    def __init__(self, learning_rate: float, step_size: int, decay_rate: float = 0.1) -> None:
        self.step_size, self.decay_rate = step_size, decay_rate
        super().__init__(learning_rate)

    def get_lr(self) -> Tensor:
        passed = self.epoch_num // self.step_size
        return self.create_lr_var(self.base_lr * self.decay_rate**passed)


class MultiStepDecay(EpochDecay):
    """Multiplies the rate by `decay_rate` at each milestone."""

    def __init__(self, learning_rate: float, milestones: Any, decay_rate: float = 0.1) -> None:
        self.milestones, self.decay_rate = milestones, decay_rate
        super().__init__(learning_rate)

    def get_lr(self) -> Tensor:
        passed = sum(self.epoch_num >= milestone for milestone in self.milestones)
        return self.create_lr_var(self.base_lr * self.decay_rate**passed)


class LambdaDecay(EpochDecay):
    """learning_rate * lr_lambda(epoch)."""

    def __init__(self, learning_rate: float, lr_lambda: Any) -> None:
        self.lr_lambda = lr_lambda
        super().__init__(learning_rate)

    def get_lr(self) -> Any:
        return self.base_lr * self.lr_lambda(self.epoch_num)


class ReduceLROnPlateau(LearningRateDecay):
    """Lowers the rate when the values given to step() have stopped improving."""

    counts_steps = False

    def __init__(
        self,
        learning_rate: Any,
        mode: str = "min",
        decay_rate: float = 0.1,
        patience: int = 10,
        verbose: bool = False,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0,
        eps: float = 1e-8,
        dtype: str = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self.learning_rate, self.decay_rate, self.min_lr = learning_rate, decay_rate, min_lr
        self.sign = {"min": 1, "max": -1}[mode.lower()]
        self.is_relative = {"rel": True, "abs": False}[threshold_mode.lower()]
        self.patience, self.cooldown, self.threshold = patience, cooldown, threshold
        self.eps, self.verbose = eps, verbose
        self.cooldown_counter = self.num_bad_epochs = self.epoch_num = 0
        self.best_loss: Any = None

    def __call__(self) -> Tensor:
        return self.create_lr_var(self.learning_rate)

    def step(self, loss: Any = None) -> None:
        value, best = float(np.ravel(loss.numpy())[0]), self.best_loss
        self.epoch_num += 1
        if self.cooldown_counter > 0:
            self.cooldown_counter -= 1
            return
        self.num_bad_epochs += 1
        margin = self.threshold * ((best or 0) if self.is_relative else 1)
        if best is None or self.sign * (best - value) > margin:
            self.best_loss, self.num_bad_epochs = value, 0
        if self.num_bad_epochs > self.patience:
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
            rate = self().numpy().item()
            lower = max(rate * self.decay_rate, self.min_lr)
            if rate - lower > self.eps:
                self.learning_rate = self.create_lr_var(lower)
                if self.verbose:
                    print(f"Epoch {self.epoch_num}: the learning rate falls to {lower:g}.")

    def _state_keys(self) -> None:
        self.keys = ["cooldown_counter", "best_loss", "num_bad_epochs"]
        self.keys += ["epoch_num", "learning_rate"]
