"""Plants each mistake of planted.toml in a correct script, and asks compare about it."""

import json
import linecache
import pickle
import shutil
import sys
import tomllib
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddle_migrate.compare import report
from paddle_migrate.compare.comparison import Comparison
from paddle_migrate.compare.inquiry import Inquiry
from paddle_migrate.compare.interpreters import interpreter
from paddle_migrate.compare.records import Script
from paddle_migrate.compare.runs import Runner, Settings
from paddle_migrate.compare.verdict import Judge

_HERE = Path(__file__).parent
_GUIDE = _HERE.parents[2] / "docs" / "examples"
_PADDLE, _TORCH = _GUIDE / "train_paddle.py", _GUIDE / "train_torch.py"
_STATIC = _HERE / "train_static.py"
# The old script, the new one, and the arguments of both.
PAIRS = {
    "dygraph": (_PADDLE, _PADDLE, ()),
    "static": (_STATIC, _STATIC, ()),
    "port": (_PADDLE, _TORCH, ()),
    "port-adamw": (_PADDLE, _TORCH, ("--optimizer", "adamw")),
}
PLANTED: dict[str, dict[str, Any]] = tomllib.loads((_HERE / "planted.toml").read_text("utf-8"))
# What `load()` stands for in an edit of both scripts.
_LOADS = {
    _PADDLE: "model.set_state_dict(paddle.load('start.pdparams'))",
    _TORCH: "paddle_ref.load_pdparams(model, 'start.pdparams')",
}


class Outcome(NamedTuple):
    comparison: Comparison
    is_caught: bool
    is_located: bool


def _edited(text: str, edits: list[list[str]]) -> str:
    for before, after in edits:
        if before not in text:
            raise ValueError(f"the script does not hold {before!r}")
        text = text.replace(before, after)
    return text


def _write_checkpoint(path: Path) -> None:
    """Drawn as the initializers would, so that only its origin tells it from a fresh model."""
    draw = np.random.RandomState(0)
    state = {"conv.weight": draw.normal(0, (2 / 27) ** 0.5, (16, 3, 3, 3))}
    for name, width in (("hidden", 16), ("head", 3)):
        limit = (6 / (16 + width)) ** 0.5
        state[f"{name}.weight"] = draw.uniform(-limit, limit, (16, width))
        state[f"{name}.bias"] = np.zeros(width)
    for name, value in (("weight", 1), ("bias", 0), ("_mean", 0), ("_variance", 1)):
        state[f"norm.{name}"] = np.full(16, value)
    path.write_bytes(pickle.dumps({key: value.astype("float32") for key, value in state.items()}))


class Bench:
    """Runs each old script once, however many mistakes it is compared with."""

    def __init__(self, folder: Path, release: str = "3.3.1", steps: int = 5) -> None:
        self._folder, self._release, self._steps = folder, release, steps
        self._inquiries: dict[str, tuple[Path, Inquiry]] = {}

    def _script(self, side: str, folder: Path, source: Path, *edits: list[list[str]]) -> Script:
        text = _edited(source.read_text("utf-8"), [edit for group in edits for edit in group])
        (folder / f"{side}.py").write_text(text.replace("\nload()", f"\n{_LOADS.get(source)}"))
        python = sys.executable if source == _TORCH else self._release
        return Script(side, str(folder / f"{side}.py"), interpreter(python, side))

    def compare(self, pair: str, both: Any = (), edit: Any = ()) -> Comparison:
        old, new, arguments = PAIRS[pair]
        key = json.dumps([str(old), arguments, both])
        if key not in self._inquiries:
            folder = self._folder / str(len(self._inquiries))
            (folder / "runs").mkdir(parents=True)
            shutil.copy(_GUIDE / "images.py", folder)
            _write_checkpoint(folder / "start.pdparams")
            runner = Runner(Settings(self._steps, arguments=arguments, chdir=True), folder / "runs")
            led = runner.lead(self._script("old", folder, old, both))
            self._inquiries[key] = folder, Inquiry(runner, Judge(1e-3, self._steps), led)
        folder, inquiry = self._inquiries[key]
        linecache.clearcache()
        return inquiry.compare(self._script("new", folder, new, both, edit))

    def plant(self, name: str) -> Outcome:
        planted = PLANTED[name]
        found = self.compare(planted["pair"], planted.get("both", ()), planted["edit"])
        result = json.loads(report.as_json(found, "en"))
        where = result["where"] or {"stage": None, "new": None}
        lines = [where["new"], where["new"]["made"]] if where["new"] else []
        code = "".join(
            linecache.getline(at["file"], at["line"]) for at in lines if at and at["file"]
        )
        is_located = (
            where["stage"] == planted["stage"]
            and planted.get("line", "") in code
            and {*planted.get("says", ())} <= {reason["id"] for reason in result["reasons"]}
        )
        return Outcome(found, found.verdict != "agree", is_located)
