"""``ParamAttr``, and how it becomes a torch parameter."""

from collections.abc import Callable
from dataclasses import dataclass

import torch

from ._arguments import non_negative


@dataclass
class ParamAttr:
    """How a layer builds one parameter. The arguments are in the order of Paddle 2.0.0.

    ``initializer`` fills a tensor in place, as the functions of ``torch.nn.init`` do.
    ``learning_rate`` multiplies the rate of ``paddle_ref``'s optimizers. torch's ignore it, and
    ``attach_grad_clip`` warns of that. 0 freezes the parameter under any optimizer, as
    ``trainable=False`` does. ``need_clip=False`` exempts it from the ``ClipGradBy*`` classes.
    ``name`` and ``do_model_average`` have no effect on torch.

    >>> from paddle_ref import nn
    >>> layer = nn.BatchNorm1D(2, weight_attr=ParamAttr(need_clip=False))
    >>> layer.weight.need_clip, layer.bias.need_clip
    (False, True)
    """

    name: str | None = None
    initializer: Callable[[torch.Tensor], object] | None = None
    learning_rate: float = 1.0
    regularizer: None = None
    trainable: bool = True
    do_model_average: bool = True
    need_clip: bool = True

    def __post_init__(self) -> None:
        self.learning_rate = non_negative("learning_rate", self.learning_rate, 1.0)
        if self.initializer is not None and not callable(self.initializer):
            raise TypeError(
                "initializer must fill a tensor in place; "
                "write initializer=lambda t: torch.nn.init.constant_(t, 0.5), say"
            )
        if self.regularizer is not None:
            raise TypeError(
                "paddle_ref has no regularizer classes; put the parameter in an optimizer group "
                "of its own: {'params': [parameter], 'weight_decay': 0.01}"
            )
        if callable(self.need_clip):
            raise TypeError("here need_clip is a flag, not a function; write need_clip=False")


AttrLike = ParamAttr | str | bool | None


def create_parameter(argument: str, attr: AttrLike, size: int, fill: float) -> torch.nn.Parameter:
    """A vector of ``fill``. ``False`` gives a frozen one, so the state always has the same keys."""
    if attr is None or isinstance(attr, bool | str):
        attr = ParamAttr(trainable=attr is not False)
    elif not isinstance(attr, ParamAttr):
        raise TypeError(f"{argument} must be None, False or a paddle_ref.ParamAttr, not {attr!r}")
    values = torch.full((size,), fill)
    if attr.initializer is not None:
        attr.initializer(values)
    parameter = torch.nn.Parameter(values, bool(attr.trainable) and attr.learning_rate != 0)
    vars(parameter).update(
        need_clip=attr.need_clip, optimize_attr={"learning_rate": attr.learning_rate}
    )
    return parameter


def learning_rate_factor(parameter: torch.Tensor) -> float:
    return float(getattr(parameter, "optimize_attr", {}).get("learning_rate", 1.0))
