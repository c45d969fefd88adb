"""Starts one script under the probe."""

import itertools
import json
import signal
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from . import process, records
from .messages import CannotCompare, say
from .pairing import Pairing, with_itself
from .records import Run, Script
from .undo import undoing

_PROBE = Path(__file__).parent / "probe" / "__main__.py"
# How many times the old run's time the new one gets for reaching the same evaluation.
_PATIENCE = 4


class Settings(NamedTuple):
    steps: int = 5
    timeout: float = 300
    arguments: Sequence[str] = ()
    chdir: bool = False
    clip_scale: float = 1.0
    # Whether functions under to_static run as plain dygraph code.
    untranslated: bool = False


def _signal_name(number: int) -> str:
    try:
        return signal.Signals(number).name
    except ValueError:
        return str(number)


def _check(run: Run, ending: process.Ending, seconds: float) -> None:
    how, status = run.end.get("how"), run.end.get("status", ending.status)
    fields = {"side": run.script.side, "script": run.script.path, "steps": run.count}
    if how in ("raised", "unobservable"):
        raise CannotCompare(say(how, **fields), run.end["error"].rstrip(), ending.output)
    if how in ("stopped", "finished") or status == 0:
        if run.count:
            return
        message = say("no-step" if run.versions else "no-paddle", **fields)
    elif status is None:
        message = say("timeout", seconds=seconds, **fields)
    elif status < 0 and how is None:
        message = say("killed", signal=_signal_name(-status), **fields)
    else:
        message = say("exited", status=status, **fields)
    raise CannotCompare(message, output=ending.output)


class Runner:
    """The runs of one comparison. The old run leaves its weights in ``folder`` for the others."""

    def __init__(self, settings: Settings, folder: Path) -> None:
        self.settings, self._folder = settings, folder
        self._numbers = itertools.count()

    def lead(self, script: Script) -> Run:
        for stale in self._folder.glob("*.npy"):
            stale.unlink()
        return self._observe(script, leading=True, overtime=0, forecasts=True)

    def follow(self, script: Script, old: Run, pairing: Pairing | None = None) -> Run:
        """Without a pairing, the probe guesses each weight's partner as the weight appears."""
        weights = sorted(old.weights.values(), key=lambda weight: weight.rank)
        offered = [{"index": weight.index, "shape": weight.shape} for weight in weights]
        plan = self._following(old, pairing) | {"offered": offered, "forecasts": True}
        return self._observe(script, **plan)

    def alone(self, script: Script, pairing: Pairing) -> Run:
        """One step from the script's own weights."""
        return self._observe(script, steps=1, pairs={}, transposed=[*pairing.transposed])

    def control(self, old: Run, shake: float, steps: int) -> Run:
        """The old script again, with each weight changed by that share at every step."""
        return self._observe(old.script, pairs=with_itself(old).pairs, shake=shake, steps=steps)

    def amplified(self, script: Script, old: Run, pairing: Pairing, factor: float) -> Run:
        """One step, in which the gradients are multiplied as they leave the backward pass."""
        plan = self._following(old, pairing) | {"overtime": None, "steps": 1}
        return self._observe(script, **plan, amplify=factor)

    def trace(self, script: Script, old: Run, pairing: Pairing, step: int, call: int | None) -> Run:
        """``call`` is the number of a pass within the step, or None for the way to the loss."""
        plan = self._following(old, pairing) | {"trace": [step, call]}
        if step <= self.settings.steps:
            plan.update(steps=step, overtime=None)
        return self._observe(script, **plan)

    def _following(self, old: Run, pairing: Pairing | None) -> dict[str, Any]:
        return {
            "pairs": pairing and pairing.pairs,
            "transposed": [*pairing.transposed] if pairing else [],
            "overtime": _PATIENCE * old.overtime if old.evaluation else None,
            "has_run_on": old.has_run_on,
        }

    def _observe(self, script: Script, **changes: Any) -> Run:
        settings, path = self.settings, Path(script.path).absolute()
        journal = self._folder / f"journal-{next(self._numbers)}.jsonl"
        plan = {
            **settings._asdict(),
            **dict.fromkeys(("pairs", "overtime", "trace", "shake", "amplify")),
            **dict.fromkeys(("leading", "forecasts", "has_run_on"), False),
            **{"script": str(path), "journal": str(journal), "weights": str(self._folder)},
            **{"offered": [], "transposed": []},
            **changes,
        }
        plan_path = self._folder / "plan.json"
        with undoing() as kept:
            plan_path.write_text(json.dumps(plan | {"kept": str(kept)}), "utf-8")
            words = [*script.python, str(_PROBE.absolute()), str(plan_path)]
            ending = process.run(
                words, str(path.parent) if settings.chdir else None, settings.timeout
            )
        if not journal.exists() and ending.status is not None:
            raise CannotCompare(say("not-python", side=script.side), output=ending.output)
        run = records.read(script, journal) if journal.exists() else Run(script)
        # After its last step a script is cut short on purpose, so how it ends there says nothing.
        if run.count < plan["steps"] and run.end.get("how") != "traced":
            _check(run, ending, settings.timeout)
        return run
