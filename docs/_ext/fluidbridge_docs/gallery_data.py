"""What gallery examples take from the checkout.

A reader has no checkout, so pages and downloads show these values in place of the import.
"""

import json

from paddle_conform.recording.files import Recording, path_of
from proof import PROOF, RECORDINGS

_NAME = "st_set_gradient_clip"


def _losses(release: str, side: str) -> list[float]:
    entries = Recording.read(path_of(release, folder=RECORDINGS)).entries
    output = entries[f"scripts/{_NAME}/{side}"]["outcome"]["values"]["output"]
    return [round(loss, 6) for loss in json.loads(output)]


OLD_SCRIPT = (PROOF / "scripts" / f"{_NAME}.py").read_text("utf-8").rpartition('"""\n')[2]
RECORDED_BEFORE = _losses("1.7.2", "before")
RECORDED_AFTER = _losses("2.6.2", "after")
