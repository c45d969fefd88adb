"""Recordings: what one release did on one device, keyed by the hash of each request."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from ..errors import CannotRun
from ..model import Json
from ..replacing import replace_file
from ..worker import wire

FORMAT = 1
FOLDER = Path(__file__).parents[1] / "recordings"

_FIELDS: dict[str, dict[str, type]] = {
    "values": {"values": dict},
    "raised": {"stage": str, "type": str, "message": str},
    "crashed": {"reason": str},
    "absent": {"reason": str},
    "not run": {"reason": str},
    "not asked": {"reason": str},
}
# How a recording from before "not asked" existed says it.
_NOT_ASKED_BEFORE = {"status": "absent", "reason": "the adapter protocol cannot express this case"}


def is_outcome(outcome: object) -> bool:
    """Whether it is a well-formed outcome. A fault of the harness is not."""
    if not isinstance(outcome, dict) or str(outcome.get("status")) not in _FIELDS:
        return False
    return all(isinstance(outcome.get(k), kind) for k, kind in _FIELDS[outcome["status"]].items())


def path_of(release: str, device: str = "cpu", folder: Path = FOLDER) -> Path:
    return folder / (re.sub(r"[^\w.+-]", "_", f"{release}-{device}".lower()) + ".json")


@dataclass(frozen=True)
class Recording:
    release: str
    device: str
    provenance: Json
    entries: dict[str, Json]
    """By id: ``{"request": its hash, "outcome": what happened}``."""

    @classmethod
    def read(cls, path: Path) -> "Recording":
        try:
            data = wire.loads(path.read_text(encoding="utf-8-sig"))
            if not isinstance(data["format"], int):
                raise ValueError("its format is not a number")
            if data["format"] != FORMAT:
                raise CannotRun(
                    f"{path} has format {data['format']!r}, and this fluidbridge reads format "
                    f"{FORMAT}; upgrade fluidbridge"
                )
            for name, entry in data["entries"].items():
                if not (isinstance(entry["request"], str) and is_outcome(entry["outcome"])):
                    raise ValueError(f"the entry {name} is malformed")
                if entry["outcome"] == _NOT_ASKED_BEFORE:
                    entry["outcome"]["status"] = "not asked"
            return cls(data["release"], data["device"], data["provenance"], data["entries"])
        except OSError as error:
            raise CannotRun(f"cannot read the recording {path}: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else error
            raise CannotRun(
                f"the recording {path} is damaged ({cause}); restore it, or record it again"
            ) from None

    def write(self, path: Path) -> None:
        """One entry to a line, for readable diffs. The file is replaced in one step."""
        for name, entry in self.entries.items():
            if not is_outcome(entry["outcome"]):
                raise CannotRun(f"the harness failed on {name}:\n{entry['outcome'].get('reason')}")
        head = {"format": FORMAT, "release": self.release, "device": self.device}
        rows = ",\n".join(f"{json.dumps(k)}: {wire.dumps(v)}" for k, v in self.entries.items())
        text = (
            f'{json.dumps(head)[:-1]},\n"provenance": {wire.dumps(self.provenance)},\n'
            f'"entries": {{\n{rows}\n}}}}\n'
        )
        replace_file(path, text)

    def by_hash(self) -> dict[str, Json]:
        return {entry["request"]: entry["outcome"] for entry in self.entries.values()}

    def by_case(self) -> dict[tuple[str, str], Json]:
        """By a case's name and hash: an adapter may answer a request in one case, not another."""
        return {
            (case_id.partition("/")[2], entry["request"]): entry["outcome"]
            for case_id, entry in self.entries.items()
        }
