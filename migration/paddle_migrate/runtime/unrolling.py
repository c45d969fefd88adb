"""A recurrent network whose step is written as a block."""

from __future__ import annotations

import contextlib
from typing import Any, Iterator

import paddle
from paddle import Tensor

from .loops import counting_loop, joined_array, use_old_loops, with_shape


class UnrolledRNN:
    """1.x's StaticRNN. The block builds the first step, whose operators are then repeated."""

    def __init__(self, name: Any = None) -> None:
        use_old_loops()
        self.block = paddle.static.default_main_program().current_block()
        self.inputs: Any = {}
        self.updates: Any = {}
        self.outputs: Any = []
        self.once: Any = set()

    @contextlib.contextmanager
    def step(self) -> Iterator[None]:
        start, outer = len(self.block.ops), set(self.block.vars)
        yield
        ops = [op for i, op in enumerate(self.block.ops) if i >= start and i not in self.once]
        if any(op.has_attr("sub_block") for op in ops):
            raise NotImplementedError("The step of this RNN cannot hold control flow.")
        counts = {whole.shape[0] for whole, _ in self.inputs.values()} - {-1}
        if len(counts) > 1:
            raise ValueError(f"An RNN's inputs need one number of steps, not {counts}.")
        self.results = self.unroll(ops, outer, *counts) if counts else self.loop(ops, outer)

    def unroll(self, ops: Any, outer: Any, count: int) -> list[Tensor]:
        steps: Any = [{}]
        parts = {}
        for name, (whole, first) in self.inputs.items() if count > 1 else ():
            rest = paddle.slice(whole, [0], [1], [count])
            parts[name] = paddle.unstack(with_shape(rest, count - 1, *first.shape))
        for inputs in zip(*parts.values()):
            now = dict(zip(parts, inputs))
            now.update({name: steps[-1].get(new.name, new) for name, new in self.updates.items()})
            for op in ops:
                self.repeat(op, now, outer)
            steps.append(now)
        return [paddle.stack([step.get(o.name, o) for step in steps]) for o in self.outputs]

    def loop(self, ops: Any, outer: Any) -> list[Tensor]:
        """For a number of steps that only the running graph knows."""
        write, read = paddle.tensor.array_write, paddle.tensor.array_read
        count = paddle.shape(next(iter(self.inputs.values()))[0])[:1].astype("int64")
        zero = paddle.full([1], 0, "int64")
        states = {name: write(self.block.var(name), zero) for name in self.updates}
        arrays = [paddle.tensor.create_array(output.dtype) for output in self.outputs]
        with counting_loop(count) as (step, after):
            now = {}
            for name, (whole, first) in self.inputs.items():
                now[name] = with_shape(paddle.squeeze(paddle.gather(whole, step), 0), *first.shape)
            for name, array in states.items():
                now[name] = with_shape(read(array, step), *self.block.var(name).shape)
            for op in ops:
                self.repeat(op, now, outer)
            for name, new in self.updates.items():
                write(now.get(new.name, new), after, states[name])
            for output, array in zip(self.outputs, arrays):
                write(now.get(output.name, output), step, array)
        for op in ops:  # The loop has the first step too.
            self.block._remove_op(self.block.ops.index(op))
        joined = [joined_array(array, 0, use_stack=True)[0] for array in arrays]
        return [with_shape(whole, -1, *step.shape) for whole, step in zip(joined, self.outputs)]

    def repeat(self, op: Any, now: Any, outer: Any) -> None:
        block = self.block.program.current_block()

        def find(name: str) -> Tensor:
            return now[name] if name in now else self.block._var_recursive(name)

        def fresh(name: str) -> Tensor:
            old = find(name)
            if name not in outer and not old.persistable:
                now[name] = block.create_var(dtype=old.dtype, stop_gradient=old.stop_gradient)
            return find(name)

        inputs = {slot: list(map(find, op.input(slot))) for slot in op.input_names}
        outputs = {slot: list(map(fresh, op.output(slot))) for slot in op.output_names}
        block.append_op(type=op.type, inputs=inputs, outputs=outputs, attrs=op.all_attrs())

    def step_input(self, x: Tensor) -> Tensor:
        start = len(self.block.ops)
        first = with_shape(paddle.squeeze(paddle.slice(x, [0], [0], [1]), 0), *x.shape[1:])
        self.once.update(range(start, len(self.block.ops)))
        self.inputs[first.name] = x, first
        return first

    def memory(
        self,
        init: Any = None,
        shape: Any = None,
        batch_ref: Any = None,
        init_value: float = 0.0,
        init_batch_dim_idx: int = 0,
        ref_batch_dim_idx: int = 1,
    ) -> Tensor:
        start = len(self.block.ops)
        if init is None:
            whole, sizes = self.inputs.get(batch_ref.name, [batch_ref])[0], list(shape)
            sizes[init_batch_dim_idx] = paddle.shape(whole)[ref_batch_dim_idx:][:1]
            init = paddle.reshape(paddle.full(sizes, init_value, whole.dtype), shape)
        state = paddle.assign(init)
        state.stop_gradient = False
        self.once.update(range(start, len(self.block.ops)))
        return state

    def update_memory(self, mem: Tensor, var: Tensor) -> None:
        self.updates[mem.name] = var

    def output(self, *outputs: Tensor) -> None:
        self.outputs += outputs

    def step_output(self, o: Tensor) -> None:
        self.output(o)

    def __call__(self) -> Any:
        return self.results[0] if len(self.results) == 1 else self.results
