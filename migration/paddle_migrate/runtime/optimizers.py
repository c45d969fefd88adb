"""The optimizers whose kernels Paddle still has, with the arguments and methods of 1.8."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .saved_state import SavedState
from .variables import shared_variable


def spare_gradients(clip: Any, pairs: Any) -> Any:
    """Copies for a clip by global norm, which now overwrites the gradients that it is given."""
    copies = []
    for parameter, gradient in pairs:
        used = getattr(clip, "clip", clip) or getattr(parameter, "gradient_clip_attr", None)
        is_clipped = gradient is not None and isinstance(used, paddle.nn.ClipGradByGlobalNorm)
        if is_clipped and not has_rows(gradient):
            if paddle.in_dynamic_mode():
                gradient = paddle.scale(gradient)
            elif hasattr(gradient, "desc"):
                with gradient.block.program._optimized_guard([parameter, gradient]):
                    gradient = paddle.scale(gradient)
        copies.append((parameter, gradient))
    return copies


def has_rows(gradient: Tensor) -> bool:
    """Whether it holds only the rows of an embedding that were looked up."""
    return bool(gradient.type == getattr(gradient.type, "SELECTED_ROWS", None))


def as_dense(gradient: Tensor, parameter: Tensor) -> Tensor:
    """A sparse gradient, with zeros for the rows that it lacks."""
    return paddle.add_n([paddle.zeros_like(parameter), gradient])


class FluidOptimizer(SavedState):
    """Paddle 1.8's optimizer: its rate is a number, a tensor, or a schedule that it advances."""

    def __init__(
        self,
        learning_rate: Any,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
        **settings: Any,
    ) -> None:
        super().__init__(1.0, parameters=(), grad_clip=grad_clip, name=name, **settings)
        del self.clear_gradients  # It would hide the method of a subclass.
        if not isinstance(parameter_list, (list, type(None))):  # A list may still grow.
            parameter_list = list(parameter_list)
        self._parameter_list = self._param_groups = parameter_list
        self.regularization = regularization
        if hasattr(learning_rate, "block"):
            self._learning_rate_map[paddle.static.default_main_program()] = learning_rate
        elif not callable(learning_rate):
            learning_rate = float(learning_rate)
        self._learning_rate = learning_rate

    def minimize(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameter_list: Any = None,
        no_grad_set: Any = None,
        grad_clip: Any = None,
    ) -> Any:
        start = {"startup_program": startup_program}
        with paddle.no_grad():
            pairs = self.backward(
                loss, **start, parameter_list=parameter_list, no_grad_set=no_grad_set
            )
            if grad_clip is not None and paddle.in_dynamic_mode():
                pairs = grad_clip(spare_gradients(grad_clip, pairs))
            return self.apply_optimize(loss, **start, params_grads=pairs), pairs

    def backward(
        self,
        loss: Tensor,
        startup_program: Any = None,
        parameter_list: Any = None,
        no_grad_set: Any = None,
        callbacks: Any = None,
    ) -> Any:
        if paddle.in_dynamic_mode():
            parameter_list = self._parameter_list or parameter_list
            if not parameter_list and self._parameter_list is None:
                raise ValueError("In dygraph mode, give the optimizer a parameter_list.")
        return super().backward(loss, startup_program, parameter_list, no_grad_set, callbacks)

    def apply_optimize(self, loss: Tensor, startup_program: Any, params_grads: Any) -> Any:
        if paddle.in_dynamic_mode():
            if not self._accumulators:  # The caller may have emptied them, to start afresh.
                for name in ("_already_create_accumulator", "_already_create_accumulater"):
                    setattr(self, name, set())
            params_grads = spare_gradients(self._grad_clip, params_grads)
            return self._apply_optimize(loss, startup_program, params_grads)
        with paddle.static.program_guard(loss.block.program, startup_program):
            return self.apply_gradients(params_grads)

    def apply_gradients(self, params_grads: Any) -> Any:
        return super().apply_gradients(spare_gradients(self._grad_clip, params_grads))

    def clear_gradients(self) -> None:
        self.clear_grad()

    def current_step_lr(self) -> Any:
        rate = self._global_learning_rate()
        if rate is None:
            rate = self._learning_rate
            if callable(rate):
                rate = rate.step() if getattr(rate, "counts_steps", False) else rate()
        return rate.numpy()[0] if hasattr(rate, "numpy") else rate

    def set_lr(self, value: Any) -> None:
        super().set_lr(np.array(value).item())  # Paddle refuses a tensor, and NumPy's float32.

    get_lr = current_step_lr

    def _global_learning_rate(self, program: Any = None) -> Any:
        return self._learning_rate_map.get(program or paddle.static.default_main_program())

    def _create_global_learning_rate(self) -> None:
        rate, program = self._learning_rate, paddle.static.default_main_program()
        dtype = "float64" if "64" in str(self._dtype) else "float32"
        if program in self._learning_rate_map and not callable(rate):
            return
        if paddle.in_dynamic_mode():
            rate = rate() if callable(rate) else rate
            rate = paddle.full([1], rate, dtype) if np.isscalar(rate) else rate
        elif isinstance(rate, float) and hasattr(program.global_block(), "create_var"):
            rate = shared_variable(paddle.utils.unique_name.generate("learning_rate"), rate, dtype)
        elif hasattr(rate, "block"):
            raise ValueError("The learning rate is a tensor of another program.")
        else:
            return super()._create_global_learning_rate()
        self._learning_rate_map[program] = rate


