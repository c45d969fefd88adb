"""An optimizer's schedule moves to ``paddle.optimizer.lr``, and gains the ``step()`` it needs."""

import ast
import re
from collections.abc import Container
from string import Formatter

from ..analysis import order
from ..analysis.signatures import Arguments, keyword
from ..analysis.source import is_literal, receiver
from ..errors import Unsure
from ..job import Job
from ..patch import Piece
from .calls import HANDLED

# {name} is an argument, {name:(} one in brackets if need be, and {name:?new} a keyword if given.
_TEMPLATES = {
    "piecewise": "PiecewiseDecay(boundaries={boundaries}, values={values})",
    # fluid counts Noam's steps from 1.
    "noam": "NoamDecay({d_model}, {warmup_steps}{learning_rate:?learning_rate}, last_epoch=0)",
    "exponential": "ExponentialDecay({learning_rate}, "
    "gamma={decay_rate:(} ** (1 / {decay_steps:(}))",
    "exponential staircase": "StepDecay({learning_rate}, int({decay_steps}), gamma={decay_rate})",
    "naturalexp": "NaturalExpDecay({learning_rate}, gamma={decay_rate:(} / {decay_steps:(})",
    "naturalexp staircase": "StepDecay({learning_rate}, int({decay_steps}), "
    "gamma=math.exp(-{decay_rate:(}))",
    "inversetime": "InverseTimeDecay({learning_rate}, gamma={decay_rate:(} / {decay_steps:(})",
    "inversetime staircase": "LambdaDecay({learning_rate}, "
    "lambda n, rate={decay_rate}, every={decay_steps}: 1 / (1 + rate * (n // every)))",
    "polynomial": "PolynomialDecay({learning_rate}, {decay_steps}{end_learning_rate:?end_lr}"
    "{power:?power}{cycle:?cycle})",
    "cosine": "LambdaDecay({learning_rate}, lambda n, every={step_each_epoch}, epochs={epochs}: "
    "(math.cos(n // every * math.pi / epochs) + 1) / 2)",
}
_SCHEDULE = re.compile(r"fluid\.(?:layers\.(\w+)_decay|dygraph\.(\w+)Decay)")
_BASE = "paddle.optimizer.lr.LRScheduler"


def _kind(job: Job, node: ast.AST) -> str | None:
    match = _SCHEDULE.fullmatch(job.names.called(node))
    kind = (match[1] or match[2]).replace("_", "").lower() if match else None
    return kind if kind in _TEMPLATES else None


def _is_number(job: Job, node: ast.AST, depth: int = 0) -> bool:
    """As far as the file shows. Paddle raises TypeError for what turns out to be a Variable."""
    if isinstance(node, ast.BinOp | ast.UnaryOp) and depth < 8:
        operands = (part for part in ast.iter_child_nodes(node) if isinstance(part, ast.expr))
        return all(
            _is_number(job, v, depth + 1) for part in operands for v in job.flow.values(part)
        )
    if isinstance(node, ast.Call):
        return order.is_plain_call(node) or job.names.called(node).startswith("math.")
    return True


def convert(job: Job, optimizer: ast.Call, rate: ast.expr, movable: Container[str]) -> None:
    values = job.flow.values(rate)
    schedules = [v for v in values if isinstance(v, ast.Call) and _kind(job, v)]
    if not all(value in schedules or _is_number(job, value) for value in values):
        raise Unsure("optimizer.variable-rate")
    if not schedules:
        if any(isinstance(value, ast.arg) for value in values):
            job.report(rate, "optimizer.assumed-rate")
        return
    uses = job.optimizers.uses(optimizer)
    steps = [job.source.parent[use] for use in uses if use.attr in ("minimize", "apply_gradients")]
    if not steps or optimizer in job.optimizers.returned:
        raise Unsure("lr-schedule.no-step")
    # A 2.x scheduler would be refused by an optimizer of another branch that stays fluid's.
    for other in job.names.calls(r"fluid\.optimizer\.\w+"):
        given = keyword(other, "learning_rate", 0)
        shares = given and any(value in schedules for value in job.flow.values(given))
        if shares and job.names.called(other) not in movable:
            raise Unsure("lr-schedule.read-elsewhere")
    mode = job.modes.at(steps[0])
    for schedule in schedules:
        _check_private_to(job, schedule, steps)
    if mode is None or (mode == "static" and len(job.optimizers.steps) > 1):
        raise Unsure("lr-schedule.no-step")
    for step in steps:
        assert isinstance(step, ast.Call)
        if job.mark("stepped", step):
            _add_step(job, step, step if mode == "dygraph" else _training_run(job))
    for schedule in schedules:
        if job.mark(HANDLED, schedule):
            if not job.has_mark("named", schedule):
                job.edit.replace(schedule, *_fill(job, schedule))
            job.report(schedule, "lr-schedule.stepped")


def _rates(job: Job, step: ast.AST) -> list[ast.expr | None]:
    """The learning rate of each optimizer that reaches a step."""
    assert isinstance(step, ast.Call)
    reach = job.optimizers.reach(receiver(step))
    if reach.unknown:
        raise Unsure("lr-schedule.no-step")
    calls = (origin.node for origin in reach.built)
    return [keyword(call, "learning_rate", 0) for call in calls if isinstance(call, ast.Call)]


