"""``paddle.optimizer.SGD``: the smallest optimizer that shows what ``grad_clip=`` does."""

from collections.abc import Callable, Iterable
from typing import Any

import torch
from torch import Tensor

from ._arguments import non_negative
from ._clipping.base import Clip, Pair, checked_clip
from ._param_attr import learning_rate_factor

__all__ = ["SGD"]


class SGD(torch.optim.Optimizer):
    """Clip, add ``weight_decay`` times the parameter, then descend. ``.grad`` stays unclipped.

    As in Paddle 2.2+, each parameter group is clipped on its own, and may carry its own
    ``grad_clip``, ``weight_decay`` and ``learning_rate`` (a factor on the optimizer's rate).

    >>> from paddle_ref import nn
    >>> w = torch.zeros(2, requires_grad=True)
    >>> sgd = SGD(1.0, parameters=[w], grad_clip=nn.ClipGradByGlobalNorm(1.0))
    >>> (w @ torch.tensor([3.0, 4.0])).backward()
    >>> sgd.step()
    >>> w.detach(), w.grad
    (tensor([-0.6000, -0.8000]), tensor([3., 4.]))
    """

    def __init__(
        self,
        learning_rate: float = 0.001,
        parameters: Iterable[Tensor] | Iterable[dict[str, Any]] | None = None,
        weight_decay: float | None = None,
        grad_clip: Clip | None = None,
        name: str | None = None,
    ) -> None:
        if not isinstance(learning_rate, Tensor) and isinstance(learning_rate, Iterable):
            raise TypeError(
                "Paddle takes the learning rate first; "
                "write SGD(learning_rate=0.1, parameters=model.parameters())"
            )
        if parameters is None:
            raise ValueError("SGD has nothing to update; write parameters=model.parameters()")
        # Clips stay out of param_groups, so that state_dict() holds plain data only.
        self._default_clip = grad_clip
        self._clips: list[Clip | None] = []
        rate = non_negative("learning_rate", learning_rate, 0.1)
        super().__init__(parameters, {"lr": rate, "weight_decay": weight_decay})

    def add_param_group(self, param_group: dict[str, Any]) -> None:
        group = {**self.defaults, "learning_rate": 1.0, **param_group}
        clip = group.pop("grad_clip", self._default_clip)
        if clip is not None:
            checked_clip("grad_clip", clip)
        elif "grad_clip" in param_group:
            group["grad_clip"] = None  # It exempts the group from an attached clip too.
        group["weight_decay"] = non_negative("weight_decay", group["weight_decay"] or 0, 0.01)
        group["learning_rate"] = non_negative("learning_rate", group["learning_rate"], 1.0)
        super().add_param_group(group)
        self._clips.append(clip)

    def __getstate__(self) -> dict[str, Any]:
        return {
            **super().__getstate__(),
            "_default_clip": self._default_clip,
            "_clips": self._clips,
        }

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        with torch.enable_grad():
            loss = None if closure is None else closure()
        self._descend()
        return loss

    def minimize(self, loss: Tensor) -> tuple[list[object], list[Pair]]:
        """As in Paddle's dygraph mode, this is a step: call ``loss.backward()`` first.

        Returns an empty list of operators, and the unclipped (parameter, gradient) pairs.
        """
        pairs = [pair for group in self.param_groups for pair in _pairs(group)]
        if not pairs:
            raise RuntimeError("no parameter has a gradient; call loss.backward() before minimize")
        self.step()
        return [], pairs

    def clear_grad(self) -> None:
        self.zero_grad()

    @torch.no_grad()
    def _descend(self) -> None:
        for group, clip in zip(self.param_groups, self._clips, strict=True):
            # The clip is shown parameters with no gradient too: a rank's FSDP shard may be empty.
            pairs = [(p, p.grad) for p in group["params"] if p.requires_grad]
            for parameter, grad in pairs if clip is None else clip(pairs):
                if grad is None:
                    continue
                rate = group["lr"] * group["learning_rate"] * learning_rate_factor(parameter)
                if group["weight_decay"]:
                    grad = parameter * group["weight_decay"] + grad
                parameter.add_(grad, alpha=-rate)


def _pairs(group: dict[str, Any]) -> list[Pair]:
    return [(p, p.grad) for p in group["params"] if p.requires_grad and p.grad is not None]
