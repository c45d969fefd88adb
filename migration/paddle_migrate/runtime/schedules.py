"""The schedules of ``fluid.layers``: tensors in a static graph, and objects in dygraph mode."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .schedule_classes import (
    CosineDecay,
    ExponentialDecay,
    InverseTimeDecay,
    LinearLrWarmup,
    NaturalExpDecay,
    NoamDecay,
    PiecewiseDecay,
    PolynomialDecay,
)
from .variables import shared_variable


def count_empty_runs(program: Any, name: str, step: int) -> None:
    """1.x counted the run that found its reader empty. From 2.6 that run does nothing."""
    usual = paddle.static.Executor.run

    def run(self: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return usual(self, *args, **kwargs)
        except paddle.base.core.EOFException:
            ran = (
                args[0] if args else kwargs.get("program")
            ) or paddle.static.default_main_program()
            if ran is program:  # Nor did 1.x count it for a compiled program.
                scope = kwargs.get("scope") or paddle.static.global_scope()
                counter = scope.find_var(name).get_tensor()
                counter.set(np.array(counter) + step, paddle.CPUPlace())
            raise

    paddle.static.Executor.run = run


def autoincreased_step_counter(
    counter_name: str | None = None, begin: int = 1, step: int = 1
) -> Tensor:
    """A count of the program's runs, which checkpoints save and the startup program resets."""
    block = paddle.static.default_main_program().global_block()
    name = counter_name or "@STEP_COUNTER@"
    if not block.has_var(name):
        counter = shared_variable(name, begin - 1, "int64")
        slots = {"inputs": {"X": [counter]}, "outputs": {"Out": [counter]}}
        block._prepend_op(type="increment", attrs={"step": float(step)}, **slots)
        if any(op.type == "read" for op in block.ops) and hasattr(paddle, "base"):
            count_empty_runs(block.program, name, step)
    return block.var(name)


def decay_step_counter(begin: int = 0) -> Tensor:
    """The number of this training step, which all the schedules of a program share."""
    return paddle.cast(autoincreased_step_counter("@LR_DECAY_COUNTER@", begin), "float32")


def scheduled(schedule: Any) -> Any:
    """The schedule itself in dygraph mode, and else its rate as a tensor of the program."""
    if paddle.in_dynamic_mode():
        return schedule
    with paddle.static.default_main_program()._lr_schedule_guard():
        schedule.step_num = decay_step_counter(schedule.step_num)
        return schedule.step()


def named_rate(name: str, rate: Tensor) -> Tensor:
    """Keep a rate in a variable of the program, which can be fetched and saved by that name."""
    variable = paddle.static.create_global_var([1], 0.0, "float32", True, name=name)
    paddle.assign(rate, variable)
    return variable


def piecewise_decay(boundaries: Any, values: Any) -> Any:
    """A learning rate that takes the next value from each boundary on."""
    if len(values) != len(boundaries) + 1:
        raise ValueError("piecewise_decay needs one value more than it has boundaries.")
    if paddle.in_dynamic_mode():
        return PiecewiseDecay(boundaries, values, 0)
    with paddle.static.default_main_program()._lr_schedule_guard():
        step, rate = decay_step_counter(), paddle.full([1], float(values[-1]), "float32")
        for boundary, value in reversed(list(zip(boundaries, values))):
            earlier = paddle.full([1], float(value), "float32")
            rate = paddle.where(step < float(boundary), earlier, rate)
        return named_rate("learning_rate", rate)


def piecewise_scheduler(boundaries: Any, values: Any) -> Any:
    """PiecewiseDecay, which from 2.6 refuses an empty list of boundaries."""
    return paddle.optimizer.lr.PiecewiseDecay([*boundaries, math.inf], [*values, values[-1]])


def linear_lr_warmup(learning_rate: Any, warmup_steps: Any, start_lr: Any, end_lr: Any) -> Any:
    """A learning rate that follows a straight line, and then `learning_rate`."""
    if paddle.in_dynamic_mode():
        return LinearLrWarmup(learning_rate, warmup_steps, start_lr, end_lr)
    with paddle.static.default_main_program()._lr_schedule_guard():
        step, later = decay_step_counter(), paddle.zeros([1]) + learning_rate
        rising = step / max(float(warmup_steps), 1e-9) * float(end_lr - start_lr) + float(start_lr)
        rate = paddle.where(step < float(warmup_steps), rising, later)
        return named_rate("learning_rate_warmup", rate)


def noam_decay(d_model: Any, warmup_steps: Any, learning_rate: Any = 1.0) -> Any:
    """A learning rate that rises, then falls as 1 / sqrt(step)."""
    return scheduled(NoamDecay(d_model, warmup_steps, learning_rate=learning_rate))


def exponential_decay(
    learning_rate: Any, decay_steps: Any, decay_rate: float, staircase: bool = False
) -> Any:
    """A learning rate that is multiplied by `decay_rate` every `decay_steps`."""
    return scheduled(ExponentialDecay(learning_rate, decay_steps, decay_rate, staircase))


def natural_exp_decay(
    learning_rate: Any, decay_steps: Any, decay_rate: float, staircase: bool = False
) -> Any:
    """A learning rate that is divided by exp(decay_rate) every `decay_steps`."""
    return scheduled(NaturalExpDecay(learning_rate, decay_steps, decay_rate, staircase))


def inverse_time_decay(
    learning_rate: Any, decay_steps: Any, decay_rate: float, staircase: bool = False
) -> Any:
    """A learning rate that falls as 1 / (1 + decay_rate * step / decay_steps)."""
    return scheduled(InverseTimeDecay(learning_rate, decay_steps, decay_rate, staircase))


def polynomial_decay(
    learning_rate: Any,
    decay_steps: Any,
    end_learning_rate: float = 0.0001,
    power: float = 1.0,
    cycle: bool = False,
) -> Any:
    """A learning rate that follows a polynomial down to `end_learning_rate`."""
    return scheduled(PolynomialDecay(learning_rate, decay_steps, end_learning_rate, power, cycle))


def cosine_decay(learning_rate: Any, step_each_epoch: Any, epochs: Any) -> Any:
    """A learning rate that follows half a cosine over the epochs."""
    return scheduled(CosineDecay(learning_rate, step_each_epoch, epochs))
