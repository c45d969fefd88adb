"""Dygraph mode and devices."""

from __future__ import annotations

import contextlib
import functools
import warnings
from typing import Any, Iterator

import paddle


def enable_dygraph(place: Any) -> None:
    """disable_static() ignores its place when dygraph mode is on already, as it is at the start."""
    paddle.enable_static()
    paddle.disable_static(place)


def ensure_tensor(value: Any) -> Any:
    """An array becomes a tensor. A tensor keeps its gradient, which paddle.to_tensor would cut."""
    return value if isinstance(value, paddle.Tensor) else paddle.to_tensor(value)


def no_gradients(func: Any = None) -> Any:
    """paddle.no_grad, which can also be a decorator without parentheses."""
    if func is None:
        return paddle.no_grad()

    @functools.wraps(func)
    def call(*args: Any, **kwargs: Any) -> Any:
        with paddle.no_grad():  # As in 1.x, this does not reach into a generator.
            return func(*args, **kwargs)

    return call


def use_place(place: Any) -> None:
    """Make a place the device of new tensors and layers."""
    if isinstance(place, paddle.CUDAPlace):
        paddle.set_device(f"gpu:{place.get_device_id()}")
    elif isinstance(place, paddle.CPUPlace):
        paddle.set_device("cpu")
    elif place is not None:
        paddle.set_device(place)


@contextlib.contextmanager
def dygraph_guard(place: Any = None) -> Iterator[None]:
    """Run a block in dygraph mode, on a device, with fresh parameter names, and ready to train."""
    was_static, device = not paddle.in_dynamic_mode(), paddle.get_device()
    program = paddle.static.default_main_program()
    seed, program.random_seed = program.random_seed, 0  # A guard had a program of its own.
    paddle.disable_static()
    use_place(place)
    tracer = paddle.framework.io._dygraph_tracer()
    modes = tracer._train_mode, tracer._has_grad
    tracer._train_mode = tracer._has_grad = True
    try:
        with paddle.utils.unique_name.guard():
            yield
    finally:
        tracer._train_mode, tracer._has_grad = modes
        program.random_seed = seed
        paddle.set_device(device)
        if was_static:
            paddle.enable_static()


class TracerState:
    """Paddle's tracer, whose _train_mode is also false under no_grad, as it was in 1.x."""

    def __getattr__(self, name: str) -> Any:
        tracer = paddle.framework.io._dygraph_tracer()
        value = getattr(tracer, name)
        return value and tracer._has_grad if name == "_train_mode" else value

    def __setattr__(self, name: str, value: Any) -> None:
        setattr(paddle.framework.io._dygraph_tracer(), name, value)


def dygraph_tracer() -> Any:
    """The tracer of dygraph mode, or None in static mode."""
    return TracerState() if paddle.in_dynamic_mode() else None


def use_old_modes(shared: bool = False) -> None:
    """As in 1.x, eval() stops all gradients until train(). If shared, it switches all layers."""
    if hasattr(paddle.nn.Layer, "switch_mode"):
        return
    tracer, usual = paddle.framework.io._dygraph_tracer, paddle.Tensor.backward

    def switch_mode(layer: Any, method: str) -> None:
        layer.training = method == "train"
        if paddle.in_dynamic_mode():
            tracer()._train_mode, tracer()._has_grad = True, method == "train"
        for child in () if shared else layer.children():
            getattr(child, method)()

    def backward(loss: Any, *args: Any, **kwargs: Any) -> None:
        if loss.stop_gradient and not tracer()._has_grad:
            warnings.warn("backward() trains nothing after eval(): call train().", stacklevel=2)
        usual(loss, *args, **kwargs)

    def is_training(layer: Any) -> bool:
        return not paddle.in_dynamic_mode() or tracer()._has_grad

    paddle.Tensor.backward, paddle.nn.Layer.switch_mode = backward, switch_mode
    paddle.nn.Layer.train = lambda layer: switch_mode(layer, "train")
    paddle.nn.Layer.eval = lambda layer: switch_mode(layer, "eval")
    if shared:
        paddle.nn.Layer.training = property(is_training, lambda layer, value: None)
