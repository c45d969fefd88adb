"""Attaching a clip, and what it does in each step."""

import warnings

import torch
from torch import Tensor
from torch.optim import Optimizer

from .._clipping import norms
from .._clipping.base import Clip, checked_clip
from .._clipping.gradients import gradients_of
from .._in_place import require_finite
from ..optimizer import SGD
from .before_step import BeforeStep
from .checkpoints import described, keep_clips_in_checkpoints, own_clip
from .learning_rates import ignored_factor
from .wrappers import refuse_inner_of_zero, stepping_optimizer

_COPY = (
    'a group\'s "grad_clip" is a copy of the attached clip, such as load_state_dict and '
    "Accelerate's prepare make, so that group has a norm of its own in spite of "
    'across_groups=True; leave "grad_clip" out of the groups that are to share the norm'
)


def attach_grad_clip(
    optimizer: Optimizer,
    clip: Clip,
    *,
    across_groups: bool = False,
    error_if_nonfinite: bool = False,
) -> "GradClipHandle":
    """Clip ``.grad`` in place once in every real ``optimizer.step()``, before weight decay.

    As in Paddle 2.2+, each parameter group has its own global norm, and a group's own
    ``"grad_clip"`` wins. With ``across_groups``, the groups that use ``clip`` share one norm.
    The optimizer may be wrapped by Accelerate, Lightning or torch; other wrappers are refused.

    >>> from paddle_ref import nn
    >>> w = torch.zeros(2, requires_grad=True)
    >>> optimizer = torch.optim.SGD([w], lr=1.0)
    >>> handle = attach_grad_clip(optimizer, nn.ClipGradByGlobalNorm(1.0))
    >>> w.grad = torch.tensor([3.0, 4.0])
    >>> optimizer.step()
    >>> w.detach(), handle.last_norm.item()
    (tensor([-0.6000, -0.8000]), 5.0)
    """
    optimizer = stepping_optimizer(optimizer)
    refuse_inner_of_zero(optimizer)
    if BeforeStep.of(optimizer) or (isinstance(optimizer, SGD) and any(optimizer._clips)):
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
        self._warned: set[str] = set()
        self._reviewed: list[int] = []
        self._review(stacklevel=4)
        keep_clips_in_checkpoints(optimizer)
        BeforeStep(optimizer, self._apply)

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
        attached = BeforeStep.of(self._optimizer)
        if attached is not None and attached.action == self._apply:
            attached.remove()

    @torch.no_grad()
    def _apply(self) -> None:
        # A review reads every parameter, so it is repeated only at first and when groups grow.
        sizes = [len(group["params"]) for group in self._optimizer.param_groups]
        if not torch.compiler.is_compiling() and sizes != self._reviewed:
            self._review(stacklevel=6)
            self._reviewed = sizes
        self._unscale()
        work = [(clip, clip._gradients(parameters)) for clip, parameters in self._scopes()]
        # GradScaler skips a step that overflowed; that is routine, and no cause for an error.
        if self._error_if_nonfinite and not getattr(self._optimizer, "found_inf", False):
            for _, grads in work:
                require_finite(grads)
        found = [(clip._clip_(grads), clip._global_limit()) for clip, grads in work]
        self._last = [(norm, limit) for norm, limit in found if norm is not None]

    def _review(self, stacklevel: int) -> None:
        """Refuse what cannot be clipped, and warn once of what is probably not meant."""
        doubts = {"rate": ignored_factor(self._optimizer)}
        for clip, parameters in self._scopes():
            clip._refuse_flat_shards(parameters)
            is_copy = clip is not self._clip and described(clip) == described(self._clip)
            if self._across_groups and clip._is_global and is_copy:
                doubts["copy"] = _COPY
        for subject, message in doubts.items():
            if message is not None and subject not in self._warned:
                self._warned.add(subject)
                warnings.warn(message, stacklevel=stacklevel)

    def _scopes(self) -> list[tuple[Clip, list[Tensor]]]:
        optimizer = self._optimizer
        # An optimizer may have an option of its own that is called "grad_clip".
        option = getattr(optimizer, "defaults", {}).get("grad_clip", self._clip)
        taken = not isinstance(option, Clip)
        scopes, shared = [], []
        for index, group in enumerate(optimizer.param_groups):
            if isinstance(optimizer, SGD) and optimizer._clips[index] is not None:
                continue  # It applies that one itself.
            has_own = "grad_clip" in group and (not taken or isinstance(group["grad_clip"], Clip))
            clip = own_clip(group) if has_own else self._clip
            if clip is self._clip and self._across_groups:
                shared += group["params"]
            elif clip is not None:
                scopes.append((clip, group["params"]))
        return [(self._clip, shared), *scopes] if shared else scopes

    def _unscale(self) -> None:
        """GradScaler leaves a fused optimizer's gradients scaled, and hands it ``grad_scale``."""
        attributes = vars(self._optimizer)
        if (scale := attributes.get("grad_scale")) is not None:
            parameters = [p for group in self._optimizer.param_groups for p in group["params"]]
            gradients_of(parameters).scale_(scale.reciprocal().reshape(()))
            attributes["grad_scale"] = None
