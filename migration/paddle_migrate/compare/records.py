"""What the probe recorded of one run. Steps stay on disk until they are asked for."""

import json
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

# A clip that changes nothing still multiplies and merges, which can move a norm's last digits.
_UNCHANGED = 1e-5

# ``path:line`` in the user's code, followed by the lines that called it.
Lines = Sequence[str]
# A few signed sums of an array. Two of them are about as far apart as their arrays.
Sketch = Sequence[float]


class Script(NamedTuple):
    side: str
    path: str
    python: Sequence[str]


class Start(NamedTuple):
    """A weight as its own script made it, before anything was copied."""

    norm: float
    sketch: Sketch
    # Of a sample. ``spread`` is the mean distance from the mean.
    count: int  # type: ignore[assignment]
    mean: float
    std: float
    spread: float
    loaded: Lines | None = None
    is_own: bool = True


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
    framework: str = "paddle"
    made: Lines = ()
    # Its place in the order of first use.
    used: int | None = None
    start: Start | None = None
    # Of a running statistic. The momentum is the weight of the old value, as in Paddle.
    momentum: float | None = None
    is_unbiased: bool = False
    # Of the normalization layer that it belongs to.
    epsilon: float | None = None

    @property
    def label(self) -> str:
        return self.path or self.name

    @property
    def is_statistic(self) -> bool:
        return not self.trainable and self.momentum is not None


class Gradient(NamedTuple):
    """The norms of one weight's gradient, and what the optimizer was set up to do with it."""

    # As backward left it, as the clip got it, and as the optimizer got it.
    raw: float | None = None
    entering: float | None = None
    applied: float = 0.0
    sketch: Sketch | None = None
    # Whether the old run's gradient took its place before the clip.
    is_copied: bool = False
    settings: Mapping[str, Any] | None = None
    clips: Sequence[Mapping[str, Any]] = ()
    # The dot products of the applied gradient with the weight, and of the weight with itself.
    with_weight: Sequence[float] = (0.0, 0.0)

    @property
    def decayed(self) -> float:
        """The norm once the optimizer has added its L2 decay."""
        decay, (mixed, squares) = (self.settings or {}).get("l2") or 0.0, self.with_weight
        return math.sqrt(max(0.0, self.applied**2 + 2 * decay * mixed + decay**2 * squares))

    @property
    def is_clipped(self) -> bool:
        if self.entering is None or math.isnan(self.entering + self.applied):
            return False
        return not math.isclose(self.entering, self.applied, rel_tol=_UNCHANGED, abs_tol=1e-18)


class Update(NamedTuple):
    norm: float
    sketch: Sketch
    rounding: float


class Statistic(NamedTuple):
    norm: float
    sketch: Sketch
    moved: bool


class Pace(NamedTuple):
    schedule: int
    rate: float | None
    # How often the schedule has been advanced.
    position: int | None
    is_automatic: bool = False


class Schedule(NamedTuple):
    # Pairs of how many advances ahead, and the rate. None for a fixed rate, empty if unknown.
    rates: Sequence[tuple[int, float]] | None
    at: Lines
    # The line that advances it; False if there is none; None if that is unknown.
    advanced: Lines | bool | None
    is_set_by_hand: bool
    # If so, the rates are those for a metric that never improves.
    needs_metric: bool = False


class Pass(NamedTuple):
    """One call of a model. Each input and output is its size, then its sketch."""

    step: int
    number: int
    learns: bool
    at: Lines
    weights: int
    inputs: Sequence[Sketch]
    outputs: Sequence[Sketch]
    moves_statistics: bool
    dropout: Mapping[str, int]
    # After the last step: how many steps came before it, and the state of the random generators.
    history: Sequence[int] = ()


class Totals(NamedTuple):
    loss: float | None
    update: float
    raw: float | None
    applied: float | None
    # Whether clipping changed any gradient.
    clipped: bool | None
    pace: Pace | None


@dataclass(frozen=True)
class Step:
    loss: float | None
    gradients: Mapping[int, Gradient]
    updates: Mapping[int, Update]
    statistics: Mapping[int, Statistic] = field(default_factory=dict)
    # What changed the weights since the step before.
    outside: Mapping[int, Update] = field(default_factory=dict)
    inputs: Sequence[tuple[Sketch, Lines]] = ()
    passes: Sequence[Pass] = ()
    draws: Mapping[str, int] = field(default_factory=dict)
    dropout: Sequence[str] = ()
    pace: Pace | None = None
    at: Lines = ()
    loss_at: Lines = ()
    framework: str = "paddle"
    mode: str = "dygraph"

    @cached_property
    def totals(self) -> Totals:
        gradients = self.gradients.values()
        raws = [gradient.raw for gradient in gradients if gradient.raw is not None]
        raw = math.hypot(*raws) if raws and len(raws) == len(gradients) else None
        clipped = any(gradient.is_clipped for gradient in gradients)
        return Totals(
            self.loss,
            math.hypot(*(update.norm for update in self.updates.values())),
            raw,
            math.hypot(*(gradient.applied for gradient in gradients)) if gradients else None,
            clipped if clipped or (raw is not None and math.isfinite(raw)) else None,
            self.pace,
        )


