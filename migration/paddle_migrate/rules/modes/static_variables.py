"""What fluid did to the variables of a static graph, and today's Paddle does not."""

import ast
import re

from ...analysis import habits, order
from ...analysis.flow import MOST
from ...analysis.mode import GRADIENTS
from ...analysis.signatures import keyword
from ...errors import Unsure
from ...imports import below_imports
from ...job import Job, rule
from ...text.source import is_literal, receiver

# Layers that have parameters keep their names. Other results are named after an operator.
_RESULT = re.compile(r"(?!(\w+_)?(fc|conv2d|batch_norm|embedding)_\d)[a-z]\w*_\d+\.tmp_\d+(@GRAD)?")


@rule()
def fix(job: Job) -> None:
    if not job.is_old:
        return
    for call in job.names.calls(r"fluid\.layers\.reshape"):
        in_place = keyword(call, "inplace", 4)
        if in_place and not is_literal(in_place, False) and job.modes.at(call) != "dygraph":
            _reshape_input(job, call, in_place)
    thawed = _thawed(job)
    for flag in thawed if job.is_1x or job.gains("attr_stops_gradient") else ():
        _unfreeze(job, flag)
    if job.gains("spreads_stop_gradient") and not job.flow.calls_named("keep_gradient_paths"):
        _keep_paths(job, [*(flag for flag in thawed if _is_late(job, flag)), *cut_paths(job)])
    for text in job.source.all(ast.Constant) if ".tmp_" in job.source.code else ():
        if isinstance(text.value, str) and _RESULT.fullmatch(text.value):
            job.report(text, "static-variable.generated-name", name=text.value)
    _report_reused_names(job)
    if job.releases[0].clones_only_the_loss and habits.CLONES_LATE in job.module.habits:
        for counter in job.names.calls(r"fluid\.layers\..*_step_counter"):
            job.report(counter, "static-variable.counted-tests")


def _report_reused_names(job: Job) -> None:
    """A program that was built under ``unique_name.guard``, and is added to without it."""
    source = job.source
    fresh = {source.statement(call) for call in job.names.calls(r"fluid\.unique_name\.guard")}
    around = {outer for statement in fresh for outer in source.ancestors(statement)}
    guarded: set[ast.AST] = set()
    for guard in sorted(
        job.names.calls(r"fluid\.program_guard") if fresh else (), key=source.start
    ):
        block, program = source.statement(guard), keyword(guard, "main_program", 0)
        made = job.flow.values(program) if program else []
        clones = (
            m for m in made if isinstance(m, ast.Call) and getattr(m.func, "attr", "") == "clone"
        )
        originals = (value for clone in clones for value in job.flow.values(receiver(clone)))
        if block in around or not fresh.isdisjoint([block, *source.ancestors(block)]):
            guarded.update(made)
        elif not guarded.isdisjoint([*made, *originals]):
            job.report(guard, "static-variable.reused-names")


def _reshape_input(job: Job, call: ast.Call, in_place: ast.expr) -> None:
    """The result was the input variable itself."""
    source, given = job.source, keyword(call, "x", 0)
    statement = source.statement(call)
    if not given or not (name := order.path(given)) or not _is_read_later(job, given, statement):
        return
    result = getattr(statement, "targets", [None])[0]
    is_whole = getattr(statement, "value", None) is call and not keyword(call, "act", 3)
    if is_whole and is_literal(in_place, True) and job.modes.at(call) == "static":
        if isinstance(statement, ast.Expr):
            job.edit.insert(source.start(statement), f"{name} = ")
            return job.report(call, "static-variable.reshaped", name=name)
        if result and source.owns_lines(statement) and (new := order.path(result)):
            job.edit.after(statement, [f"{name} = {new}"])
            return job.report(call, "static-variable.reshaped", name=name)
    job.report(call, "static-variable.maybe-reshaped", name=name)


def _is_read_later(job: Job, given: ast.expr, statement: ast.stmt) -> bool:
    source = job.source
    if order.path(given) in order.writes(statement):
        return False
    if not isinstance(given, ast.Name):
        return True
    made = set(job.flow.reaching(given))
    later = [use for use in job.names.uses(given) if order.precedes(source, statement, use)]
    return len(later) > MOST or any(made.intersection(job.flow.reaching(use)) for use in later)


def _stores(job: Job, attribute: str, closed: bool) -> list[ast.Attribute]:
    """Where a static graph's variable may be given the other value than ``closed``."""
    return [
        flag
        for flag in job.flow.attributes[attribute]
        if isinstance(flag.ctx, ast.Store)
        and order.path(flag.value) != "self"
        and not is_literal(getattr(job.source.statement(flag), "value", None), closed)
        and job.modes.at(flag) == "static"
    ]


def cut_paths(job: Job) -> list[ast.AST]:
    """The places that may want the gradient of a tensor that was computed from constants alone."""
    found: list[ast.AST] = [f for f in _stores(job, "stop_gradient", True) if _is_late(job, f)]
    found += job.names.calls(GRADIENTS)
    for call in job.names.calls(r"(fluid\.layers|paddle)\.assign"):
        written = keyword(call, "output", 1)
        made = map(job.names.called, job.flow.values(written) if written else ())
        if (
            any(api.endswith(".create_parameter") for api in made)
            and job.modes.at(call) == "static"
        ):
            steps = job.optimizers.steps[:MOST]
            found += [call] * (not any(order.precedes(job.source, s, call) for s in steps))
    return found


def _thawed(job: Job) -> list[ast.Attribute]:
    flags = _stores(job, "trainable", False)
    if flags and job.plan.is_alone:
        return flags if any(k.arg == "trainable" for k in job.source.all(ast.keyword)) else []
    return flags


def _is_late(job: Job, flag: ast.Attribute) -> bool:
    """Whether an operator may have used the tensor since it was made."""
    source, name = job.source, flag.value
    made = job.flow.reaching(name) if isinstance(name, ast.Name) else []
    if not isinstance(name, ast.Name) or len(made) != 1:
        return True
    if not job.names.called(getattr(source.parent[made[0]], "value", name)):
        return True
    earlier = (use for use in job.names.uses(name) if source.start(use) < source.start(name))
    return any(not isinstance(source.parent[use], ast.Attribute) for use in earlier)


def _keep_paths(job: Job, flags: list[ast.AST]) -> None:
    if not flags:
        return
    uses = [node for node, _ in job.names.references if not job.names.is_alias(node)]
    try:
        with job.atomic():
            line = f"{job.helper('keep_gradient_paths')}()"
            job.edit.before(below_imports(job.source, [*uses, *flags]), [line])
            key = "paths-kept"
    except Unsure:
        key = "paths-cut"
    for flag in flags:
        job.report(flag, f"static-variable.{key}")


def _unfreeze(job: Job, flag: ast.Attribute) -> None:
    """``ParamAttr(trainable=False)`` now sets ``stop_gradient`` too, which stays."""
    statement, name = job.source.statement(flag), order.path(flag.value)
    if name and any(order.path(s.value) == name for s in job.flow.attributes["stop_gradient"]):
        return
    if name and isinstance(statement, ast.Assign) and job.source.owns_lines(statement):
        job.edit.after(statement, [f"{name}.stop_gradient = not {name}.trainable"])
        return job.report(flag, "static-variable.unfrozen")
    job.report(flag, "static-variable.still-frozen")
