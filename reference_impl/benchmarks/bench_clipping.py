"""``clip_grads_`` against torch's foreach route: every clip, dtype and load."""

import argparse
import contextlib
import itertools
import statistics
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec

import torch
from measuring import DEVICES, Work, describe, median_ms, peak_mb
from torch import Tensor

import paddle_ref
from paddle_ref._clipping import compiled

DTYPES = (torch.float16, torch.bfloat16, torch.float32, torch.float64)


def resnet50_sizes() -> list[int]:
    """161 tensors, 25.6 million values: a convolution, a scale and a shift for each layer."""
    layers, channels = [(3 * 49, 64)], 64
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        layers.append((channels, 4 * width))
        for _ in range(blocks):
            layers += [(channels, width), (9 * width, width), (width, 4 * width)]
            channels = 4 * width
    return [n for fan_in, out in layers for n in (fan_in * out, out, out)] + [2048_000, 1000]


LOADS = {"2,000 small": [256] * 2000, "ResNet-50": resnet50_sizes()}


@torch.no_grad()
def torch_by_norm(parameters: list[Tensor], limit: float) -> None:
    grads = [p.grad for p in parameters if p.grad is not None]
    factors = (limit / torch.stack(torch._foreach_norm(grads))).clamp(max=1)
    torch._foreach_mul_(grads, factors.unbind())


CLIPS = {
    "by value": (
        paddle_ref.nn.ClipGradByValue,
        lambda ps, limit: torch.nn.utils.clip_grad_value_(ps, limit, foreach=True),
    ),
    "by norm": (paddle_ref.nn.ClipGradByNorm, torch_by_norm),
    "global norm": (
        paddle_ref.nn.ClipGradByGlobalNorm,
        lambda ps, limit: torch.nn.utils.clip_grad_norm_(ps, limit, foreach=True),
    ),
}


def rivals(clip: str, parameters: list[Tensor]) -> dict[str, Work]:
    ours, theirs = CLIPS[clip]
    grads = [p.grad for p in parameters if p.grad is not None]
    for grad in grads:
        grad.uniform_(-1, 1)
    # Each call has a lower limit than the last, so that the clip always changes every gradient.
    # The values stay far above float16's subnormal numbers, which are slow.
    norms = torch.stack(torch._foreach_norm(grads, 2, dtype=torch.float64))
    first = {"by value": 1.0, "by norm": float(norms.min()), "global norm": float(norms.norm())}
    limits = (first[clip] * 0.98**turn for turn in itertools.count(1))
    return {
        "ours": lambda: paddle_ref.clip_grads_(parameters, ours(next(limits))),
        "torch": lambda: theirs(parameters, next(limits)),  # type: ignore[no-untyped-call]
    }


@contextlib.contextmanager
def one_core_busy() -> Iterator[None]:
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as hog:
        try:
            yield
        finally:
            hog.kill()


def table(title: str, device: str, rounds: int) -> None:
    """Each cell is torch's time over ours."""
    print(f"\n{title}: {describe(device)}")
    print(f"{'':24}", *(f"{str(dtype)[6:]:>9}" for dtype in DTYPES), " float32: ms, torch ms, MB")
    ratios = []
    for load, sizes in LOADS.items():
        rows = {clip: f"{load:12}{clip:12}" for clip in CLIPS}
        details = {}
        for dtype in DTYPES:
            parameters = [torch.empty(size, dtype=dtype, device=device) for size in sizes]
            for parameter in parameters:
                parameter.grad = torch.empty_like(parameter)
            for clip in CLIPS:
                work = rivals(clip, parameters)
                ms = median_ms(work, device, rounds * (3 if sum(sizes) < 1e6 else 1))
                ratios.append(ms["torch"] / ms["ours"])
                rows[clip] += f" {ratios[-1]:8.2f}x"
                if dtype == torch.float32:
                    extra = peak_mb(work["ours"], device)
                    details[clip] = f" {ms['ours']:12.1f} {ms['torch']:9.1f} {extra:4.1f}"
        print(*(rows[clip] + details[clip] for clip in CLIPS), sep="\n", flush=True)
    slower = sum(ratio < 1 for ratio in ratios)
    mean = statistics.geometric_mean(ratios)
    print(f"Geometric mean {mean:.2f}x, lowest {min(ratios):.2f}x, {slower} slower than torch")


def on_the_cpu(label: str, rounds: int) -> None:
    for threads in (1, 2):
        torch.set_num_threads(threads)
        table(label, "cpu", rounds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=DEVICES, help="default: each")
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    if "cuda" in DEVICES and options.device != "cpu":
        table("Clipping", "cuda", options.rounds)
    if options.device == "cuda":
        return
    if find_spec("numba"):
        on_the_cpu("Clipping with the extra fast", options.rounds)
        with one_core_busy():
            table("The same, while another process keeps one core busy", "cpu", options.rounds)
        vars(compiled)["_kernels"] = lambda: None
    on_the_cpu("Clipping without the extra fast", options.rounds)


if __name__ == "__main__":
    main()
