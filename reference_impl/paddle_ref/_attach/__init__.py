"""``attach_grad_clip``: Paddle's ``grad_clip=``, for any torch optimizer."""

# Handles that 0.1.0 pickled look for their class here.
from .handle import GradClipHandle, attach_grad_clip

__all__ = ["GradClipHandle", "attach_grad_clip"]
