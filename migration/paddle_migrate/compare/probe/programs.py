"""Reading a static program, and adding taps to it, in the old IR and in the new one.

A tap is a few operators that take the squared norm of a gradient at one point of the program.
Fetching the gradient itself would not do: clips and weight decay overwrite it in place.
"""

from __future__ import annotations

from typing import Any, Iterator, NamedTuple

from .chance import RANDOM_OPERATORS
from .patching import core, find

_NEW_IR_OPTIMIZERS = frozenset(
    {
        *("sgd", "momentum", "adam", "adamw", "adamax", "adagrad", "adadelta", "rmsprop", "lamb"),
        *("asgd", "rprop", "nadam", "radam", "merged_adam", "merged_momentum"),
    }
)


class Tap(NamedTuple):
    """What to fetch for one parameter: names in the old IR, values in the new."""

    parameter: str
    loss: Any
    raw: Any
    applied: Any


class Contents(NamedTuple):
    trains: bool
    # Only those that an operator reads. An LSTM's flat view of its weights, for one, is left out.
    parameters: list[str]
    taps: list[Tap]
    # What a reader inside the program delivers.
    inputs: list[str]
    # Pairs of a kind and a name, for the journal.
    chance: list[tuple[str, str]]
    # Whether an input or a loss may have a LoD, which Executor.run refuses to turn into an array.
    has_lod: bool = False


def is_new_ir(thing: Any) -> bool:
    """Of a program or a value."""
    return not isinstance(thing, (core("framework.Program"), core("framework.Variable")))


def tap(parameter: Any, gradient: Any, number: int) -> Any:
    """What to fetch for the squared norm of the gradient as it is now, or None."""
    if is_new_ir(gradient):
        paddle = find("paddle")
        with paddle.static.program_guard(gradient.block.program):
            if gradient.is_selected_row_type():
                merged = paddle.nn.clip.merge_selected_rows(gradient)
                gradient = paddle.nn.clip.get_tensor_from_selected_rows(merged)
            return paddle.sum(paddle.square(gradient), dtype="float64")
    program = gradient.block.program
    block = program.current_block()
    if block.idx != 0:
        return None
    kinds = core("core.VarDesc.VarType")

    def append(operator: str, source: Any, attrs: Any = None, **kind: Any) -> Any:
        # Not persistable, or the script's checkpoints would have to hold it.
        name = f"paddle_migrate_{number}_{operator}"
        result = block.create_var(name=name, stop_gradient=True, **{"dtype": source.dtype, **kind})
        block.append_op(type=operator, inputs={"X": source}, outputs={"Out": result}, attrs=attrs)
        return result

    # In the optimizer's role, a tap follows the all-reduce, and clone(for_test=True) drops it.
    with program._optimized_guard([parameter, gradient]):
        dense = gradient
        if gradient.type == kinds.SELECTED_ROWS:
            merged = append("merge_selected_rows", gradient, type=kinds.SELECTED_ROWS)
            dense = append("get_tensor_from_selected_rows", merged)
        # Summed in float32, the squares of a large table are off in the fourth digit.
        types = {"in_dtype": gradient.dtype, "out_dtype": kinds.FP64}
        squares = append("cast", append("square", dense), types, dtype=kinds.FP64)
        everything = {"dim": [0], "keep_dim": False, "reduce_all": True}
        return append("reduce_sum", squares, everything).name


def _chance(operator: str, attrs: dict[str, Any]) -> Iterator[tuple[str, str]]:
    if operator in RANDOM_OPERATORS:
        yield "random", operator
    elif not attrs.get("is_test") and not operator.endswith("_grad"):
        # A dropout whose rate is an input has no such attribute.
        rate = attrs.get("dropout_prob", float(operator == "dropout"))
        if not isinstance(rate, float) or rate > 0:
            yield "dropout", operator


def _read_old(program: Any, taps: list[Tap]) -> Contents:
    operators = [operator for block in program.blocks for operator in block.ops]
    used = {name for operator in operators for name in operator.input_arg_names}
    written = {name for op in program.global_block().ops for name in op.output_arg_names}
    inputs = [
        name
        for operator in program.global_block().ops
        if operator.type == "read"
        for name in operator.output_arg_names
    ]
    losses = [tap.loss for tap in taps if isinstance(tap.loss, str) and tap.loss in written]
    chance = [
        found
        for op in operators
        for found in _chance(
            op.type,
            {name: op.attr(name) for name in ("is_test", "dropout_prob") if op.has_attr(name)},
        )
    ]
    return Contents(
        any("Grad" in op.input_names and "ParamOut" in op.output_names for op in operators),
        [value.name for value in program.global_block().all_parameters() if value.name in used],
        # By name, so that a clone of the program is understood too.
        [tap for tap in taps if isinstance(tap.applied, str) and tap.applied in written],
        inputs,
        chance,
        any(program.global_block().var(name).lod_level for name in (*inputs, *losses)),
    )


def _new_operators(block: Any) -> Iterator[Any]:
    for operator in block.ops:
        yield operator
        for inner in operator.blocks():
            yield from _new_operators(inner)


def _read_new(program: Any, taps: list[Tap]) -> Contents:
    block = program.global_block()
    trains = False
    chance: list[tuple[str, str]] = []
    for operator in _new_operators(block):
        name = operator.name().split(".")[-1]
        trains |= name.rstrip("_") in _NEW_IR_OPTIMIZERS
        if name in ("dropout", "rnn") or name in RANDOM_OPERATORS:
            attrs = operator.attrs()
            if name == "dropout" and operator.num_operands() > 2:
                rate = operator.operand_source(2).get_defining_op().attrs().get("value")
                attrs["dropout_prob"] = rate
            chance += _chance(name, attrs)
    own = [
        tap
        for tap in taps
        if not isinstance(tap.applied, str) and tap.applied.block.program is program
    ]
    parameters = [value.name for value in block.all_parameters() if not value.use_empty()]
    return Contents(trains, parameters, own, [], chance)


def read(program: Any, taps: list[Tap]) -> Contents:
    return _read_new(program, taps) if is_new_ir(program) else _read_old(program, taps)
