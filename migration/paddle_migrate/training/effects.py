"""What each action does to the state, and the differences from fluid that it uncovers."""

import keyword
import re
from collections import defaultdict
from collections.abc import Iterable

from . import events as e
from .state import EVERYTHING, THE_MODEL, THE_OPTIMIZER, Evaluation, Mark, Place, State
from .verdicts import Verdict

_MOST = 32
"""Passes that are followed at once. Older ones count as unproven, which keeps the time linear."""


class Effects:
    def __init__(self, trains_several: bool, has_own_decay: bool) -> None:
        self._trains_several, self._has_own_decay = trains_several, has_own_decay
        self.verdicts: dict[Place, set[Verdict]] = defaultdict(set)

    def give(self, places: Iterable[Place], verdict: Verdict) -> None:
        for place in places:
            self.verdicts[place].add(verdict)

    def apply(self, file: str, action: e.Action, state: State) -> State:
        match action:
            case e.Backward():
                return self._backward(file, action, state)
            case e.Clear():
                return state.with_cleared(self._marks(file, action, state))
            case e.Step():
                return self._step(file, action, state)
            case e.NewModel(token=token):
                if self._trains_several or EVERYTHING in state.cleared:
                    return state.with_cleared({(file, token)})
                return State(evaluating=state.evaluating, evaluated=state.evaluated)
            case e.NewOptimizer(place=place, has_momentum=has_momentum, decays=decays):
                decays = decays or self._has_own_decay
                marks = state.cleared.union(*(known for _, known in state.added))
                same = {m for m in marks if _is_made_at(m, file, place)}
                return state.without_cleared({THE_OPTIMIZER, *same})._replace(
                    optimizers=min(state.optimizers + 1, 2),
                    coasts=state.coasts or has_momentum or decays,
                    frozen=state.frozen if decays else frozenset(),
                )
            case e.Freeze():
                return self._freeze(file, action, state)
            case e.Switch(site=site, conditions=conditions):
                if site[0] == "train":
                    return state._replace(evaluating=frozenset())
                last = frozenset([Evaluation((file, site), conditions)])
                return state._replace(evaluating=last, evaluated=state.evaluated | last)

    def _marks(self, file: str, clear: e.Clear, state: State) -> set[Mark]:
        """An object from another file is known only as the program's one model or optimizer."""
        marks: set[Mark] = {(file, clear.token)} if clear.token else set()
        has_one_optimizer = state.optimizers < 2
        if clear.of == "optimizer":
            marks |= {THE_OPTIMIZER} if has_one_optimizer else set()
        elif not self._trains_several and (clear.of == "model" or has_one_optimizer):
            marks.add(THE_MODEL)
        return marks

    def _backward(self, file: str, backward: e.Backward, state: State) -> State:
        place, added = (file, backward.site), dict(state.added)
        if not state.cleared:
            self.give([place], Verdict.ADDS_UP)
            self.give(state.frozen, Verdict.STILL_MOVED)
        elif EVERYTHING not in state.cleared:
            added[place] = added.get(place, state.cleared) & state.cleared
        if len(added) > _MOST:
            self.give(added, Verdict.ADDS_UP)
            added = {}
        self.give(state.unused if state.optimizers < 2 else (), Verdict.LOST)
        self.give({s.place for s in state.kept} | state.stored, Verdict.CUTS_THE_GRAPH)
        for switch in state.evaluating:
            is_related = _names(switch.conditions) & _names(backward.conditions)
            self.give([switch.place], Verdict.CUTS_THE_GRAPH if is_related else Verdict.NO_TRAINING)
        return state._replace(
            cleared=frozenset(), added=frozenset(added.items()), unused=frozenset([place])
        )

    def _step(self, file: str, step: e.Step, state: State) -> State:
        for place, known in state.added:
            own = {mark[1] for mark in known if isinstance(mark, tuple) and mark[0] == file}
            by_models = step.models and all(own & tokens for tokens in step.models)
            if not (THE_MODEL in known or THE_OPTIMIZER in known or step.token in own or by_models):
                self.give([place], Verdict.ADDS_UP)
        if step.updates and (state.coasts or not state.optimizers):
            self.give(state.frozen, Verdict.STILL_MOVED)
        return state._replace(unused=frozenset())

    def _freeze(self, file: str, freeze: e.Freeze, state: State) -> State:
        """Paddle neither clears nor applies the gradient of a stopped parameter. fluid did both."""
        place = file, freeze.site
        if state.unused and freeze.site[0] == "trainable" and not freeze.value:
            self.give([place], Verdict.RELEASED_LATE)
        if EVERYTHING in state.cleared or freeze.value is False:
            return state
        if not state.cleared:
            self.give([place], Verdict.KEEPS_ITS_GRADIENT)
        is_stopped = freeze.site[0] == "stop_gradient"
        if is_stopped and state.unused:
            self.give([place], Verdict.STILL_MOVED)
        return state._replace(frozen=state.frozen | {place}) if is_stopped else state


def _is_made_at(mark: Mark, file: str, place: int) -> bool:
    return not isinstance(mark, str) and mark[0] == file and any(o[0] == place for o in mark[1])


def _names(conditions: Iterable[e.Condition]) -> set[str]:
    tests = (re.sub(r"'[^']*'", "", test) for test, _ in conditions)
    words = {word for test in tests for word in re.findall(r"[A-Za-z_][\w.]*", test)}
    return words - {*keyword.kwlist, "__name__"}
