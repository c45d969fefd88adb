"""Checkpoints of layers and programs."""

from __future__ import annotations

import os
import pickle
import re
import warnings
from typing import Any

import numpy as np
import paddle
from paddle import Tensor


def save_dygraph(state_dict: Any, model_path: str) -> None:
    """Save a layer's state as .pdparams, and an optimizer's as .pdopt, in 1.x's format."""
    assert state_dict, "The state is empty, so there is nothing to save."
    suffix = ".pdparams" if is_parameter(next(iter(state_dict.values()))) else ".pdopt"
    tensors = {key: value for key, value in state_dict.items() if hasattr(value, "numpy")}
    saved = {**state_dict, **{key: tensor.numpy() for key, tensor in tensors.items()}}
    saved["StructuredToParameterName@@"] = {key: tensor.name for key, tensor in tensors.items()}
    os.makedirs(os.path.dirname(model_path) or ".", exist_ok=True)
    with open(model_path + suffix, "wb") as file:
        pickle.dump(saved, file, protocol=4)


def load_dygraph(model_path: str, keep_name_table: bool = False) -> Any:
    """The layer's state and the optimizer's, or None for the second, as NumPy arrays."""

    def read(path: str) -> Any:
        with open(path, "rb") as file:
            return pickle.load(file, encoding="latin1")

    stem, suffix = os.path.splitext(model_path)
    is_whole = suffix in (".pdparams", ".pdopt") and not os.path.exists(model_path + ".pdparams")
    prefix = stem if is_whole else model_path
    if not os.path.exists(prefix + ".pdparams"):
        raise RuntimeError(f"There is no file {prefix}.pdparams.")
    state = read(prefix + ".pdparams")
    if not keep_name_table:
        state.pop("StructuredToParameterName@@", None)
    return state, read(prefix + ".pdopt") if os.path.exists(prefix + ".pdopt") else None


def strictly(method: Any) -> Any:
    """A layer's set_dict that raises, as in 1.x, where today's skips a parameter and warns."""

    def load(
        layer: Any, stat_dict: Any, include_sublayers: bool = True, use_structured_name: bool = True
    ) -> None:
        own = {k if use_structured_name else p.name: p for k, p in layer.state_dict().items()}
        for key, parameter in own.items():
            # paddle.nn.PReLU saves its weight as _weight.
            found = [k for k in (key, re.sub(r"\bweight$", "_weight", key)) if k in stat_dict]
            if not found:
                raise RuntimeError(f"The saved state has no {key}.")
            value = stat_dict[found[0]]
            value = value.numpy() if hasattr(value, "numpy") else np.array(value)
            if list(value.shape) != list(parameter.shape):
                raise AssertionError(f"{key} has shape {parameter.shape}, not {value.shape}.")
            parameter.set_value(value)
        unused = [key for key in stat_dict if key not in own]
        if unused:
            warnings.warn(f"The layer has no place for {unused}.", stacklevel=2)

    lenient = paddle.nn.Layer.set_dict, paddle.DataParallel.set_dict
    if getattr(method, "__func__", method) not in lenient:
        return method
    return load.__get__(method.__self__) if hasattr(method, "__self__") else load


def is_parameter(var: Tensor) -> bool:
    """Of all variables, only parameters can be marked trainable or not."""
    return hasattr(var, "trainable")


def renumbered(program: Any, saved: Any) -> Any:
    """The saved name of each variable whose automatic name has another number now."""
    own = [var.name for var in program.list_vars() if var.persistable]
    ours, theirs = (
        sorted(sorted(name for name in names if re.search(r"_generated_var_\d+$", name)), key=len)
        for names in (own, saved)
    )
    # One that exists outside this program is another program's.
    if any(paddle.static.global_scope().find_var(name) for name in set(theirs) - set(ours)):
        return {}
    return {} if set(ours) <= set(theirs) else dict(zip(ours, theirs))


def put_in_scope(var: Tensor, value: Any, executor: Any) -> None:
    """Give a variable of a program its saved value."""
    if list(value.shape) != list(var.shape):
        raise RuntimeError(f"{var.name} has shape {var.shape}, not {value.shape}.")
    place = executor.place if executor else paddle.CPUPlace()
    paddle.static.global_scope().var(var.name).get_tensor().set(value, place)


def set_program_state(program: Any, state_dict: Any) -> None:
    """Load a program's state, whose automatic names and learning rate's shape may be 1.x's."""
    names = {old: new for new, old in renumbered(program, state_dict).items()}
    state = {key: state_dict[key] for key in state_dict if key not in names}
    state.update({new: state_dict[old] for old, new in names.items()})
    for var in program.list_vars():
        if var.name in state and {var.shape, np.shape(state[var.name])} == {(), (1,)}:
            state[var.name] = np.reshape(state[var.name], var.shape)
    paddle.static.set_program_state(program, state)


def load_vars(
    executor: Any,
    dirname: str,
    main_program: Any = None,
    vars: Any = None,
    predicate: Any = None,
    filename: str | None = None,
) -> None:
    """Load a program's variables, also those whose automatic names have other numbers now."""
    program = main_program or paddle.static.default_main_program()
    names, usual = {} if filename else renumbered(program, os.listdir(dirname)), []
    for var in program.list_vars() if vars is None else vars:
        saved = var
        if var.name in names:
            block = paddle.static.Program().global_block()
            saved = block.create_var(name=names[var.name], dtype=var.dtype, persistable=True)
        if vars is None and predicate and not predicate(saved):
            continue
        if saved is var:
            usual.append(var)
        else:
            value = paddle.static.load_program_state(dirname, [saved])[saved.name]
            put_in_scope(var, value, executor)
    paddle.static.load_vars(executor, dirname, program, usual, filename=filename)


def load_program(program: Any, model_path: str, executor: Any = None, var_list: Any = None) -> None:
    """1.x's load, which reads var_list only for a combined file. See also `renumbered`."""
    suffixes = (".pdparams", ".pdopt", ".pdmodel")
    is_combined = os.path.isfile(model_path) and not model_path.endswith(suffixes)
    saved = {} if is_combined else paddle.static.load_program_state(model_path)
    names, rest = renumbered(program, saved), program.clone()
    for name in names:
        rest.global_block().var(name).persistable = False
    paddle.static.load(rest, model_path, executor, var_list if is_combined else None)
    for name, old in names.items():
        put_in_scope(program.global_block().var(name), saved[old], executor)
