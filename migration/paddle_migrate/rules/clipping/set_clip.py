"""``set_gradient_clip`` becomes ``grad_clip=`` on every optimizer that it reached."""

import ast
from collections import Counter, defaultdict
from contextlib import suppress

from ...analysis import habits, order
from ...analysis.flow import Origin
from ...analysis.signatures import keyword
from ...errors import Unsure
from ...job import Job, rule
from ...text.patch import Piece
from ...text.source import Function, is_none, receiver
from . import across_files, kinds, partial_clip, placement
from .set_clip_reach import Setting, Step, later_steps, may_reach_further, read, steps_in, why_dead

_Pairs = list[tuple[Origin, ast.AST]]


@rule(across_files.fix)
def fix(job: Job) -> None:
    calls = [c for c in job.names.calls(r"fluid\.clip\.set_gradient_clip") if not job.is_claimed(c)]
    if not job.releases[0].is_1x:
        return _keep_on_parameters(job, calls)
    if job.target.has_fluid or not job.plan.programs.in_static:
        return _move_all(job, calls)
    # In a project's static graph the parameters can still carry a clip, wherever it is read.
    with suppress(Unsure), job.atomic():
        _move_all(job, calls)
        if any(note.key.startswith("clip-unsure.") for note in job.notes):
            raise Unsure("")
        return
    for call in calls:
        job.edit.rename(call, job.helper("clip_parameters"))
        job.claim(call)
        is_same = job.releases[0].optimizers_take_a_clip
        job.report(
            call, f"set-gradient-clip.{'on-parameters' if is_same else 'on-every-parameter'}"
        )


def _keep_on_parameters(job: Job, calls: list[ast.Call]) -> None:
    """2.x read the clips of parameters as the old IR still does, ``need_clip`` flags and all."""
    if job.is_2x and job.gains("has_new_ir"):
        calls = [*calls, *job.names.calls(r"paddle\.nn\.clip\.set_gradient_clip")]
    for call in calls:
        job.edit.rename(call, job.helper("clip_parameters"))
        job.claim(call)
        job.report(call, "set-gradient-clip.on-parameters")


def _move_all(job: Job, calls: list[ast.Call]) -> None:
    on_parameters = [v for given in habits.attr_clips(job.names) for v in job.flow.values(given)]
    settings = []
    for call in calls:
        with job.attempt(call):
            if not all(is_none(value) for value in on_parameters):
                raise Unsure("partial-clip.unknown")
            settings.append(read(job, call))
    by_scope = defaultdict(list)
    for setting in sorted(settings, key=lambda setting: job.source.start(setting.at)):
        by_scope[job.source.scope(setting.at)].append(setting)
    reached = {scope: {step.call for step in steps_in(job, scope)} for scope in by_scope}
    # A step that calls in two functions may both clip is beyond us.
    claims = Counter(step for steps in reached.values() for step in steps)
    for scope, group in by_scope.items():
        with job.attempt(*(setting.call for setting in group)):
            if len(settings) < len(calls) or any(claims[step] > 1 for step in reached[scope]):
                raise Unsure("clip-unsure.several")
            _migrate(job, scope, group)


def _migrate(job: Job, scope: ast.AST, settings: list[Setting]) -> None:
    source = job.source
    groups: dict[tuple[Step, ...], list[Setting]] = defaultdict(list)
    for setting in settings:
        if may_reach_further(job, setting):
            raise Unsure("clip-unsure.further")
        steps = later_steps(job, setting, settings)
        reasons = {why_dead(job, setting, step) for step in steps}
        earlier = any(order.precedes(source, s.at, setting.at) for s in steps_in(job, scope))
        if earlier and order.loops(source, setting.at) and not steps:
            raise Unsure("clip-unsure.order")
        if len(reasons) > 1:
            raise Unsure("clip-unsure.order")
        if reason := next(iter(reasons), None):
            _bury(job, setting, reason)
        elif not steps and later_steps(job, setting, []):
            _bury(job, setting, "dead-clip.overridden")
        elif not steps and earlier and not _builds_later(job, setting):
            _bury(job, setting, "dead-clip.too-late")
        else:
            groups[tuple(steps)].append(setting)
    claimed = [step for steps_of_group in groups for step in steps_of_group]
    if len(claimed) > len(set(claimed)):
        raise Unsure("clip-unsure.several")
    for shared, group in groups.items():
        _attach(job, group, list(shared))


def _builds_later(job: Job, setting: Setting) -> bool:
    calls = job.names.calls(r"fluid\.optimizer\.\w+")
    return any(order.precedes(job.source, setting.at, call) for call in calls)


