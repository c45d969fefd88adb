"""What became of a name that a 2.x file uses, and whether these rules answer for it."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from ...analysis import release, signatures
from ...analysis.names import is_fluid, short
from ...analysis.spellings import canonical
from ...api import index
from ...api.evidence import in_full
from ...api.successors import successor
from ...catalog import advice_for
from ...job import Job
from ...mapping import loader
from ...releases import Releases

_OF_OTHER_RULES = ("fluid.optimizer.", "fluid.dygraph_grad_clip.")


class Use(NamedTuple):
    node: ast.expr
    """The longest part of a dotted name that the index knows in a source."""
    path: str
    sources: Releases
    """Those that have it."""


def api_of(path: str) -> str:
    """As ``Names.api`` gives it."""
    return canonical(short(path)) if is_fluid(short(path)) else path


def is_elsewhere(path: str) -> bool:
    """Whether a row of the tables or another rule has it, or something that it is part of."""
    parts, api = path.split("."), api_of(path)
    outer = (api_of(".".join(parts[:size])) for size in range(2, len(parts) + 1))
    return (
        any(name in loader.rows() for name in outer)
        or f"{api}.".startswith(_OF_OTHER_RULES)
        or signatures.is_known(api)
    )


def having(job: Job, path: str) -> Releases:
    return tuple(source for source in job.releases if index.has(path, source))


def is_gone(job: Job, path: str) -> bool:
    return bool(having(job, path)) and index.find(path, job.target) is None


def new_name(job: Job, path: str) -> str | None:
    """None also where a rename would pass over a row, or over advice on what else must change."""
    found = successor(path, having(job, path), job.target)
    if found is None or found in loader.rows():
        return None
    is_advised = advice_for(api_of(path)) and not found.startswith("paddle.jit.")
    return None if is_advised else found


def row_of_synonym(job: Job, path: str) -> loader.Row | None:
    """The row of a name in fluid that was the very same object, if it needs no other rule."""
    holder, _, last = path.rpartition(".")
    names = [name for source in having(job, path) for name in index.synonyms(path, source)]
    names += (f"{cls}.{last}" for one in having(job, path) for cls in index.synonyms(holder, one))
    row = next(filter(None, (loader.rows().get(api_of(name)) for name in names)), None)
    return row if row and not (row.scalar or row.makes_parameters) else None


def is_guarded(job: Job, node: ast.AST) -> bool:
    return release.is_guarded(job.source, node)


def uses(job: Job) -> Iterator[Use]:
    """A name that the file itself puts into Paddle is left out."""
    references = [(node, in_full(job.names.dotted(node) or "")) for node, _ in job.names.references]
    own = {path for node, path in references if isinstance(getattr(node, "ctx", 0), ast.Store)}
    for node, path in references:
        if (job.is_2x and is_elsewhere(path)) or job.is_discarded(node):
            continue
        while not having(job, path) and isinstance(node, ast.Attribute):
            if not any(index.find(path, source) for source in job.releases):
                break
            node = node.value
            path = in_full(job.names.dotted(node) or "")
        if (sources := having(job, path)) and path not in own:
            yield Use(node, path, sources)
