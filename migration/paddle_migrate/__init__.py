"""Migrates training scripts from ``paddle.fluid`` to Paddle 2.0 and later.

>>> old = "from paddle import fluid\\nclip = fluid.dygraph_grad_clip.GradClipByValue(-1, 2)\\n"
>>> print(migrate(old).text, end="")
import paddle
clip = paddle.nn.ClipGradByValue(max=2, min=-1)
"""

from .engine import Migration, migrate
from .errors import CannotHandle
from .findings import Finding, Kind

__all__ = ["CannotHandle", "Finding", "Kind", "Migration", "migrate"]