def _bury(job: Job, setting: Setting, reason: str) -> None:
    job.edit.remove(job.source.statement(setting.call))
    _ignore_need_clip(job, setting)
    job.discard(setting.call)
    job.report(setting.call, reason)


def _ignore_need_clip(job: Job, setting: Setting) -> list[ast.expr]:
    """1.8.5 consults ``need_clip`` only when the clip is an optimizer's own."""
    tests = []
    for clip in job.flow.values(setting.clip):
        if isinstance(clip, ast.Call) and kinds.method(job, clip):
            test = job.arguments(clip).get("need_clip")
            if test and not is_none(test):
                given = (keyword(call, "grad_clip") for call in job.source.all(ast.Call))
                if any(value and clip in job.flow.values(value) for value in given):
                    raise Unsure("need-clip.unplaced")
                job.discard(test)
                tests.append(test)
    return tests


def _attach(job: Job, settings: list[Setting], steps: list[Step]) -> None:
    if any(setting.listed for setting in settings) and len(settings) > 1:
        raise Unsure("partial-clip.unknown")
    reaches = [job.optimizers.reach(receiver(step.call)) for step in steps]
    unknown = any(reach.unknown for reach in reaches)
    message = "set-gradient-clip.moved"
    if not steps:
        _to_returned(job, settings)
        message = "set-gradient-clip.returned"
    elif unknown or not _try_constructors(job, settings, steps):
        _to_attribute(job, settings, steps)
        message = "private-clip.unknown" if unknown else "private-clip.known"
    elif any(reach.wrapped for reach in reaches):
        message = "set-gradient-clip.wrapped"
    elif any(ast.unparse(step.call.func).endswith("apply_gradients") for step in steps):
        message = "set-gradient-clip.by-hand"
    for setting in settings:
        job.report(setting.call, message)
        if setting.listed:
            job.report(setting.listed, f"partial-clip.{'all' if job.is_18() else 'last'}")
        for test in _ignore_need_clip(job, setting):
            job.report(test, "dead-clip.need-clip")


def _value(job: Job, setting: Setting) -> list[Piece]:
    clip = job.edit.copy(setting.clip)
    if setting.listed is None:
        return clip
    return partial_clip.wrap(job, clip, job.edit.copy(setting.listed))


def _to_returned(job: Job, settings: list[Setting]) -> None:
    """The function builds an optimizer and returns it, for a step in another file."""
    scope = job.source.scope(settings[0].call)
    exits = [r for r in job.flow.returns(scope) if order.precedes(job.source, settings[0].call, r)]
    origins = []
    for node in exits:
        parts = getattr(node.value, "elts", [node.value]) if node.value else []
        found = [reach for reach in map(job.optimizers.reach, parts) if reach.built]
        if len(found) != 1 or found[0].unknown:
            raise Unsure("clip-unsure.no-optimizer")
        origins += found[0].built
    if not origins or any(setting.at is not setting.call for setting in settings):
        raise Unsure("clip-unsure.no-optimizer")
    _place(job, settings, [(o, placement.carrier(job, o, scope)) for o in origins], list(exits))


def _try_constructors(job: Job, settings: list[Setting], steps: list[Step]) -> bool:
    source = job.source
    entries = [(o, s) for s in steps for o in job.optimizers.reach(receiver(s.call)).built]
    ours = {step.call for step in steps}
    if any(not ours.issuperset(job.optimizers.steps_of(origin)) for origin, _ in entries):
        return False
    inner, outer = source.scope(settings[0].call), source.scope(settings[0].at)
    with suppress(Unsure), job.atomic():
        if inner is not outer and all(source.scope(o.node) is inner for o, _ in entries):
            exits: list[ast.AST] = [*job.flow.returns(inner)]
            _place(job, settings, [(origin, origin.node) for origin, _ in entries], exits)
        else:
            pairs: _Pairs = [(o, placement.carrier(job, o, outer, s.at)) for o, s in entries]
            _place(job, settings, pairs, [step.at for step in steps])
        return True
    with suppress(Unsure), job.atomic():
        # A constant needs no route, provided that the constructor serves nobody else.
        homes = (source.scope(origin.node) for origin, _ in entries)
        if all(len(job.flow.callers(home)) <= 1 for home in homes):
            direct = [(origin, origin.node) for origin, _ in entries]
            if _inline(job, settings, [call for _, call in direct], [step.at for step in steps]):
                placement.give(job, direct, _value(job, settings[0]))
                return True
    return False


def _always_runs(job: Job, setting: Setting, ends: list[ast.AST]) -> bool:
    source = job.source
    if setting.at is not setting.call and source.scope(ends[0]) is source.scope(setting.at):
        scope = source.scope(setting.call)
        skipped = any(source.start(r) < source.start(setting.call) for r in job.flow.returns(scope))
        nested = order.chain(source, setting.call)[:-1]
        if skipped or not all(isinstance(statement, ast.With) for statement in nested):
            return False
        return all(order.dominates(source, setting.at, end) for end in ends)
    return all(order.dominates(source, setting.call, end) for end in ends)