def _check_private_to(job: Job, schedule: ast.Call, steps: list[ast.AST]) -> None:
    """Anything else that reads the schedule, such as a fetch list, expects fluid's kind."""
    source = job.source
    rates = [rate for step in steps for rate in _rates(job, step)]
    for node in (schedule, *source.all(ast.Name), *source.all(ast.Attribute)):
        if isinstance(getattr(node, "ctx", None), ast.Store) or node in rates:
            continue
        parent = source.parent[node]
        call = source.parent[parent] if isinstance(parent, ast.keyword) else parent
        passed_on = (
            isinstance(parent, ast.Assign | ast.IfExp)
            or (isinstance(parent, ast.Return) and job.flow.callers(source.scope(parent)))
            or (isinstance(call, ast.Call) and job.flow.callee(call))
        )
        if not passed_on and schedule in job.flow.values(node):
            raise Unsure("lr-schedule.read-elsewhere")


def _fill(job: Job, schedule: ast.Call) -> list[Piece]:
    kind, arguments = _kind(job, schedule), job.arguments(schedule)
    assert kind
    stairs = arguments.get("staircase", ast.Constant(False))
    usual = {"begin": int(kind == "noam"), "step": 1}
    if not isinstance(stairs, ast.Constant) or not all(
        is_literal(arguments[name], value) for name, value in usual.items() if name in arguments
    ):
        raise Unsure("optimizer.variable-rate")
    base = arguments.get("learning_rate")
    if base and not all(_is_number(job, value) for value in job.flow.values(base)):
        raise Unsure("optimizer.variable-rate")
    return _render(job, _TEMPLATES[f"{kind} staircase" if stairs.value else kind], arguments)


def _render(job: Job, template: str, arguments: Arguments) -> list[Piece]:
    pieces: list[Piece] = ["paddle.optimizer.lr."]
    for text, name, form, _ in Formatter().parse(template):
        pieces.append(text)
        optional = bool(form) and str(form).startswith("?")
        if name in arguments:
            pieces += [
                f", {str(form)[1:]}=" * optional,
                *job.edit.copy(arguments[name], form == "("),
            ]
        elif name and not optional:
            raise Unsure("optimizer.variable-rate")
    return pieces


def _training_run(job: Job) -> ast.Call:
    """The one ``Executor.run`` that is not of a startup program."""
    runs = []
    for call in job.source.method_calls("run"):
        program = keyword(call, "program", 0)
        if not program or not re.search("start", ast.unparse(program), re.IGNORECASE):
            runs.append(call)
    if len(runs) != 1 or not order.loops(job.source, runs[0]):
        raise Unsure("lr-schedule.no-step")
    program = keyword(runs[0], "program", 0)
    made = [ast.unparse(value) for value in job.flow.values(program)] if program else []
    if not all(re.search(r"(\bProgram|main_program)\(\)$", text) for text in made):
        raise Unsure("lr-schedule.no-step")
    return runs[0]


def _add_step(job: Job, step: ast.Call, at: ast.Call) -> None:
    source = job.source
    statement, rates = source.statement(at), _rates(job, step)
    if getattr(statement, "value", None) is None or isinstance(statement, ast.Return):
        raise Unsure("lr-schedule.no-step")
    values = [value for rate in rates if rate for value in job.flow.values(rate)]
    always = all(rates) and all(_kind(job, value) for value in values)
    first = rates[0]
    name = order.path(first) if first else None
    if name and all(r and order.path(r) == name and _names_it(job, r, at) for r in rates):
        pass
    elif (
        len(rates) == 1
        and isinstance(first, ast.Call)
        and _kind(job, first)
        and _can_name(job, first, at)
    ):
        name = job.fresh_name("scheduler", at)
        job.edit.before(source.statement(first), [f"{name} = ", *_fill(job, first)])
        job.edit.replace(first, name)
        job.mark("named", first)
    elif (holder := order.path(receiver(step))) and source.scope(at) is source.scope(step):
        name = f"{holder}._learning_rate"
        job.report(step, "lr-schedule.private")
    else:
        raise Unsure("lr-schedule.no-step")
    if always and len(rates) == 1:
        job.edit.after(statement, [f"{name}.step()"])
    else:
        test = f"if isinstance({name}, {_BASE}):"
        job.edit.after(statement, [test], [f"{source.indent_unit}{name}.step()"])


def _can_name(job: Job, schedule: ast.expr, at: ast.AST) -> bool:
    source = job.source
    return order.dominates(source, source.statement(schedule), at)


def _names_it(job: Job, rate: ast.expr, at: ast.AST) -> bool:
    """Whether the rate's name still means the same object at the step."""
    source = job.source
    if isinstance(rate, ast.Attribute):
        setters = {source.scope(store) for store in job.flow.stores(rate)}
        return job.flow.owner(rate) is job.flow.owner(at) and setters == {source.scope(rate)}
    assert isinstance(rate, ast.Name)
    bindings = job.names.bindings(rate.id, rate)
    return bindings == job.names.bindings(rate.id, at) and all(
        source.scope(b) is source.scope(rate) and source.start(b) < source.start(rate)
        for b in bindings
    )
