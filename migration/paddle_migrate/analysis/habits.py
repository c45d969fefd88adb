"""What one file does that matters for the others of its project, wherever they are used."""

import ast
import re
from collections.abc import Sequence

from ..text.source import Source, is_literal, is_none
from . import optimizer_uses, order, sequences
from .flow import Flow
from .names import Names
from .signatures import is_starred, keyword

READS_NAMES = "reads-names"
"""It may depend on the names of layers and parameters."""
UNNAMED_STATE = "unnamed-state"
"""It makes a variable that checkpoints hold under a serial number."""
TESTS_FOR_BATCH_NORM = "tests-for-batch-norm"
"""It uses the class of the batch norm layer for more than making one."""
SPELLS_STATE_KEYS = "spells-state-keys"
"""It writes out a key of an optimizer's state in the style of 1.7."""
MAKES_SCHEDULES = "makes-schedules"
READS_GRADIENTS = "reads-gradients"
CLIPS_BY_GLOBAL_NORM = "clips-by-global-norm"
DECAYS_WEIGHTS = "decays-weights"
RESTARTS_NAMES = "restarts-names"
"""It may give two variables the same generated name."""
MAKES_AN_OPTIMIZER = "makes-an-optimizer"
SEVERAL_OPTIMIZERS = "several-optimizers"
"""It may make more than one. So does a project in which two files make one each."""
CLIPS_IN_ATTRS = "clips-in-attrs"
"""It gives a ``ParamAttr`` a clip."""
NAMES_AN_ATTRS_CLIP = "names-an-attrs-clip"
"""It has the word that ``**`` may carry to a ``ParamAttr``."""
CLONES_LATE = "clones-late"
"""It may clone a program for testing after ``minimize``."""
NAMES_THE_RATE = "names-the-rate"
"""It may look for an optimizer's learning rate among the variables of a static graph."""
SETS_A_CLIP = "sets-a-clip"
UNUSUAL_OPTIMIZER = "unusual-optimizer"
"""It may use an optimizer in a way that Paddle's own do not serve."""
GRADIENTS_OUTLIVE_A_STEP = "gradients-outlive-a-step"
KEEPS_GRADIENTS = "keeps-gradients"
"""A gradient may outlast its clip, or meet it twice: as where lists of parameters are joined."""
FETCHES_GRADIENTS = "fetches-gradients"
CLIPS_BY_VALUE = "clips-by-value"
UPDATES_EVERY_ROW = "updates-every-row"
"""It has an Adam of Paddle 2 that is not lazy."""
USES_FLOAT64 = "uses-float64"
SCALES_RATES = "scales-rates"
"""It gives a ``ParamAttr`` a learning rate."""
FREEZES_BY_ATTR = "freezes-by-attr"
SPARSE_TABLES = "sparse-tables"
"""It may make an embedding of a static graph whose gradient is sparse."""
HAS_SEQUENCES = "has-sequences"
"""It may make or use a tensor that has a LoD."""

SCHEDULE = r"fluid\.(layers\.\w+_(decay|warmup)|dygraph\.\w+(Decay|Warmup|Plateau))"
_GRADIENTS = ("gradient", "_grad_ivar", "grad_name", "_grad_name", "grad_var_name", "grad")

_OLD_KEY = re.compile(r"_[A-Z]\w+Optimizer_[\d%{]")
_RATE = re.compile(r"""learning_rate_[\d%{"']|learning_rate["']\s+in\b|with\(["']learning_rate""")
_NAMES = ("name", "full_name", "_full_name", "_accumulators", "get_opti_var_name_list")
_BY_NAME = re.compile(r"fluid\.((Parallel)?Executor|dygraph\.(TracedLayer|jit|ProgramTranslator))")
_STATE = ("state_dict", "set_dict", "load_dict")


