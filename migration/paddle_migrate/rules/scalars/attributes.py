"""Attributes, parameters and sublayers that a layer now treats in another way."""

import ast

from ...analysis import order
from ...analysis.kinds import STATE, TENSORS, bases
from ...analysis.signatures import is_starred, keyword
from ...job import Job, rule

# Methods that Layer has gained. Python finds them before a sublayer or a tensor of that name.
_GAINED = (
    *("apply", "astype", "bfloat16", "buffers", "children", "cpu", "cuda", "double", "float"),
    *("float16", "full", "half", "modules", "to", "type", "xpu", "zero_grad", "_apply"),
    *("_transform", "create_tensor", "named_children", "named_modules"),
)
_TAKEN = ("_buffers", "_modules")
_SET = "set_plain_attribute"


@rule()
def fix(job: Job) -> None:
    if job.is_old and job.gains("sequential_goes_by_position"):
        _name_sublayers(job)
    if not job.is_1x:
        return
    source, done = job.source, set()
    for store in (node for node in source.all(ast.Attribute) if isinstance(node.ctx, ast.Store)):
        if order.path(store.value) != "self" or not (cls := job.flow.owner(store)):
            continue
        if store.attr in _TAKEN and job.modes.is_in_layer(store):
            job.report(store, "layer-attribute.taken", name=store.attr)
        elif cls not in done and _differs(job, store) and job.modes.is_in_layer(store):
            done.add(cls)
            with job.attempt(store):
                _set_plainly(job, cls, store)
    own = {function.name for function in source.functions}
    for call in [] if "add_parameter" in own else source.method_calls("add_parameter"):
        name = keyword(call, "name", 0)
        if name and not is_starred(call) and _may_be_refused(job, name):
            with job.attempt(call):
                assert isinstance(call.func, ast.Attribute)
                helper, opening = job.helper("add_named_parameter"), job.edit.slots(call)[0]
                rest = job.edit.span(call)._replace(start=opening)
                job.edit.replace(call, f"{helper}(", job.edit.span(call.func.value), ", ", rest)
                job.report(call, "layer-attribute.parameter")


def _name_sublayers(job: Job) -> None:
    for item in job.source.all(ast.Subscript):
        is_named = isinstance(getattr(item.slice, "value", 0), str)
        is_read = isinstance(item.ctx, ast.Load) and not isinstance(item.slice, ast.Slice)
        if is_read and not is_named and job.module.types.may_be(item.value, "sequential"):
            with job.attempt(item):
                parts = job.edit.span(item.value), ", ", job.edit.span(item.slice)
                job.edit.replace(item, f"{job.helper('sublayer_named')}(", *parts, ")")
                job.report(item, "layer-attribute.sequential")


def _differs(job: Job, store: ast.Attribute) -> bool:
    types = job.module.types
    found = types.of(store)
    if store.attr in _GAINED:
        return bool(found)
    if not bases(found) & TENSORS - {STATE}:
        return False
    calls = job.source.within(job.source.scope(store), ast.Call, job.source.scope(store))
    is_early = any(
        getattr(call.func, "attr", "") == "__init__" and order.precedes(job.source, store, call)
        for call in (calls if getattr(job.source.scope(store), "name", "") == "__init__" else ())
    )
    return is_early or bool(types.named(f"={store.attr}"))


def _set_plainly(job: Job, cls: ast.ClassDef, store: ast.Attribute) -> None:
    members = [m for m in cls.body if not isinstance(m, ast.Expr)]
    if any(_SET in ast.unparse(m.value) for m in members if isinstance(m, ast.Assign)):
        return
    if any(getattr(member, "name", "") == "__setattr__" for member in members):
        return job.report(store, "layer-attribute.taken", name=store.attr)
    job.edit.before(members[0], [f"__setattr__ = {job.helper(_SET)}"], [])
    job.report(store, "layer-attribute.plain", name=store.attr)


def _may_be_refused(job: Job, name: ast.expr) -> bool:
    """Unless it is plain text, perhaps with numbers, that no attribute has yet."""
    match name:
        case ast.Constant(value=str(text)):
            stores = (a for a in job.flow.attributes[text][:32] if isinstance(a.ctx, ast.Store))
            values = (getattr(job.source.parent[store], "value", None) for store in stores)
            return "." in text or any(isinstance(value, ast.Constant) for value in values)
        case ast.BinOp(left=ast.Constant(value=str(text)), op=ast.Mod()):
            return "." in text or "%s" in text
    return True
