"""``clip_grads_``: a Paddle clip, applied to ``.grad`` in a torch training loop."""

import warnings
from collections.abc import Iterable, Iterator

import torch
from torch import Tensor

from ._clipping.base import Clip, checked_clip
from ._clipping.gradients import Gradients


def clip_grads_(
    parameters: Iterable[Tensor] | Tensor, clip: Clip, *, error_if_nonfinite: bool = False
) -> Tensor | None:
    """Clip the parameters' ``.grad`` in place, with a clip of any generation.

    A global-norm clip returns the norm before clipping, as a 0-d float64 tensor; the others return
    None. ``error_if_nonfinite`` raises on NaN or infinity before anything is changed, at the cost
    of another pass and of waiting for the device.

    >>> from paddle_ref import nn
    >>> w = torch.zeros(2, requires_grad=True)
    >>> w.grad = torch.tensor([3.0, 4.0])
    >>> clip_grads_([w], nn.ClipGradByGlobalNorm(1.0)).item(), w.grad
    (5.0, tensor([0.6000, 0.8000]))
    """
    checked_clip("clip", clip)
    with torch.no_grad():
        grads = clip._gradients(parameter_list(parameters))
        if error_if_nonfinite:
            require_finite(grads)
        return clip._clip_(grads)


def parameter_list(parameters: Iterable[Tensor] | Tensor) -> list[Tensor]:
    if isinstance(parameters, Tensor):
        return [parameters]
    if isinstance(parameters, torch.nn.Module) and not isinstance(parameters, Iterable):
        raise TypeError("parameters must be tensors, not a model; write model.parameters()")
    found = list(parameters)
    for kind in set(map(type, found)):
        if not issubclass(kind, Tensor):
            raise TypeError(
                f"parameters must be tensors, but one is a {kind.__name__}; "
                "write model.parameters()"
            )
    if not found and isinstance(parameters, Iterator):
        raise ValueError(
            "the iterator of parameters is empty, so nothing would be clipped. An iterator "
            "serves once; keep list(model.parameters()) instead"
        )
    if not found:
        warnings.warn("the list of parameters is empty, so nothing is clipped", stacklevel=3)
    return found


def require_finite(grads: Gradients) -> None:
    if not (norm := grads.norm()).isfinite():
        raise RuntimeError(
            f"the gradients have a non-finite norm ({norm.item()}), and were left as they are. "
            "Skip this step, or pass error_if_nonfinite=False"
        )