def habits(source: Source, names: Names, flow: Flow) -> frozenset[str]:
    optimizers = names.calls(r"fluid\.optimizer\.\w+")
    attrs = names.calls(r".*\.ParamAttr")
    found = {
        DECAYS_WEIGHTS: any(api.startswith("fluid.regularizer") for _, api in names.references),
        RESTARTS_NAMES: bool(names.calls(r"fluid\.unique_name\.(guard|switch)")),
        MAKES_AN_OPTIMIZER: bool(optimizers),
        SEVERAL_OPTIMIZERS: len(optimizers) > 1
        or any(_may_vary(source, flow, call) for call in optimizers),
        READS_NAMES: _reads_names(source, names, flow),
        MAKES_SCHEDULES: any(re.fullmatch(SCHEDULE, api) for _, api in names.references),
        READS_GRADIENTS: "@GRAD" in source.code or any(flow.attributes[n] for n in _GRADIENTS),
        CLIPS_BY_GLOBAL_NORM: any(api.endswith("ByGlobalNorm") for _, api in names.references),
        CLIPS_IN_ATTRS: not all(is_none(v) for c in attr_clips(names) for v in flow.values(c)),
        NAMES_AN_ATTRS_CLIP: bool(re.search(r"""\bgradient_clip(\s*=|["'])""", source.code)),
        CLONES_LATE: _clones_late(source),
        NAMES_THE_RATE: bool(_RATE.search(source.code)),
        SETS_A_CLIP: bool(names.calls(r"fluid\.clip\.(set_|append_).*")),
        UNUSUAL_OPTIMIZER: optimizer_uses.is_unusual(source, names, flow)
        or not all(_goes_by_structure(source, names, flow, m) for m in flow.attributes["set_dict"]),
        GRADIENTS_OUTLIVE_A_STEP: not all(
            optimizer_uses.clears_next(source, step) for step in source.method_calls("minimize")
        ),
        KEEPS_GRADIENTS: not optimizer_uses.always_clears(source, names, flow)
        or any(map(flow.calls_of, names.calls(r".*ByGlobalNorm")))
        or any(_is_joined(source, listing) for listing in source.method_calls("parameters"))
        or bool(source.method_calls("_grad_clip", "_dygraph_clip")),
        FETCHES_GRADIENTS: bool(re.search(r"@GRAD|append_backward|\.gradients\(", source.code)),
        CLIPS_BY_VALUE: any(api.endswith("ByValue") for _, api in names.references),
        UPDATES_EVERY_ROW: any(
            not is_literal(keyword(call, "lazy_mode"), True)
            for call in names.calls(r"paddle\.optimizer\.Adam")
        ),
        USES_FLOAT64: "float64" in source.code,
        SCALES_RATES: any(keyword(call, "learning_rate", 2) for call in attrs),
        FREEZES_BY_ATTR: any(keyword(call, "trainable", 4) for call in attrs),
        SPARSE_TABLES: sequences.has_sparse_table(names),
        HAS_SEQUENCES: sequences.are_used(names),
        UNNAMED_STATE: _has_unnamed_state(names),
        SPELLS_STATE_KEYS: "Optimizer_" in source.code and bool(_OLD_KEY.search(source.code)),
        TESTS_FOR_BATCH_NORM: any(
            not isinstance(source.parent[node], ast.Assign)
            for node in batch_norm_mentions(source, names)
        ),
    }
    return frozenset(habit for habit, has_it in found.items() if has_it)


def of_project(files: Sequence[frozenset[str]]) -> frozenset[str]:
    several = sum(MAKES_AN_OPTIMIZER in found for found in files) > 1
    return frozenset([SEVERAL_OPTIMIZERS] * several).union(*files)


def _is_joined(source: Source, listing: ast.Call) -> bool:
    outer = source.parent[listing]
    outer = source.parent[outer] if order.path(getattr(outer, "func", outer)) == "list" else outer
    name = ast.unparse(outer.func) if isinstance(outer, ast.Call) else ""
    is_added = isinstance(outer, ast.BinOp | ast.AugAssign | ast.Starred)
    return is_added or name.endswith(("chain", ".extend"))


