"""What a change of signature means, where the signatures alone do not show it.

A key is the last name of a function or class, and a parameter. A changed default that is in none
of these lists is reported.
"""

import ast

_FORMATS = "BatchNorm1D BatchNorm3D InstanceNorm1D InstanceNorm3D Upsample interpolate upsample pad"
_COLLECTIVES = "all_gather all_reduce alltoall barrier broadcast recv reduce scatter send"
SAME_DEFAULT = {
    *((name, "data_format") for name in _FORMATS.split()),
    *((name, "group") for name in _COLLECTIVES.split()),
    ("cross", "axis"),
    ("var", "unbiased"),
    ("stft", "onesided"),
    ("Variable", "type"),
    ("Parameter", "type"),
    ("to_static", "backend"),
    ("convert_to_mixed_precision", "black_list"),
}
"""The new default does what the old one did, in every call that the old release accepted."""
KEPT_DEFAULT = {
    ("uniform", "min"),
    ("uniform_", "min"),
    ("nanmedian", "keepdim"),
    ("norm", "p"),
    ("GradScaler", "init_loss_scaling"),
    ("GradScaler", "incr_every_n_steps"),
    ("GradScaler", "decr_every_n_nan_or_inf"),
}
"""The target still does what the old release did if it is given the old value."""
SAME_PLACE = {("use_calc_stream", "sync_op"), ("x", "var")}
"""An old and a new parameter for which an argument by position means the same."""


def matters(name: str, parameter: str, given: dict[str, ast.expr]) -> bool:
    """Whether a changed default can change the result of a call with these arguments."""
    if (name, parameter) == ("norm", "p"):  # Only over two axes, where it is now a matrix norm.
        axis = given.get("axis")
        return axis is not None and not isinstance(getattr(axis, "operand", axis), ast.Constant)
    return (name, parameter) not in SAME_DEFAULT