def _inline(job: Job, settings: list[Setting], places: list[ast.AST], ends: list[ast.AST]) -> bool:
    """Remove the one call if its clip can be written out at each of the places."""
    setting = settings[0]
    parts = [setting.clip, *filter(None, [setting.listed])]
    fits = (
        len(settings) == 1
        and bool(ends)
        and _always_runs(job, setting, ends)
        and all(placement.is_same_at(job, p, setting.call, at) for p in parts for at in places)
    )
    if fits:
        job.edit.remove(job.source.statement(setting.call))
    return fits


def _place(job: Job, settings: list[Setting], pairs: _Pairs, ends: list[ast.AST]) -> None:
    source = job.source
    calls = list(dict.fromkeys(call for _, call in pairs))
    brief = len(calls) == 1 or order.path(settings[0].clip)
    if brief and _inline(job, settings, calls, ends):
        return placement.give(job, pairs, _value(job, settings[0]))
    name, statements = _to_variable(job, settings, ends, calls)
    for statement in statements:
        if earlier := [call for call in calls if order.precedes(source, call, statement)]:
            own, other = order.diverge(source, min(earlier, key=source.start), statement)
            passed = [own[0], *order.between(source, own[0], other[0]), other[0]]
            placement.hoist(job, {name}, passed, dict.fromkeys(statements, name))
    placement.give(job, pairs, [name])


def _to_variable(
    job: Job, settings: list[Setting], ends: list[ast.AST], readers: list[ast.AST]
) -> tuple[str, list[ast.stmt]]:
    """Turn each call into an assignment in the scope of the ``ends``."""
    source = job.source
    if not ends:
        raise Unsure("clip-unsure.no-optimizer")
    scope = source.scope(ends[0])
    name = job.fresh_name("grad_clip", ends[0])
    sites = list(dict.fromkeys(s.call if source.scope(s.call) is scope else s.at for s in settings))
    for site in sites:
        if inner := [s for s in settings if s.at is site and s.call is not site]:
            _return_it(job, inner, name)
    for setting in (s for s in settings if s.call in sites):
        job.edit.replace(setting.call, f"{name} = ", *_value(job, setting))
    if not any(all(order.dominates(source, site, end) for end in ends) for site in sites):
        early = [*sites, *(r for r in readers if source.start(r) < source.start(sites[-1]))]
        tops = [order.diverge(source, node, end)[0] for node in early for end in ends]
        first = min((top[0] for top in tops if top), key=source.start)
        if not all(order.dominates(source, first, e) or source.inside(e, first) for e in ends):
            raise Unsure("clip-unsure.cannot-move")
        job.edit.before(first, [f"{name} = None"])
    return name, [source.statement(site) for site in sites]


def _return_it(job: Job, settings: list[Setting], name: str) -> None:
    """A function that only set the clip now returns it."""
    source, call = job.source, settings[0].at
    function = source.scope(settings[0].call)
    assert isinstance(function, Function)
    alone = isinstance(source.parent[call], ast.Expr)
    if not alone or job.flow.returns(function) or not source.owns_lines(function.body[-1]):
        raise Unsure("clip-unsure.cannot-move")
    job.edit.prefix(call, f"{name} = ")
    if len(settings) == 1 and source.parent[settings[0].call] is function.body[-1]:
        return job.edit.replace(settings[0].call, "return ", *_value(job, settings[0]))
    own = job.fresh_name("grad_clip", settings[0].call)
    job.edit.before(order.chain(source, settings[0].call)[0], [f"{own} = None"])
    for setting in settings:
        job.edit.replace(setting.call, f"{own} = ", *_value(job, setting))
    indent = source.indent(function.body[-1])
    job.edit.insert(source.line_end(function), source.newline, indent, f"return {own}")


def _to_attribute(job: Job, settings: list[Setting], steps: list[Step]) -> None:
    if any(step.at is not step.call for step in steps):
        raise Unsure("clip-unsure.cannot-move")
    ends: list[ast.AST] = [step.call for step in steps]
    value: list[Piece]
    if len(ends) == 1 and _inline(job, settings, ends, ends):
        value = _value(job, settings[0])
    else:
        value = [_to_variable(job, settings, ends, [])[0]]
    for step in steps:
        built = job.optimizers.reach(receiver(step.call)).built
        shared = any(other not in ends for o in built for other in job.optimizers.steps_of(o))
        placement.set_privately(job, step.call, value, reset=shared)
