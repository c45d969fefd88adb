"""A comparison as one HTML page that needs no other file. It runs no script."""

from collections.abc import Iterable, Iterator, Sequence
from html import escape
from pathlib import Path

from . import report, sources
from .charts import chart
from .comparison import Comparison
from .layers import Layers
from .messages import CannotCompare, Message, say
from .reasons import Reason

_POLICY = "default-src 'none'; style-src 'unsafe-inline'"


def check(path: Path, scripts: Iterable[str]) -> None:
    """Before the scripts run, which may take minutes."""
    is_script = path.exists() and any(map(path.samefile, scripts))
    if is_script or path.is_dir() or not path.parent.is_dir():
        raise CannotCompare(say("html-path", path=path))


def _table(heads: Sequence[str], rows: Iterable[tuple[str, Sequence[str]]]) -> str:
    """Each row is its class and the texts of its cells."""
    head = "".join(f'<th scope="col">{escape(text)}</th>' for text in heads)
    body = "".join(
        f'<tr class="{kind}">{"".join(f"<td>{escape(text)}</td>" for text in cells)}</tr>\n'
        for kind, cells in rows
    )
    table = f"<table><thead><tr>{head}</tr></thead><tbody>{body}</tbody></table>"
    return f'<div class="wide" tabindex="0">{table}</div>'


class _Page:
    def __init__(self, comparison: Comparison, language: str) -> None:
        self.found, self.language = comparison, language

    def text(self, message: Message) -> str:
        return escape(message.text(self.language))

    def words(self, name: str) -> list[str]:
        return say(name).text(self.language).split("|")

    def places(self, reason: Reason) -> Iterator[tuple[str, str]]:
        for side, place in (("old", reason.old), ("new", reason.new)):
            if place.at or place.name:
                yield side, self.text(say("place", side=side, place=sources.described(place)))

    def where(self, reason: Reason) -> Iterator[str]:
        yield f"<h2>{self.text(say('where', stage=say(f'stage-{reason.stage}')))}</h2>"
        yield '<div class="pair">'
        for side, head in self.places(reason):
            details = "\n".join(sources.details(getattr(reason, side), self.language))
            yield f'<pre class="{side}"><b>{head}</b>\n{escape(details)}</pre>'
        yield "</div>"

    def reasons(self) -> Iterator[str]:
        for reason in self.found.reasons:
            places = "".join(f"<small>{head}</small>" for _, head in self.places(reason))
            yield f"<li>{self.text(reason.message)}{places}</li>"

    def curves(self) -> Iterator[str]:
        found, unit = self.found, say("step").text(self.language)
        runs = {"old": found.old.totals, "new": found.new.totals}
        marks = {"old": "○", "new": "●"}
        keys = (
            f'<span class="{s}">{marks[s]} {self.text(say("side", side=s))}</span>' for s in runs
        )
        yield f'<p>{" &emsp;".join(keys)}</p><div class="curves">'
        first = found.step if found.numbers else None
        charts = [
            chart(
                {s: [getattr(t, name) for t in totals] for s, totals in runs.items()}, unit, first
            )
            for name in ("loss", "update", "raw")
        ]
        charts.append(
            chart({"gap": [row.gap for row in found.rows]}, unit, first, logarithmic=True)
        )
        for title, drawing in zip(self.words("curves"), charts, strict=True):
            yield f"<figure><figcaption>{escape(title)}</figcaption>{drawing}</figure>"
        yield "</div>"

    def layers(self, layers: Layers) -> Iterator[str]:
        same, harmless, differs, first = self.words("layer-results")
        rows = []
        for operator in layers.new:
            partner = operator.partner if operator.is_matched else None
            kind, result = "", same if partner else harmless
            if operator.differs or operator is layers.first:
                kind, result = (
                    ("first", first) if operator is layers.first else ("differs", differs)
                )
            cells = [
                sources.described(operator.place),
                " × ".join(map(str, operator.shape)),
                "-" if operator.gap is None else f"{operator.gap:.1e}",
                result,
                sources.described(partner.place) if partner else "-",
            ]
            rows.append((kind, cells))
        yield f"<p>{self.text(say('layers', step=layers.step))}</p>"
        yield _table(self.words("layer-columns"), rows)

    def parts(self) -> Iterator[str]:
        found, where = self.found, self.found.where
        why, notes, curves, steps, layers = (
            f"<h2>{escape(h)}</h2>" for h in self.words("headings")
        )
        title = self.text(say("title", old=found.old.script.path, new=found.new.script.path))
        yield f'<!doctype html>\n<html lang="{"zh-CN" if self.language == "zh" else "en"}">'
        yield '<meta charset="utf-8">'
        yield '<meta name="viewport" content="width=device-width, initial-scale=1">'
        yield f'<meta http-equiv="Content-Security-Policy" content="{_POLICY}">'
        yield f"<title>{title}</title>"
        yield f"<style>{Path(__file__).with_suffix('.css').read_text('utf-8')}</style>"
        yield f"<main><h1>{title}</h1>"
        yield f'<p class="verdict {found.verdict}">{self.text(report.headline(found))}</p>'
        yield f"<p>{'<br>'.join(map(self.text, report.introduction(found)))}</p>"
        if where and where.stage != "length":
            yield from self.where(where)
        if found.reasons:
            yield from (why, "<ul>", *self.reasons(), "</ul>")
        said = report.clip_of(found.old), report.clip_of(found.new), *found.notes
        yield from (notes, "<ul>", *(f"<li>{self.text(note)}</li>" for note in said), "</ul>")
        yield from (curves, *self.curves(), steps)
        rows = [("differs" * row.differs, report.cells(row, self.language)) for row in found.rows]
        yield _table(self.words("columns"), rows)
        if found.layers and found.layers.new:
            yield from (layers, *self.layers(found.layers))
        yield "</main></html>\n"


def as_html(comparison: Comparison, language: str) -> str:
    return "\n".join(_Page(comparison, language).parts())


def save(comparison: Comparison, language: str, path: Path) -> None:
    try:
        path.write_text(as_html(comparison, language), "utf-8", "backslashreplace")
    except OSError as error:
        raise CannotCompare(say("html-failed", path=path, cause=error.strerror)) from error
