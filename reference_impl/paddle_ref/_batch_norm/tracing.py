"""What ``torch.fx`` records for a layer.

fx keeps only the layers of ``torch.nn`` whole. Ours ask for the same, so a traced model still
follows ``train()`` and ``eval()``, checks its input and synchronizes.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import Module


def is_symbolic(x: object) -> bool:
    return isinstance(x, torch.fx.Proxy)


def path_in_trace(layer: Module, x: Any) -> str:
    """Empty if the layer is itself what is being traced."""
    return "" if x.tracer.root is layer else str(x.tracer.path_of_module(layer))


def record_call(layer: Module, x: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
    path = path_in_trace(layer, x)
    if layer._forward_hooks or layer._forward_pre_hooks:
        # fx is tracing the hooks, and a call of the module would run them a second time.
        return x.tracer.create_proxy("get_attr", path, (), {}).forward(*args, **kwargs)
    return x.tracer.create_proxy("call_module", path, args, kwargs)


def record(
    layer: Module, x: Any, running: tuple[Tensor, ...] | None, epsilon: float, axis: int
) -> Tensor:
    """``running`` is the weight, bias, mean and variance, or None if the batch's are in use."""
    if path_in_trace(layer, x):
        y: Tensor = record_call(layer, x, (x,), {})
        return y
    if running is None:
        raise bare_in_training(layer)
    weight, bias, mean, variance = running
    y = torch.batch_norm(x.movedim(axis, 1), weight, bias, mean, variance, False, 0, epsilon, True)
    return y.movedim(1, axis)


def bare_in_training(layer: Module) -> RuntimeError:
    return RuntimeError(
        f"torch.fx traces a bare {type(layer).__name__} only with its running statistics; "
        "call eval(), or put it in a torch.nn.Sequential"
    )
