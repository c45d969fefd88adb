"""All that is known about one file. Rules read it, and never change it."""

import ast
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar

from . import helpers
from .analysis import habits, kinds, release, signatures
from .analysis.flow import Flow
from .analysis.kind_terms import Types
from .analysis.mode import Modes
from .analysis.names import Names
from .analysis.network import Network
from .analysis.optimizers import Optimizers
from .errors import Unsure
from .mapping import loader
from .project.plan import Plan
from .releases import Release, Releases
from .text.source import Source
from .training import outline, timeline
from .training.actors import Actors
from .training.verdicts import Training

OTHER_FRAMEWORKS = {"torch", "tensorflow", "keras", "jax", "mxnet"}
_T = TypeVar("_T")


class Module:
    def __init__(self, source: Source, plan: Plan, target: Release) -> None:
        self.source, self.plan, self.target = source, plan, target
        links = plan.links
        if not target.has_fluid:  # By this path, code that was written for 2.0 still reaches it.
            links = replace(links, imported={**links.imported, loader.FLUID_ON_2_0: "fluid"})
        self.names = Names(source, links)
        self.flow = Flow(source, self.names)
        self.network = Network(source, self.names, self.flow)
        self.optimizers = Optimizers(source, self.names, self.flow)
        self.modes = Modes(source, self.names, self.flow, plan.programs.modes)
        self.actors = Actors(source, self.names, self.flow)
        self._answers: dict[object, Any] = {}

    def remembered(self, question: object, answer: Callable[[], _T]) -> _T:
        if question not in self._answers:
            self._answers[question] = answer()
        found: _T = self._answers[question]
        return found

    @cached_property
    def types(self) -> Types:
        known = {**self.plan.kinds, **kinds.of_release(self.is_2x)}
        return Types(self.source, self.names, self.flow, known)

    @cached_property
    def signs(self) -> release.Signs:
        return release.signs(self.source, self.names, self.flow)

    @cached_property
    def possible(self) -> Releases:
        """All that it may have run on, up to the target."""
        found = self.plan.releases or release.of_program([self.signs], self.plan.given)[0]
        return tuple(one for one in found if one <= self.target) or found[:1]

    @cached_property
    def releases(self) -> Releases:
        """Those that it is read as. What could have run on both 1.x and 2.x is read as 1.x."""
        return tuple(one for one in self.possible if one.is_1x) or self.possible

    def gains(self, ability: str) -> bool:
        """Whether the target has what a release that the file may have run on lacks."""
        return getattr(self.target, ability) and not all(getattr(r, ability) for r in self.releases)

    @cached_property
    def is_1x(self) -> bool:
        return self.is_old and self.releases[0].is_1x

    @cached_property
    def is_2x(self) -> bool:
        return self.is_old and not self.releases[0].is_1x

    @cached_property
    def is_taken_as_current(self) -> bool:
        """Whether it is left alone only because nothing shows that it is for an earlier release."""
        oldest, newest = self.releases[0], self.releases[-1]
        is_open = not oldest.is_1x and oldest < self.target <= newest
        return is_open and self.signs.has_paddle_2 and not self.names.is_migrated

    @cached_property
    def habits(self) -> frozenset[str]:
        """Its own and its project's."""
        return self.plan.habits | habits.habits(self.source, self.names, self.flow)

    @cached_property
    def is_old(self) -> bool:
        """Whether it is for an earlier release, even if it only handles what other files make."""
        names, is_1x = self.names, self.releases[0].is_1x
        if is_1x and (names.has_fluid or not self.plan.runs_with_old_code):
            return names.has_fluid and not names.is_migrated
        if not is_1x and self.releases[-1] >= self.target:
            return False
        loaded = {names.imported(a).partition(".")[0] for a in self.source.all(ast.alias)}
        has_paddle = bool(names.references or loaded & {"paddle", "fluid"})
        if not is_1x and (has_paddle or not self.plan.runs_with_old_code):
            return has_paddle
        return not self.signs.has_paddle_2 and not loaded & OTHER_FRAMEWORKS

    @cached_property
    def training(self) -> Training:
        if self.plan.training:
            return self.plan.training
        alone = {"": outline.read(self.source, self.names, self.flow)}
        return timeline.follow(alone, lambda _, name: ("", name.removeprefix("@")))[""]

    def arguments(self, call: ast.Call, api: str | None = None) -> signatures.Arguments:
        """A call's arguments by name, if every possible release reads them alike."""
        api = api or self.names.called(call)
        if api in self.plan.links.factories:
            return {}
        readings = (signatures.bind(call, api, release.name) for release in self.releases)
        fitting = [reading for reading in readings if reading is not None]
        if not fitting:
            raise Unsure("source-release.refused", api=api, releases=self.listed)
        if any(reading != fitting[0] for reading in fitting):
            raise Unsure("source-release.unclear", releases=self.listed)
        return fitting[0]

    @property
    def listed(self) -> str:
        return ", ".join(release.name for release in self.releases)

    def spelling(self, helper: str) -> str:
        """How this file names a helper. Inline, it yields to a name of the user's."""
        if self.plan.compat:
            return f"{self.plan.compat.name}.{helper}"
        name = helper
        while name in self.names.bound and not self._defines(helper, name):
            name += "_"
        return name

    def has_helper(self, helper: str) -> bool:
        """Whether an earlier run defined it here."""
        return self.spelling(helper) in self.names.bound

    def calls_helper(self, node: ast.AST | None, *helpers: str) -> bool:
        """Whether a node is a call of one of these, which an earlier run wrote."""
        function = node.func if isinstance(node, ast.Call) else None
        name = getattr(function, "attr", None) or getattr(function, "id", "")
        return name.rstrip("_") in helpers

    @property
    def defines_helpers(self) -> bool:
        return bool(self._helper_spans)

    def is_in_helper(self, offset: int) -> bool:
        """Whether it lies within a helper that an earlier run defined here."""
        return any(start < offset < end for start, end in self._helper_spans)

    @cached_property
    def _helper_spans(self) -> list[tuple[int, int]]:
        source = self.source
        named = ((node, getattr(node, "name", "")) for node in source.tree.body)
        own = (node for node, name in named if self._defines(name.rstrip("_"), name))
        return [(source.start(node), source.end(node)) for node in own]

    def _defines(self, helper: str, name: str) -> bool:
        """Its docstring tells it from a namesake."""
        if helper == helpers.ADVICE:
            return self.names.is_migrated
        if helper not in helpers.homes():
            return False
        known = helpers.named(helper).docstring
        return any(
            isinstance(node, ast.FunctionDef | ast.ClassDef) and ast.get_docstring(node) == known
            for node in self.names.bindings(name, self.source.tree)
        )
