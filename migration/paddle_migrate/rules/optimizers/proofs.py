"""What a file must show before an optimizer or a schedule can become plain Paddle."""

import ast
from collections import defaultdict

from ...analysis import habits, optimizer_uses, order
from ...analysis.signatures import keyword
from ...errors import Unsure
from ...job import Job, once_per_file

_CONVERSIONS = ("float", "int", "len")
_ARITHMETIC = ("min", "max", "pow", "round", "abs")


def unproven() -> Unsure:
    return Unsure("optimizer.kept")


@once_per_file
def _places(job: Job, _: None) -> dict[ast.AST, list[ast.AST]]:
    """For each call of fluid, the expressions that may have its result as their value."""
    made = set(job.names.calls(r"fluid\.(optimizer|layers|dygraph)\.\w+"))
    found: dict[ast.AST, list[ast.AST]] = defaultdict(list)
    for node in job.source.all(ast.Call, ast.Name, ast.Attribute, ast.Subscript, ast.IfExp):
        if not isinstance(getattr(node, "ctx", None), ast.Store) and not job.names.api(node):
            for value in made.intersection(job.flow.values(node)):
                found[value].append(node)
    return found


def readers(job: Job, made: ast.Call) -> list[ast.AST]:
    """The places that do more with the result of a call than pass it on within the file."""
    return [node for node in _places(job, None)[made] if not _is_passed_on(job, node)]


def _is_passed_on(job: Job, node: ast.AST) -> bool:
    """In a way that the analysis follows, and that no other module can see."""
    source = job.source
    parent, scope = source.parent[node], source.scope(node)
    if isinstance(parent, ast.IfExp | ast.Expr):
        return True
    if isinstance(parent, ast.Assign):
        if job.plan.is_alone:
            return all(isinstance(t, ast.Name | ast.Attribute) for t in parent.targets)
        return isinstance(scope, ast.FunctionDef) and all(
            isinstance(t, ast.Name) and job.names.bindings(t.id, t) != _globals(job, t.id)
            for t in parent.targets
        )
    if isinstance(parent, ast.keyword | ast.Tuple):
        is_tuple, parent = isinstance(parent, ast.Tuple), source.parent[parent]
        if is_tuple and not isinstance(parent, ast.Return):
            return False
    if not job.plan.is_alone:
        return False
    if isinstance(parent, ast.Return):
        return bool(job.flow.callers(scope))
    function = job.flow.callee(parent) if isinstance(parent, ast.Call) else None
    return function is not None and not (function.args.vararg or function.args.kwarg)


def _globals(job: Job, name: str) -> list[ast.AST]:
    return job.names.bindings(name, job.source.tree)


def is_used_plainly(job: Job) -> bool:
    """Whether no file of a project does anything with an optimizer that has changed."""
    return not job.plan.is_alone and habits.UNUSUAL_OPTIMIZER not in job.module.habits


def must_be_a_number(job: Job, optimizer: ast.Call) -> bool:
    """In dygraph mode, fluid took no other rate than a float or a schedule."""
    is_shown = not job.plan.is_alone and habits.MAKES_SCHEDULES not in job.module.habits
    return is_shown and job.modes.at(optimizer) == "dygraph"


def may_share_its_rate(job: Job, optimizer: ast.Call) -> bool:
    """In a static graph it is a variable, which other code or another optimizer may name too."""
    shown = job.module.habits
    may_collide = {habits.RESTARTS_NAMES, habits.SEVERAL_OPTIMIZERS} <= shown
    return (may_collide or habits.NAMES_THE_RATE in shown) and job.modes.at(optimizer) != "dygraph"


def stays_here(job: Job, optimizer: ast.Call) -> bool:
    """Whether the file steps it, and all else that happens to it is the use of an attribute."""
    parents = (job.source.parent[node] for node in readers(job, optimizer))
    return optimizer in job.optimizers.stepping and all(
        isinstance(parent, ast.Attribute | ast.Compare) for parent in parents
    )


