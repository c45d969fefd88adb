"""One run of one script under the probe, and what it recorded."""

import json
import math
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from . import process
from .messages import CannotCompare, say

_PROBE = Path(__file__).parent / "probe" / "__main__.py"
# A clip that does not bite still multiplies and merges, which can move a norm's last digits.
_BITE = 1e-5


class Script(NamedTuple):
    side: str
    path: str
    python: Sequence[str]


class Settings(NamedTuple):
    steps: int
    timeout: float
    arguments: Sequence[str]
    chdir: bool


@dataclass(frozen=True)
class Weight:
    index: int
    name: str
    rank: int
    trainable: bool
    shape: Sequence[int]
    # The old run's weight that it was loaded from.
    source: int | None = None
    # In dygraph mode, the attributes that lead to it.
    path: str | None = None
    overwritten: bool = False

    @property
    def label(self) -> str:
        return self.path or self.name


class Gradient(NamedTuple):
    """The norms of one weight's gradient: as backward left it, and as the optimizer got it."""

    weight: int | None
    raw: float | None
    applied: float


class Update(NamedTuple):
    norm: float
    sketch: Sequence[float]
    rounding: float


class Statistic(NamedTuple):
    moved: bool
    sketch: Sequence[float]


@dataclass(frozen=True)
class Step:
    mode: str
    loss: float | None
    gradients: Sequence[Gradient]
    updates: Mapping[int, Update]
    statistics: Mapping[int, Statistic]
    inputs: Sequence[Sequence[float]]

    @property
    def update(self) -> float:
        return math.hypot(*(update.norm for update in self.updates.values()))

    @property
    def raw(self) -> float | None:
        norms = [raw for _, raw, _ in self.gradients if raw is not None]
        return math.hypot(*norms) if norms and len(norms) == len(self.gradients) else None

    @property
    def applied(self) -> float | None:
        return (
            math.hypot(*(applied for _, _, applied in self.gradients)) if self.gradients else None
        )

    @property
    def bit(self) -> bool | None:
        for _, raw, applied in self.gradients:
            measured = raw is not None and not math.isnan(raw + applied)
            if measured and not math.isclose(raw or 0.0, applied, rel_tol=_BITE, abs_tol=1e-18):
                return True
        return False if self.raw is not None and math.isfinite(self.raw) else None


@dataclass
class Run:
    script: Script
    paddle: str | None = None
    weights: dict[int, Weight] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)
    # By kind and name, the step in which the script first did it.
    notices: dict[tuple[str, str], int] = field(default_factory=dict)

    def noticed(self, kind: str, until: float = math.inf) -> list[str]:
        return sorted(n for (k, n), step in self.notices.items() if k == kind and step <= until)

    @property
    def bites(self) -> list[int]:
        return [number for number, step in enumerate(self.steps, 1) if step.bit]

    @property
    def clip(self) -> str:
        applied = self.noticed("clip applied")
        if self.bites:
            return "bit" if applied else "by-hand"
        if any(step.bit is None for step in self.steps):
            return "unknown"
        return "idle" if applied else "dead" if self.noticed("clip made") else "none"


def _read(journal: Path, run: Run) -> dict[str, Any]:
    """Fills the run in, and returns how it ended, if the probe lived to say."""
    end = {}
    # A process that is killed can leave half a line after the last line end.
    for line in journal.read_text("utf-8").split("\n")[:-1]:
        fields = json.loads(line)
        match fields.pop("event"):
            case "paddle":
                run.paddle = fields["version"]
            case "weight":
                run.weights[fields["index"]] = Weight(**fields)
            case "notice":
                run.notices[fields["kind"], fields["name"]] = fields["step"]
            case "step":
                for name, kind in (("updates", Update), ("statistics", Statistic)):
                    fields[name] = {int(i): kind(**value) for i, value in fields[name].items()}
                fields["gradients"] = [Gradient(*values) for values in fields["gradients"]]
                run.steps.append(Step(**fields))
            case "end":
                end = fields
    return end


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return str(number)


def _check(run: Run, end: dict[str, Any], ending: process.Ending, seconds: float) -> None:
    how, status = end.get("how"), end.get("status", ending.status)
    fields = {"side": run.script.side, "script": run.script.path, "steps": len(run.steps)}
    if how in ("raised", "unobservable"):
        raise CannotCompare(say(how, **fields), end["error"].rstrip(), ending.output)
    if how in ("stopped", "finished") or status == 0:
        if run.steps:
            return
        message = say("no-step" if run.paddle else "no-paddle", **fields)
    elif status is None:
        message = say("timeout", seconds=seconds, **fields)
    elif status < 0 and how is None:
        message = say("killed", signal=_signal_name(-status), **fields)
    else:
        message = say("exited", status=status, **fields)
    raise CannotCompare(message, output=ending.output)


def observe(
    script: Script,
    settings: Settings,
    folder: Path,
    start_from: Run | None = None,
    pairs: Mapping[int, int] | None = None,
) -> Run:
    """The old run leaves its weights in ``folder``. ``pairs`` maps new indexes to old ones."""
    journal, plan = folder / "journal.jsonl", folder / "plan.json"
    journal.unlink(missing_ok=True)
    path = Path(script.path).absolute()
    offered = start_from and [
        {"index": weight.index, "shape": weight.shape}
        for weight in sorted(start_from.weights.values(), key=lambda weight: weight.rank)
    ]
    contents = {
        "script": str(path),
        "arguments": settings.arguments,
        "steps": settings.steps,
        "journal": str(journal),
        "weights": str(folder),
        "offered": offered,
        "pairs": pairs,
    }
    plan.write_text(json.dumps(contents), "utf-8")
    words = [*script.python, str(_PROBE.absolute()), str(plan)]
    ending = process.run(words, str(path.parent) if settings.chdir else None, settings.timeout)
    run = Run(script)
    if not journal.exists() and ending.status is not None:
        raise CannotCompare(say("not-python", side=script.side), output=ending.output)
    _check(run, _read(journal, run) if journal.exists() else {}, ending, settings.timeout)
    return run
