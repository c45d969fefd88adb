"""``paddle-conform record``: the only writer of recordings."""

from argparse import Namespace

from ..clauses import CLAUSES
from ..errors import CannotRun
from ..judge import judge, reproduces
from ..model import Identity
from ..reports import progress, spelling
from ..targets import choosing
from ..targets.live import LiveTarget
from .files import Recording, path_of


def record(target: LiveTarget) -> Recording:
    cases = [(clause.case_id(case), case) for clause in CLAUSES for case in clause.cases]
    entries = {
        case_id: {"request": case.digest, "outcome": target.outcome(case)}
        for case_id, case in progress.shown(cases, target.identity.name)
    }
    return Recording(target.identity.name, target.device, target.provenance, entries)


def run(options: Namespace) -> int:
    if options.python is None and options.adapter is None:
        raise CannotRun("say what to record: --python CMD, or --adapter module:object")
    with choosing.live(options.python, options.adapter, options.device, options.timeout) as target:
        path = options.output or path_of(target.identity.name, options.device)
        if path.is_dir():
            path = path_of(target.identity.name, options.device, path)
        stored = Recording.read(path) if options.check else None
        fresh = record(target)
    if stored is None:
        fresh.write(path)
        print(f"Recorded {len(fresh.entries)} cases in {path}")
        return 0
    compared, differences = _compare(stored, fresh, target.identity)
    if not compared:
        raise CannotRun(f"{path} has none of today's cases; record it again")
    print(f"{differences} of {compared} cases differ from {path}")
    if newer := len(fresh.entries) - compared:
        print(f"{newer} cases are newer than that recording; record it again to check them too")
    return 1 if differences else 0


def _compare(stored: Recording, fresh: Recording, target: Identity) -> tuple[int, int]:
    """Prints each difference. Returns how many cases were compared, and how many differ."""
    compared = differences = 0
    for clause in CLAUSES:
        for case in clause.cases:
            entry = stored.entries.get(clause.case_id(case))
            new = fresh.entries[clause.case_id(case)]["outcome"]
            if entry is None or entry["outcome"]["status"] == "not asked" != new["status"]:
                continue
            compared += 1
            old = entry["outcome"] if entry["request"] == case.digest else None
            if old is None or not reproduces(judge(clause, case, target, old), new):
                differences += 1
                print(f"DIFFERS {clause.case_id(case)}")
                print(f"  call:     {spelling.request(case.request)}")
                print(f"  recorded: {spelling.outcome(old) if old else 'nothing: it is stale'}")
                print(f"  now:      {spelling.outcome(new)}")
    return compared, differences
