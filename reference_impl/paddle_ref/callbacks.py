"""Drop-in replacements for Poutyne's clipping callbacks, with Poutyne's numbers.

They check their arguments. They do not read ``need_clip``; for Paddle's behaviour under Poutyne,
call ``attach_grad_clip`` on the optimizer.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

from ._arguments import number
from ._clipping.gradients import each_once
from ._clipping.thresholds import norm_limit
from ._in_place import parameter_list

try:
    from poutyne import Callback
except ModuleNotFoundError as error:
    if error.name != "poutyne":
        raise
    raise ModuleNotFoundError(
        "paddle_ref.callbacks needs Poutyne; run `pip install poutyne`",
        name="poutyne",
    ) from None

__all__ = ["ClipNorm", "ClipValue"]


class ClipNorm(Callback):  # type: ignore[misc]
    """One norm over all the gradients, with 1e-6 added to it, after each backward pass."""

    def __init__(
        self, parameters: Iterable[Tensor] | Tensor, max_norm: float, norm_type: float = 2.0
    ) -> None:
        super().__init__()
        self.parameters = each_once(parameter_list(parameters))
        self.max_norm = norm_limit("max_norm", max_norm, zero_allowed=True)
        self.norm_type = number("norm_type", norm_type, 2.0)

    def on_backward_end(self, batch_number: int) -> None:
        torch.nn.utils.clip_grad_norm_(self.parameters, self.max_norm, self.norm_type)


class ClipValue(Callback):  # type: ignore[misc]
    """Clamp every element to ``[-clip_value, clip_value]`` after each backward pass."""

    def __init__(self, parameters: Iterable[Tensor] | Tensor, clip_value: float) -> None:
        super().__init__()
        self.parameters = each_once(parameter_list(parameters))
        self.clip_value = number("clip_value", clip_value)
        if self.clip_value < 0:
            raise ValueError(f"clip_value is negative; write clip_value={-self.clip_value}")

    def on_backward_end(self, batch_number: int) -> None:
        if with_grads := [p for p in self.parameters if p.grad is not None]:
            torch.nn.utils.clip_grad_value_(with_grads, self.clip_value)
