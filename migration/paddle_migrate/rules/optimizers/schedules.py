"""A schedule becomes a scheduler of ``paddle.optimizer.lr``, with the ``step()`` that it needs."""

import ast
import re
from dataclasses import replace
from functools import cache
from itertools import takewhile

from ...analysis import habits, order
from ...analysis.signatures import keyword
from ...job import Job
from ...mapping import loader, templates
from ...mapping.conditions import Site
from ...mapping.loader import Form, Row
from ...text.patch import Piece
from ...text.source import receiver
from . import proofs

_CHECKPOINTS = r"fluid\.(save|load|set_program_state|io\.(save|load)_(persistables|vars))"
_SEES_THE_COUNT = ("state_dict", "current_step_lr")
_RUNS_A_PROGRAM = ("train_from_dataset", "infer_from_dataset")
_EMPTY = "fluid.core.EOFException"
_PLAIN_STATEMENTS = (ast.Expr, ast.Assign, ast.AugAssign, ast.AnnAssign)
_EAGER = (ast.Call, ast.keyword, ast.Starred, ast.Subscript, ast.Attribute, ast.BinOp, ast.Tuple)
_BASE = "paddle.optimizer.lr.LRScheduler"


def _periodic(factor: str) -> tuple[str, str]:
    """The schedulers named for these formulas refuse fractions of a step and a rate of 1."""
    factor = factor.format("(n // every if staircase else n / every)")
    function = f"lambda n, rate=decay_rate, every=decay_steps: {factor}"
    return "is_literal('staircase')", f"LambdaDecay(learning_rate, {function})"


# By the function and the class of fluid: when to write what.
_SCHEDULERS = {
    ("piecewise_decay", "PiecewiseDecay"): (
        ("elements('boundaries')", "PiecewiseDecay(boundaries=boundaries, values=values)"),
        ("True", "piecewise_scheduler(boundaries, values)"),
    ),
    # fluid counts Noam's steps from 1.
    ("noam_decay", "NoamDecay"): (
        ("True", "NoamDecay(d_model, warmup_steps, learning_rate=learning_rate, last_epoch=0)"),
    ),
    ("exponential_decay", "ExponentialDecay"): (
        (
            "staircase and type(decay_steps) is int and decay_rate < 1",
            "StepDecay(learning_rate, decay_steps, gamma=decay_rate)",
        ),
        _periodic("rate ** {}"),
    ),
    ("natural_exp_decay", "NaturalExpDecay"): (_periodic("math.exp(-rate * {})"),),
    ("inverse_time_decay", "InverseTimeDecay"): (_periodic("1 / (1 + rate * {})"),),
    ("polynomial_decay", "PolynomialDecay"): (
        (
            "type(decay_steps) is int and power > 0",
            "PolynomialDecay(learning_rate, decay_steps, end_lr=end_learning_rate, power=power, "
            "cycle=cycle)",
        ),
    ),
    ("cosine_decay", "CosineDecay"): (
        (
            "True",
            "LambdaDecay(learning_rate, lambda n, every=step_each_epoch, total=epochs: "
            "(math.cos(n // every * math.pi / total) + 1) / 2)",
        ),
    ),
}


@cache
def _scheduler_rows() -> dict[str, Row]:
    found = {}
    for (function, cls), listed in _SCHEDULERS.items():
        forms = [
            Form("paddle.optimizer.lr." * new[0].isupper() + new, when) for when, new in listed
        ]
        for api in (f"fluid.layers.{function}", f"fluid.dygraph.{cls}"):
            row = loader.rows()[api]
            # A `begin` that has no default must be 0.
            first = "begin == 0 and " * (row.defaults.get("begin", 0) is None)
            found[api] = replace(row, forms=tuple(replace(f, when=first + f.when) for f in forms))
    return found


def is_schedule(job: Job, node: ast.AST) -> bool:
    return bool(re.fullmatch(habits.SCHEDULE, job.names.called(node)))


def step_by_hand(job: Job, optimizer: ast.Call, rate: ast.expr) -> None:
    """Raises Unsure unless the rate is a schedule whose count nothing else reads or restores."""
    values, uses = job.flow.values(rate), job.optimizers.uses(optimizer)
    schedules = [v for v in values if isinstance(v, ast.Call) and is_schedule(job, v)]
    if not schedules or not all(proofs.is_number(job, v) for v in values if v not in schedules):
        raise proofs.unproven()
    if not job.plan.is_alone or any(use.attr in _SEES_THE_COUNT for use in uses):
        raise proofs.unproven()
    steps = [job.source.parent[use] for use in uses if use.attr in ("minimize", "apply_gradients")]
    if not steps or not all(isinstance(step, ast.Call) for step in steps):
        raise proofs.unproven()
    mode = job.modes.at(steps[0])
    if mode != "dygraph" and (
        mode is None or len(job.optimizers.steps) > 1 or _shares_the_count(job, schedules)
    ):
        raise proofs.unproven()
    # Anything else that reads the schedule, such as a fetch list, expects fluid's kind.
    rates = [rate for step in steps for rate in _rates(job, step)]
    if any(node not in rates for made in schedules for node in proofs.readers(job, made)):
        raise proofs.unproven()
    named: dict[ast.AST, str] = {}
    for step in steps:
        assert isinstance(step, ast.Call)
        _add_step(job, step, step if mode == "dygraph" else _training_run(job, step), named)
    for schedule in schedules:
        if not job.is_claimed(schedule):
            job.edit.replace(schedule, *_fill(job, schedule))
            job.claim(schedule)
        job.report(schedule, "lr-schedule.stepped")


