# Runs on: reference
import tempfile

import torch
import torch.distributed as dist

import paddle_ref


def work(rank, store):
    dist.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
    layer = paddle_ref.nn.SyncBatchNorm(1)
    batches = [[[0.0], [2.0]], [[4.0], [6.0]]]  # Together: mean 3, variance 5.
    y = layer(torch.tensor(batches[rank]))
    if rank == 0:
        print("output:", y.detach().numpy().ravel().round(4))
        print("running:", layer._mean.numpy().round(4), layer._variance.numpy().round(4))
    dist.destroy_process_group()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        torch.multiprocessing.spawn(work, (f"file://{folder}/store",), nprocs=2)
