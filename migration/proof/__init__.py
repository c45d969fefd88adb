"""The proof of the migration: code that ran before and after on the real releases."""

import re
from pathlib import Path

from paddle_conform import model
from paddle_migrate import releases

PROOF = Path(__file__).parent
RECORDINGS = PROOF / "recordings"
TARGETS = {name: releases.TARGETS[name].version for name in ("2.0", "2.6", "3.3")}
"""Those on which all of the proof runs."""
_STAMP = re.compile(r"(\n|\\n)+# paddle-migrate: written for Paddle \d\.\d")


def targets_of(version: str) -> dict[str, str]:
    """Those that come after a release."""
    return {name: later for name, later in TARGETS.items() if later > version}


def without_stamp(code: str) -> str:
    """Of code, or of a text that quotes it. The stamp is a comment, and changes no run."""
    return _STAMP.sub("", code) if "# paddle-migrate:" in code else code


def digest(code: str) -> str:
    return model.digest(without_stamp(code))
