"""Follows every path through the outlines of some files, from each function that starts one."""

from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from functools import reduce

from . import events as e
from .calls import Calls, Key, Resolver
from .effects import Effects
from .state import Evaluation, State, join
from .verdicts import Training, Verdict

Exits = dict[str, State | None]
"""The state at each kind of jump out of the block that is being followed."""
_MOST_STATES = 32
"""A function that is entered in more different states is followed once, in all of them."""
_DEEPEST = 40


def follow(
    outlines: Mapping[str, e.Outline], resolve: Resolver, imported: Container[str] = ()
) -> dict[str, Training]:
    """A file that is not ``imported`` has no part in the programs that other files start."""
    found = list(outlines.values())
    effects = Effects(any(o.trains_several for o in found), any(o.has_own_decay for o in found))
    if any(outline.trains_or_switches for outline in found):
        _Walk(outlines, Calls(outlines, resolve), effects, imported).start()
    by_file: dict[str, dict[e.Site, set[Verdict]]] = defaultdict(dict)
    for (file, site), verdicts in effects.verdicts.items():
        by_file[file][site] = verdicts
    given = set[Verdict]().union(*effects.verdicts.values())
    splits = {Verdict.UNDONE, Verdict.NO_TRAINING, Verdict.CUTS_THE_GRAPH}
    flags = (
        not any(outline.runs_several for outline in found) and not given & splits,
        any(outline.has_batch_norm for outline in found),
        any(outline.has_untrainable for outline in found),
        Verdict.KEEPS_ITS_GRADIENT in given,
    )
    return {file: Training(by_file[file], *flags) for file in outlines}


def _joined(states: Iterable[State | None]) -> State | None:
    return reduce(join, states, None)


