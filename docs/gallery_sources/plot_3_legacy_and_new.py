"""
.. lang:: en

Legacy and 2.0 classes train alike
==================================

With the arguments mapped, the three generations give the same curve, bit for bit. Renaming the
class alone swaps the bounds. The reference refuses that at once, and Paddle at the first step; a
port that passes them on to ``torch.clamp`` sets every gradient to the same number.

.. lang:: zh

旧类与 2.0 的类训练结果相同
===========================

只要参数对应正确，三代裁剪类的训练曲线逐位相同。如果只改类名，上下界就会写反：参考实现在构造时报错，Paddle 在第一次更新时报错；而直接把它们传给 ``torch.clamp`` 的移植代码，会把所有梯度都变成同一个数。

.. lang:: end
"""

import matplotlib.pyplot as plt
import torch

from paddle_ref import clip_grads_
from paddle_ref.fluid.clip import GradientClipByValue
from paddle_ref.fluid.dygraph_grad_clip import GradClipByValue
from paddle_ref.nn import ClipGradByValue


def train(clip_):
    torch.manual_seed(0)
    x = torch.randn(64, 4)
    y, w = x @ torch.tensor([3.0, -2.0, 1.0, -4.0]), torch.zeros(4, requires_grad=True)
    sgd, losses = torch.optim.SGD([w], lr=0.05), []
    for _ in range(80):
        sgd.zero_grad()
        (loss := (x @ w - y).square().mean()).backward()
        clip_(w)
        sgd.step()
        losses.append(loss.item())
    return losses


old = train(lambda w: clip_grads_(w, GradClipByValue(-1, 2)))
middle = train(lambda w: clip_grads_(w, GradientClipByValue(2, -1)))
new = train(lambda w: clip_grads_(w, ClipGradByValue(max=2, min=-1)))
assert old == middle == new

try:
    ClipGradByValue(-1, 2)
except ValueError as error:
    print(str(error).replace(". ", ".\n"))

plt.figure(figsize=(7, 3.5), layout="constrained")
plt.semilogy(old, "o", markevery=(0, 6), label="GradClipByValue(-1, 2)")
plt.semilogy(middle, "s", markevery=(3, 6), label="GradientClipByValue(2, -1)")
plt.semilogy(new, label="ClipGradByValue(max=2, min=-1)")
plt.semilogy(train(lambda w: w.grad.clamp_(2, -1)), "--", label="clamp_(2, -1)")
plt.gca().set(xlabel="step", ylabel="loss")
plt.legend()
plt.show()
