"""Paddle's gradient clipping and batch norm, under Paddle's names, on torch tensors."""

try:
    import torch as _torch  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        'paddle_ref needs PyTorch. Install the "torch" extra: pip install "fluidbridge[torch]"',
        name="torch",
    ) from None

from . import fluid, nn, optimizer
from ._param_attr import ParamAttr

__all__ = ["ParamAttr", "fluid", "nn", "optimizer"]
