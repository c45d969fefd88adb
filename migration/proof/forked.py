"""Running many small scripts on a real release, without waiting for Paddle to load each time.

Paddle is loaded before the script starts. What depends on that order needs ``script_runs.run``.
"""

import atexit
import json
import os
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from paddle_conform import oracles
from paddle_conform.errors import CannotRun
from paddle_conform.recording import script_runs

from . import PROOF

Done = subprocess.CompletedProcess[str]
# Fluid fills its first block of memory, which is 500 MB by default, in every fork.
_SETTINGS = {
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "FLAGS_initial_cpu_memory_in_mb": "8",
}
_idle: dict[str, list[subprocess.Popen[str]]] = defaultdict(list)


def _server(release: str) -> subprocess.Popen[str]:
    try:
        return _idle[release].pop()
    except IndexError:
        if not oracles.launcher(release).exists():
            raise CannotRun(f"Paddle {release} is not installed; run `make oracles`") from None
    server = subprocess.Popen(
        [oracles.launcher(release), PROOF / "fork_server.py"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env=os.environ | _SETTINGS,
        text=True,
    )
    atexit.register(server.kill)  # Paddle can hang as Python exits.
    return server


def run(
    files: Mapping[str, bytes],
    release: str,
    start: Sequence[str] = (script_runs.SCRIPT,),
    seconds: int = 120,
    written: dict[str, bytes] | None = None,
) -> Done:
    """Run a script with its arguments, in a new folder that holds only these files.

    ``written`` receives the files that the run made or changed.
    """
    server = _server(release)
    assert server.stdin
    assert server.stdout
    with tempfile.TemporaryDirectory() as outer:
        folder = Path(outer, "run")
        for name, data in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_bytes(data)
        print(json.dumps([str(folder), start, seconds]), file=server.stdin, flush=True)
        answer = next((line for line in server.stdout if line.startswith("status ")), None)
        if answer is None:
            raise CannotRun(f"Paddle {release} did not start")
        _idle[release].append(server)
        if written is not None:
            paths = (p for p in folder.rglob("*") if p.is_file() and "__pycache__" not in p.parts)
            found = ((path.relative_to(folder).as_posix(), path.read_bytes()) for path in paths)
            written |= {name: data for name, data in found if files.get(name) != data}
        out, err = (Path(outer, name).read_text("utf-8", "replace") for name in ("out", "err"))
    return Done(start, int(answer.split()[1]), out, err)
