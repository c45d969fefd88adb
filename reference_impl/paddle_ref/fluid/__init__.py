"""The two legacy generations of ``paddle.fluid``."""

from . import clip, dygraph_grad_clip, optimizer

__all__ = ["clip", "dygraph_grad_clip", "optimizer"]
