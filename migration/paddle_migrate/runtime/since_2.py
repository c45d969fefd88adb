"""What Paddle 2.x did with tensors, gradients and optimizers, and later releases do not."""

from __future__ import annotations

import re
import sys
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from .layers import with_act
from .tensor_habits import as_rows, with_dimension


def use_old_operands(promote_floats: bool = False, truncate: str = "") -> None:
    """As in 2.x, b in `a + b` takes the type of a, and a tensor of shape [1] is also a number.

    `truncate` lists the operators that give whole quotients of integers, rounded towards zero.
    """
    eager = paddle.Tensor
    kinds = eager, paddle.static.Variable

    def is_float(value: Any) -> bool:
        return bool(re.search("float|fp|bf", str(value.dtype).lower()))

    def keep(usual: Any, symbol: str) -> Any:
        is_whole = symbol in truncate.split()

        def apply(a: Any, b: Any) -> Any:
            b = paddle.to_tensor(b) if isinstance(b, np.ndarray) and isinstance(a, eager) else b
            differs = isinstance(b, kinds) and b.dtype != a.dtype
            if not differs and (not is_whole or is_float(a)):
                return usual(a, b)
            if re.match(r"paddle\.|.*fluid_compat", sys._getframe(1).f_globals.get("__name__", "")):
                return usual(a, b)
            if differs and not (promote_floats and is_float(a) and is_float(b)):
                b = paddle.cast(b, a.dtype)
            if not is_whole or is_float(a) or (symbol == "/" and not isinstance(b, kinds)):
                return usual(a, b)
            b = b if isinstance(b, kinds) else paddle.full_like(a, b)
            sign = 1 - 2 * paddle.cast(paddle.logical_xor(a < 0, b < 0), a.dtype)
            return paddle.floor_divide(paddle.abs(a), paddle.abs(b)) * sign

        return apply

    if hasattr(eager, "has_old_operands"):
        return
    eager.has_old_operands = True
    names = "add sub mul truediv floordiv mod pow matmul lt le gt ge eq ne"
    symbols = "+ - * / // % ** @ < <= > >= == !="
    for kind in (kind for kind in kinds if not hasattr(kind, "has_old_operators")):
        for name, symbol in zip(names.split(), symbols.split()):
            setattr(kind, f"__{name}__", keep(getattr(kind, f"__{name}__"), symbol))
    eager.__float__ = lambda tensor: float(tensor.item())
    eager.__int__ = eager.__index__ = lambda tensor: int(tensor.item())


def with_dimensions(tensors: Any) -> Any:
    """The parts of a stack. A loss or an element among them has shape [1], as up to 2.4."""
    return list(map(with_dimension, tensors)) if isinstance(tensors, (list, tuple)) else tensors


def rows_dataset(tensors: Any) -> Any:
    """A TensorDataset in which an element of a vector has shape [1], as it had up to 2.5."""
    return paddle.io.TensorDataset([as_rows(tensor) for tensor in tensors])


class OneDimModel(paddle.Model):
    """As up to 2.4, the losses of train_batch() and eval_batch() have shape [1]."""

    _loss_shape: Any = (1,)

    def train_batch(self, *args: Any, **kwargs: Any) -> Any:
        return self._shaped(super().train_batch(*args, **kwargs))

    def eval_batch(self, *args: Any, **kwargs: Any) -> Any:
        return self._shaped(super().eval_batch(*args, **kwargs))

    def _run_one_epoch(self, *args: Any, **kwargs: Any) -> Any:
        self._loss_shape = ()  # Paddle's own loop reads them with float().
        try:
            return super()._run_one_epoch(*args, **kwargs)
        finally:
            self._loss_shape = (1,)

    def _shaped(self, results: Any) -> Any:
        if isinstance(results, tuple):
            return (self._shaped(results[0]), *results[1:])
        are_losses = self._loss is not None and all(np.size(loss) == 1 for loss in results)
        return [np.reshape(loss, self._loss_shape) for loss in results] if are_losses else results


def retain_gradient(value: Any) -> Any:
    """As up to 2.3, these tensors keep their gradients, though they are computed."""
    if isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            retain_gradient(item)
    elif isinstance(value, paddle.Tensor) and not value.stop_gradient and not value.is_leaf:
        value.retain_grads()
    return value


class SparingGlobalNorm(paddle.nn.ClipGradByGlobalNorm):
    """As up to 2.6, it leaves the gradients that it is given unclipped, and returns new ones."""

    def _dygraph_clip(self, params_grads: Any) -> Any:
        with paddle.no_grad():
            copies = [
                (p, g if g is None or g.is_selected_rows() else g.clone()) for p, g in params_grads
            ]
        return super()._dygraph_clip(copies)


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


def with_own_act(layer: Any) -> Any:
    """Apply a BatchNorm's leaky_relu after it, with the slope of 2.x. Its own now raises."""
    if layer._act != "leaky_relu":
        return layer
    layer._act = None
    return with_act(layer, "leaky_relu")


def stop_zero_rates(layer: Any) -> Any:
    """As up to 2.5, a batch norm's weight or bias gets no gradient if its learning rate is 0."""
    is_old = isinstance(layer, paddle.nn.BatchNorm)  # It went by the weight's rate for both.
    for parameter in (layer.weight, layer.bias) if not is_old or layer._use_global_stats else ():
        ruling = layer.weight if is_old else parameter
        if ruling is not None and ruling.optimize_attr["learning_rate"] == 0:
            parameter.stop_gradient = True
    return layer


def extend_old_ir() -> None:
    """After use_old_ir(), mend the layers and functions of 2.x that Paddle 3 left out of it."""
    functional = paddle.nn.functional
    if hasattr(functional.normalize, "serves_old_ir"):
        return

    def normalize(x: Tensor, p: float = 2, axis: int = 1, epsilon: float = 1e-12, **_: Any) -> Any:
        return x / paddle.clip(paddle.norm(x, p, axis, keepdim=True), min=epsilon)

    def logsumexp(x: Tensor, axis: Any = None, keepdim: bool = False, **_: Any) -> Any:
        most = paddle.max(x, axis, keepdim=True).detach()
        total = paddle.log(paddle.sum(paddle.exp(x - most), axis, keepdim=keepdim))
        return total + (most if keepdim else paddle.squeeze(most, axis))

    def expand_as(x: Tensor, y: Tensor, **_: Any) -> Any:
        return x + paddle.zeros_like(y, x.dtype)

    def either(usual: Any, build: Any) -> Any:
        is_served = paddle.framework.in_dynamic_or_pir_mode
        return lambda *args, **kwargs: (usual if is_served() else build)(*args, **kwargs)

    for build in (normalize, logsumexp, expand_as):
        for owner in (paddle, paddle.static.Variable, functional):
            if build.__name__ in vars(owner):
                setattr(owner, build.__name__, either(getattr(owner, build.__name__), build))
    functional.normalize.serves_old_ir = True
    # Paddle's own layers hold these under other names.
    vars(sys.modules["paddle.nn.layer.transformer"].tensor).update(matmul=paddle.matmul)
    paddle.tensor.math.isnan = paddle.isnan
    functional.activation.sigmoid = functional.sigmoid
