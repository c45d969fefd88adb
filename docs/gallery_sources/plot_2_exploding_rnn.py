"""
.. lang:: en

A recurrent network that needs clipping
=======================================

A recurrent ReLU network learns the mean of a sequence. Both runs have the same weights, data and
learning rate. Without clipping, one exploding gradient ruins the weights, and the loss overflows.
With the global norm of the gradients clipped to 1, the network trains normally.

.. lang:: zh

离不开梯度裁剪的循环神经网络
============================

一个 ReLU 循环网络学习求序列的均值。两次运行的初始权重、数据和学习率完全相同。不裁剪时发生梯度爆炸，loss 随即溢出；把全局范数限制为 1 后，训练正常进行。

.. lang:: end
"""

import matplotlib.pyplot as plt
import torch

import paddle_ref


def train(clip):
    torch.manual_seed(0)
    rnn, head = torch.nn.RNN(1, 16, nonlinearity="relu"), torch.nn.Linear(16, 1)
    torch.nn.init.eye_(rnn.weight_hh_l0)
    sgd = torch.optim.SGD([*rnn.parameters(), *head.parameters()], lr=0.02)
    if clip:
        paddle_ref.attach_grad_clip(sgd, clip)
    losses = []
    for _ in range(300):
        x = torch.randn(20, 32, 1) + torch.randn(32, 1)
        loss = (head(rnn(x)[0][-1]) - x.mean(0)).square().mean()
        sgd.zero_grad()
        loss.backward()
        sgd.step()
        losses.append(loss.item())
    return torch.tensor(losses)


plain, clipped = train(None), train(paddle_ref.nn.ClipGradByGlobalNorm(1.0))
print(f"last loss: {plain[-1]:.3g} unclipped, {clipped[-1]:.3g} clipped")
assert not plain[-1].isfinite()
assert clipped[-20:].mean() < 0.2

plt.figure(figsize=(7, 3.5), layout="constrained")
plt.semilogy(plain, "x--", label="grad_clip=None")
plt.semilogy(clipped, label="ClipGradByGlobalNorm(1.0)")
plt.gca().set(xlabel="step", ylabel="loss", ylim=(1e-3, 1e8))
plt.legend()
plt.show()
