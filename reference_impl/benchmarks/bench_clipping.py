"""``clip_grads_`` by global norm against ``clip_grad_norm_(foreach=True)``."""

import itertools
import subprocess
from pathlib import Path

import torch
from measuring import DEVICES, Work, describe, median_ms, peak_mb

import paddle_ref
from paddle_conform import oracles


def resnet50_sizes() -> list[int]:
    """161 tensors, 25.6 million values: a convolution, a scale and a shift for each layer."""
    layers, channels = [(3 * 49, 64)], 64
    for width, blocks in ((64, 3), (128, 4), (256, 6), (512, 3)):
        layers.append((channels, 4 * width))
        for _ in range(blocks):
            layers += [(channels, width), (9 * width, width), (width, 4 * width)]
            channels = 4 * width
    return [n for fan_in, out in layers for n in (fan_in * out, out, out)] + [2048_000, 1000]


LOADS = (
    [256] * 2000,
    [256] * 20_000,
    resnet50_sizes(),
    [800_000] * 12,
    [8_000_000] * 12,
)


def paddle_ms(sizes: list[int]) -> str:
    python = oracles.launcher("3.3.1")
    if not python.exists():
        return "not run"
    command = [str(python), str(Path(__file__).with_name("paddle_clipping.py")), *map(str, sizes)]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return f"{float(done.stdout.split()[-1]):.1f}"


def compare(sizes: list[int], device: str) -> str:
    parameters = [torch.empty(size, device=device, requires_grad=True) for size in sizes]
    for parameter in parameters:
        parameter.grad = torch.randn_like(parameter)
    flat = torch.randn(sum(sizes), device=device)
    # Each call has a lower limit than the last, so the clip always bites.
    limits = (0.99**turn for turn in itertools.count())
    clip = paddle_ref.nn.ClipGradByGlobalNorm
    rivals: dict[str, Work] = {
        "ours": lambda: paddle_ref.clip_grads_(parameters, clip(next(limits))),
        "torch": lambda: torch.nn.utils.clip_grad_norm_(parameters, next(limits), foreach=True),
    }
    ms = median_ms(rivals, device, rounds=41)
    floor = median_ms({"floor": lambda: (flat.sum(), flat.mul_(0.99))}, device, rounds=15)["floor"]
    ours_mb, torch_mb = (peak_mb(work, device) for work in rivals.values())
    return (
        f"{len(sizes):7} {sum(sizes) / 1e6:7.1f}M {ms['ours']:8.1f} {ms['torch']:8.1f} "
        f"{ms['torch'] / ms['ours']:8.2f}x {paddle_ms(sizes) if device == 'cpu' else 'not run':>9} "
        f"{floor:8.1f} {ours_mb:8.2f} {ours_mb / (4e-6 * sum(sizes)):7.1%} {torch_mb:8.2f}"
    )


def main() -> None:
    for device in DEVICES:
        print(f"Global-norm clipping: {describe(device)}")
        print("tensors   values  ours ms torch ms  speed-up Paddle ms floor ms", end="")
        print("  ours MB of grads torch MB")
        for sizes in LOADS:
            print(compare(sizes, device), flush=True)


if __name__ == "__main__":
    main()
