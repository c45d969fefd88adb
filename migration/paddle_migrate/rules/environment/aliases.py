"""Names that the Python, NumPy and PyYAML of today's Paddle no longer have."""

import ast

from ...analysis.arrays import is_numpy
from ...analysis.signatures import keyword
from ...job import Job, rule
from ...text.source import is_literal, receiver

_ABSTRACT = (
    *("Callable", "Container", "Generator", "Hashable", "Iterable", "Iterator", "Mapping"),
    *("MutableMapping", "MutableSequence", "MutableSet", "Sequence", "Set", "Sized"),
)
# The builtin that each stood for, and NumPy's own name in case the file hides that builtin.
_TYPES = {
    "int": ("int", "int64"),
    "long": ("int", "int64"),
    "float": ("float", "float64"),
    "bool": ("bool", "bool_"),
    "object": ("object", "object_"),
    "str": ("str", "str_"),
    "unicode": ("str", "str_"),
    "complex": ("complex", "complex128"),
}
_NUMPY = {
    **dict.fromkeys(("Inf", "Infinity", "infty", "PINF"), "inf"),
    **{"NaN": "nan", "NAN": "nan", "float_": "float64", "string_": "bytes_", "unicode_": "str_"},
    **{"product": "prod", "cumproduct": "cumprod", "alltrue": "all", "sometrue": "any"},
    **{"round_": "round", "row_stack": "vstack", "mat": "asmatrix"},
}
_RENAMED = {
    **{f"numpy.{old}": new for old, new in _NUMPY.items()},
    **{f"collections.{name}": f"abc.{name}" for name in _ABSTRACT},
    "time.clock": "process_time",
    "base64.encodestring": "encodebytes",
    "base64.decodestring": "decodebytes",
}
_ATTRIBUTES = {*_TYPES, *(name.rpartition(".")[2] for name in _RENAMED), "getargspec"}


@rule()
def fix(job: Job) -> None:
    if not job.target.has_new_python or not (job.is_old or job.plan.runs_with_old_code):
        return
    for node in (node for name in sorted(_ATTRIBUTES) for node in job.flow.attributes[name]):
        if isinstance(node.ctx, ast.Load) and (api := job.names.api(node)):
            with job.attempt(node):
                _rename(job, node, api)
    for load in job.source.all(ast.ImportFrom):
        if load.module == "collections" and not load.level:
            _split(job, load)
    for call in job.source.method_calls(
        "load", "load_all", "fromstring", "tostring", "reshape", "array"
    ):
        with job.attempt(call):
            _mend_call(job, call)


def _rename(job: Job, node: ast.Attribute, api: str) -> None:
    parent = job.source.parent[node]
    if api == f"numpy.{node.attr}" and node.attr in _TYPES:
        new, own = _TYPES[node.attr]
        if job.names.bindings(new, node):
            job.edit.rename_attribute(node, new := own)
        else:
            job.edit.replace(node, new)
    elif api in _RENAMED:
        job.edit.rename_attribute(node, new := _RENAMED[api])
        if api.startswith("collections."):
            _import_abc(job, node)
    elif api == "inspect.getargspec":
        # Its successor gives seven values for four, and has `varkw` for `keywords`.
        job.edit.rename_attribute(node, new := "getfullargspec")
        if getattr(job.source.parent.get(parent), "attr", "") not in ("args", "defaults"):
            return job.report(node, "removed-alias.argspec")
    else:
        return
    job.report(node, "removed-alias.renamed", name=api, new=new)


def _import_abc(job: Job, node: ast.Attribute) -> None:
    for alias in job.names.bindings("collections", node):
        if isinstance(alias, ast.alias) and alias.name == "collections":
            job.edit.replace(alias, "collections.abc")


def _split(job: Job, load: ast.ImportFrom) -> None:
    source = job.source
    moved = [alias for alias in load.names if alias.name in _ABSTRACT]
    is_guarded = any(isinstance(o, ast.Try | ast.If) for o in source.ancestors(load))
    if moved and not (is_guarded and "collections.abc" in source.code):
        groups = {
            "collections": [a for a in load.names if a not in moved],
            "collections.abc": moved,
        }
        lines = [
            ast.unparse(ast.ImportFrom(name, some, 0)) for name, some in groups.items() if some
        ]
        job.edit.replace(load, source.separator(load).join(lines))
        name = moved[0].name
        job.report(load, "removed-alias.renamed", name=f"collections.{name}", new=f"abc.{name}")


def _mend_call(job: Job, call: ast.Call) -> None:
    api, keywords = job.names.called(call), {given.arg for given in call.keywords}
    assert isinstance(call.func, ast.Attribute)
    if api in ("yaml.load", "yaml.load_all") and len(call.args) == 1 and not keywords:
        job.edit.append(call, "Loader", f"{ast.unparse(receiver(call))}.FullLoader")
        job.report(call, "removed-alias.loader")
    elif api == "numpy.fromstring" and len(call.args) < 4 and keywords <= {"dtype", "count"}:
        job.edit.rename_attribute(call.func, "frombuffer")
        job.edit.replace(call, job.edit.span(call), ".copy()")
        job.report(call, "removed-alias.renamed", name=api, new="frombuffer")
    elif (
        api == "numpy.reshape"
        and len(call.args) == 1
        and call.keywords[:1]
        and call.keywords[0].arg == "newshape"
    ):
        job.edit.replace(call.keywords[0], job.edit.span(call.keywords[0].value))
        job.report(call, "removed-alias.renamed", name="newshape=", new="reshape(a, shape)")
    elif (
        api == "numpy.array"
        and keywords <= {"dtype", "copy"}
        and is_literal(copy := keyword(call, "copy"), False)
    ):
        assert copy
        job.edit.rename_attribute(call.func, "asarray")
        job.edit.drop(call, copy)
        job.report(call, "removed-alias.renamed", name="array(copy=False)", new="asarray")
    elif call.func.attr == "tostring" and is_numpy(job.names, job.flow, receiver(call)):
        job.edit.rename_attribute(call.func, "tobytes")
        job.report(call, "removed-alias.renamed", name="tostring", new="tobytes")
