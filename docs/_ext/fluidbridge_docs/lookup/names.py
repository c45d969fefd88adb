"""Every name that gets a page: those of the mapping tables, and those that are left to the user."""

import re
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache

from paddle_conform.model import Text
from paddle_migrate.analysis.spellings import canonical
from paddle_migrate.api import index
from paddle_migrate.catalog import advice_for, rules
from paddle_migrate.mapping.loader import Row, rows, tables
from paddle_migrate.releases import LATEST, RELEASES
from proof import PROOF

from . import row_examples

SUMMARIES = PROOF.parent / "name_summaries.toml"
UNKNOWN = "fluid-remains.name"
"""The message for a name that has neither a rewrite nor advice."""
# A rule rewrites these, since their new code depends on the lines around them. Each has a pattern,
# the rule, what to write now, and its page in api_reference.
_CLIP = ("clip-class", r"paddle.nn.ClipGradBy\1")
_BY_RULE = (
    (r"fluid\.clip\.GradientClipBy(\w+)", *_CLIP, "fluid_clip"),
    (r"fluid\.dygraph_grad_clip\.GradClipBy(\w+)", *_CLIP, "fluid_dygraph_grad_clip"),
    (
        r"fluid\.clip\.set_gradient_clip",
        "set-gradient-clip",
        "paddle.optimizer.*(grad_clip=)",
        "set_gradient_clip",
    ),
    (r"fluid\.dygraph\.BatchNorm", "batch-norm", "paddle.nn.BatchNorm1D/2D/3D", "batch_norm"),
)
# The index of names does not reach into fluid.incubate.
_OF_FLEET = (
    "base.role_maker.PaddleCloudRoleMaker",
    "base.role_maker.UserDefinedRoleMaker",
    "collective.DistributedStrategy",
    "collective.fleet.main_program",
    "collective.fleet.startup_program",
    "parameter_server.distribute_transpiler.distributed_strategy.StrategyFactory",
)
_PUBLIC = re.compile(r"fluid\.(layers|dygraph|optimizer|clip|contrib|nets|metrics|io)\.[^_.][^.]*")


@dataclass(frozen=True)
class Name:
    name: str
    spellings: tuple[str, ...]
    """Its other names and import paths."""
    rule: str | None = None
    """The rule that rewrites it, if no row does."""
    successor: str | None = None
    api_page: str | None = None
    advice: str | None = None
    """The key of the message that reports it, if nothing rewrites it."""

    @property
    def row(self) -> Row | None:
        return rows().get(self.name)

    @property
    def last(self) -> str:
        return self.name.rpartition(".")[2]

    @property
    def summary(self) -> Text | None:
        found = summaries().get(self.name.removeprefix("fluid."))
        return Text(*found) if found else None

    @property
    def releases(self) -> list[str]:
        """The series that have it. Empty where the index of names does not reach."""
        paths = ["paddle." + s.removeprefix("paddle.") for s in (self.name, *self.spellings)]
        return [s for s in index.SERIES if any(index.has(path, RELEASES[s]) for path in paths)]

    @property
    def namesakes(self) -> list[str]:
        found = index.namesakes(self.last, LATEST)
        return [name for name in found if not re.search(r"\._|\.base\.|\.libpaddle", name)]


@cache
def summaries() -> dict[str, list[str]]:
    return tomllib.loads(SUMMARIES.read_text("utf-8"))


def _of_1x() -> Iterator[str]:
    early = [release for release in RELEASES.values() if release.is_1x]
    for holder in (h for h in index.holders() if h.startswith("paddle.fluid")):
        for path in (f"{holder}.{member}" for member in index.members(holder)):
            entries = (index.find(path, release) for release in early)
            if any(entry and entry.kind == "value" for entry in entries):
                yield path.removeprefix("paddle.")


def _spellings() -> dict[str, list[str]]:
    """By the name that the tool knows."""
    found = defaultdict(list, {name: [name] for name in rows()})
    for path in _of_1x():
        found[canonical(path)].append(path)
    messages = (message for rule in rules().values() for message in rule.messages.values())
    for pattern in (pattern for message in messages for pattern in message.names):
        if "*" not in pattern:
            found[canonical(f"fluid.{pattern}")].append(f"fluid.{pattern}")
    found.update({f"fluid.incubate.fleet.{name}": [] for name in _OF_FLEET})
    return found


def _without_row(name: str, spellings: tuple[str, ...]) -> Name | None:
    for pattern, rule, successor, api_page in _BY_RULE:
        if match := re.fullmatch(pattern, name):
            return Name(name, spellings, rule, match.expand(successor), api_page)
    is_private = re.search(r"contrib\..*\.(_\w+|[A-Z_]+)$", name)
    if (advice := advice_for(name)) and not is_private:
        return Name(name, spellings, advice=advice)
    return Name(name, spellings, advice=UNKNOWN) if _PUBLIC.fullmatch(name) else None


@cache
def names() -> dict[str, Name]:
    spellings = _spellings()
    groups: dict[str, list[str]] = defaultdict(list)
    shortest: dict[tuple[str, str], str] = {}
    for name in sorted(spellings, key=lambda name: (len(name), name)):
        home = rows()[name].name if name in rows() else name
        if name not in rows() and (advice := advice_for(name)):
            home = shortest.setdefault((advice, name.rpartition(".")[2]), name)
        groups[home] += [name, *spellings[name]]
    found = {}
    for name, listed in sorted(groups.items()):
        others = tuple(sorted({*listed} - {name}, key=lambda other: (len(other), other)))
        if entry := Name(name, others) if name in rows() else _without_row(name, others):
            found[name] = entry
    return found


@cache
def _homes() -> dict[str, str]:
    return {s: name for name, entry in names().items() for s in (*entry.spellings, name)}


@cache
def _stems() -> Counter[str]:
    return Counter(spelling.lower() for spelling in _homes())


def home_of(spelling: str) -> str | None:
    return _homes().get(spelling) or _homes().get(canonical(spelling))


def page_of(name: str) -> str:
    """Some file systems cannot hold `layers.Print` beside `layers.print`."""
    is_twin = _stems()[name.lower()] > 1 and name.rpartition(".")[2][0].isupper()
    return f"migration/names/{name}{'-class' * is_twin}"


def examples() -> dict[str, list[row_examples.RowExample]]:
    return {row.name: row_examples.of_row(table, row) for table in tables() for row in table.rows}
