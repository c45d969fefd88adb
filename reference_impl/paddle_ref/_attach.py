"""``attach_grad_clip``: Paddle's ``grad_clip=``, for any torch optimizer."""

import functools
import types
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor
from torch.optim import Optimizer

from ._clipping import norms
from ._clipping.base import Clip, checked_clip
from ._in_place import gradients_of, require_finite
from .optimizer import SGD

_ATTACHED = "_paddle_ref_grad_clip"


def attach_grad_clip(
    optimizer: Optimizer,
    clip: Clip,
    *,
    across_groups: bool = False,
    error_if_nonfinite: bool = False,
) -> "GradClipHandle":
    """Clip ``.grad`` in place once in every ``optimizer.step()``, before weight decay.

    As in Paddle 2.2+, each parameter group has its own global norm, and a group's own
    ``"grad_clip"`` wins. With ``across_groups``, the groups that use ``clip`` share one norm.

    >>> from paddle_ref import nn
    >>> w = torch.zeros(2, requires_grad=True)
    >>> optimizer = torch.optim.SGD([w], lr=1.0)
    >>> handle = attach_grad_clip(optimizer, nn.ClipGradByGlobalNorm(1.0))
    >>> w.grad = torch.tensor([3.0, 4.0])
    >>> optimizer.step()
    >>> w.detach(), handle.last_norm.item()
    (tensor([-0.6000, -0.8000]), 5.0)
    """
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"optimizer must be a torch optimizer, not a {type(optimizer).__name__}")
    if isinstance(optimizer, torch.optim.LBFGS):
        raise TypeError(
            "LBFGS estimates curvature from exact gradients, and clipped ones make it diverge; "
            "use line_search_fn='strong_wolfe' in place of a clip"
        )
    if hasattr(optimizer, _ATTACHED) or (isinstance(optimizer, SGD) and any(optimizer._clips)):
        raise ValueError("this optimizer already has a clip; remove() that one first")
    return GradClipHandle(optimizer, checked_clip("clip", clip), across_groups, error_if_nonfinite)


class GradClipHandle:
    """What ``attach_grad_clip`` returns. Its norms are 0-d tensors, left on their device."""

    def __init__(
        self, optimizer: Optimizer, clip: Clip, across_groups: bool, error_if_nonfinite: bool
    ) -> None:
        self._optimizer = optimizer
        self._clip = clip
        self._across_groups = across_groups
        self._error_if_nonfinite = error_if_nonfinite
        self._last: list[tuple[Tensor, float]] = []
        self._own_step = vars(optimizer).get("step")
        inner = optimizer.step

        # Not a step hook, which fires twice when a subclass calls super().step().
        @functools.wraps(getattr(inner, "__func__", inner))
        def step(_: Optimizer, *args: Any, **kwargs: Any) -> Any:
            if vars(optimizer).get(_ATTACHED) is not self:
                return inner(*args, **kwargs)
            if args and callable(args[0]):
                args = (self._clipping_after(args[0]), *args[1:])
            elif kwargs.get("closure") is not None:
                kwargs["closure"] = self._clipping_after(kwargs["closure"])
            else:
                self._apply()
            return inner(*args, **kwargs)

        # A bound method, because torch's schedulers wrap its __func__.
        self._step = types.MethodType(step, optimizer)
        vars(optimizer).update({"step": self._step, _ATTACHED: self})

    @property
    def last_norm(self) -> Tensor | None:
        """The norm over all groups before the last clipping. None unless it was by global norm."""
        return norms.combined([norm for norm, _ in self._last]) if self._last else None

    @property
    def last_clipped_norm(self) -> Tensor | None:
        """The same norm after clipping."""
        after = [norm.clamp(max=limit) for norm, limit in self._last]
        return norms.combined(after) if after else None

    def remove(self) -> None:
        attributes = vars(self._optimizer)
        if attributes.get(_ATTACHED) is self:
            del attributes[_ATTACHED]
        # If a scheduler has wrapped step since, the wrapper stays and only passes calls on.
        if attributes.get("step") is self._step:
            del attributes["step"]
            if self._own_step is not None:
                attributes["step"] = self._own_step

    def _clipping_after(self, closure: Callable[[], Any]) -> Callable[[], Any]:
        called = False

        def clipped() -> Any:
            nonlocal called
            if called:
                raise RuntimeError(
                    f"{type(self._optimizer).__name__} evaluates its closure more than once in a "
                    "step, so there is no one gradient to clip; call clip_grads_ where it belongs"
                )
            called = True
            loss = closure()
            self._apply()
            return loss

        return clipped

    @torch.no_grad()
    def _apply(self) -> None:
        self._unscale()
        work = [
            (clip, gradients_of(clip._chosen(parameters))) for clip, parameters in self._scopes()
        ]
        # GradScaler skips a step that overflowed; that is routine, and no cause for an error.
        if self._error_if_nonfinite and not getattr(self._optimizer, "found_inf", False):
            for _, grads in work:
                require_finite(grads)
        found = [(clip._clip_(grads), clip._global_limit()) for clip, grads in work]
        self._last = [(norm, limit) for norm, limit in found if norm is not None]

    def _scopes(self) -> list[tuple[Clip, list[Tensor]]]:
        scopes, shared = [], []
        for group in self._optimizer.param_groups:
            clip = group.get("grad_clip", self._clip)
            if clip is self._clip and self._across_groups:
                shared += group["params"]
            elif clip is not None:
                scopes.append((checked_clip("grad_clip", clip), group["params"]))
        return [(self._clip, shared), *scopes] if shared else scopes

    def _unscale(self) -> None:
        """GradScaler leaves a fused optimizer's gradients scaled, and hands it ``grad_scale``."""
        attributes = vars(self._optimizer)
        if (scale := attributes.get("grad_scale")) is not None:
            parameters = (p for group in self._optimizer.param_groups for p in group["params"])
            gradients_of(parameters).scale_(scale.reciprocal().reshape(()))
            attributes["grad_scale"] = None
