"""Running a program on a real release. Outcomes are kept on disk, under the hash of the files."""

import hashlib
import json
import re
import tempfile
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType
from typing import NamedTuple

import numpy as np

from paddle_conform import oracles
from paddle_conform.model import Json

from .. import forked, without_stamp
from .program import MAIN

Files = Mapping[str, bytes]


class Outcome(NamedTuple):
    numbers: list[float]
    error: str = ""
    saved: Files = MappingProxyType({})

    def to_json(self) -> Json:
        saved = {name: data.hex() for name, data in sorted(self.saved.items())}
        return {"numbers": self.numbers, "error": self.error, "saved": saved}

    @classmethod
    def from_json(cls, found: Json) -> "Outcome":
        saved = {name: bytes.fromhex(data) for name, data in found["saved"].items()}
        return cls(found["numbers"], found["error"], saved)

    def agrees_with(self, old: "Outcome") -> bool:
        return (
            not self.error
            and len(self.numbers) == len(old.numbers)
            and np.allclose(self.numbers, old.numbers, rtol=2e-4, atol=2e-5)
        )

    def against(self, old: "Outcome") -> str:
        """The first difference, in words."""
        for index, (now, was) in enumerate(zip(self.numbers, old.numbers, strict=False)):
            if not Outcome([now]).agrees_with(Outcome([was])):
                return f"number {index} was {was:.6g} and is {now:.6g}"
        return self.error or f"{len(old.numbers)} numbers became {len(self.numbers)}"


def digest(files: Files) -> str:
    return hashlib.sha256(without_stamp(repr(sorted(files.items()))).encode()).hexdigest()[:32]


def run(files: Files, release: str) -> Outcome:
    saved: dict[str, bytes] = {}
    done = forked.run(files, release, [MAIN], written=saved)
    if done.returncode:
        errors = re.findall(r"(?m)^[\w.]*(?:Error|Exception)\b.*\w.*", done.stderr)
        return Outcome([], errors[-1][:200] if errors else f"exit status {done.returncode}")
    return Outcome(json.loads(done.stdout.splitlines()[-1]), saved=saved)


def cached(files: Files, release: str) -> Outcome:
    path = oracles.cache_folder() / "outcomes" / release / f"{digest(files)}.json"
    if path.exists():
        return Outcome.from_json(json.loads(path.read_text("utf-8")))
    outcome = run(files, release)
    # A signal, such as the alarm on a busy machine, may not come again.
    if not outcome.error.startswith("exit status -"):
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            json.dump(outcome.to_json(), file)
        Path(file.name).replace(path)
    return outcome


def write_files(files: Files, folder: Path) -> None:
    for name, data in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
