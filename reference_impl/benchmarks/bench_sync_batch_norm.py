"""``SyncBatchNorm``, forward and backward, against torch's layers."""

import argparse
import os
import sys
import tempfile

import torch
import torch.distributed as dist
from measuring import DEVICES, Work, describe, median_ms, peak_mb

import paddle_ref

SHAPES = ((32, 64, 56, 56), (320, 64, 56, 56))
LAYOUTS = {"channels first": torch.contiguous_format, "channels last": torch.channels_last}
CASES = [(shape, layout) for layout in LAYOUTS for shape in SHAPES]


def compare(shape: tuple[int, ...], layout: str, peer: torch.nn.Module, device: str) -> str:
    x = torch.randn(shape, device=device).to(memory_format=LAYOUTS[layout]).requires_grad_()
    dy = torch.randn_like(x)

    def through(layer: torch.nn.Module) -> Work:
        layer.to(device)
        return lambda: torch.autograd.grad(layer(x), [x, *layer.parameters()], dy)

    rivals = {"ours": through(paddle_ref.nn.SyncBatchNorm(shape[1])), "peer": through(peer)}
    together = dist.barrier if dist.is_initialized() else lambda: None
    ms = median_ms(rivals, device, rounds=1000 // shape[0], before=together)
    ours_mb, peer_mb = (peak_mb(work, device) for work in rivals.values())
    return (
        f"  {shape}, {layout}: {ms['ours']:.1f} ms and {ours_mb:.0f} MB, "
        f"against {type(peer).__name__}'s {ms['peer']:.1f} ms and {peer_mb:.0f} MB: "
        f"{ms['ours'] / ms['peer']:.2f}x its time"
    )


def one_of_two_ranks(rank: int, store: str, device: str) -> None:
    torch.set_num_threads(1)
    if device == "cuda":
        torch.cuda.set_device(rank)
    dist.init_process_group("nccl" if device == "cuda" else "gloo", store, world_size=2, rank=rank)
    peer = torch.nn.SyncBatchNorm if device == "cuda" else torch.nn.BatchNorm2d
    lines = [compare(shape, layout, peer(shape[1]), device) for shape, layout in CASES]
    if rank == 0:
        print(f"SyncBatchNorm, per rank of two: {describe(device)}", *lines, sep="\n")
    dist.destroy_process_group()


def main() -> None:
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", choices=DEVICES, help="default: each")
    chosen = parser.parse_args().device
    for device in [chosen] if chosen else DEVICES:
        print(f"SyncBatchNorm, one process: {describe(device)}")
        for shape, layout in CASES:
            print(compare(shape, layout, torch.nn.BatchNorm2d(shape[1]), device), flush=True)
        if device == "cuda" and torch.cuda.device_count() < 2:
            print("Two ranks on CUDA: not run, needs two GPUs")
            continue
        with tempfile.TemporaryDirectory() as folder:
            arguments = (f"file://{folder}/store", device)
            torch.multiprocessing.spawn(one_of_two_ranks, arguments, nprocs=2)  # type: ignore[attr-defined, no-untyped-call]
    if "cuda" not in DEVICES:
        print("CUDA: not run, there is no GPU")


if __name__ == "__main__":
    main()