def _may_vary(source: Source, flow: Flow, optimizer: ast.Call) -> bool:
    """Whether the call may run again, with another rate."""
    rate, scope = keyword(optimizer, "learning_rate", 0), source.scope(optimizer)
    if rate is None or isinstance(rate, ast.Constant):
        return False
    is_repeated = scope is not source.tree and len(flow.callers(scope)) != 1
    return is_repeated or bool(order.loops(source, optimizer))


def _clones_late(source: Source) -> bool:
    first_step = min(map(source.start, source.method_calls("minimize")), default=0)
    clones = (call for call in source.method_calls("clone") if keyword(call, "for_test", 0))
    return any(source.start(clone) > first_step for clone in clones)


def attr_clips(names: Names) -> dict[ast.expr, ast.Call]:
    """What each ``ParamAttr`` is given as its ``gradient_clip``."""
    found = {}
    for call in names.calls(r"fluid\.ParamAttr"):
        # 1.8 has do_model_average, a bool, in that position.
        clip = keyword(call, "gradient_clip", 5)
        if clip and not isinstance(getattr(clip, "value", None), bool):
            found[clip] = call
    return found


def batch_norm_mentions(source: Source, names: Names) -> list[ast.expr]:
    uses = (node for node, api in names.references if api == "fluid.dygraph.BatchNorm")
    return [node for node in uses if getattr(source.parent[node], "func", None) is not node]


def _reads_names(source: Source, names: Names, flow: Flow) -> bool:
    def reads(*attributes: str) -> list[ast.Attribute]:
        found = (node for name in attributes for node in flow.attributes[name])
        return [n for n in found if isinstance(n.ctx, ast.Load) and not names.api(n)]

    lookups = (call for name in ("getattr", "attrgetter") for call in flow.calls_named(name))
    return (
        any(n.attr != "name" or not _is_plain_object(flow, n.value) for n in reads(*_NAMES))
        or any(getattr(text, "value", None) in _NAMES for call in lookups for text in call.args)
        or any(isinstance(node.value, ast.Call | ast.Attribute) for node in reads("__name__"))
        or any(_BY_NAME.match(api) for _, api in names.references)
        or "keep_name_table" in source.code
        or any(len(call.args) > 1 for call in names.calls(r"fluid\.load_dygraph"))
        or not all(_goes_by_structure(source, names, flow, node) for node in reads(*_STATE))
    )


def _is_self(flow: Flow, node: ast.AST) -> bool:
    return isinstance(node, ast.Name) and node.id == "self" and flow.owner(node) is not None


def _is_plain_object(flow: Flow, node: ast.expr) -> bool:
    """No class of the user's is a parameter, and neither are the command line's arguments."""
    return _is_self(flow, node) or all(
        flow.instance_of(value) or getattr(getattr(value, "func", 0), "attr", "") == "parse_args"
        for value in flow.values(node)
    )


def _goes_by_structure(source: Source, names: Names, flow: Flow, method: ast.Attribute) -> bool:
    """A layer's state is keyed by its attributes, and an optimizer's by names."""

    def is_layer(node: ast.AST) -> bool:
        cls = flow.owner(node) if _is_self(flow, node) else flow.instance_of(node)
        bases = [names.api(base) or "" for one in flow.lineage(cls) for base in one.bases]
        return any(api.startswith("fluid.dygraph.") for api in (*bases, names.called(node)))

    call = source.parent[method]
    if not isinstance(call, ast.Call) or call.func is not method or is_starred(call):
        return False
    by_structure = keyword(call, "use_structured_name", 2) or ast.Constant(True)
    return (method.attr == "state_dict" or is_literal(by_structure, True)) and (
        is_layer(method.value) or all(map(is_layer, flow.values(method.value)))
    )


def _has_unnamed_state(names: Names) -> bool:
    def is_unnamed(call: ast.Call) -> bool:
        kept = keyword(call, "persistable", 3) or ast.Constant(False)
        name = keyword(call, "name", 5) or ast.Constant(None)
        return is_starred(call) or (is_none(name) and not is_literal(kept, False))

    made = names.calls(r"fluid\.layers\.create_global_var")
    return bool(names.calls(r"fluid\.layers\.auc")) or any(map(is_unnamed, made))
