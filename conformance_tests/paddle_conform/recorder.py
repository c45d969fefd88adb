"""``paddle-conform record``: the only writer of recordings."""

from argparse import Namespace

from . import progress, spelling, targets
from .clauses import CLAUSES
from .errors import CannotRun
from .judge import judge, reproduces
from .live import LiveTarget
from .recording import Recording, path_of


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
    with targets.live(options.python, options.adapter, options.device, options.timeout) as target:
        path = options.output or path_of(target.identity.name, options.device)
        if path.is_dir():
            path = path_of(target.identity.name, options.device, path)
        stored = Recording.read(path) if options.check else None
        fresh = record(target)
    if stored is None:
        fresh.write(path)
        print(f"Recorded {len(fresh.entries)} cases in {path}")
        return 0

    differences = 0
    before = stored.by_case()
    for clause in CLAUSES:
        for case in clause.cases:
            old = before.get((case.name, case.digest))
            new = fresh.entries[clause.case_id(case)]["outcome"]
            if old is None or not reproduces(judge(clause, case, target.identity, old), new):
                differences += 1
                print(f"DIFFERS {clause.case_id(case)}")
                print(f"  call:     {spelling.request(case.request)}")
                print(f"  recorded: {spelling.outcome(old) if old else 'nothing: it is stale'}")
                print(f"  now:      {spelling.outcome(new)}")
    print(f"{differences} of {len(fresh.entries)} cases differ from {path}")
    return 1 if differences else 0
