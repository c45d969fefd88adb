"""Readers that live in the program."""

from __future__ import annotations

import os
from typing import Any

import paddle

from .feeding import unchecked


class ProgramReader:
    """Feeds the program between start() and reset(). A run after the last batch raises EOF."""

    def __init__(self, capacity: int, shapes: Any, dtypes: Any, lod_levels: Any = None) -> None:
        self.capacity = capacity
        shapes = [[max(size or -1, -1) for size in shape] for shape in shapes]
        self.slots = list(zip(shapes, dtypes, lod_levels or [0] * len(shapes)))
        self.loader: Any = None
        self.source: Any = None

    @classmethod
    def like(cls, capacity: int, feed_list: Any) -> Any:
        return cls(capacity, *zip(*[(v.shape, v.dtype, v.lod_level) for v in feed_list]))

    def read(self) -> Any:
        if self.loader is not None:
            raise RuntimeError("This reader already feeds a program. Make another for this one.")
        name = paddle.utils.unique_name.generate("read_file")
        inputs = [
            unchecked(paddle.static.data(f"{name}.tmp_{i}", shape, dtype, lod_level))
            for i, (shape, dtype, lod_level) in enumerate(self.slots)
        ]
        loaders = getattr(paddle, "base", paddle).io.DataLoader
        self.loader = loaders.from_generator(inputs, self.capacity, iterable=False)
        return inputs if len(inputs) > 1 else inputs[0]

    def decorate_tensor_provider(self, reader: Any) -> None:
        self.source = "set_batch_generator", reader

    def decorate_paddle_reader(self, reader: Any) -> None:
        self.source = "set_sample_list_generator", reader

    decorate_batch_generator = decorate_tensor_provider
    decorate_sample_list_generator = decorate_paddle_reader

    def start(self) -> None:
        method, reader = self.source
        getattr(self.loader, method)(reader)
        self.loader.start()

    def reset(self) -> None:
        self.loader.reset()

    @property
    def queue(self) -> Any:
        return self.loader.queue


def distributed_batch_reader(batch_reader: Any) -> Any:
    """Deal the batches out to the trainers in turn, and drop a last round that is not full."""
    count = int(os.environ.get("PADDLE_TRAINERS_NUM", 1))
    rank = int(os.environ.get("PADDLE_TRAINER_ID", 0))
    return lambda: (batches[rank] for batches in zip(*[iter(batch_reader())] * count))