def is_number(job: Job, node: ast.AST, depth: int = 0) -> bool:
    """A setting such as ``args.lr`` counts as one: Paddle raises TypeError if it is not."""

    def are_numbers(*parts: ast.AST) -> bool:
        return all(is_number(job, part, depth + 1) for part in parts)

    if depth > 8:
        return False
    match node:
        case ast.Constant(value=value):
            return isinstance(value, int | float)
        case ast.BinOp(left=a, right=b) | ast.IfExp(body=a, orelse=b):
            return are_numbers(a, b)
        case ast.UnaryOp(operand=operand):
            return are_numbers(operand)
        case ast.Call(func=ast.Name(id=name), args=arguments) if name in _ARITHMETIC:
            return are_numbers(*arguments)
        case ast.Call(func=function):
            if order.path(function) in _CONVERSIONS or job.names.called(node).startswith("math."):
                return True
        case ast.Name():
            made = [job.source.parent[binding] for binding in job.flow.reaching(node)]
            if any(isinstance(m, ast.AugAssign) for m in made):
                made = [job.source.parent[b] for b in job.names.bindings(node.id, node)]
            given = [m.value for m in made if isinstance(m, ast.Assign | ast.AugAssign)]
            if 0 < len(given) == len(made) <= 4:
                return are_numbers(*given)
    values = job.flow.values(node)
    if all(isinstance(value, ast.alias) for value in values):
        return not job.plan.is_alone and not _stores_a_schedule(job, None)
    if values != [node]:
        # Another module may pass or set something else.
        return job.plan.is_alone and are_numbers(*values)
    if _stores_a_schedule(job, None):
        return False
    if isinstance(node, ast.Subscript):
        return isinstance(getattr(node.slice, "value", None), str)
    return isinstance(node, ast.Attribute) and order.path(node.value) != "self"


@once_per_file
def _stores_a_schedule(job: Job, _: None) -> bool:
    """Whether one goes anywhere but to an optimizer or another schedule, as into the settings."""
    if not job.plan.is_alone:
        return habits.MAKES_SCHEDULES in job.module.habits
    parent = job.source.parent
    places = (
        parent[node] for made in job.names.calls(habits.SCHEDULE) for node in readers(job, made)
    )
    calls = (parent[place] if isinstance(place, ast.keyword) else place for place in places)
    return any(not job.names.called(call) for call in calls)


def fetches_tensors(job: Job, run: ast.Call) -> bool:
    """Whether an ``Executor.run`` lists what it fetches, and none of that may be a name."""
    fetch = keyword(run, "fetch_list", 2)
    lists = job.flow.values(fetch) if fetch else []
    if not all(isinstance(listed, ast.List | ast.Tuple) for listed in lists):
        return False
    items = (item for listed in lists for item in getattr(listed, "elts", ()))
    return all(_is_tensor(job, item) for item in items) and not (fetch and is_changed(job, fetch))


def _is_tensor(job: Job, node: ast.AST, depth: int = 0) -> bool:
    def is_one(value: ast.AST) -> bool:
        if isinstance(value, ast.BinOp) and depth < 8:
            return any(_is_tensor(job, side, depth + 1) for side in (value.left, value.right))
        if isinstance(value, ast.Attribute) and value.attr == "name":
            return depth < 8 and _is_tensor(job, value.value, depth + 1)
        return job.names.called(value).startswith("fluid.") or value in _losses(job, None)

    return all(map(is_one, job.flow.values(node)))


@once_per_file
def _losses(job: Job, _: None) -> set[ast.AST]:
    given = (keyword(step, "loss", 0) for step in job.source.method_calls("minimize"))
    return {v for loss in given if isinstance(loss, ast.Name) for v in job.flow.values(loss)}


@once_per_file
def _changed(job: Job, _: None) -> set[ast.AST]:
    return optimizer_uses.changed(job.source, job.flow)


def is_changed(job: Job, listed: ast.AST) -> bool:
    """Whether the file may change this list in place."""
    return not _changed(job, None).isdisjoint(job.flow.values(listed))
