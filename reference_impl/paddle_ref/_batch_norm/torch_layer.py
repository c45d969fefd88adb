"""Where models that were pickled whole by earlier releases look for this class."""

from .sync_layer import TorchSyncBatchNorm

__all__ = ["TorchSyncBatchNorm"]
