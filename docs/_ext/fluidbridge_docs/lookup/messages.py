"""The rules' messages as a page shows them: with real names in the place of their fields."""

import re
from typing import NamedTuple

from paddle_conform.model import Text
from paddle_migrate import Finding, Kind
from paddle_migrate.catalog import message
from paddle_migrate.cli.report import KINDS
from paddle_migrate.mapping.loader import Row, rows
from proof import examples

from ..directive import filled
from .listings import every_difference
from .names import names

_BADGES = {Kind.REWRITTEN: "kind-api", Kind.REVIEW: "kind-bug", Kind.MANUAL: "kind-silent"}


class Shown(NamedTuple):
    rule: str
    kind: Text
    css: str
    text: Text


def shown(key: str, **fields: str) -> Shown:
    """A field with no value is printed as its name, such as <parameter>."""
    entry = message(key)
    kind = Kind(entry.kind)
    blanks = {name: f"<{name}>" for name in re.findall(r"\{(\w+)\}", entry.text["en"])}
    text = filled(Text(**entry.text), **blanks | fields)
    return Shown(
        key.partition(".")[0], Text(KINDS["en"][kind], KINDS["zh"][kind]), _BADGES[kind], text
    )


def of_finding(finding: Finding) -> Shown:
    return shown(finding.key, **finding.fields)


def keys_of(row: Row) -> list[str]:
    """Every message that the row can give, for some arguments and on some release."""
    notes = (form.message for form in (*row.forms, *row.reviews) if form.note)
    return list(dict.fromkeys([*notes, *[f"mapping.{row.advice}"] * bool(row.advice)]))


def sample_fields() -> dict[str, dict[str, str]]:
    """By message, the values that its fields have for some real code."""
    migrations = [examples.migrated(e, e.target) for e in examples.rule_examples()]
    migrations += [entry.migrated(entry.targets[-1]) for entry in every_difference()]
    found = {f.key: f.fields for migration in reversed(migrations) for f in migration.findings}
    for row in reversed(rows().values()):
        found |= {key: {"api": row.name} for key in keys_of(row)}
    for name in reversed(names().values()):
        if name.advice:
            found[name.advice] = {"name": name.name}
    return found
