"""Gradients in dygraph mode."""

from __future__ import annotations

import gc
import types
import weakref
from typing import Any

import paddle


def all_parameters() -> list[Any]:
    """Every parameter that exists: the first call searches for them, and later ones enrol."""
    kind = next(c for c in paddle.Tensor.__subclasses__() if c.__name__.endswith("ParamBase"))
    if not hasattr(kind, "everyone"):
        found = (item for item in gc.get_objects() if issubclass(type(item), kind))
        kind.everyone, usual = weakref.WeakValueDictionary((id(p), p) for p in found), kind.__init__

        def enrol(parameter: Any, *args: Any, **kwargs: Any) -> None:
            usual(parameter, *args, **kwargs)
            kind.everyone[id(parameter)] = parameter

        kind.__init__ = enrol
    return list(kind.everyone.values())


def replacing(loss: Any) -> Any:
    """replacing(loss).backward() replaces each gradient that it reaches, as 1.x did."""

    def backward(retain_graph: bool = False) -> None:
        live = (p for p in all_parameters() if not p.stop_gradient and p.grad is not None)
        old = {id(p): p for p in live}

        def clear(key: int) -> None:
            if key in old:  # Only once, since another hook may start a pass within this one.
                old.pop(key).clear_gradient()

        hooks = [p.register_hook(lambda _, key=key: clear(key)) for key, p in old.items()]
        try:
            loss.backward(retain_graph=retain_graph)
        finally:
            for hook in hooks:
                hook.remove()
        if not retain_graph and not loss.is_leaf:
            loss.stop_gradient = True  # In 1.x a second pass did nothing.

    return types.SimpleNamespace(backward=backward) if paddle.is_tensor(loss) else loss


def replacing_without_hooks(loss: Any) -> Any:
    """Its backward() replaces each gradient that it reaches, as 1.x did. For Paddle 2.0."""

    def backward(retain_graph: bool = False) -> None:
        if loss.stop_gradient:
            return
        is_spent = not retain_graph and not loss.is_leaf
        old = [(p, p.gradient()) for p in all_parameters() if p._grad_ivar() is not None]
        for parameter, _ in old:
            parameter.clear_gradient()
        loss.backward(retain_graph=retain_graph)
        for parameter, gradient in old:
            if not isinstance(gradient, tuple) and not parameter.gradient().any():
                parameter._grad_ivar().set_value(gradient)
        loss.stop_gradient = is_spent  # In 1.x a second pass did nothing.

    return types.SimpleNamespace(backward=backward) if paddle.is_tensor(loss) else loss


def keep_gradient(value: Any) -> Any:
    """As in 1.x, gradient() of these tensors will give that of the last pass that reached them."""
    if isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            keep_gradient(item)
    elif isinstance(value, paddle.Tensor) and not value.stop_gradient:
        if value.is_leaf and value.grad is not None:
            value.clear_gradient()
        elif hasattr(value, "retain_grads"):  # 2.0 keeps them all.
            value.retain_grads()
    return value


def stop_earlier_uses(value: Any) -> Any:
    """In 1.x, setting stop_gradient also stopped the gradient from what had used the tensor."""
    if isinstance(value, paddle.Tensor) and not value.stop_gradient and not value.is_leaf:
        value.register_hook(paddle.zeros_like)
    return value


def without_history(value: Any) -> Any:
    """Up to 1.7, backward() forgot how every tensor was computed."""
    if type(value) in (list, tuple):
        return type(value)(without_history(item) for item in value)
    return value.detach() if isinstance(value, paddle.Tensor) and not value.is_leaf else value


def retain_gradient(value: Any) -> Any:
    """As up to 2.3, these tensors keep their gradients, though they are computed."""
    if isinstance(value, (list, tuple, dict)):
        for item in value.values() if isinstance(value, dict) else value:
            retain_gradient(item)
    elif isinstance(value, paddle.Tensor) and not value.stop_gradient and not value.is_leaf:
        value.retain_grads()
    return value
