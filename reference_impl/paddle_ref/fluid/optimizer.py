"""``fluid.optimizer.SGDOptimizer`` of Paddle 1.7.2, whose ``minimize`` takes the clip."""

from collections.abc import Iterable

from torch import Tensor

from .._arguments import non_negative
from .._clipping.base import Clip, Pair, checked_clip
from ..optimizer import SGD

__all__ = ["SGDOptimizer"]


class SGDOptimizer:
    """Dygraph SGD. ``regularization`` is an L2 coefficient; ``grad_clip`` is 1.8's spelling.

    >>> import torch
    >>> from paddle_ref.fluid.dygraph_grad_clip import GradClipByGlobalNorm
    >>> w = torch.zeros(2, requires_grad=True)
    >>> loss = w @ torch.tensor([3.0, 4.0])
    >>> loss.backward()
    >>> _ = SGDOptimizer(1.0, [w]).minimize(loss, grad_clip=GradClipByGlobalNorm(1.0))
    >>> w.detach()
    tensor([-0.6000, -0.8000])
    """

    def __init__(
        self,
        learning_rate: float,
        parameter_list: Iterable[Tensor] | None = None,
        regularization: float | None = None,
        name: str | None = None,
        *,
        grad_clip: Clip | None = None,
    ) -> None:
        if isinstance(name, Clip):
            raise TypeError("the fourth argument is name, as in Paddle 1.7; write grad_clip=clip")
        self._learning_rate = non_negative("learning_rate", learning_rate, 0.1)
        self._parameters = [] if parameter_list is None else list(parameter_list)
        self._decay = non_negative("regularization", regularization or 0, 0.01)
        self._clip = None if grad_clip is None else checked_clip("grad_clip", grad_clip)

    def minimize(
        self,
        loss: Tensor,
        startup_program: None = None,
        parameter_list: Iterable[Tensor] | None = None,
        no_grad_set: Iterable[Tensor] | None = None,
        grad_clip: Clip | None = None,
    ) -> tuple[list[object], list[Pair]]:
        """Take one step with the gradients that ``loss.backward()`` left, clipped for this call."""
        if startup_program is not None:
            raise TypeError(
                "the second argument is startup_program, which only static graphs have; "
                "write minimize(loss, grad_clip=clip)"
            )
        if grad_clip is not None and self._clip is not None:
            raise ValueError("grad_clip was given to both SGDOptimizer and minimize; keep one")
        left_out = list(no_grad_set or ())
        if not all(isinstance(parameter, Tensor) for parameter in left_out):
            raise TypeError("torch parameters have no names; put the parameters in no_grad_set")
        chosen = self._parameters if parameter_list is None else list(parameter_list)
        if not chosen:
            raise ValueError("there is nothing to update; write parameter_list=model.parameters()")
        chosen = [p for p in chosen if not any(p is other for other in left_out)]
        if not chosen:
            return [], []
        clip = self._clip if grad_clip is None else grad_clip
        return SGD(self._learning_rate, chosen, self._decay, clip).minimize(loss)

    def clear_gradients(self) -> None:
        for parameter in self._parameters:
            parameter.grad = None
