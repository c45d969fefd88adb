"""The loops of a static graph, as they were in 1.x."""

from __future__ import annotations

import contextlib
import sys
from typing import Any, Iterator

import paddle
from paddle import Tensor

from .gradient_paths import keep_gradient_paths
from .maths import without_gradient
from .operators import run_operator


def use_old_loops() -> None:
    """Let gradients reach all that a loop carries, and start each run with empty arrays."""
    backward: Any = sys.modules[paddle.static.gradients.__module__]
    usual = backward._get_sub_block_path

    def sub_block_path(block: Any, op: Any, no_grads: Any, paths: Any, wanted: Any = None) -> Any:
        # From 2.0, a state that only later steps read is taken for one that nothing reads.
        return usual(block, op, no_grads, paths, None if op.type == "while" else wanted)

    if hasattr(backward, "has_old_loops"):
        return
    backward._get_sub_block_path, backward.has_old_loops = sub_block_path, True
    if hasattr(paddle, "base"):
        keep_gradient_paths()  # Else a state that starts as a constant stops them.
        empty_arrays_in_each_run()


def empty_arrays_in_each_run() -> None:
    """From 2.6, a tensor array can keep the length that it had in an earlier run."""
    usual_run, usual_start = paddle.static.Executor.run, paddle.static.CompiledProgram.__init__

    def empty_first(block: Any, array: Any) -> None:
        source = block.create_var(name=f"{array.name}.empty", type=array.type, stop_gradient=True)
        zero = block.create_var(name=f"{array.name}.zero", dtype="int32", stop_gradient=True)
        inputs = {"X": source, "Mask": zero}
        block._prepend_op(type="select_input", inputs=inputs, outputs={"Out": array})
        attrs = {"shape": [1], "dtype": zero.dtype, "value": 0.0, "force_cpu": True}
        block._prepend_op(type="fill_constant", outputs={"Out": zero}, attrs=attrs)

    def prepare(program: Any) -> None:
        block: Any = program.global_block() if getattr(program, "num_blocks", 1) > 1 else None
        if hasattr(block, "desc") and getattr(block, "prepared", None) != len(block.vars):
            for name, var in list(block.vars.items()):
                is_done = name.endswith(".empty") or block.has_var(f"{name}.empty")
                if str(var.type).endswith("TENSOR_ARRAY") and not var.persistable and not is_done:
                    empty_first(block, var)
            block.prepared = len(block.vars)

    def run(self: Any, program: Any = None, *args: Any, **kwargs: Any) -> Any:
        prepare(program or paddle.static.default_main_program())
        return usual_run(self, program, *args, **kwargs)

    def start(self: Any, program_or_graph: Any, *args: Any, **kwargs: Any) -> None:
        prepare(program_or_graph)
        usual_start(self, program_or_graph, *args, **kwargs)

    paddle.static.Executor.run, paddle.static.CompiledProgram.__init__ = run, start


@contextlib.contextmanager
def counting_loop(end: Tensor) -> Iterator[Any]:
    """A block that runs for each number below `end`. It gets that number, and the next."""
    use_old_loops()
    counter = paddle.full([1], 0, "int64")
    going = paddle.less_than(counter, end)
    with sys.modules[paddle.static.nn.while_loop.__module__].While(going).block():
        # The backward pass reads these copies, which each step has to itself.
        step, after = without_gradient(counter), without_gradient(counter + 1)
        yield step, after
        paddle.assign(after, counter)
        paddle.assign(paddle.less_than(after, end), going)


def joined_array(input: Any, axis: int = 1, name: Any = None, use_stack: bool = False) -> Any:
    """The tensors of an array, joined or stacked. Their sizes were the second result."""
    if axis < 0:  # From 2.6 the operator's gradient would crash.
        axis += len(input.desc.shape()) + use_stack
    if not hasattr(paddle, "base"):  # In 2.0, all joins keep their gradients in one buffer.
        [input] = run_operator("assign", {"X": input}, {"Out": input.dtype})
    outputs = {"Out": input.dtype, "OutIndex": "int32"}
    attrs = {"axis": axis, "use_stack": use_stack}
    return run_operator("tensor_array_to_tensor", {"X": input}, outputs, **attrs)[0], None


def with_shape(x: Tensor, *shape: int) -> Tensor:
    """Tell the graph a shape that it cannot infer."""
    x.desc.set_shape(shape)
    return x
