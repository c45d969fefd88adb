"""All that is known about one file. Rules read it, and never change it."""

import ast
import re
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

from . import helpers
from .analysis import habits, signatures
from .analysis.flow import Flow
from .analysis.kind_terms import Types
from .analysis.mode import Modes
from .analysis.names import Names
from .analysis.network import Network
from .analysis.optimizers import Optimizers
from .analysis.release import possible_releases
from .errors import Unsure
from .project.plan import Plan
from .releases import Releases, Target
from .text.source import Source
from .training import outline, timeline
from .training.actors import Actors
from .training.verdicts import Training

OTHER_FRAMEWORKS = {"torch", "tensorflow", "keras", "jax", "mxnet"}
_OLD_PADDLE = re.compile(r"paddle($|\.(batch|reader|dataset|compat|version|__\w+__))")
_T = TypeVar("_T")


class Module:
    def __init__(self, source: Source, plan: Plan, target: Target) -> None:
        self.source, self.plan, self.target = source, plan, target
        self.names = Names(source, plan.links)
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
        return Types(self.source, self.names, self.flow, self.plan.kinds)

    @cached_property
    def releases(self) -> Releases:
        return self.plan.releases or possible_releases(self.source, self.names, self.flow)

    @cached_property
    def habits(self) -> frozenset[str]:
        """Its own and its project's."""
        return self.plan.habits | habits.habits(self.source, self.names, self.flow)

    @cached_property
    def is_old(self) -> bool:
        """Whether it was written for fluid, even if it only handles what other files make."""
        if self.names.has_fluid or not self.plan.runs_with_fluid:
            return self.names.has_fluid and not self.names.is_migrated
        loaded = {self.names.imported(a).partition(".")[0] for a in self.source.all(ast.alias)}
        is_newer = any(not _OLD_PADDLE.match(api) for _, api in self.names.references)
        return not is_newer and not loaded & OTHER_FRAMEWORKS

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
