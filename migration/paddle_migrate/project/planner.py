"""From the linked project to each file's plan."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

from ..analysis import habits, kinds, mode, release
from ..analysis.kinds import Solver
from ..analysis.names import is_fluid
from ..analysis.spellings import canonical, is_module
from ..analysis.units import BODY, MAIN
from ..releases import Release
from ..training import timeline
from .index import ALL, FOLDER
from .link import Project
from .plan import WALKERS, Links, Plan, Programs
from .reach import Graph, Node, closure, inverse

_HARMLESS_ON_IMPORT = ("paddle.__version__", "paddle.version", "fluid.dygraph.no_grad")


class Planner:
    def __init__(self, project: Project) -> None:
        self.project, self.graph = project, Graph(project)
        self._importers = inverse(self.graph.imports)
        self.entries = [
            key
            for key, summary in project.modules.items()
            if summary.has_main
            or (summary.acts and key not in self._importers and not project.is_package(key))
        ]

    def distances(self, entries: Sequence[str]) -> dict[Node, int]:
        return self.graph.distances(_starts(entries or self.entries))

    def plans(self, given: Release | None, target: Release) -> dict[str, Plan]:
        links, programs, found = self._links(), self._programs(), {}
        for group in map(sorted, self._groups()):
            summaries = [self.project.modules[key] for key in group]
            signs = [summary.signs for summary in summaries]
            releases = release.of_program(signs, given)
            has_fluid = any(file.has_fluid and not file.stamp for file in signs)
            is_2x = any(
                (file.has_paddle_2 or file.has_fluid or file.stamp)
                and not some[0].is_1x
                and some[-1] < target
                for file, some in zip(signs, releases, strict=True)
            )
            outlines = {key: self.project.modules[key].outline for key in group if has_fluid}
            shown = habits.of_project([summary.habits for summary in summaries])
            training = timeline.follow(outlines, self._definition, self._importers)
            tied = summaries if (has_fluid or is_2x) and len(group) > 1 else []
            solver = Solver([summary.statements for summary in tied], kinds.of_release(is_2x))
            for index, key in enumerate(group):
                if tied:
                    found[key] = Plan(
                        releases[index],
                        given,
                        is_alone=False,
                        runs_with_old_code=True,
                        habits=shown,
                        links=links[key],
                        programs=programs[key],
                        training=training.get(key),
                        kinds=solver.known_to(index, tied[index].asked),
                    )
                else:
                    found[key] = Plan(
                        releases[index], given, links=links[key], training=training.get(key)
                    )
        return found

    def _definition(self, key: str, dotted: str) -> tuple[str, str] | None:
        found, rest = self.project.meaning(key, dotted)
        return (found.module, found.name) if found and found.module and not rest else None

    def _groups(self) -> Iterator[set[str]]:
        """The files that imports tie together, whether they are written out or dynamic."""
        ties = {key: set(others) for key, others in self.graph.imports.items()}
        looked_up = {e for n, ends in self.graph.edges.items() if n[1] != FOLDER for e in ends}
        searches = closure(
            {node: ends for node, ends in self.graph.edges.items() if node[1] == FOLDER},
            (node for node in looked_up if node[1] == FOLDER),
        )
        for node, ends in self.graph.edges.items():
            for end in ends:
                if node in searches if node[1] == FOLDER else end[1] == FOLDER:
                    ties.setdefault(node[0], set()).add(end[0])
        for key, others in inverse(ties).items():
            ties.setdefault(key, set()).update(others)
        seen: set[str] = set()
        for key in self.project.modules:
            if key not in seen:
                group = closure(ties, [key]) & self.project.modules.keys()
                seen |= group
                yield group

    def _links(self) -> dict[str, Links]:
        project = self.project
        imported: dict[str, dict[str, str]] = defaultdict(dict)
        exported: dict[str, dict[str, str]] = defaultdict(dict)
        starred: dict[str, set[str]] = defaultdict(set)
        for key, summary in project.modules.items():
            used = {dotted for unit in summary.units.values() for dotted in unit.references}
            used |= {load.name for load in summary.imports if not load.name.endswith("*")}
            offered = summary.listed or (summary.idle if project.is_package(key) else ())
            for dotted in (*sorted(used - {ALL, FOLDER}), *(f"@{name}" for name in offered)):
                found, rest = project.meaning(key, dotted)
                if found and dotted[0] == "*" and (found.module or found.passed[0][0] != key):
                    starred[key].add(dotted[1:].partition(".")[0])
                if not found or found.module:
                    continue
                is_offer = dotted[0] == "@"
                others = [(at, name) for at, name in found.passed if at != key or is_offer]
                if others and not is_offer:
                    imported[key][dotted.rsplit(".", len(rest))[0]] = found.name
                if is_fluid(found.name) and not is_module(found.name):
                    for at, name in others:
                        exported[at][name] = found.name
        shared: dict[str, set[str]] = defaultdict(set)
        for (key, unit), ends in self.graph.edges.items():
            for at, name in ends:
                if at != key or (unit == ALL and self._is_looked_into(key)):
                    shared[at].add(name)
        factories, trainers, clipped = self._clip_routes()
        attributes = self._common_attributes()
        return {
            key: Links(
                imported[key],
                frozenset(starred[key]),
                exported[key],
                *(frozenset(n[key]) for n in (shared, factories, trainers, clipped, attributes)),
            )
            for key in project.modules
        }

    def _common_attributes(self) -> dict[str, frozenset[str]]:
        own = {
            key: {name for unit in summary.units.values() for name in unit.attributes}
            for key, summary in self.project.modules.items()
        }
        files = Counter(name for names in own.values() for name in names)
        return {
            key: frozenset(name for name in names | WALKERS if files[name] > (name in names))
            for key, names in own.items()
        }

    def _is_looked_into(self, key: str) -> bool:
        return (key, ALL) in self._reachable

    @cached_property
    def _reachable(self) -> set[Node]:
        units = ((key, unit) for key, s in self.project.modules.items() for unit in s.units)
        return closure(self.graph.edges, units)

    def _clip_routes(self) -> tuple[dict[str, set[str]], ...]:
        modules = self.project.modules
        factories, trainers, clipped = (defaultdict[str, set[str]](set) for _ in range(3))
        for key, summary in modules.items():
            for dotted in summary.routes.makers | summary.routes.followers:
                found, rest = self.project.meaning(key, dotted)
                if not found or rest or found.module not in modules:
                    continue
                offered = modules[found.module].routes
                if dotted in summary.routes.makers and found.name in offered.factories:
                    factories[key].add(dotted)
                elif dotted in summary.routes.followers and found.name in offered.trainers:
                    trainers[key].add(dotted)
                else:
                    continue
                clipped[found.module].add(found.name)
        return factories, trainers, clipped

    def _programs(self) -> dict[str, Programs]:
        graph, callers = self.graph, inverse(self.graph.edges)

        def reaching(shows: Callable[[str], object]) -> set[str]:
            signs = (n for n, apis in graph.apis.items() if any(shows(_api(a)) for a in apis))
            found = closure(callers, signs)
            return {key for key in self.entries if found.intersection(_starts([key]))}

        dygraph = reaching(mode.ENTERS_DYGRAPH.fullmatch)
        eager = reaching(mode.RUNS_EAGERLY.fullmatch) - dygraph
        static = reaching(mode.RUNS_STATIC.fullmatch) | reaching(mode.STATIC.fullmatch) - dygraph
        modes: dict[str, dict[str, frozenset[str]]] = defaultdict(dict)
        reached = {}
        for name, entries in (("static", static), ("dygraph", dygraph | eager)):
            reached[name] = closure(graph.edges, _starts(entries))
            for key, unit in reached[name]:
                modes[key][unit] = modes[key].get(unit, frozenset()) | {name}
        in_dygraph = closure(graph.imports, (o for key in dygraph for o in graph.imports[key]))
        loading, hasty, starts = self._loading(), self._eager(callers), set(self.entries)
        return {
            key: Programs(
                key in starts,
                key in static,
                (key, BODY) in reached["static"],
                key in in_dygraph,
                self._imports_of(key, loading),
                self._imports_of(key, hasty),
                modes[key],
            )
            for key in self.project.modules
        }

    def _loading(self) -> set[str]:
        """The modules whose import loads Paddle."""
        project, importers, direct = self.project, defaultdict(list), []
        for key, summary in project.modules.items():
            for load in (load for load in summary.imports if load.unit == BODY):
                direct += [key] * (load.name.partition(".")[0] in ("fluid", "paddle"))
                for other in project.loaded(key, load.name):
                    importers[other].append(key)
        return closure(importers, direct)

    def _eager(self, callers: dict[Node, list[Node]]) -> set[str]:
        """The modules that touch Paddle when they are imported, other than for a base class."""
        modules = self.project.modules
        signs = {
            node
            for node, apis in self.graph.apis.items()
            if node[1] != ALL and any(map(_touches_paddle, apis - modules[node[0]].bases))
        }
        # What a module's body only mentions, as a table of functions does, has not run yet.
        calls = {
            end: [
                n for n in starts if n[1] != BODY or end[1] == BODY or not self.graph.edges[n][end]
            ]
            for end, starts in callers.items()
        }
        return {key for key, unit in closure(calls, signs) if unit == BODY}

    def _imports_of(self, key: str, modules: set[str]) -> frozenset[str]:
        names = (load.name for load in self.project.modules[key].imports)
        return frozenset(n for n in names if not modules.isdisjoint(self.project.loaded(key, n)))


def _starts(entries: Iterable[str]) -> list[Node]:
    return [(key, unit) for key in entries for unit in (BODY, MAIN)]


def _api(dotted: str) -> str:
    return canonical(dotted) if is_fluid(dotted) else dotted


def _touches_paddle(dotted: str) -> bool:
    is_paddle = dotted.startswith(("fluid.", "paddle."))
    return is_paddle and not _api(dotted).startswith(_HARMLESS_ON_IMPORT)
