"""Reading a static program, in the old IR and in the new one."""

from __future__ import annotations

from collections import Counter
from typing import Any, Iterator, NamedTuple

import numpy as np

from ..schedules import AHEAD
from .homes import core, is_new_ir
from .insertions import RATE_AS_SEED

# Operators that draw from Paddle's own generator, under their old and new names.
RANDOM_OPERATORS = frozenset(
    {
        *("bernoulli", "multinomial", "poisson", "randint", "randperm", "rrelu", "gumbel_softmax"),
        *("gaussian", "gaussian_random", "gaussian_random_batch_size_like"),
        *("uniform", "uniform_random", "uniform_random_batch_size_like"),
        *("truncated_gaussian_random", "nce", "sample_logits", "sampling_id"),
        *("random_crop", "shuffle_batch"),
    }
)
_NEW_IR_OPTIMIZERS = frozenset(
    {
        *("sgd", "momentum", "adam", "adamw", "adamax", "adagrad", "adadelta", "rmsprop", "lamb"),
        *("asgd", "rprop", "nadam", "radam", "merged_adam", "merged_momentum"),
    }
)
NORMS = ("batch_norm", "layer_norm", "group_norm", "instance_norm")
_ATTRIBUTES = ("is_test", "dropout_prob", "seed", "file_path", "momentum", "epsilon")
# A rate that takes more operators than this is no schedule.
_LONGEST_SCHEDULE = 300


class Operator(NamedTuple):
    type: str
    # Names of parameters on the new IR, and of all variables on the old.
    inputs: list[str]
    outputs: list[str]
    attrs: dict[str, Any]
    updates: bool


def _old_operators(program: Any) -> Iterator[Operator]:
    for op in (op for block in program.blocks for op in block.ops):
        attrs = {name: op.attr(name) for name in _ATTRIBUTES if op.has_attr(name)}
        updates = "Grad" in op.input_names and "ParamOut" in op.output_names
        yield Operator(op.type, op.input_arg_names, op.output_arg_names, attrs, updates)


def _new_operators(block: Any) -> Iterator[Operator]:
    for op in block.ops:
        name = op.name().split(".")[-1].rstrip("_")
        attrs = op.attrs() if name in ("dropout", "rnn", *NORMS) else {}
        if name == "dropout" and op.num_operands() > 2:
            attrs["dropout_prob"] = op.operand_source(2).get_defining_op().attrs().get("value")
        sources = (value.get_defining_op() for value in op.operands_source() if value.initialized())
        inputs = [
            source.attrs()["parameter_name"]
            for source in sources
            if source is not None and source.name() == "builtin.parameter"
        ]
        yield Operator(name, inputs, [], attrs, name in _NEW_IR_OPTIMIZERS)
        for inner in op.blocks():
            yield from _new_operators(inner)


class Contents:
    def __init__(self, program: Any) -> None:
        self.program, block = program, program.global_block()
        if is_new_ir(program):
            self.operators = list(_new_operators(block))
            names = [value.name for value in block.all_parameters() if not value.use_empty()]
            self._written: set[str] = set()
        else:
            self.operators = list(_old_operators(program))
            read = {name for operator in self.operators for name in operator.inputs}
            names = [value.name for value in block.all_parameters() if value.name in read]
            self._written = {name for op in block.ops for name in op.output_arg_names}
        # Only those that an operator reads. An LSTM's flat view of its weights is left out.
        self.parameters = names
        self.trains = any(operator.updates for operator in self.operators)
        # What a reader inside the program delivers.
        self.inputs = [name for op in self.operators if op.type == "read" for name in op.outputs]

    def computes(self, fetch: Any) -> bool:
        """By name on the old IR, so that a clone of the program is understood too."""
        if isinstance(fetch, str):
            return fetch in self._written
        return fetch is not None and fetch.block.program is self.program

    def random_operators(self) -> list[str]:
        return [operator.type for operator in self.operators if operator.type in RANDOM_OPERATORS]

    def dropouts(self) -> tuple[Counter[float], list[str]]:
        """Of those that are on: the rates of the ones that were switched off, and the others."""
        rates: Counter[float] = Counter()
        others = []
        for name, _, _, attrs, _ in self.operators:
            # A dropout whose rate is an input has no such attribute.
            rate = attrs.get("dropout_prob", float(name == "dropout"))
            if attrs.get("is_test") or name.endswith("_grad"):
                continue
            if not isinstance(rate, float) or rate > 0:
                others.append(name)
            elif name == "dropout":
                rates[attrs.get("seed", 0) / RATE_AS_SEED] += 1
        return rates, others


def forecast(program: Any, rate: str, scope: Any) -> Iterator[Any]:
    """A rate that the program works out from a counter, from the step that has just run."""
    copy = core("framework.Program").parse_from_string(program.desc.serialize_to_string())
    block, needed, kept = copy.global_block(), {rate}, []
    for index, op in reversed(list(enumerate(block.ops))):
        if needed.intersection(op.output_arg_names):
            needed.update(op.input_arg_names)
            kept.append(op)
        else:
            block.desc._remove_op(index, index + 1)
    steps = {op.input_arg_names[0]: op.attr("step") for op in kept if op.type == "increment"}
    if not steps or len(kept) > _LONGEST_SCHEDULE:
        return
    held = [n for n in needed if block.has_var(n) and block.var(n).persistable]
    values = {name: np.array(scope.find_var(name).get_tensor()) for name in held}
    sliced = core("framework.Program").parse_from_string(copy.desc.serialize_to_string())
    place, own_scope = core("core.CPUPlace")(), core("core.Scope")()
    executor = core("executor.Executor")(place)
    for ahead in AHEAD:
        for name, value in values.items():
            moved = value + (ahead - 1) * steps.get(name, 0)
            own_scope.var(name).get_tensor().set(moved.astype(value.dtype), place)
        fetched = executor.run(sliced, fetch_list=[rate], scope=own_scope, use_program_cache=True)
        yield np.ravel(fetched[0])[0]
