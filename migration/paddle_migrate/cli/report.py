"""What a run prints: findings and a summary as text or JSON, and the explanation of a rule."""

import json
import re
import textwrap
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..catalog import Rule
from ..engine import migrate
from ..findings import Kind
from ..results import Located, Result
from ..text.files import Skipped
from .streams import printable
from .words import WORDS

FORMAT = 1
KINDS = {
    "en": {Kind.REWRITTEN: "rewritten", Kind.REVIEW: "review", Kind.MANUAL: "left for you"},
    "zh": {Kind.REWRITTEN: "已改写", Kind.REVIEW: "请复核", Kind.MANUAL: "需手动处理"},
}
_Place = tuple[str, Located]


@dataclass
class Run:
    results: list[Result]
    skipped: list[Skipped]
    language: str
    writes: bool
    """Whether it was asked to, in place or as a copy."""
    held_back: bool = False
    """Whether it wrote nothing, because it could not write everything."""
    copy: Path | None = None


def counts(results: Sequence[Result]) -> dict[str, int]:
    kinds = Counter(at.finding.kind for result in results for at in result.findings)
    return {
        "files": len(results),
        "changed": sum(bool(result.diff) for result in results),
        "failed": sum(result.error is not None for result in results),
        **{kind.value: kinds[kind] for kind in Kind},
    }


def exit_status(results: Sequence[Result]) -> int:
    total = counts(results)
    unwritten = any(result.diff and not result.written for result in results)
    return 2 if total["failed"] else int(unwritten or total["review"] + total["manual"] > 0)


def failures(run: Run) -> Iterator[str]:
    for result in run.results:
        if result.error:
            cause = getattr(result.error, run.language)
            yield _line(WORDS[run.language]["failed"].format(name=result.name, cause=cause))


def findings(run: Run) -> str:
    """What will stop the program comes first."""
    words, places = WORDS[run.language], _in_order(run.results)
    sections = [("not handled", "".join(failures(run)))]
    for kind in (Kind.MANUAL, Kind.REVIEW, Kind.REWRITTEN):
        groups = defaultdict(list)
        for name, at in places:
            if at.finding.kind == kind:
                groups[at.finding.rule, at.finding.text(run.language)].append((name, at))
        # Rewrites ask for nothing, so they are easiest to read rule by rule.
        keys = sorted(groups, key=lambda key: key[0] if kind == Kind.REWRITTEN else "")
        said = [_group(text, groups[rule, text], run.language) for rule, text in keys]
        sections.append((kind.value, ("" if kind == Kind.REWRITTEN else "\n").join(said)))
    skipped = (f"{_name(each)}: {words[each.reason]}" for each in run.skipped)
    sections.append(("skipped", "".join(map(_line, skipped))))
    sections = [(title, text) for title, text in sections if text]
    if len(sections) == 1 and not run.skipped:
        return f"{sections[0][1]}\n"
    return "".join(f"== {words[title]} ==\n{text}\n" for title, text in sections)


def _in_order(results: Sequence[Result]) -> list[_Place]:
    """Nearest to an entry script first, and otherwise as they come in the files."""
    places = [(result.name, at) for result in results for at in result.findings]
    return sorted(places, key=lambda place: _urgency(place[1]))


def _urgency(at: Located) -> tuple[bool, int]:
    if at.finding.kind == Kind.REWRITTEN:
        return False, 0
    return at.distance is None, at.distance or 0


def _group(text: str, places: list[_Place], language: str) -> str:
    """The message once, and a line for each further file, which an editor can jump to."""
    words, finding = WORDS[language], places[0][1].finding
    label = f"{finding.rule} [{KINDS[language][finding.kind]}]"
    by_file = defaultdict(list)
    for name, at in places:
        by_file[name].append(_position(at))
    lines = []
    said = re.sub(r"\s*\n\s*", " ", text)  # It may quote several lines of code.
    for name, (first, *others) in by_file.items():
        also = words["also"].format(", ".join(others)) if others else ""
        lines.append(_line(f"{name}:{first}: {label} {said}{also}"))
        said = words["same"]
    return "".join(lines)


def _position(at: Located) -> str:
    return f"{f'cell {at.cell}:' if at.cell else ''}{at.line}:{at.column}"


def _name(skipped: Skipped) -> str:
    return f"{skipped.path}{'/' * skipped.is_folder}"


def _line(text: str) -> str:
    return f"{printable(text)}\n"


def summary(run: Run) -> str:
    words, total = WORDS[run.language], counts(run.results)
    manual = [place for place in _in_order(run.results) if place[1].finding.kind == Kind.MANUAL]
    lines = []
    if len(manual) > 1:  # The top of a long report has left the screen.
        name, at = manual[0]
        lines.append(words["start"].format(f"{name}:{_position(at)}", at.finding.rule))
    lines += [words["explain"]] * (total["review"] + total["manual"] > 0)
    lines += [words["write"]] * (total["changed"] > 0 and not run.writes)
    lines += [words["current"]] * any(result.is_taken_as_current for result in run.results)
    lines += [words["held back"]] * run.held_back
    lines += [words["copy"].format(run.copy)] * bool(run.copy)
    verb = words["written" if run.writes and not run.held_back else "pending"]
    lines.append(words["summary"].format(**total, verb=verb))
    return "".join(map(_line, lines))


def as_json(run: Run) -> str:
    entries = [
        {
            "path": result.name,
            "error": getattr(result.error, run.language, None),
            "written": result.written,
            "diff": result.diff,
            "findings": [
                {
                    "line": at.line,
                    "column": at.column,
                    "cell": at.cell,
                    "rule": at.finding.rule,
                    "kind": at.finding.kind.value,
                    "message": at.finding.text(run.language),
                    "distance": at.distance,
                }
                for at in result.findings
            ],
        }
        for result in run.results
    ]
    skipped = [{"path": str(each.path), "reason": each.reason} for each in run.skipped]
    whole = {"format": FORMAT, "files": entries, "skipped": skipped, "summary": counts(run.results)}
    return json.dumps(whole, indent=1) + "\n"


def explanation(rule: Rule, language: str) -> str:
    words = WORDS[language]
    parts = [f"{rule.id}: {rule.title[language]}", rule.why[language]]
    for example in rule.examples[:1]:
        after = example.by_hand or migrate(example.before, example.source, example.target).text
        parts += [
            words["before"].format(example.release),
            textwrap.indent(example.before.rstrip(), "    "),
            words["by hand" if example.by_hand else "after"],
            textwrap.indent(after.rstrip(), "    "),
        ]
    return "\n\n".join(parts) + "\n"
