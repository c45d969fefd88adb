"""The parts of the probe that the hooks of both frameworks share."""

from __future__ import annotations

from typing import Any, Callable

from .checkpoints import Checkpoints
from .files import Files
from .journal import Journal
from .passes import Passes
from .places import here
from .randomness import Randomness
from .schedules import Schedules
from .tracing import Tracer
from .weights import Weights

# What the clip classes of Paddle and of paddle_ref call their thresholds.
THRESHOLDS = ("clip_norm", "max_global_norm", "min", "max", "min_value", "max_value")


class Session:
    def __init__(self, plan: dict[str, Any]) -> None:
        self.journal = journal = Journal(plan)
        self.files = Files(plan["weights"], plan["kept"])
        self.checkpoints = Checkpoints(journal, self.files)
        self.weights = Weights(journal, self.checkpoints)
        self.randomness = Randomness(journal)
        self.tracer = Tracer(journal)
        self.passes = Passes(journal, self.weights, self.randomness, self.tracer)
        # By the id of a layer, a clip, an optimizer or a schedule, the line that made it.
        self.made: dict[int, list[str]] = {}
        self.schedules = Schedules(journal, self.made)
        self.clip_scale: float = plan["clip_scale"]
        # By a parameter's key, the clips that it has gone through on its way to this step.
        self.clips: dict[Any, list[dict[str, Any]]] = {}
        self._scopes = 0
        # For a clip of paddle_ref that hands its optimizer copies, and leaves ``.grad`` alone.
        self.see_clipped: Callable[[Any, Any], None] = lambda parameter, gradient: None

    def clipping(self, keys: list[Any], limits: list[float], at: list[str], **kind: Any) -> None:
        """One norm over these parameters if ``order`` is given, or else a range for each value."""
        self._scopes += 1
        clip = {"limits": limits, "at": at, "scope": self._scopes, **kind}
        for key in keys if self.journal.measuring else ():
            self.clips.setdefault(key, []).append(clip)

    def making(self, original: Any, thing: Any, *args: Any, **kwargs: Any) -> Any:
        """Around the constructor of a schedule or a layer."""
        self.made[id(thing)] = here()
        return original(thing, *args, **kwargs)
