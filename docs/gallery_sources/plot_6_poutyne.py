"""
.. lang:: en

Clipping in a Poutyne run
=========================

Poutyne is a training library for PyTorch. Every run here takes steps of 32 examples, with a clipping
threshold of 1. When a step is accumulated over two batches, the ``ClipNorm`` callback clips the sum
of the examples' gradients before Poutyne divides it by 32. The threshold then acts as 1/32, and
training is very slow. A clip that is attached to the optimizer is not affected. The conformance
suite checks this as :clause:`poutyne.accumulation`.

.. lang:: zh

在 Poutyne 训练中裁剪梯度
=========================

Poutyne 是一个 PyTorch 训练库。这里各次运行每步都使用 32 个样本，裁剪阈值都是 1。分两个 batch 累积梯度时，``ClipNorm`` 回调先裁剪各样本梯度之和，Poutyne 随后才除以 32，阈值实际上变成了 1/32，训练几乎停滞。挂在优化器上的裁剪不受影响。一致性测试中对应的条款是 :clause:`poutyne.accumulation`。

.. lang:: end
"""

import matplotlib.pyplot as plt
import poutyne
import torch

import paddle_ref
from paddle_ref.callbacks import ClipNorm


def fit(attach, batches_per_step):
    torch.manual_seed(0)
    x = torch.randn(256, 4)
    y, network = 2 * x.sum(1, keepdim=True), torch.nn.Linear(4, 1)
    sgd = torch.optim.SGD(network.parameters(), lr=0.05)
    if attach:
        paddle_ref.attach_grad_clip(sgd, paddle_ref.nn.ClipGradByGlobalNorm(1.0))
    history = poutyne.Model(network, sgd, "mse").fit(
        x,
        y,
        epochs=12,
        batch_size=32 // batches_per_step,
        batches_per_step=batches_per_step,
        callbacks=[] if attach else [ClipNorm(network.parameters(), 1.0)],
        verbose=False,
    )
    return [epoch["loss"] for epoch in history]


plt.figure(figsize=(7, 3.5), layout="constrained")
for attach, batches_per_step, style in ((False, 1, "-"), (False, 2, "--"), (True, 2, "o")):
    label = f"{'attach_grad_clip' if attach else 'ClipNorm'}, batches_per_step={batches_per_step}"
    losses = fit(attach, batches_per_step)
    print(f"{label}: last loss {losses[-1]:.3f}")
    plt.plot(range(1, 13), losses, style, label=label)
plt.gca().set(xlabel="epoch", ylabel="loss")
plt.legend()
plt.show()
