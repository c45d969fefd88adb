"""``paddle-migrate compare`` on a ResNet-50, against the two scripts' own time for those steps.

Usage: python migration/benchmarks/bench_compare.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

from paddle_conform import oracles

RELEASE = "3.3.1"
STEPS, MORE_STEPS = 5, 20
SCRIPT = """\
import sys

import numpy as np
import paddle

paddle.seed(0)
model = paddle.vision.models.resnet50(num_classes=100)
clip = paddle.nn.ClipGradByGlobalNorm(5.0)
optimizer = paddle.optimizer.Momentum(
    0.01, parameters=model.parameters(), weight_decay=1e-4, grad_clip=clip
)
draw = np.random.RandomState(0)
for _ in range(int(sys.argv[1])):
    images = paddle.to_tensor(draw.randn(8, 3, 112, 112).astype("float32"))
    labels = paddle.to_tensor(draw.randint(0, 100, 8))
    loss = paddle.nn.functional.cross_entropy(model(images), labels)
    loss.backward()
    optimizer.step()
    optimizer.clear_grad()
"""
# The edit of the new script, and the verdict that it must get.
CASES = {
    "The same numbers": ("", "", "agree"),
    "Rounded differently": ("model(images)", "model(images * 3 / 3)", "agree"),
    "A mistake in the forward pass": ("model(images)", "model(images) / 2", "part"),
    "A mistake in the backward pass": (
        "model(images)",
        "(logits := model(images * 3 / 3)) * 1.25 - logits.detach() * 0.25",
        "part",
    ),
    "A mistake in the optimizer": ("weight_decay=1e-4", "weight_decay=None", "part"),
}
# It prints its own peak memory, which the operating system would merge with the scripts'.
COMPARE = """\
import resource, sys
from paddle_migrate.cli import main
main()
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, file=sys.stderr)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    out: str
    err: str


def cost(folder: str, *command: object) -> Cost:
    """The wall time, and the peak memory of the largest process."""
    with tempfile.TemporaryFile("w+") as out, tempfile.TemporaryFile("w+") as err:
        start = time.perf_counter()
        child = subprocess.Popen([*map(str, command)], cwd=folder, stdout=out, stderr=err)
        _, status, usage = os.wait4(child.pid, 0)
        seconds, child.returncode = time.perf_counter() - start, os.waitstatus_to_exitcode(status)
        out.seek(0)
        err.seek(0)
        if child.returncode:
            sys.exit(err.read())
        return Cost(seconds, usage.ru_maxrss / 2**10, out.read(), err.read())


def compare(folder: str, steps: int, verdict: str) -> Cost:
    pythons = "--old-python", RELEASE, "--new-python", RELEASE
    options = *pythons, "--steps", steps, "--timeout", 3600, "--format", "json", "--", steps
    found = cost(folder, sys.executable, "-c", COMPARE, "compare", "old.py", "new.py", *options)
    if json.loads(found.out)["verdict"] != verdict:
        sys.exit(f"The verdict is not {verdict}:\n{found.out}")
    return found


def main() -> None:
    python = oracles.launcher(RELEASE)
    if not python.exists():
        print(f"Not run: it needs Paddle {RELEASE} (paddle-conform install {RELEASE}).")
        return
    with tempfile.TemporaryDirectory() as folder:
        old, new = Path(folder, "old.py"), Path(folder, "new.py")
        old.write_text(SCRIPT)
        print("| The new script | Both scripts alone | compare | Ratio |\n|---|---|---|---|")
        for name, (before, after, verdict) in CASES.items():
            new.write_text(SCRIPT.replace(before, after))
            alone = sum(cost(folder, python, script, STEPS).seconds for script in (old, new))
            ours = compare(folder, STEPS, verdict).seconds
            print(f"| {name} | {alone:.0f} s | {ours:.0f} s | {ours / alone:.1f}× |", flush=True)
        new.write_text(SCRIPT)
        print("\n| Steps | The script alone | Under compare | compare itself |\n|---|---|---|---|")
        for steps in (STEPS, MORE_STEPS):
            alone, found = (
                cost(folder, python, old, steps).megabytes,
                compare(folder, steps, "agree"),
            )
            own = int(found.err.split()[-1]) / 2**10
            print(
                f"| {steps} | {alone:.0f} MB | {found.megabytes:.0f} MB | {own:.0f} MB |",
                flush=True,
            )


if __name__ == "__main__":
    main()
