"""
.. lang:: en

Tiny batches on two processes
=============================

Two real processes train on scikit-learn's handwritten digits (Alpaydin and Kaynak, UCI), with two
images each per step. Plain batch norm sees only two values per channel, and normalizing two values
always gives -1 and 1. :py:class:`~paddle.nn.SyncBatchNorm` pools the batches of both processes, so
it sees four.

.. lang:: zh

两个进程上的极小 batch
======================

两个真实的进程在 scikit-learn 自带的手写数字数据集（Alpaydin 与 Kaynak，UCI）上训练，每个进程每步只有两张图。普通的批归一化在每个通道上只能看到两个值，归一化后只剩 -1 和 1；同步批归一化 :py:class:`~paddle.nn.SyncBatchNorm` 则能看到四个。

.. lang:: end
"""

import os
import sys
import tempfile

import joblib
import matplotlib.pyplot as plt
import torch
import torch.distributed as dist
from sklearn.datasets import load_digits

from paddle_ref import nn

images, labels = load_digits(return_X_y=True)


def train(rank, layer):
    torch.manual_seed(0)
    x, y = torch.tensor(images / 16).float(), torch.tensor(labels)
    model = torch.nn.Sequential(
        torch.nn.Linear(64, 64), layer(64), torch.nn.ReLU(), torch.nn.Linear(64, 10)
    )
    parallel = torch.nn.parallel.DistributedDataParallel(model)
    sgd, accuracies = torch.optim.SGD(model.parameters(), lr=0.03), []
    for _ in range(10):
        for batch in torch.randint(1400, (50, 2, 2))[:, rank]:
            sgd.zero_grad()
            torch.nn.functional.cross_entropy(parallel(x[batch]), y[batch]).backward()
            sgd.step()
        accuracies.append((model.eval()(x[1400:]).argmax(1) == y[1400:]).float().mean().item())
        model.train()
    return accuracies


def work(rank, store):
    os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
    dist.init_process_group("gloo", init_method=store, rank=rank, world_size=2)
    found = {layer.__name__: train(rank, layer) for layer in (nn.BatchNorm1D, nn.SyncBatchNorm)}
    dist.destroy_process_group()
    return found


# joblib, unlike torch.multiprocessing, can start a function that a notebook defines.
with (
    tempfile.TemporaryDirectory() as folder,
    joblib.parallel_config("loky", inner_max_num_threads=1),
):
    jobs = (joblib.delayed(work)(rank, f"file://{folder}/store") for rank in range(2))
    curves, _ = joblib.Parallel(n_jobs=2)(jobs)
assert curves["SyncBatchNorm"][-1] > curves["BatchNorm1D"][-1]

plt.figure(figsize=(7, 3.5), layout="constrained")
for (name, curve), style in zip(curves.items(), ("s--", "o-"), strict=True):
    print(f"{name}: {curve[-1]:.1%} of the held-out digits")
    plt.plot(range(50, 501, 50), curve, style, label=name)
plt.gca().set(xlabel="step", ylabel="accuracy")
plt.legend()
plt.show()
