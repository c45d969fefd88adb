"""A recording as a target, and the suite's own recordings, judged."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Self

from ..clauses import CLAUSES
from ..errors import CannotRun
from ..judge import Verdict, judge_all
from ..model import PYTORCH, Case, Identity, Json
from ..recording.files import FOLDER, Recording, path_of
from ..releases import VERSIONS

RECORDED = (*VERSIONS, PYTORCH)


@dataclass(frozen=True)
class RecordedTarget:
    identity: Identity
    outcomes: Mapping[tuple[str, str], Json]

    @classmethod
    def of(cls, release: str, folder: Path = FOLDER) -> Self:
        """Replays a CPU recording. What it did not run comes from the GPU's, if there is one."""
        if not (path := path_of(release, "cpu", folder)).exists():
            raise CannotRun(f"{release} has no recording yet; `paddle-conform record` makes one")
        outcomes = Recording.read(path).by_case()
        if (gpu := path_of(release, "gpu", folder)).exists():
            for request, outcome in Recording.read(gpu).by_case().items():
                if outcomes.get(request, {}).get("status") == "not run":
                    outcomes[request] = outcome
        return cls(Identity.of(release), outcomes)

    @classmethod
    def from_file(cls, path: Path) -> Self:
        recording = Recording.read(path)
        try:
            identity = Identity.from_provenance(recording.provenance, recording.device)
        except (KeyError, TypeError):
            raise CannotRun(f"the recording {path} is damaged (it names no target)") from None
        return cls(identity, recording.by_case())

    def outcome(self, case: Case) -> Json:
        stale = f"the recording of {self.identity.name} is stale; `paddle-conform record` renews it"
        return self.outcomes.get((case.name, case.digest), {"status": "stale", "reason": stale})


@cache
def recorded_verdicts(name: str) -> list[Verdict]:
    return judge_all(CLAUSES, RecordedTarget.of(name))
