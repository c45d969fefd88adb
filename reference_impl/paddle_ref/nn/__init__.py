"""The clipping classes and batch-norm layers of ``paddle.nn``, following Paddle 2.0.0."""

from .._batch_norm.layers import BatchNorm1D, BatchNorm2D, BatchNorm3D
from .._batch_norm.sync_layer import SyncBatchNorm
from ._clip import ClipGradByGlobalNorm, ClipGradByNorm, ClipGradByValue

__all__ = [
    "BatchNorm1D",
    "BatchNorm2D",
    "BatchNorm3D",
    "ClipGradByGlobalNorm",
    "ClipGradByNorm",
    "ClipGradByValue",
    "SyncBatchNorm",
]
