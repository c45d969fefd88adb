"""A name of the tables that is not called here, but passed on, tested for or derived from."""

import ast
from functools import cache

from ...errors import Unsure
from ...job import Job
from ...mapping import loader
from ...mapping.conditions import Site, names_in
from ...mapping.loader import Form, Row
from ...module import Module
from ...project.plan import Plan
from ...text.source import Source
from ..sequences import lod_flow
from . import row_call


def rewrite(job: Job, node: ast.expr, row: Row) -> None:
    parent, tested = job.source.parent[node], is_tested_for(job, node)
    row = row if job.releases[-1].is_1x else row.on_2x
    if job.is_2x and not row.takes:
        row_call.review(Site(job, ast.Call(node, [], []), row), node)
    if row.cls and (tested or isinstance(parent, ast.Compare)):
        return job.edit.replace(node, row_call.defined(job, row.cls))
    if row.base and is_derived_from(job, node):
        if job.releases[-1].layers_take_a_name:
            raise Unsure("mapping.name-scope", api=row.name)
        return job.edit.replace(node, job.helper(row.base))
    form = None if row.reviews and row.takes and job.is_2x else unconditional(job, row)
    if form and (new := form.new if form.is_name else _same_function(row, form)):
        job.edit.replace(node, lod_flow.of_mention(job, row, row_call.defined(job, new)))
        if form.note:
            job.report(node, form.message, api=row.name)
    elif tested or isinstance(parent, ast.ClassDef | ast.Attribute):
        raise Unsure("mapping.indirect", api=row.name)
    else:
        job.edit.replace(node, lod_flow.of_mention(job, row, wrapper(job, node, row)))


def is_tested_for(job: Job, node: ast.expr) -> bool:
    parent = job.source.parent[node]
    outer = job.source.parent[parent] if isinstance(parent, ast.Tuple) else parent
    return isinstance(outer, ast.Call) and ast.unparse(outer.func) in ("isinstance", "issubclass")


def is_derived_from(job: Job, node: ast.expr) -> bool:
    """Whether a class is a base of another, or lends a method to it as in ``Base.__init__``."""
    match job.source.parent[node]:
        case ast.ClassDef(bases=bases):
            return node in bases
        case ast.Attribute(attr="__init__" | "forward", ctx=ast.Load()):
            return True
    return False


def unconditional(job: Job, row: Row) -> Form | None:
    """The form that serves every call on this target."""
    for form in row.forms:
        if job.releases[-1].is_1x and form.is_for_2x:
            continue
        if set(names_in(form.condition)) - {"target", "source"}:
            return None
        if eval(form.when, {"target": job.target, "source": job.releases[-1]}):
            return form
    return None


def _same_function(row: Row, form: Form) -> str | None:
    """The new function, if it reads the old one's arguments alike."""
    call = form.template
    if not isinstance(call, ast.Call) or row.always:
        return None
    passed = [ast.unparse(value) for value in call.args]
    passed += [k.arg if ast.unparse(k.value) == k.arg else "" for k in call.keywords]
    wanted = [name for name in row.positional if name in passed or name not in row.ignore]
    return ast.unparse(call.func) if passed == wanted else None


def wrapper(job: Job, node: ast.expr, row: Row) -> str:
    """A function with the old parameters, whose body is the row's rewrite of a call with them.

    Optional parameters at the end that no form covers are left out, so that passing one raises.
    """
    name, parameters = _wrapper_name(row), dict(row.defaults)
    while True:
        spelled = (p if v is None else f"{p}={ast.unparse(v)}" for p, v in parameters.items())
        head = f"def {name}({', '.join(spelled)}):\n".replace("'", '"')
        passed = ", ".join(f"{parameter}={parameter}" for parameter in parameters)
        source = Source(f"import paddle\n{head}    return paddle.{row.name}({passed})\n")
        inner = Job(Module(source, Plan(job.releases[-1:]), job.target))
        try:
            row_call.rewrite(inner, source.all(ast.Call)[-1], row)
            break
        except Unsure:
            if not parameters or parameters.popitem()[1] is None:
                raise Unsure("mapping.indirect", api=row.name) from None
    for note in inner.notes:
        job.report(node, note.key, **note.fields)
    if left_out := [parameter for parameter in row.defaults if parameter not in parameters]:
        job.report(node, "mapping.fewer", api=row.name, name=", ".join(left_out))
    text = inner.edit.apply().text
    return job.helper(name, text[text.index(head) :].rstrip())


@cache
def _wrapper_name(row: Row) -> str:
    """``fluid.embedding`` and ``fluid.layers.embedding`` differ, and may meet in one project."""
    *home, last = row.name.split(".")
    namesakes = {r for r in loader.rows().values() if r.is_fluid and r.name.endswith(f".{last}")}
    return "_".join(["legacy", *home[1:] * (len(namesakes) > 1), last])
