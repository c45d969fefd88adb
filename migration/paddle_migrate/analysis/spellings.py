"""One name for each API of fluid, whichever import path or synonym the code uses."""

import builtins
import re
from functools import cache

from ..catalog import advice_for
from ..mapping import loader

_EXPORTED = (
    "framework|executor|compiler|parallel_executor|param_attr|data_feeder|input|lod_tensor"
    r"|transpiler(?:\.distribute_transpiler|\.memory_optimization_transpiler)?|dataset"
)
_OF_CORE = r"\w+Place|Scope|LoDTensor\w*|Tensor|is_compiled_with_\w+"
_EVERYWHERE = (
    "in_dygraph_mode|dygraph_only|_dygraph_tracer|_current_expected_place|name_scope|device_guard"
    r"|check_(?:type|dtype|variable_and_dtype)|convert_dtype|convert_np_dtype_to_dtype_"
    "|global_scope|scope_guard|DataFeeder|_varbase_creator"
)
# Applied in turn. Many modules also hold what they import, as in fluid.layers.nn.core.
_SYNONYMS = tuple(
    (re.compile(pattern), name)
    for pattern, name in (
        (r"fluid\.core_avx\b", "fluid.core"),
        (r"fluid\.(?:\w+\.)+(core|framework|unique_name|dygraph_utils)(?=\.|$)", r"fluid.\1"),
        (r"fluid\.(?:dygraph|layers)\.(?:nn|rnn|tensor)\.utils(?=\.|$)", "fluid.layers.utils"),
        (rf"fluid\.(?:\w+\.)*({_EVERYWHERE})$", r"fluid.\1"),
        (r"fluid\.(?:\w+\.)*LayerHelper$", "fluid.layer_helper.LayerHelper"),
        (r"fluid\.(?:\w+\.)*(\w+_contextmanager|wrap_decorator)$", r"fluid.wrapped_decorator.\1"),
        (r"fluid\.(?:\w+\.)nn\.(Constant|Normal|NumpyArrayInitializer)$", r"fluid.initializer.\1"),
        (
            r"fluid\.layers\.rnn\.(flatten|\w+_structure|pack_sequence_as)$",
            r"fluid.layers.utils.\1",
        ),
        (r"fluid\.(\w+Loss)$", r"fluid.dygraph.\1"),
        (r"fluid\.(?:\w+\.)*(GradClipBy\w+)$", r"fluid.dygraph_grad_clip.\1"),
        (r"fluid\.(?:\w+\.)*(GradientClipBy\w+|set_gradient_clip)$", r"fluid.clip.\1"),
        (r"fluid\.(?:\w+\.)*ClipGradBy(Value|Norm|GlobalNorm)$", r"fluid.clip.GradientClipBy\1"),
        (rf"fluid\.(?:{_EXPORTED})\.(?=\w)", "fluid."),
        (rf"fluid\.core\.({_OF_CORE})$", r"fluid.\1"),
        (r"fluid\.(?:\w+\.)*(ParamAttr|BuildStrategy|Executor|Program)\b", r"fluid.\1"),
        (r"fluid\.(?:\w+\.)*(program_guard|CompiledProgram|ParallelExecutor)$", r"fluid.\1"),
        (r"fluid\.(?:\w+\.)*(default_\w+_program|Variable|Parameter)$", r"fluid.\1"),
        (r"fluid\.(?:\w+\.)*((?:save|load|enable|disable)_dygraph|gradients)$", r"fluid.\1"),
        (r"fluid\.(?:io\.)?(save|load|(?:load|set)_program_state)$", r"fluid.\1"),
        (r"fluid\.data\.data$", "fluid.data"),
        (r"fluid\.reader\.(DataLoader|PyReader)\b", r"fluid.io.\1"),
        (r"fluid\.(dygraph|layers)\.(?!utils\b)[a-z_]+\.(?=\w)", r"fluid.\1."),
        (r"fluid\.(Layer|Linear|FC|Embedding|GRUUnit|PRelu|Dropout|NCE)\b", r"fluid.dygraph.\1"),
        (r"fluid\.([A-Z][a-z]+Norm|Conv[23]D\w*|Pool2D|Bilinear\w+)$", r"fluid.dygraph.\1"),
        (
            r"fluid\.optimizer\.(?!Recompute|Pipeline|Lookahead)(\w+)Optimizer$",
            r"fluid.optimizer.\1",
        ),
        (r"fluid\.regularizer\.(L[12]Decay)Regularizer$", r"fluid.regularizer.\1"),
        (r"fluid\.initializer\.(\w+)Initializer$", r"fluid.initializer.\1"),
    )
)
# What a star import brings besides the names of the tables.
_STARRED = tuple(
    (re.compile(module), re.compile(names))
    for module, names in (
        (r"fluid\.clip", r"GradientClipBy(Value|Norm|GlobalNorm)|set_gradient_clip"),
        (r"fluid\.dygraph_grad_clip", r"GradClipBy(Value|Norm|GlobalNorm)"),
        (r"fluid\.optimizer", r"(SGD|Momentum|Adam|Adamax|Adagrad|Adadelta|RMSProp)(Optimizer)?"),
        (r"fluid\.dygraph(\.nn)?", r"BatchNorm"),
        (r"fluid\.dygraph(\.base)?", r"guard"),
        (r"fluid\.dygraph", r"[A-Z]\w+Decay"),
        (r"fluid\.layers", r"\w+_decay"),
        (r"fluid", r"clip|optimizer|layers|dygraph(_grad_clip)?|regularizer|initializer|io|core"),
        (r"fluid", r"unique_name|nets"),
    )
)
_MODULE = re.compile(r"fluid(\.(clip|optimizer|dygraph_grad_clip|contrib|incubate|transpiler))?")


@cache
def canonical(name: str) -> str:
    for pattern, replacement in _SYNONYMS:
        if match := pattern.match(name):
            name = match.expand(replacement) + name[match.end() :]
    return name


def is_starred_from(module: str, name: str) -> bool:
    """Whether ``from module import *`` brings a name that we know."""
    if any(m.fullmatch(module) and n.fullmatch(name) for m, n in _STARRED):
        return True
    # fluid.layers hides range, sum and others; each of its parts hides only some.
    hides = module == "fluid.layers" or not hasattr(builtins, name)
    api = canonical(f"{module}.{name}")
    return hides and (api in loader.rows() or (module == "fluid.layers" and bool(advice_for(api))))


@cache
def is_module(name: str) -> bool:
    """Whether a name of fluid is a module. Those of our rows' functions are known for certain."""
    if canonical(name) in loader.rows():
        return False
    start = canonical(f"{name}.x").removesuffix("x")
    return bool(_MODULE.fullmatch(name)) or any(row.startswith(start) for row in loader.rows())