class SGDOptimizer(FluidOptimizer, paddle.optimizer.SGD):
    """Paddle 1.8's SGD."""


class MomentumOptimizer(FluidOptimizer, paddle.optimizer.Momentum):
    """Paddle 1.8's Momentum, whose decay yields to a parameter's own regularizer."""

    def __init__(
        self,
        learning_rate: Any,
        momentum: float,
        parameter_list: Any = None,
        use_nesterov: bool = False,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        own = {"momentum": momentum, "use_nesterov": use_nesterov}
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name, **own)

    def _create_accumulators(self, block: Any, parameters: Any) -> None:
        super()._create_accumulators(block, parameters)
        for parameter in parameters if paddle.in_dynamic_mode() else ():
            self._add_accumulator("velocity", parameter)  # 2.0 leaves this to its constructor.


class AdamOptimizer(FluidOptimizer, paddle.optimizer.Adam):
    """Paddle 1.8's Adam. It undoes the factor sqrt(1 - beta2**t) that 2.0 gave to epsilon."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: Any = 0.9,
        beta2: Any = 0.999,
        epsilon: float = 1e-8,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
        lazy_mode: bool = False,
    ) -> None:
        own = {"beta1": beta1, "beta2": beta2, "lazy_mode": lazy_mode}
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name, **own)
        self._epsilon: Any = epsilon
        self._correction = None

    def _append_optimize_op(self, block: Any, param_and_grad: Any) -> Any:
        (parameter, gradient), epsilon = param_and_grad, self._epsilon
        find = getattr(self, "_get_accumulator_master", None)  # 2.0 lacks it.
        power = (find or self._get_accumulator)("beta2_pow_acc", parameter)
        is_dense = not has_rows(gradient)
        if is_dense and paddle.in_dynamic_mode():
            self._epsilon = epsilon / math.sqrt(1 - float(power.numpy()[0]))
        elif is_dense and find:
            with paddle.static.device_guard("cpu"):
                self._epsilon = paddle.rsqrt(1 - power) * epsilon
        else:
            # 2.0 takes no tensor as epsilon, and the sparse kernel scales it for some rows only.
            # So the kernel sees a power of zero, and the correction goes into the rate.
            following = power * self._beta2
            is_ahead = not is_dense and paddle.get_device() == "cpu"  # That kernel counts from 2.
            self._correction = paddle.sqrt(1 - (following if is_ahead else power))
            paddle.assign(power * 0, power)
            if is_ahead and find and not self._lazy_mode:
                # It also reads past the end of its rows, which from 2.6 moves others at random.
                first = find("beta1_pow_acc", parameter)
                self._correction *= (1 - first) / (1 - first * self._beta1)
                gradient = as_dense(gradient, parameter)
        update = super()._append_optimize_op(block, (parameter, gradient))
        if self._correction is not None:
            paddle.assign(following, power)
        self._epsilon, self._correction = epsilon, None
        return update

    def _create_param_lr(self, param_and_grad: Any) -> Tensor:
        rate = super()._create_param_lr(param_and_grad)
        return rate if self._correction is None else rate * self._correction


class AdamaxOptimizer(FluidOptimizer, paddle.optimizer.Adamax):
    """Paddle 1.8's Adamax."""

    def __init__(
        self,
        learning_rate: Any = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        own = {"beta1": beta1, "beta2": beta2, "epsilon": epsilon}
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name, **own)


class AdagradOptimizer(FluidOptimizer, paddle.optimizer.Adagrad):
    """Paddle 1.8's Adagrad."""

    def __init__(
        self,
        learning_rate: Any,
        epsilon: float = 1e-6,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        own = {"epsilon": epsilon, "initial_accumulator_value": initial_accumulator_value}
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name, **own)


class RMSPropOptimizer(FluidOptimizer, paddle.optimizer.RMSProp):
    """Paddle 1.8's RMSProp."""

    def __init__(
        self,
        learning_rate: Any,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
        parameter_list: Any = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        own = {"rho": rho, "epsilon": epsilon, "momentum": momentum, "centered": centered}
        super().__init__(learning_rate, parameter_list, regularization, grad_clip, name, **own)
