"""What a learning-rate schedule will give after the compared steps, and who advances it."""

from __future__ import annotations

import ast
import inspect
import re
import sys
import tokenize
import warnings
from contextlib import redirect_stdout, suppress
from typing import Any, Callable, Iterator

from .journal import Journal
from .places import frames, is_users, users_frames

# How many advances ahead the rate is read: each of the first, then every 2%, up to 100,000.
AHEAD = [*range(64), *sorted({round(64 * 1.02**power) for power in range(372)})]
_SETS_THE_RATE = re.compile(
    r"""\.set_lr\(|\[["']lr["']\]\s*[-+*/]?=[^=]|\._learning_rate\s*=[^=]"""
)
_ADVANCES = ("step", "epoch")
_UNKNOWN = object()


def by_advancing(advance: Callable[[], Any], read: Callable[[], Any]) -> Iterator[Any]:
    done = 0
    for ahead in AHEAD:
        for _ in range(ahead - done):
            advance()
        done = ahead
        yield read()


def needs_metric(schedule: Any) -> bool:
    return hasattr(schedule, "patience")


def advancer(schedule: Any) -> Callable[[], Any]:
    """One that watches a metric is shown a metric that never improves."""
    return (lambda: schedule.step(1.0)) if needs_metric(schedule) else schedule.step


def _sources() -> Iterator[tuple[str, str]]:
    modules = [module for module in list(sys.modules.values()) if inspect.ismodule(module)]
    paths = {vars(module).get("__file__") for module in modules}
    for path in paths | {frame.f_code.co_filename for frame in users_frames()}:
        if isinstance(path, str) and path.endswith(".py") and is_users(path):
            with suppress(OSError, SyntaxError, ValueError), tokenize.open(path) as file:
                yield path, file.read()


def _value(node: ast.AST, names: dict[str, Any]) -> Any:
    if isinstance(node, ast.Name):
        return names.get(node.id, _UNKNOWN)
    if isinstance(node, ast.Attribute):
        return getattr(_value(node.value, names), "__dict__", {}).get(node.attr, _UNKNOWN)
    return _UNKNOWN


def _is_driven_by_a_library() -> bool:
    """A fit() or a trainer stands between two of the script's own frames, or above the step."""
    modules = (frame.f_globals.get("__name__") or "" for frame in frames())
    trainers = r"paddle\.(incubate\.)?hapi|.*\b(trainer|loops|callbacks|engine|framework\.model)\b"
    return any(re.match(trainers, name) and not is_users(_file(name)) for name in modules)


def _file(module: str) -> str:
    return str(getattr(sys.modules.get(module), "__file__", "<unknown>"))


def _who_advances(schedule: Any) -> dict[str, Any]:
    """A schedule that moves once in an epoch does not move in the first steps. So read the code.

    ``advanced`` is the line that calls its ``step()``; false if there is none; null if unsure.
    """
    advanced: Any = None if _is_driven_by_a_library() else False
    is_set = False
    for path, text in _sources():
        is_set |= bool(_SETS_THE_RATE.search(text))
        own = [frame for frame in users_frames() if frame.f_code.co_filename == path]
        scopes = [{**frame.f_globals, **frame.f_locals} for frame in own]
        for node in ast.walk(ast.parse(text)) if schedule is not None else ():
            call = getattr(node, "func", None)
            if isinstance(call, ast.Attribute) and call.attr in _ADVANCES:
                values = [_value(call.value, names) for names in scopes]
                if any(value is schedule for value in values):
                    advanced = [f"{path}:{call.lineno}"]
                elif all(value is _UNKNOWN for value in values):
                    advanced = advanced or None
    return {"advanced": advanced, "is_set_by_hand": is_set}


class Schedules:
    def __init__(self, journal: Journal, made: dict[int, list[str]]) -> None:
        self._journal, self._made = journal, made
        self._numbers: dict[int, tuple[int, Any]] = {}

    def number(
        self, optimizer: Any, schedule: Any, forecast: Callable[[], Iterator[Any]] | None
    ) -> int:
        """Describes the schedule at the optimizer's first step. No forecast means a fixed rate."""
        if id(optimizer) not in self._numbers:
            self._numbers[id(optimizer)] = len(self._numbers), optimizer
            if self._journal.plan["forecasts"]:
                self._describe(optimizer, schedule, forecast)
        return self._numbers[id(optimizer)][0]

    def _describe(
        self, optimizer: Any, schedule: Any, forecast: Callable[[], Iterator[Any]] | None
    ) -> None:
        rates: list[float] = []
        # A schedule may refuse to go past its end, or need a metric. The forecast stops there.
        with suppress(Exception), warnings.catch_warnings(), redirect_stdout(None):
            warnings.simplefilter("ignore")
            rates.extend(map(float, forecast()) if forecast else ())
        self._journal.write(
            "schedule",
            number=self._numbers[id(optimizer)][0],
            rates=None if forecast is None else list(zip(AHEAD, rates)),
            at=self._made.get(id(schedule)) or self._made.get(id(optimizer), []),
            needs_metric=needs_metric(schedule),
            **_who_advances(schedule),
        )