class _Walk:
    def __init__(
        self,
        outlines: Mapping[str, e.Outline],
        calls: Calls,
        effects: Effects,
        imported: Container[str],
    ) -> None:
        self._imported = imported
        self._outlines, self._calls, self._effects = outlines, calls, effects
        self._results: dict[Key, dict[State, tuple[State | None, State | None]]] = defaultdict(dict)
        self._entries: dict[Key, list[State]] = defaultdict(list)
        """The states in which the current program has entered each function."""
        self._active: list[Key] = []
        methods = (name for outline in outlines.values() for name, _ in outline.methods)
        self._clears_its_own_way = "clear_gradients" in methods

    def start(self) -> None:
        """Each module's body runs once. A function that nothing is seen to call may run often."""
        keys = sorted(key for key in self._calls.acting if not isinstance(key, e.Call))
        for key in (key for key in keys if key[1] == e.BODY):
            self._entries.clear()
            self._enter(key, State(), {})
        called = {
            callee
            for file, number in keys
            for call in self._outlines[file].calls.get(number, ())
            for callee in self._calls.choices(file, call)
        }
        for file, number in sorted(keys, key=called.__contains__):
            if (file, number) not in self._results:
                self._entries.clear()
                self._loop(file, (e.Call(function=number),), State(), {})

    def _is_near(self, key: Key | None, file: str) -> bool:
        if key is None or key[0] in self._imported or key[0] == file:
            return True
        return any(key[0] == running for running, _ in self._active)

    def _enter(self, key: Key, state: State, exits: Exits) -> State | None:
        results = self._results[key]
        if key in self._active or len(self._active) > _DEEPEST:
            return state
        if state not in results and len(self._entries[key]) >= _MOST_STATES:
            state = join(state, self._entries[key][-1]) or state
        if state not in results:
            self._entries[key].append(state)
            inner: Exits = {}
            self._active.append(key)
            end = self._block(key[0], self._outlines[key[0]].blocks[key[1]], state, inner)
            self._active.pop()
            end = join(end, inner.get("return"))
            end = end and _forgetting_conditions(end, state)._replace(kept=state.kept)
            results[state] = end, inner.get("raise")
        end, raised = results[state]
        exits["raise"] = join(exits.get("raise"), raised)
        return end

    def _block(self, file: str, block: e.Block, state: State | None, exits: Exits) -> State | None:
        for event in block:
            if state is not None:
                state = self._event(file, event, state, exits)
        return state

    def _event(self, file: str, event: e.Event, state: State, exits: Exits) -> State | None:
        match event:
            case e.Clear() if self._clears_its_own_way:
                return state
            case e.Call():
                exits["raise"] = join(exits.get("raise"), state)
                choices = [k for k in self._calls.choices(file, event) if self._is_near(k, file)]
                ends = (self._enter(key, state, exits) if key else state for key in choices)
                return _joined(ends) if choices else state
            case e.Jump(to=to):
                exits[to] = join(exits.get(to), state)
                return None
            case e.Branch(arms=arms, test=test):
                return _joined(
                    self._block(file, arm, _assuming(file, (test, not number), state), exits)
                    for number, arm in enumerate(arms)
                )
            case e.Loop(body=body):
                return self._loop(file, body, state, exits)
            case e.Try():
                return self._try(file, event, state, exits)
            case e.Region():
                return self._region(file, event, state, exits)
            case e.Switch(site=(name, _), is_of_a_model=False) if self._calls.has_method(name):
                called = self._event(file, e.Call(method=name), state, exits)
                # Taking it for a layer's too can only end an evaluation, so no false one begins.
                if called and name == "train":
                    return self._effects.apply(file, event, called)
                return called
        if isinstance(event, e.Step):
            exits["raise"] = join(exits.get("raise"), state)
        return self._effects.apply(file, event, state)

    def _loop(self, file: str, body: e.Block, state: State, exits: Exits) -> State | None:
        """It is taken to run at least once."""
        inner: Exits = {}
        while True:
            end = join(self._block(file, body, state, inner), inner.get("continue"))
            wider = join(state, end and _forgetting_conditions(end, state)) or state
            if wider == state:
                break
            state = wider
        for jump in ("return", "raise"):
            exits[jump] = join(exits.get(jump), inner.get(jump))
        return join(end, inner.get("break"))

    def _try(self, file: str, event: e.Try, state: State, exits: Exits) -> State | None:
        inner: Exits = {"raise": state}
        end = self._block(file, event.body, state, inner)
        raised = inner["raise"]
        end = _joined([end, *(self._block(file, h, raised, inner) for h in event.handlers)])
        for jump, left in inner.items():
            exits[jump] = join(exits.get(jump), self._block(file, event.final, left, exits))
        return self._block(file, event.final, end, exits)

    def _region(self, file: str, region: e.Region, state: State, exits: Exits) -> State | None:
        if region.kind in ("kept", "stored"):
            end = self._block(file, region.body, state._replace(evaluated=state.evaluating), exits)
            if end is None:
                return None
            within, end = end.evaluated, end._replace(evaluated=state.evaluated | end.evaluated)
            if region.kind == "kept":
                return end._replace(kept=end.kept | within)
            return end._replace(stored=end.stored | {switch.place for switch in within})

        def restored(end: State | None) -> State | None:
            if end is None:
                return None
            if region.kind == "no_grad":
                undone = (switch.place for switch in end.evaluating - state.evaluating)
                self._effects.give(undone, Verdict.UNDONE)
            return end._replace(evaluating=state.evaluating, stored=state.stored)

        inner: Exits = {}
        start = state._replace(evaluating=frozenset()) if region.kind == "guard" else state
        end = restored(self._block(file, region.body, start, inner))
        for jump, left in inner.items():
            exits[jump] = join(exits.get(jump), state if jump == "raise" else restored(left))
        return end


def _assuming(file: str, condition: e.Condition, state: State) -> State:
    """An ``eval()`` under the opposite of a condition did not run."""
    test, holds = condition
    opposite = {(test, not holds), (f"not {test}", holds), (test.removeprefix("not "), holds)}
    opposite.discard(condition)

    def left(switches: frozenset[Evaluation]) -> frozenset[Evaluation]:
        return frozenset(
            s for s in switches if s.place[0] != file or opposite.isdisjoint(s.conditions)
        )

    return state._replace(evaluating=left(state.evaluating), kept=left(state.kept))


def _forgetting_conditions(end: State, start: State) -> State:
    """Those under which a switch ran may not hold in the next turn of a loop, or the next call."""
    switches = (s if s in start.evaluating else s._replace(conditions=()) for s in end.evaluating)
    return end._replace(evaluating=frozenset(switches))
