"""What fluid offered for looking into a program."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor


def memory_usage(program: Any, batch_size: int) -> Any:
    """A low and a high estimate of the memory that a program's results take, and their unit."""
    block, total = program.global_block(), 0.0
    for name in {name for op in block.ops for name in op.output_arg_names} & set(block.vars):
        var = block.var(name)
        if str(var.type).endswith(("LOD_TENSOR", "DENSE_TENSOR")):
            count = np.prod([batch_size if size < 0 else size for size in var.shape], dtype=float)
            total += count * paddle.framework.core.size_of_dtype(var.dtype)
    power = sum(total > 1024**n for n in (1, 2))
    total = float(total) / 1024**power
    return total * 1.05, total * 1.1, ("B", "KB", "MB")[power]


def clone_into_block(block: Any, var: Tensor) -> Tensor:
    """Declare a persistable variable like this one in another block."""
    like = {name: getattr(var, name) for name in ("name", "shape", "dtype", "type")}
    return block.create_var(persistable=True, **like)


def add_decay(parameters_and_grads: Any, regularization: Any = None) -> Any:
    """Add to each gradient its parameter's own regularizer, or else the one given."""
    pairs = list(parameters_and_grads)
    optimizer = paddle.optimizer.SGD(parameters=[parameter for parameter, _ in pairs])
    is_later = hasattr(paddle, "_C_ops")
    owner = optimizer if is_later else vars(paddle.framework.io)["fluid"].regularizer
    return owner.append_regularization_ops(pairs, regularization)


def print_parameters(main_prog: Any) -> None:
    """Print the name, shape and size of each of a program's parameters, and their total."""
    total = 0
    for parameter in main_prog.global_block().all_parameters():
        size = int(np.prod(parameter.shape))
        print(f"{parameter.name:40} {list(parameter.shape)!s:24} {size:12}")
        total += size
    print(f"Total PARAMs: {total}")
