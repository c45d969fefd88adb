"""Run every CUDA test and benchmark from a checkout, with no network and nothing installed.

The machine needs torch 2.11 or later, NumPy, pytest and Hypothesis.
"""

import argparse
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import torch

ROOT = Path(__file__).parents[2]
SECONDS = 570
# Where the manual says to put pytest and Hypothesis, if the machine lacks them.
CARRIED = ROOT / "build" / "carried"


def steps(device: str) -> dict[str, list[str]]:
    benchmarks = ("clipping", "sync_batch_norm")
    return {
        "tests": [
            "-m",
            "pytest",
            "-q",
            "reference_impl/tests",
            "--ignore-glob=*poutyne*",
            "-k",
            device,
        ],
        "conformance": ["-m", "paddle_conform", "run", "--device", device],
        **{
            f"benchmark of {name}": [
                f"reference_impl/benchmarks/bench_{name}.py",
                "--device",
                device,
            ]
            for name in benchmarks
        },
    }


def run(arguments: list[str], seconds: float) -> str:
    folders = [ROOT / "reference_impl", ROOT / "conformance_tests", CARRIED]
    path = os.pathsep.join([*map(str, folders), os.environ.get("PYTHONPATH", "")])
    with subprocess.Popen(
        [sys.executable, *arguments],
        cwd=ROOT,
        env=os.environ | {"PYTHONPATH": path},
        start_new_session=True,
    ) as process:
        try:
            return "FAILED" if process.wait(max(seconds, 0)) else "passed"
        except subprocess.TimeoutExpired:
            return "FAILED: out of time"
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--device", choices=("cuda", "cpu"), default="cuda", help="cpu: a rehearsal"
    )
    device = parser.parse_args().device
    if device == "cuda" and not torch.cuda.is_available():
        parser.exit(2, f"Not run: torch {torch.__version__} sees no CUDA device\n")
    deadline, results = time.monotonic() + SECONDS, {}
    for index, (name, arguments) in enumerate(todo := steps(device).items()):
        print(f"\n== {name}", flush=True)
        # A step that hangs leaves a minute for each of the later ones.
        results[name] = run(arguments, deadline - time.monotonic() - 60 * (len(todo) - index - 1))
    where = torch.cuda.get_device_name() if device == "cuda" else "CPU"
    print(f"\n{where}, torch {torch.__version__}")
    print(*(f"{name}: {result}" for name, result in results.items()), sep="\n")
    return int(set(results.values()) != {"passed"})


if __name__ == "__main__":
    sys.exit(main())
