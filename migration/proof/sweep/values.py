"""Other values for an argument, as code. One that fluid refuses costs a run, and is skipped."""

import ast
import re
from collections.abc import Iterator
from typing import Any

ACTIVATIONS = ("relu", "leaky_relu", "softmax", "relu6", "hard_sigmoid")
_BY_NAME: dict[str, tuple[Any, ...]] = {
    r"axis|dim|dim[12]|begin_norm_axis": (0, 1, -1, 2, -2, [0], [-1, 0], (0, 1)),
    r"axes|dims": ([0], [-1], [0, 1], [2, 0], 1),
    r"\w*dtype": ("float32", "float64", "int32", "int64", "bool"),
    r"act|\w*activation|\w+_act": ACTIVATIONS,
    r"name|name_scope|counter_name": ("given",),
    r"data_(format|layout)": ("NHWC", "NDHWC", "NCHW"),
    r"pool_type": ("max", "avg"),
    r"(pool_|conv_)?paddings?": (1, [1, 0], [1, 0, 0, 1], "SAME", "VALID"),
    r"(pool_|conv_)?(strides?|dilations?)|(filter|pool|kernel)_sizes?": (1, 2, [2, 1]),
    r"groups": (1, 2),
    r"reduction": ("none", "sum", "mean"),
    r"mode": ("constant", "reflect", "edge", "all", "channel", "element"),
    r"resample": ("NEAREST", "BILINEAR"),
    r"dropout_implementation": ("upscale_in_train", "downgrade_in_infer"),
    r"padding_idx|ignore_index": (0, 1, -1),
    r"seed": (3,),
    r"epsilon": (0.1,),
    r"device": ("cpu",),
    r"print_phase": ("forward", "backward"),
    r"exclusive|reverse|force_cpu|retain_graph": (True, False),
    r"min|t_min|low": (0.0, -1.0, -1),
    r"max|t_max|high|threshold": (1.0, 3, 0.5),
}
_CODE_BY_NAME = {
    r"(param|weight|bias)_attr|attr": (
        *("weights(1)", "weights(1, name='own')", "weights(1, trainable=False)", "False"),
        "fluid.initializer.Constant(0.5)",
    ),
    r"regulari(zer|zation)": ("fluid.regularizer.L2Decay(0.1)", "fluid.regularizer.L1Decay(0.1)"),
    r"(default_)?initializer": ("fluid.initializer.Constant(0.5)",),
    r"out|output|cond": ("fluid.layers.zeros([2, 3], 'float32')",),
    r"grad_clip": ("fluid.clip.GradientClipByGlobalNorm(0.1)",),
    r"\w*dtype": ("np.float64",),
}
# Where fluid took a tensor for a number, or for a list of them.
_TAKES_A_TENSOR = re.compile(
    r"shape|out_shape|k|depth|starts?|ends?|strides|stop|step|expand_times|scale"
    r"|factor|value|fill_value|num_or_sections|maxlen|offsets|paddings|learning_rate|beta[12]|min|max"
)


def literal(code: str | None) -> Any:
    """``...`` for what is not one."""
    try:
        return ast.literal_eval(code or "...")
    except (ValueError, TypeError, SyntaxError):
        return ...


def _near(value: Any) -> Iterator[Any]:
    match value:
        case bool():
            yield not value
        case int():
            yield from (value + 1, value - 1, value + 0.5)
        case float():
            yield from (round(value * 0.6, 8) or 0.3, 0.0, 2, -0.5)
        case [*items] if items and all(type(item) in (int, float) for item in items):
            yield tuple(items) if isinstance(value, list) else list(items)
            yield from (items[::-1], [*items[:-1], items[-1] + 1], [-1, *items[1:]])


def others(name: str, given: str | None, default: str | None) -> Iterator[str]:
    """For the parameter ``name``, which an example gives or leaves at its default."""
    named = [listed for pattern, listed in _BY_NAME.items() if re.fullmatch(pattern, name)]
    coded = [listed for pattern, listed in _CODE_BY_NAME.items() if re.fullmatch(pattern, name)]
    yield from (repr(value) for listed in named for value in listed)
    yield from (code for listed in coded for code in listed)
    value = literal(given or default)
    if not named and not coded:
        yield from map(repr, (2, 0.3) if value is None else _near(value))
    if literal(default) is not ...:
        yield str(default)
    if given and given.startswith("[") and value is ...:
        yield f"({given[1:-1]},)"


def at_run_time(name: str, code: str) -> Iterator[str]:
    """The same number or numbers, from NumPy or in a tensor."""
    value = literal(code)
    items = list(value) if isinstance(value, list | tuple) else [value]
    if not items or not all(type(item) in (int, float) for item in items):
        return
    dtype = "int32" if all(type(item) is int for item in items) else "float32"
    if items == [value]:
        is_whole = dtype == "int32"
        yield f"np.{'int64' if is_whole else 'float64'}({code})"
        yield from [f"hidden(np.int64({code}))"] * is_whole
    if _TAKES_A_TENSOR.fullmatch(name):
        yield f"fluid.layers.assign(np.array({items}, '{dtype}'))"
        if items != [value]:
            last = f"fluid.layers.fill_constant([1], '{dtype}', {items[-1]})"
            yield f"[{', '.join([*map(repr, items[:-1]), last])}]"