def _shares_the_count(job: Job, schedules: list[ast.Call]) -> bool:
    """In a static graph it is a variable, which checkpoints hold and all schedules read."""
    counting = job.names.calls(r"fluid\.layers\.(\w+_(decay|warmup)|\w+_step_counter)")
    by_name = job.source.method_calls("find_var", "var", "list_vars") or job.names.calls(
        r"fluid\.(Scope|scope_guard|global_scope|_get_var)"
    )
    return bool(by_name or job.names.calls(_CHECKPOINTS) or set(counting) - set(schedules))


def _rates(job: Job, step: ast.AST) -> list[ast.expr | None]:
    """The learning rate of each optimizer that reaches a step."""
    assert isinstance(step, ast.Call)
    calls = (origin.node for origin in job.optimizers.reach(receiver(step)).built)
    return [keyword(call, "learning_rate", 0) for call in calls if isinstance(call, ast.Call)]


def _fill(job: Job, schedule: ast.Call) -> list[Piece]:
    row = _scheduler_rows().get(job.names.called(schedule))
    if row is None:
        raise proofs.unproven()
    site = Site(job, schedule, row)
    base = site.given.get("learning_rate")
    if base and not proofs.is_number(job, base):
        raise proofs.unproven()
    return templates.fill(site, site.form())


def _training_run(job: Job, step: ast.Call) -> ast.Call:
    """The one ``Executor.run`` that is not of a startup program. That must not run again."""
    source = job.source
    guarded = (keyword(c, "startup_program", 1) for c in job.names.calls(r"fluid\.program_guard"))
    startups = {value for given in guarded if given for value in job.flow.values(given)}
    startups.update(job.names.calls(r"fluid\.default_startup_program"))
    mains = job.names.calls(r"fluid\.(Program|default_main_program)")
    runs, starts = [], []
    for call in source.method_calls("run"):
        program = keyword(call, "program", 0)
        made = job.flow.values(program) if program else []
        if made and startups.issuperset(made):
            starts.append(call)
        elif all(value in mains for value in made):
            runs.append(call)
        else:
            raise proofs.unproven()
    if len(runs) != 1 or not order.loops(source, runs[0]) or source.method_calls("clone"):
        raise proofs.unproven()
    if len(starts) != 1 or order.loops(source, starts[0]):
        raise proofs.unproven()
    if source.scope(starts[0]) is not source.scope(step) or not proofs.fetches_tensors(
        job, runs[0]
    ):
        raise proofs.unproven()
    is_passed_on = len(job.flow.attributes["run"]) > len(runs) + len(starts)
    if is_passed_on or source.method_calls(*_RUNS_A_PROGRAM) or keyword(runs[0], "use_prune", 9):
        raise proofs.unproven()
    return runs[0]


def _runs_once(job: Job, call: ast.Call) -> bool:
    """Whether its statement makes the call exactly once, and then goes on to the next."""
    statement = job.source.statement(call)
    around = takewhile(lambda node: node is not statement, job.source.ancestors(call))
    return isinstance(statement, _PLAIN_STATEMENTS) and all(isinstance(n, _EAGER) for n in around)


def _add_step(job: Job, step: ast.Call, at: ast.Call, named: dict[ast.AST, str]) -> None:
    """``named`` holds the variables that earlier steps have given to schedules."""
    source = job.source
    statement, rates = source.statement(at), _rates(job, step)
    if not _runs_once(job, at):
        raise proofs.unproven()
    values = [value for rate in rates if rate for value in job.flow.values(rate)]
    always = all(rates) and all(is_schedule(job, value) for value in values)
    first = rates[0]
    name = order.path(first) if first else None
    if name and all(r and order.path(r) == name and _names_it(job, r, at) for r in rates):
        pass
    elif (
        len(rates) == 1
        and isinstance(first, ast.Call)
        and is_schedule(job, first)
        and _can_name(job, first, at)
    ):
        if first not in named:
            named[first] = job.fresh_name("scheduler", at)
            job.edit.before(source.statement(first), [f"{named[first]} = ", *_fill(job, first)])
            job.edit.replace(first, named[first])
            job.claim(first)
        name = named[first]
    elif (holder := order.path(receiver(step))) and source.scope(at) is source.scope(step):
        name = f"{holder}._learning_rate"
        job.report(step, "lr-schedule.private")
    else:
        raise proofs.unproven()
    lines = [[f"{name}.step()"]]
    if not always or len(rates) > 1:
        lines = [[f"if isinstance({name}, {_BASE}):"], [f"{source.indent_unit}{name}.step()"]]
    job.edit.after(statement, *lines)
    # fluid also counted the run that found its reader empty.
    for block in order.chain(source, at) if at is not step else ():
        for handler in getattr(block, "handlers", ()):
            if job.names.api(handler.type) == _EMPTY:
                job.edit.before(handler.body[0], *lines)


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
