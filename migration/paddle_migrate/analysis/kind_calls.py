"""What the calls of fluid, NumPy and Python's own functions give, as terms of ``kinds``."""

import ast
import re
from collections.abc import Callable

from .arrays import named_type
from .flow import Flow
from .kinds import ARRAY, FETCHED, STATE, TENSORS, Place, Term, one
from .signatures import keyword

TermOf = Callable[[ast.AST | None], Term]

VIEWS = re.compile(r"fluid\.layers\.(reshape|(un)?squeeze|transpose|(strided_)?slice|flatten)")
"""Their results were copies, and now share memory with the input."""
_MAKES = re.compile(r"fluid\.(layers\.(?!utils)[a-z]|nets\.|contrib\.layers\.|data$|embed|one_hot)")
_KEEPS_TYPE = re.compile(
    r"reduce_(sum|max|min|mean|prod)|gather\w*|concat|stack|expand\w*|elementwise_\w+|abs|scale"
    r"|sums?|cumsum|assign|(zeros|ones|full)_like|reverse|increment|scatter\w*|clip|clamp|square"
    r"|pad|roll|flip|tril|triu|index_select|crop\w*|pow|array_read|array_write|sequence_reshape"
    r"|dot|trace|kron|addcmul|index_sample|multiplex|diag\w*|sign|shard_index|shuffle_batch|Print"
)
_INTEGRAL = re.compile(
    r"arg(max|min)|size|where|nonzero|sequence_mask|sampling_id|rand(int|perm)|rank|hash"
    r"|autoincreased_step_counter|array_length|gather_tree|crf_decoding|ctc_greedy_decoder"
)
_LOGICAL = re.compile(r"(not_)?equal|(less|greater)_\w+|logical_\w+|reduce_(all|any)|is_?\w+")
_TYPED = re.compile(r"data|cast|fill_constant\w*|zeros|ones|a?range|full|create_\w+|eye|linspace")
_CHOSEN = ("cond", "case", "switch_case", "py_func")
_RECURRENT = re.compile(r"lstm\w*|dynamic_lstmp?|gru_unit|rnn|basic_\w+")
_SEVERAL = re.compile(
    r"auc|mean_iou|edit_distance|chunk_eval|unique\w*|sequence_pad|while_loop|read_file|meshgrid"
    r"|beam_search\w*|dynamic_decode|\w*prior_box|anchor_generator|generate_\w+|\w+_assign"
)
_COPIES = re.compile(
    r"list|tuple|sorted|reversed|iter|dict|set|collections\.(OrderedDict|deque)|copy\.(deep)?copy"
    r"|random\.sample|tqdm\.tqdm"
)
_KEEPS_ARRAY = re.compile(r"numpy\.(array|asarray|copy|exp|log|sqrt|abs|round|around|concatenate)")


def exactly(*bases: str) -> Term:
    return "exactly", one(*bases)


def either(*terms: Term) -> Term:
    some = list(dict.fromkeys(filter(None, terms)))
    return ("either", *some) if len(some) > 1 else some[0] if some else ()


def inside(place: Place, term: Term) -> Term:
    return term and ("inside", place, term)


def element(place: Place, term: Term) -> Term:
    return term and ("element", place, term)


def of_fluid(api: str, call: ast.Call, flow: Flow, term_of: TermOf) -> Term:
    name = api.rpartition(".")[2]
    named = (k.value for k in call.keywords if k.arg in ("x", "input", "sublayers", "parameters"))
    first = term_of(next(iter(call.args), None) or next(named, None))
    if name in ("from_generator", "PyReader"):
        return exactly("loader")
    if name in ("LayerList", "ParameterList"):
        return either(exactly("layer"), first and ("moved", first))
    if name == "Sequential":
        is_numbered = call.args and all(isinstance(a, ast.Call | ast.Name) for a in call.args)
        return exactly("layer" if is_numbered else "sequential")
    if name == "DataParallel":
        return first
    if name == "grad":
        return inside(None, exactly("float32"))
    if name == "GRUUnit":
        return ()
    if api.startswith("fluid.dygraph.") and name[0].isupper():
        return exactly("layer")
    return of_operator(name, api, call, flow, first) if _MAKES.match(api) else ()


