"""Paddle's gradient clipping and batch norm, under Paddle's names, on torch tensors."""

from importlib import import_module as _import_module
from types import ModuleType as _ModuleType

try:
    import torch as _torch  # noqa: F401
except ModuleNotFoundError as error:
    if error.name != "torch":
        raise
    raise ModuleNotFoundError(
        "paddle_ref needs PyTorch; run `pip install torch`",
        name="torch",
    ) from None

from . import fluid, nn, optimizer
from ._attach import GradClipHandle, attach_grad_clip
from ._in_place import clip_grads_
from ._param_attr import ParamAttr
from ._pdparams import load_pdparams, save_pdparams

__all__ = [
    "GradClipHandle",
    "ParamAttr",
    "attach_grad_clip",
    "clip_grads_",
    "fluid",
    "load_pdparams",
    "nn",
    "optimizer",
    "save_pdparams",
]


def __getattr__(name: str) -> _ModuleType:
    """``callbacks`` is public too. It needs Poutyne, so it is imported on first use."""
    if name == "callbacks":
        return _import_module(f"{__name__}.callbacks")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