class Steps:
    """The steps of a journal, one at a time, so that memory does not grow with their number."""

    def __init__(self, journal: Path) -> None:
        self._journal = journal

    def __iter__(self) -> Iterator[Step]:
        passes = []
        for event, fields in _events(self._journal):
            if event == "pass":
                passes.append(Pass(**fields))
            elif event == "step":
                kinds = {"updates": Update, "outside": Update, "statistics": Statistic}
                for name, kind in kinds.items():
                    fields[name] = {int(i): kind(*value) for i, value in fields[name].items()}
                gradients = {int(i): Gradient(**value) for i, value in fields["gradients"].items()}
                pace = fields["pace"] and Pace(**fields["pace"])
                fields.update(gradients=gradients, passes=passes, pace=pace)
                yield Step(**fields)
                passes = []


class Notice(NamedTuple):
    step: int
    at: Lines = ()


@dataclass
class Run:
    script: Script
    steps: Steps | Sequence[Step] = ()
    weights: dict[int, Weight] = field(default_factory=dict)
    # By kind and name, where the script first did it.
    notices: dict[tuple[str, str], Notice] = field(default_factory=dict)
    versions: dict[str, str] = field(default_factory=dict)
    schedules: dict[int, Schedule] = field(default_factory=dict)
    # The passes after the last step, the CPU time allowed for reaching them, and whether the
    # script trained on before them.
    evaluation: list[Pass] = field(default_factory=list)
    overtime: float = 0.0
    has_run_on: bool = False
    traces: list[dict[str, Any]] = field(default_factory=list)
    count: int = 0
    framework: str = "paddle"
    mode: str = "dygraph"
    end: dict[str, Any] = field(default_factory=dict)

    def noticed(self, kind: str, until: float = math.inf) -> list[str]:
        found = self.notices.items()
        return sorted(name for (k, name), notice in found if k == kind and notice.step <= until)

    def line_of(self, kind: str, name: str | None = None) -> Lines:
        found = self.notices.items()
        return next((n.at for key, n in found if key[0] == kind and name in (None, key[1])), ())

    @cached_property
    def totals(self) -> list[Totals]:
        return [step.totals for step in self.steps]

    @property
    def clipped_steps(self) -> list[int]:
        return [number for number, step in enumerate(self.totals, 1) if step.clipped]

    @property
    def clip(self) -> str:
        applied = self.noticed("clip applied")
        if self.clipped_steps:
            are_functions = all(name.startswith("clip_grad") for name in applied)
            is_by_hand = not applied or (are_functions and self.framework == "paddle")
            return "by-hand" if is_by_hand else "bit"
        if any(step.clipped is None for step in self.totals):
            return "unknown"
        return "idle" if applied else "dead" if self.noticed("clip made") else "none"


def _events(journal: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    with journal.open(encoding="utf-8") as file:
        # A process that is killed can leave half a line after the last line end.
        for fields in (json.loads(line) for line in file if line.endswith("\n")):
            yield fields.pop("event"), fields


def read(script: Script, journal: Path) -> Run:
    run = Run(script, Steps(journal))
    weights: dict[int, dict[str, Any]] = {}
    for event, fields in _events(journal):
        match event:
            case "framework":
                run.versions[fields["name"]] = fields["version"]
            case "weight":
                if "start" in fields:
                    fields["start"] = Start(**fields["start"])
                weights.setdefault(fields["index"], {}).update(fields)
            case "notice":
                run.notices[fields["kind"], fields["name"]] = Notice(fields["step"], fields["at"])
            case "schedule":
                number = fields.pop("number")
                run.schedules[number] = Schedule(**fields)
            case "pass":
                run.evaluation.append(Pass(**fields))
            case "step":
                run.framework, run.mode, run.evaluation = fields["framework"], fields["mode"], []
                run.count += 1
            case "overtime":
                run.overtime = fields["seconds"]
            case "evaluation":
                run.has_run_on = fields["has_run_on"]
            case "trace":
                run.traces.append(fields)
            case "end":
                run.end = run.end or fields
    # A port may build the model of the other framework too, to take its weights.
    run.weights = {i: Weight(**f) for i, f in weights.items() if f["framework"] == run.framework}
    return run