def of_operator(name: str, api: str, call: ast.Call, flow: Flow, first: Term) -> Term:
    same: Term = "otherwise", ("among", TENSORS, first), exactly("untyped")
    if name == "create_parameter":
        return exactly(STATE)
    if VIEWS.fullmatch(api):
        return same
    if _KEEPS_TYPE.fullmatch(name):
        return "computed", same
    if name in ("split", "unstack", "unbind"):
        return inside(None, ("computed", same))
    if name in ("topk", "argsort"):
        return either(inside(0, ("computed", same)), inside(1, exactly("int64")))
    if _RECURRENT.fullmatch(name) or keyword(call, "return_softmax"):
        return inside(None, exactly("float32"))
    if _SEVERAL.fullmatch(name):
        return inside(None, exactly("untyped"))
    if name in _CHOSEN:
        return either(exactly("untyped"), inside(None, exactly("untyped")))
    if _LOGICAL.fullmatch(name):
        return exactly("bool")
    if dtype := named_type(flow, call):
        return exactly(dtype)
    if _INTEGRAL.fullmatch(name) or name == "shape":
        return exactly("int32" if name == "shape" else "int64")
    is_default = name == "data" and len(call.args) < 3 and not keyword(call, "dtype")
    return exactly("untyped" if _TYPED.fullmatch(name) and not is_default else "float32")


def of_library(api: str, call: ast.Call, term_of: TermOf) -> Term:
    if api.startswith("numpy."):
        is_kept = call.args and (_KEEPS_ARRAY.fullmatch(api) or keyword(call, "axis"))
        first = term_of(call.args[0]) if is_kept else ()
        return either(exactly(ARRAY), first and ("among", frozenset({FETCHED}), first))
    given = [term_of(value) for value in call.args]
    if api in ("dict", "collections.OrderedDict") and call.keywords:
        return either(*(inside(k.arg, term_of(k.value)) for k in call.keywords))
    if api == "getattr":
        name = getattr(keyword(call, "name", 1), "value", None)
        return ("held", f".{name}") if isinstance(name, str) else exactly("layer")
    if not any(given):
        return ()
    items = [element(None, term) for term in given]
    if api in ("dict", "collections.OrderedDict"):
        return either(("moved", given[0]), inside(None, element(1, items[0])))
    if _COPIES.fullmatch(api):
        return inside(None, items[0])
    if api.startswith(("itertools.", "heapq.")):
        return inside(None, either(*items, *(inside(None, item) for item in items)))
    if api == "filter":
        return inside(None, items[-1])
    if api == "zip" and isinstance(call.args[0], ast.Starred):
        return inside(None, inside(None, element(None, given[0])))
    if api in ("zip", "enumerate"):
        places = enumerate(items if api == "zip" else [(), items[0]])
        return inside(None, either(*(inside(place, item) for place, item in places)))
    if api == "map":
        return inside(None, ("call", given[0], *enumerate(items[1:])))
    if api in ("next", "max", "min", "random.choice"):
        return either(*items)
    if api in ("sum", "functools.reduce"):
        return "computed", *items
    if api == "functools.partial":
        return given[0]
    return ()


def of_method(name: str, call: ast.Call, flow: Flow, owner: Term, term_of: TermOf) -> Term:
    """By the method's name, beside what a method of the project with that name returns."""
    match name:
        case "numpy":
            return exactly(FETCHED)
        case "eval" if not call.args:  # A metric's, of the values that were fetched for it.
            return either(exactly(FETCHED), inside(None, exactly(FETCHED)))
        case "run" if keyword(call, "fetch_list", 2):
            return inside(None, exactly(FETCHED))
        case "create_parameter" | "add_parameter":
            return exactly(STATE)
        case "parameters" | "state_dict":
            return inside(None, exactly(STATE))
        case "named_parameters":
            return inside(None, inside(1, exactly(STATE)))
        case "sublayers":
            return inside(None, exactly("layer"))
        case "named_sublayers":
            return inside(None, inside(1, exactly("layer")))
        case "add_sublayer":
            return term_of(keyword(call, "sublayer", 1))
        case "detach":
            return "otherwise", ("computed", owner), exactly("untyped")
    if not owner:
        return ()
    made: Term = "given", frozenset({ARRAY}), owner, exactly(ARRAY)
    arrays = either(made, ("among", frozenset({FETCHED}), owner))
    match name:
        case "astype":
            return either(
                ("given", TENSORS, owner, exactly(named_type(flow, call) or "untyped")), arrays
            )
        case "items":
            return inside(None, inside(1, element(None, owner)))
        case "values" | "copy":
            return "moved", owner
        case "get" | "pop" | "popleft" | "setdefault":
            return element(None, owner)
        case "reshape" | "flatten" | "ravel" | "round":
            return arrays
        case "transpose" | "rand" | "randn" | "randint" | "normal" | "uniform" | "choice":
            return made
    return ()
