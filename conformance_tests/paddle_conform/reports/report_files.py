"""A run's verdicts as JSON and as JUnit XML."""

import json
import re
from collections.abc import Sequence
from dataclasses import asdict
from xml.etree import ElementTree

from ..checking.selection import KnownFailures
from ..judge import Status, Verdict
from ..model import Json
from ..worker import wire
from . import summary
from .same_answers import same_as

FORMAT = 1
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def as_json(target: Json, verdicts: Sequence[Verdict], known: KnownFailures, passed: bool) -> str:
    results = [
        {
            "id": verdict.id,
            "clause": verdict.clause.id,
            "status": "known failure" if known.covers(verdict) else verdict.status.value,
            "problem": verdict.problem or None,
            "note": verdict.note and {"kind": verdict.note.kind.value, **asdict(verdict.note.text)},
            "request": verdict.case.request,
            "expected": {type(verdict.expected).__name__.lower(): asdict(verdict.expected)},
            "outcome": verdict.outcome,
            "same_as": same_as(verdict) if verdict.status is Status.FAILED else None,
        }
        for verdict in verdicts
    ]
    data = {
        "format": FORMAT,
        "target": target,
        "passed": passed,
        "now_passing": known.now_passing(verdicts),
        "results": results,
    }
    return json.dumps(wire.spelt_out(data), indent=1, allow_nan=False) + "\n"


def as_junit(name: str, verdicts: Sequence[Verdict], known: KnownFailures, rerun: str) -> str:
    suite = ElementTree.Element("testsuite", name=f"paddle-conform {name}")

    def add(group: str, case: str, tag: str = "", message: str = "", text: str = "") -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=group, name=case)
        if tag:
            ElementTree.SubElement(element, tag, message=message).text = text

    for verdict in verdicts:
        names = verdict.clause.id, verdict.case.name
        if known.covers(verdict):
            add(*names, "skipped", "known failure")
        elif verdict.status is Status.FAILED:
            add(*names, "failure", verdict.problem, "\n".join(summary.failure(verdict, rerun)))
        elif verdict.status in (Status.ABSENT, Status.NOT_ASKED, Status.NOT_RUN):
            add(*names, "skipped", f"{verdict.status.value}: {verdict.outcome['reason']}")
        else:
            add(*names)
    for pattern in known.now_passing(verdicts):
        add("known-failures", pattern, "failure", "listed as a known failure, but it passes")
    for key, tag in (("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped")):
        suite.set(key, str(len(list(suite.iter(tag)))))
    suite.set("errors", "0")
    root = ElementTree.Element("testsuites")
    root.append(suite)
    ElementTree.indent(root)
    text = ElementTree.tostring(root, encoding="unicode")
    return f'<?xml version="1.0" encoding="utf-8"?>\n{_NOT_XML.sub("?", text)}\n'
