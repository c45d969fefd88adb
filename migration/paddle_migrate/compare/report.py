"""A comparison, or the reason that there is none, as text or JSON."""

import json
import math
import textwrap
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from .messages import CannotCompare, Message, say
from .runs import Run, Step, Weight
from .verdict import Comparison, Row

FORMAT = 1
_BIT = {True: "bit", False: "did-not-bite", None: "unknown"}


def headline(comparison: Comparison) -> Message:
    steps = len(comparison.rows)
    return say(comparison.verdict, step=comparison.step, steps=steps, rtol=comparison.rtol)


def _clip(run: Run) -> Message:
    first = next(iter(run.bites), None)
    fields = {"count": len(run.bites), "steps": len(run.steps), "step": first}
    return say(f"clip-{run.clip}", side=run.script.side, **fields)


def _width(text: str) -> int:
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _cells(row: Row, language: str) -> list[str]:
    def number(value: float | None, digits: int) -> str:
        return "-" if value is None else f"{value:.{digits}g}"

    both = row.old, row.new
    return [
        str(row.number),
        *(number(step.loss if step else None, 7) for step in both),
        *(number(step.update if step else None, 6) for step in both),
        "-" if row.gap is None else f"{row.gap:.1e}",
        *(say(_BIT[step.bit]).text(language) if step else "-" for step in both),
    ]


def _table(rows: Sequence[Row], language: str) -> Iterator[str]:
    lines = [say("columns").text(language).split("|"), *(_cells(row, language) for row in rows)]
    widths = [max(map(_width, column)) for column in zip(*lines, strict=True)]
    marks = ["", *(say("differs").text(language) if row.differences else "" for row in rows)]
    for cells, mark in zip(lines, marks, strict=True):
        padded = (" " * (w - _width(cell)) + cell for cell, w in zip(cells, widths, strict=True))
        yield "  ".join([*padded, mark]).rstrip()


def as_text(comparison: Comparison, language: str) -> str:
    def texts(messages: Iterable[Message], indent: str = "") -> list[str]:
        return [indent + message.text(language) for message in messages]

    runs = comparison.old, comparison.new
    heads = [
        say(
            "run",
            side=run.script.side,
            script=run.script.path,
            paddle=run.paddle,
            mode=say(run.steps[0].mode).text(language),
        )
        for run in runs
    ]
    copied = say("copied", copied=len(comparison.pairing.pairs), total=len(comparison.new.weights))
    lines = [
        *texts([*heads, copied]),
        "",
        *_table(comparison.rows, language),
        "",
        *texts(map(_clip, runs)),
        *texts([headline(comparison)]),
        *texts(comparison.reasons, "  "),
        *texts(comparison.notes),
    ]
    return "".join(f"{line}\n" for line in lines)


def _number(value: float | None) -> float | str | None:
    """JSON has no NaN or infinity."""
    return value if value is None or math.isfinite(value) else str(value)


def _step(step: Step | None) -> dict[str, object] | None:
    if step is None:
        return None
    return {
        "loss": _number(step.loss),
        "update": _number(step.update),
        "gradient_before_clip": _number(step.raw),
        "gradient_after_clip": _number(step.applied),
        "clip_bit": step.bit,
    }


def _run(run: Run, unmatched: Sequence[Weight]) -> dict[str, object]:
    return {
        "script": run.script.path,
        "paddle": run.paddle,
        "mode": run.steps[0].mode,
        "clip": run.clip,
        "weights": len(run.weights),
        "unmatched": [weight.label for weight in unmatched],
    }


def _messages(messages: Iterable[Message], language: str) -> list[dict[str, str]]:
    return [{"id": message.id, "message": message.text(language)} for message in messages]


def as_json(comparison: Comparison, language: str) -> str:
    contents = {
        "format": FORMAT,
        "verdict": comparison.verdict,
        "first_step": comparison.step,
        "rtol": comparison.rtol,
        "reasons": _messages(comparison.reasons, language),
        "notes": _messages(comparison.notes, language),
        "old": _run(comparison.old, comparison.pairing.old_left),
        "new": _run(comparison.new, comparison.pairing.new_left),
        "steps": [
            {
                "step": row.number,
                "old": _step(row.old),
                "new": _step(row.new),
                "update_gap": _number(row.gap),
                "differs": bool(row.differences),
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
