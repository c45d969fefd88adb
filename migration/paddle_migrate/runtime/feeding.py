"""Inputs of a static graph, and their feeding."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor


def with_batch(shape: Any) -> list[Any]:
    """Put a batch dimension in front, unless the shape has an open dimension already."""
    shape = [None if size is None or size < 0 else size for size in shape]
    return shape if None in shape else [None, *shape]


def unchecked(variable: Tensor) -> Tensor:
    """Let an input take a feed of another shape, such as a batch that is padded less."""
    if hasattr(variable, "desc"):  # The new IR of Paddle 3 checks no feed.
        variable.desc.set_need_check_feed(False)
    return variable


def with_gradient(variable: Tensor) -> Tensor:
    """Let gradients reach an input."""
    variable.stop_gradient = False
    return variable


class DataFeeder:
    """Stack a list of samples into the feed of Executor.run(), which moves it to its place."""

    def __init__(self, feed_list: Any, place: Any, program: Any = None) -> None:
        block = (program or paddle.static.default_main_program()).global_block()
        self.inputs = [block.var(var) if isinstance(var, str) else var for var in feed_list]
        self.feed_names = [var.name for var in self.inputs]

    def feed(self, iterable: Any) -> Any:
        columns: list[Any] = list(zip(*iterable))
        assert len(columns) == len(self.inputs), f"a sample must hold {self.feed_names}"
        feed, core = {}, paddle.framework.core
        for var, column in zip(self.inputs, columns):
            lengths = []
            for _ in range(var.lod_level):
                lengths.append([len(sequence) for sequence in column])
                column = [step for sequence in column for step in sequence]
            dtype = str(var.dtype).split(".")[-1].lower().replace("fp", "float")
            array = np.array(column, dtype)
            if array.ndim != len(var.shape) and var.shape.count(-1) < 2:
                array = array.reshape(var.shape)
            feed[var.name] = (getattr(core, "DenseTensor", None) or core.LoDTensor)()
            feed[var.name].set(array, paddle.CPUPlace())
            feed[var.name].set_recursive_sequence_lengths(lengths)
        return feed

    def feed_parallel(self, iterable: Any, num_places: Any = None) -> Any:
        return map(self.feed, iterable)

    def decorate_reader(
        self, reader: Any, multi_devices: bool, num_places: Any = None, drop_last: bool = True
    ) -> Any:
        if multi_devices and (num_places or 1) > 1:
            raise NotImplementedError("A program now runs on one device, and takes one feed.")
        return lambda: ([feed] if multi_devices else feed for feed in map(self.feed, reader()))


def lengths_of_lod(tensor: Any) -> list[list[int]]:
    """The lengths of a fetched tensor's sequences, at each level."""
    return [np.diff(offsets).tolist() for offsets in tensor.lod()]


def has_valid_lod(tensor: Any) -> bool:
    """Whether each level of the LoD ends where the next one, or the tensor, does."""
    counts = [len(offsets) - 1 for offsets in tensor.lod()[1:]] + tensor.shape()[:1]
    return all(offsets[-1] == count for offsets, count in zip(tensor.lod(), counts))
