"""What the calls of Paddle 2 and the methods of its tensors give, as terms of ``kinds``."""

import ast
import re

from . import kind_calls
from .arrays import named_type, types_of_array
from .flow import Flow
from .kind_calls import TermOf, either, exactly, inside
from .kinds import PADDLE_2, TENSORS, Term
from .names import Names
from .signatures import keyword

FUNCTIONS = re.compile(
    r"paddle\.(?!(?:set|get|is|in|enable|disable)_|(?:seed|save|load|no_grad|batch|summary|flops"
    r"|tolist|broadcast_shape)$)(?:(?:tensor|linalg|nn\.functional|static\.nn)\.(?:\w+\.)?)?[a-z]\w*"
    r"|paddle\.(static\.(data|create_parameter)|(metric|static)\.accuracy)"
)
"""Those that make tensors."""
# By a function of fluid's, those whose results have their types and their structure as it did.
_LIKE = {
    new: old
    for old, listed in {
        "reduce_sum": "sum max min amax amin prod add subtract multiply maximum minimum mod "
        "floor_divide remainder tile broadcast_to masked_select take_along_axis repeat_interleave "
        "clone sort add_n t cpu cuda neg cumprod",
        "split": "chunk",
        "reduce_all": "all any allclose equal_all",
        "argmax": "numel multinomial argsort count_nonzero searchsorted",
        "topk": "kthvalue",
        "mean": "zeros ones full eye linspace",
    }.items()
    for new in listed.split()
}
_OTHERS = (
    "mean std var norm logsumexp median exp log sqrt rsqrt square abs pow tanh sigmoid matmul dot "
    "mm bmm clip scale reshape flatten squeeze unsqueeze transpose expand expand_as gather "
    "gather_nd index_select split unbind topk argmax argmin cumsum cast flip roll equal not_equal "
    "greater_than less_than logical_and logical_not nonzero divide round floor ceil sign isnan"
)
METHODS = {*_OTHERS.split(), *_LIKE} - {"add", "zeros", "ones"}
_RECURRENT = re.compile(r"LSTM\w*|GRU\w*|SimpleRNN\w*|(Bi)?RNN")


def of_function(api: str, call: ast.Call, names: Names, flow: Flow, term_of: TermOf) -> Term:
    name = api.rpartition(".")[2]
    first = term_of(keyword(call, "x", 0))
    if name == "to_tensor" and (value := keyword(call, "data", 0)):
        dtype = named_type(flow, call) if keyword(call, "dtype", 1) else None
        found = exactly(dtype) if dtype else exactly(*types_of_array(names, flow, value))
    elif api in ("paddle.io.DataLoader", "paddle.io.DataLoader.from_generator"):
        found = exactly("loader")
    elif name in ("LayerList", "ParameterList", "Sequential", "DataParallel", "grad"):
        found = kind_calls.of_fluid(f"fluid.dygraph.{name}", call, flow, term_of)
    elif re.fullmatch(r"paddle\.nn\.(layer\.\w+\.)?\w+Loss", api):
        is_reduced = getattr(keyword(call, "reduction"), "value", None) != "none"
        found = exactly("layer", *["loss"] * is_reduced)
    elif re.fullmatch(r"paddle\.(nn\.(layer\.\w+\.)?(?!Clip)[A-Z]|vision\.models\.)\w+", api):
        found = exactly("recurrent" if _RECURRENT.fullmatch(name) else "layer")
    elif name == "where" and len(call.args) == 3:
        found = _of_operator("clone", call, flow, term_of(call.args[1]))
    else:
        found = _of_operator(name, call, flow, first) if FUNCTIONS.fullmatch(api) else ()
    return on_2x(found)


def of_method(name: str, call: ast.Call, flow: Flow, owner: Term) -> Term:
    if name not in METHODS or not owner:
        return ()
    return on_2x(("given", TENSORS, owner, _of_operator(name, call, flow, owner)))


def of_attribute(name: str, owner: Term) -> Term:
    if name not in ("grad", "T") or not owner:
        return ()
    return on_2x(("given", TENSORS, owner, ("computed", owner)))


def _of_operator(name: str, call: ast.Call, flow: Flow, first: Term) -> Term:
    if name == "arange" and not named_type(flow, call):
        return exactly("int64")
    if name in ("unique", "meshgrid"):
        return either(exactly("untyped"), inside(None, exactly("untyped")))
    old = _LIKE.get(name, name)
    return kind_calls.of_operator(old, f"fluid.layers.{old}", call, flow, first)


def on_2x(term: Term) -> Term:
    """In a project of 1.x, code that uses these names is written for them already."""
    return term and ("given", frozenset({PADDLE_2}), ("held", PADDLE_2), term)
