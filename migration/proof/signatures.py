"""The signatures that the real releases declare, for the names that the tables and helpers use."""

import ast
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, cached_property

from paddle_conform.model import Json, digest
from paddle_conform.recording import script_runs
from paddle_migrate import helpers
from paddle_migrate.analysis.spellings import canonical
from paddle_migrate.mapping import loader

from . import PROOF, RECORDINGS, TARGETS

RUNNER = PROOF / "signature_runner.py"
FOLDER = RECORDINGS / "signatures"
SOURCES = ("1.8.5", "1.7.2")
RELEASES = (*SOURCES, *TARGETS.values())
# The tables shorten some names to a path that fluid does not have. These modules hold them.
_MODULES = (
    *("framework", "core", "executor", "data_feeder", "io", "dygraph", "dygraph.base"),
    *("dygraph.learning_rate_scheduler", "dygraph.parallel", "dygraph.nn", "dygraph.layers"),
    *("layers.nn", "layers.tensor", "layers.control_flow", "layers.learning_rate_scheduler"),
    *("layers.layer_function_generator", "layers.distributions", "layers.ops", "layers.io"),
)


@dataclass(frozen=True)
class Signature:
    takes: str
    """Written as a row's ``takes``. A default that is no literal is a name, or ``Type(...)``."""

    @cached_property
    def spec(self) -> ast.arguments:
        function = ast.parse(f"lambda {self.takes}: 0", mode="eval").body
        assert isinstance(function, ast.Lambda)
        return function.args

    @cached_property
    def positional(self) -> list[str]:
        return [parameter.arg for parameter in self.spec.args]

    @cached_property
    def defaults(self) -> dict[str, ast.expr | None]:
        """Of every named parameter. None for one that is required."""
        spec = self.spec
        values = [*[None] * (len(spec.args) - len(spec.defaults)), *spec.defaults]
        names = [parameter.arg for parameter in (*spec.args, *spec.kwonlyargs)]
        return dict(zip(names, (*values, *spec.kw_defaults), strict=True))


def outcomes(value: ast.expr) -> Iterator[ast.expr]:
    """Each branch of a conditional expression, or else the expression."""
    if isinstance(value, ast.IfExp):
        yield from (*outcomes(value.body), *outcomes(value.orelse))
    else:
        yield value


def paddle_names(tree: ast.AST) -> Iterator[str]:
    """The dotted names under ``paddle`` that the code calls or derives from."""
    for node in ast.walk(tree):
        used = outcomes(node.func) if isinstance(node, ast.Call) else getattr(node, "bases", [])
        for name in map(ast.unparse, used):
            if name.startswith("paddle.") and name.replace(".", "").isidentifier():
                yield name


def names(release: str) -> list[str]:
    if release in SOURCES:
        return sorted(name for name, row in loader.rows().items() if row.is_fluid)
    forms = [form for row in loader.rows().values() if row.is_fluid for form in row.forms]
    found = {form.new for form in forms if form.is_name and form.new.startswith("paddle.")}
    trees = [ast.parse(path.read_text("utf-8")) for path in set(helpers.homes().values())]
    for tree in (*trees, *(form.template for form in forms)):
        found.update(paddle_names(tree))
    return sorted(found)


def _paths(name: str) -> list[str]:
    if name.startswith("paddle."):
        return [name]
    last = name.rpartition(".")[2]
    spellings = [f"{name}Optimizer", f"{name}Initializer", *(f"fluid.{m}.{last}" for m in _MODULES)]
    return [f"paddle.{path}" for path in (name, *spellings) if canonical(path) == name]


@cache
def _runner_digest() -> str:
    return digest(ast.dump(ast.parse(RUNNER.read_text("utf-8"))))


@cache
def request(name: str) -> str:
    return digest(json.dumps([_paths(name), _runner_digest()]))


def execute(release: str, asked: Sequence[str]) -> list[Json]:
    if not asked:
        return []
    files = {
        RUNNER.name: RUNNER.read_bytes(),
        "names.json": json.dumps([_paths(name) for name in asked]).encode(),
    }
    done = script_runs.run(files, release, tuple(files))
    printed = script_runs.printed(RUNNER.name, release, done)
    return list(json.loads(printed.partition("--- outcomes:")[2].partition("\n")[0]))


def recorded(name: str, release: str) -> Json | None:
    """None if the release has no such name.

    Else its ``kind`` (function, class, module or value), and ``at`` if its path is another. What
    can be called has ``takes``, or, if C++ defines it, the ``overloads`` in its docstring.
    """
    return script_runs.recorded(FOLDER, release, name, request(name)).get("values")


@cache
def of(name: str, release: str) -> Signature | None:
    """None if the release lacks the name, or declares no signature for it."""
    found = recorded(name, release) or {}
    return Signature(found["takes"]) if "takes" in found else None
