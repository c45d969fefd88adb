"""Record the proof on the real releases, and list the rows that disagree.

Runs that are already recorded under their hash are kept, unless --all is given.
"""

import argparse
import os
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain

from paddle_conform.errors import CannotRun
from paddle_conform.model import Json
from paddle_conform.recording import script_runs
from paddle_migrate.mapping.loader import Table, tables

from . import (
    RECORDINGS,
    api_index,
    differences,
    examples,
    resumes,
    routes,
    rows,
    signatures,
    whole_projects,
)
from .generated import quick
from .sweep import quick as quick_sweep

EXAMPLES, ROUTES = "examples", "routes"


def _examples(
    release: str, runs: list[examples.Run | whole_projects.Run], afresh: bool
) -> list[str]:
    """Returns the errors of the runs that failed."""
    by_id, errors = {run.id: run for run in runs if run.release == release}, []

    def execute(ids: list[str]) -> Iterator[Json | None]:
        for name in ids:
            try:
                yield script_runs.of_output(by_id[name].output())
            except CannotRun as error:
                errors.append(f"{name}: {error}")
                yield None

    digests = {name: run.digest for name, run in by_id.items()}
    script_runs.record(RECORDINGS, release, digests, execute, afresh)
    return errors


def _table(table: Table, afresh: bool) -> list[str]:
    cases = rows.cases(table)
    for release in rows.RELEASES if cases else ():
        by_id = {run.id: run for case in cases for run in rows.runs(case, release)}

        def execute(ids: list[str], by_id: dict[str, rows.Run] = by_id) -> list[Json]:
            return rows.execute([by_id[name] for name in ids])

        digests = {name: run.digest for name, run in by_id.items()}
        script_runs.record(RECORDINGS / table.subject, release, digests, execute, afresh)
    return [f"{case.name}: {fault[:700]}" for case in cases for fault in rows.disagreements(case)]


def _differences(subject: differences.Subject, afresh: bool) -> list[str]:
    runs = [run for difference in subject.differences for run in differences.runs(difference)]
    for release in sorted({run.release for run in runs}):
        by_id = {run.id: run for run in runs if run.release == release}

        def execute(ids: list[str], by_id: dict[str, differences.Run] = by_id) -> list[Json]:
            return [by_id[name].execute() for name in ids]

        digests = {name: run.digest for name, run in by_id.items()}
        script_runs.record(differences.folder(subject.name), release, digests, execute, afresh)
    return [f"{d.name}: {fault}" for d in subject.differences for fault in differences.faults(d)]


def _signatures(afresh: bool) -> list[str]:
    for release in signatures.RELEASES:
        digests = {name: signatures.request(name) for name in signatures.names(release)}
        execute = partial(signatures.execute, release)
        script_runs.record(signatures.FOLDER, release, digests, execute, afresh)
    return []


def _resumes(afresh: bool) -> list[str]:
    runs = [run for case in resumes.cases() for run in resumes.runs(case)]
    for release in sorted({run.release for run in runs}):
        by_id = {run.id: run for run in runs if run.release == release}

        def execute(ids: list[str], by_id: dict[str, resumes.Run] = by_id) -> list[Json]:
            return [by_id[name].execute() for name in ids]

        digests = {name: run.digest for name, run in by_id.items()}
        script_runs.record(resumes.FOLDER, release, digests, execute, afresh)
    return [f"{case.id}: {fault}" for case in resumes.cases() for fault in resumes.faults(case)]


def main() -> int:
    by_subject = {table.subject: partial(_table, table) for table in tables()}
    by_subject |= {
        f"differences/{subject.name}": partial(_differences, subject)
        for subject in differences.subjects()
    }
    by_subject["signatures"] = partial(_signatures)
    by_subject["api"] = partial(api_index.record)
    by_subject["generated"] = partial(quick.record)
    by_subject["sweep"] = partial(quick_sweep.record)
    by_subject["resumes"] = partial(_resumes)
    parser = argparse.ArgumentParser(prog="python -m proof.record", description=__doc__)
    kinds = f"{EXAMPLES}, signatures, api, generated, sweep, resumes, {ROUTES}, a table"
    kinds += ", or differences/SUBJECT"
    parser.add_argument("parts", nargs="*", metavar="PART", help=kinds)
    parser.add_argument("--all", action="store_true", help="run everything again")
    arguments = parser.parse_args()
    parts = arguments.parts or [EXAMPLES, ROUTES, *by_subject]
    if unknown := set(parts) - {EXAMPLES, ROUTES, *by_subject}:
        parser.error(f"there is no part {min(unknown)}")
    tasks = [by_subject[part] for part in parts if part in by_subject]
    if EXAMPLES in parts:
        runs: list[examples.Run | whole_projects.Run] = [*examples.all_runs()]
        runs += whole_projects.all_runs()
        releases = sorted({run.release for run in runs}, reverse=True)
        tasks += (partial(_examples, release, runs) for release in releases)
    faults = 0
    try:
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            # The routes read the tables' recordings, so they come last.
            last = (routes.record(arguments.all) for part in parts if part == ROUTES)
            for found in chain(pool.map(lambda task: task(arguments.all), tasks), last):
                faults += len(found)
                print(*(f"{fault}\n" for fault in found), sep="", end="", flush=True)
    except CannotRun as error:
        print(error, file=sys.stderr)
        return 2
    print(f"Recorded, with {faults} fault(s)")
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())
