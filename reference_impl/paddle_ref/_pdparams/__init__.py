"""A whole model's weights, to and from Paddle's ``.pdparams`` files."""

from .transfer import load_pdparams, save_pdparams

__all__ = ["load_pdparams", "save_pdparams"]
