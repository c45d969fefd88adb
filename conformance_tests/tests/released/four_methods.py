"""The PyTorch adapter of the first release, which had four methods."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

__all__ = ["PyTorch"]

Array = NDArray[Any]


class PyTorch:
    name = "PyTorch"
    version = torch.__version__

    def __init__(self, device: str = "cpu") -> None:
        self.device = torch.empty(0, device=device.replace("gpu", "cuda")).device

    def clip_by_value(
        self, grads: list[Array], need_clip: list[bool], min: float, max: float
    ) -> list[Array]:
        if min == -max:
            return self._clip(grads, need_clip, lambda ps: torch.nn.utils.clip_grad_value_(ps, max))
        return self._clip(grads, need_clip, lambda ps: [p.grad.clamp_(min, max) for p in ps])

    def clip_by_norm(
        self, grads: list[Array], need_clip: list[bool], clip_norm: float
    ) -> list[Array]:
        clip = torch.nn.utils.clip_grad_norm_
        return self._clip(grads, need_clip, lambda ps: [clip(p, clip_norm) for p in ps])

    def clip_by_global_norm(
        self, grads: list[Array], need_clip: list[bool], clip_norm: float
    ) -> list[Array]:
        clip = torch.nn.utils.clip_grad_norm_
        return self._clip(grads, need_clip, lambda ps: clip(ps, clip_norm))

    def batch_norm(
        self,
        *,
        momentum: float,
        epsilon: float,
        training: bool,
        channel_axis: int,
        dy: Array | None,
        **arrays: Array,
    ) -> dict[str, Array]:
        x, weight, bias, mean, variance = (
            torch.tensor(arrays[name], device=self.device)
            for name in ("x", "weight", "bias", "mean", "variance")
        )
        inputs = [tensor.requires_grad_() for tensor in (x, weight, bias)]
        # PyTorch's momentum is the weight of the new value.
        y = torch.nn.functional.batch_norm(
            x.movedim(channel_axis, 1),
            mean,
            variance,
            weight,
            bias,
            training,
            1 - momentum,
            epsilon,
        ).movedim(1, channel_axis)
        found = {"y": y, "mean": mean, "variance": variance}
        if dy is not None:
            grads = torch.autograd.grad(y, inputs, torch.tensor(dy, device=self.device))
            found |= zip(("dx", "d_weight", "d_bias"), grads, strict=True)
        return {name: tensor.numpy(force=True) for name, tensor in found.items()}

    def _clip(
        self, grads: list[Array], need_clip: list[bool], clip: Callable[[list[Any]], object]
    ) -> list[Array]:
        tensors = [torch.tensor(grad, device=self.device) for grad in grads]
        parameters = [torch.empty_like(tensor) for tensor in tensors]
        for parameter, tensor in zip(parameters, tensors, strict=True):
            parameter.grad = tensor
        clip([p for p, chosen in zip(parameters, need_clip, strict=True) if chosen])
        return [np.asarray(tensor.cpu()) for tensor in tensors]
