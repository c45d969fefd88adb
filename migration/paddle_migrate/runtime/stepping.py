"""A recurrent network over LoD sequences, whose step is written as a block."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle
from paddle import Tensor

from .lod_flow import without_lod
from .loops import counting_loop, joined_array
from .maths import without_gradient
from .sequence_steps import as_sequences, pick_rows, row_numbers, sequence_layout
from .sequences import lod_append, lod_reset, sequence_expand, sequence_pool
from .tensors import size_along


def declared(x: Tensor, shape: Any, lod_level: int = 0) -> Tensor:
    """Tell the graph what it cannot infer. The number of rows stays open."""
    x.desc.set_shape([-1, *shape[1:]])
    x.desc.set_lod_level(lod_level)
    return x


def repeat_items(x: Tensor, counts: Tensor) -> Tensor:
    """Repeat each sequence of x, or each row if it has no LoD. A count of 0 drops it."""
    counts = paddle.cast(counts, "int32")
    total = paddle.cast(paddle.reshape(paddle.sum(counts), [1]), "int32")
    pattern = without_gradient(as_sequences(paddle.zeros([total, 1], "float32"), counts))
    wide = x if len(x.shape) > 1 else paddle.reshape(x, [-1, 1])
    out = sequence_expand(wide, pattern)
    out.stop_gradient = x.stop_gradient
    return declared(out if wide is x else paddle.reshape(out, [-1]), x.shape, x.lod_level)


def order_of(keys: Tensor) -> Tensor:
    """An argsort of integers that keeps equal ones in their order."""
    return without_gradient(paddle.argsort(keys * 2**31 + row_numbers(keys)))


class SequenceRNN:
    """1.x's DynamicRNN: a loop, each step of which sees the sequences that have not ended."""

    def __init__(self, name: Any = None) -> None:
        self.program = paddle.static.default_main_program()
        self.lengths: Any = None
        self.memories: Any = {}
        self.outputs: Any = []

    @contextlib.contextmanager
    def block(self) -> Iterator[None]:
        self.outer = self.program.current_block_idx
        self.count = paddle.full([1], 1, "int64")
        with counting_loop(self.count) as (self.step, self.next):
            yield
        self.results = [self.collect(*output) for output in self.outputs]

    @contextlib.contextmanager
    def before_loop(self) -> Iterator[None]:
        inner, self.program.current_block_idx = self.program.current_block_idx, self.outer
        yield
        self.program.current_block_idx = inner

    def step_input(self, x: Tensor, level: int = 0) -> Tensor:
        if level:
            raise NotImplementedError("This RNN steps through the outermost level of the LoD.")
        with self.before_loop():
            ones = lod_reset(paddle.ones([size_along(x, 0), 1], "float32"), x)
            sizes = without_gradient(sequence_pool(ones, "sum"))
            if x.lod_level > 1:
                items, (starts, lengths, owners) = as_sequences(x, sizes), sequence_layout(sizes)
            else:
                items, (starts, lengths, owners) = without_lod(x), sequence_layout(x)
                # This changes nothing, and raises if x has more levels than it declares.
                lengths = paddle.flatten(repeat_items(sizes, lengths >= 0)).astype("int64")
            items.stop_gradient = x.stop_gradient
            places = row_numbers(owners) - paddle.gather(starts, owners)
            if self.lengths is None:
                self.lengths, self.order = without_gradient(lengths), order_of(places)
                paddle.assign(without_gradient(paddle.max(lengths, keepdim=True)), self.count)
            ends = paddle.gather(self.lengths, owners)
        is_due = paddle.logical_and(paddle.equal(places, self.step), self.step < ends)
        return declared(repeat_items(items, is_due), x.shape, max(x.lod_level - 1, 0))

    def static_input(self, x: Tensor) -> Tensor:
        return repeat_items(x, self.step < self.lengths)

    def memory(
        self,
        init: Any = None,
        shape: Any = None,
        value: float = 0.0,
        need_reorder: bool = False,
        dtype: str = "float32",
    ) -> Tensor:
        if self.lengths is None:
            raise ValueError("Call step_input before memory.")
        with self.before_loop():
            if init is None:
                count = size_along(self.lengths, 0)
                init = declared(paddle.full([count, *shape], value, dtype), [-1, *shape])
            elif not need_reorder:  # Then 1.x gave the first row to the longest sequence.
                if init.lod_level:
                    raise NotImplementedError("A memory that has a LoD needs need_reorder=True.")
                ranks = paddle.argsort(order_of(0 - self.lengths))
                init = declared(pick_rows(init, ranks), init.shape)
            states = paddle.tensor.array_write(init, paddle.full([1], 0, "int64"))
        last = declared(paddle.tensor.array_read(states, self.step), init.shape, init.lod_level)
        held = paddle.masked_select(self.lengths, self.step <= self.lengths)
        state = repeat_items(last, self.step < held)
        self.memories[state.name] = states
        return state

    def update_memory(self, ex_mem: Tensor, new_mem: Tensor) -> None:
        paddle.tensor.array_write(new_mem, self.next, self.memories[ex_mem.name])

    def output(self, *outputs: Tensor) -> None:
        for output in outputs:
            parts = [output, sequence_layout(output)[1]] if output.lod_level else [output]
            with self.before_loop():
                arrays = [paddle.tensor.create_array(part.dtype) for part in parts]
            for part, array in zip(parts, arrays):
                paddle.tensor.array_write(part, self.step, array)
                array.stop_gradient = part.stop_gradient
            self.outputs.append((output.shape, *arrays))

    def collect(self, shape: Any, steps: Any, sizes: Any = None) -> Tensor:
        """Put the rows of all the steps back in the order of the sequences."""
        rows, back = declared(joined_array(steps, 0)[0], shape), paddle.argsort(self.order)
        if sizes is None:
            rows = as_sequences(rows, self.lengths)  # This raises unless the rows are as many.
            return declared(as_sequences(pick_rows(rows, back), self.lengths), shape, 1)
        sizes = without_gradient(declared(joined_array(sizes, 0)[0], [-1]))
        rows = pick_rows(rows, order_of(repeat_items(self.order, sizes)))
        sizes, items = pick_rows(sizes, back), row_numbers(sizes)
        # gather hands the outer level on unchecked, where lod_reset would refuse it.
        outer = paddle.gather(as_sequences(items, self.lengths), repeat_items(items, sizes))
        ends = paddle.cumsum(paddle.concat([paddle.zeros([1], "int64"), sizes])).astype("int32")
        return declared(lod_reset(rows, without_gradient(lod_append(outer, ends))), shape, 2)

    def __call__(self) -> Any:
        return self.results[0] if len(self.results) == 1 else self.results
