"""A comparison, or the reason that there is none, as text or JSON."""

import json
import math
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from . import sources
from .comparison import Comparison, Row
from .messages import CannotCompare, Message, say
from .reasons import Place, Reason
from .records import Run, Totals, Weight

FORMAT = 1
_CLIPPED = {True: "yes", False: "no", None: "unknown"}
_FRAMEWORKS = {"paddle": "Paddle", "torch": "PyTorch"}


def headline(comparison: Comparison) -> Message:
    name = comparison.verdict
    if comparison.others and not comparison.numbers and not comparison.doubts:
        name = "differently" if name == "part" else "undecided"
    return say(name, step=comparison.step, steps=len(comparison.rows), rtol=comparison.rtol)


def clip_of(run: Run) -> Message:
    clipped = run.clipped_steps
    fields = {"count": len(clipped), "steps": len(run.totals), "step": next(iter(clipped), None)}
    return say(f"clip-{run.clip}", side=run.script.side, **fields)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def cells(row: Row, language: str) -> list[str]:
    def number(value: float | None, digits: int) -> str:
        return "-" if value is None else f"{value:.{digits}g}"

    both = row.old, row.new
    return [
        str(row.number),
        *(number(step.loss if step else None, 7) for step in both),
        *(number(step.update if step else None, 6) for step in both),
        "-" if row.gap is None else f"{row.gap:.1e}",
        *(say(_CLIPPED[step.clipped]).text(language) if step else "-" for step in both),
    ]


def _table(rows: Sequence[Row], language: str) -> Iterator[str]:
    lines = [say("columns").text(language).split("|"), *(cells(row, language) for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    marks = ["", *(say("differs").text(language) if row.differs else "" for row in rows)]
    for line, mark in zip(lines, marks, strict=True):
        padded = (" " * (w - _width(cell)) + cell for cell, w in zip(line, widths, strict=True))
        yield "  ".join([*padded, mark]).rstrip()


def framework(run: Run) -> str:
    return f"{_FRAMEWORKS[run.framework]} {run.versions.get(run.framework)}"


def introduction(comparison: Comparison) -> list[Message]:
    heads = [
        say(
            "run",
            side=run.script.side,
            script=run.script.path,
            framework=framework(run),
            mode=say("eager" if run.framework == "torch" else run.mode),
        )
        for run in (comparison.old, comparison.new)
    ]
    total = len(comparison.new.weights)
    return [*heads, say("copied", copied=len(comparison.pairing.pairs), total=total)]


def _places(reason: Reason, language: str, in_full: bool) -> Iterator[str]:
    for side, place in (("old", reason.old), ("new", reason.new)):
        if place.at or place.name:
            yield say("place", side=side, place=sources.described(place)).text(language)
        if in_full:
            yield from (f"    {line}" for line in sources.details(place, language))


def as_text(comparison: Comparison, language: str) -> str:
    def texts(messages: Iterable[Message]) -> list[str]:
        return [message.text(language) for message in messages]

    where = comparison.where
    lines = [
        *texts(introduction(comparison)),
        "",
        *_table(comparison.rows, language),
        "",
        *texts([clip_of(comparison.old), clip_of(comparison.new), *comparison.notes]),
        "",
        headline(comparison).text(language),
    ]
    for reason in comparison.reasons:
        lines.append(f"  {reason.message.text(language)}")
        if reason != where and reason in comparison.others:
            lines += [f"    {line}" for line in _places(reason, language, in_full=False)]
    if where and where.stage != "length":
        lines += ["", say("where", stage=say(f"stage-{where.stage}")).text(language)]
        lines += [f"  {line}" for line in _places(where, language, in_full=True)]
    return "".join(f"{line}\n" for line in lines)


def _number(value: float | None) -> float | str | None:
    """JSON has no NaN or infinity."""
    return value if value is None or math.isfinite(value) else str(value)


def _step(step: Totals | None) -> dict[str, object] | None:
    if step is None:
        return None
    return {
        "loss": _number(step.loss),
        "update": _number(step.update),
        "gradient_before_clip": _number(step.raw),
        "gradient_after_clip": _number(step.applied),
        "clip_bit": step.clipped,
        "learning_rate": _number(step.pace.rate) if step.pace else None,
    }


def _run(run: Run, unmatched: Sequence[Weight]) -> dict[str, object]:
    return {
        "script": run.script.path,
        "paddle": run.versions.get("paddle") if run.framework == "paddle" else None,
        "framework": run.framework,
        "version": run.versions.get(run.framework),
        "mode": run.mode,
        "clip": run.clip,
        "weights": len(run.weights),
        "unmatched": [weight.label for weight in unmatched],
    }


def _messages(messages: Iterable[Message], language: str) -> list[dict[str, str]]:
    return [{"id": message.id, "message": message.text(language)} for message in messages]


def _line(at: str) -> dict[str, object]:
    file, line = sources.split(at)
    return {"file": file, "line": line}


def _place(place: Place) -> dict[str, object] | None:
    if not place.at and not place.name:
        return None
    return {
        **(_line(place.at[0]) if place.at else {"file": None, "line": None}),
        "name": place.name,
        "layer": place.layer,
        "made": _line(place.made[0]) if place.made else None,
        "callers": [_line(at) for at in place.at[1:]],
    }


def _reason(reason: Reason, language: str) -> dict[str, object]:
    found = {"stage": reason.stage, "old": _place(reason.old), "new": _place(reason.new)}
    return {**_messages([reason.message], language)[0], **found}


def as_json(comparison: Comparison, language: str) -> str:
    where = comparison.where
    contents = {
        "format": FORMAT,
        "verdict": comparison.verdict,
        "first_step": comparison.step,
        "rtol": comparison.rtol,
        "where": where and _reason(where, language),
        "reasons": [_reason(reason, language) for reason in comparison.reasons],
        "notes": _messages(comparison.notes, language),
        "old": _run(comparison.old, comparison.pairing.old_left),
        "new": _run(comparison.new, comparison.pairing.new_left),
        "steps": [
            {
                "step": row.number,
                "old": _step(row.old),
                "new": _step(row.new),
                "update_gap": _number(row.gap),
                "gradient_gap": _number(row.gradient_gap),
                "differs": row.differs,
            }
            for row in comparison.rows
        ],
    }
    return json.dumps(contents, indent=1, allow_nan=False) + "\n"


def failure_text(failure: CannotCompare, language: str) -> str:
    lines = [f"paddle-migrate: {failure.message.text(language)}"]
    for heading, text in (("output", failure.output), ("error", failure.error)):
        if text:
            lines += [say(heading).text(language), textwrap.indent(text, "    ")]
    return "".join(f"{line}\n" for line in lines)


def failure_json(failure: CannotCompare, language: str) -> str:
    error = {
        **_messages([failure.message], language)[0],
        "side": failure.message.fields.get("side"),
        "traceback": failure.error,
        "output": failure.output,
    }
    return json.dumps({"format": FORMAT, "verdict": "failed", "error": error}, indent=1) + "\n"
