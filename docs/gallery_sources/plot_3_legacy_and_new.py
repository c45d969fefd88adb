"""
.. lang:: en

Legacy and 2.0 classes train alike
==================================

Paddle has had three classes for clipping by value. With the arguments in the right order, all three
give exactly the same loss curve. The oldest takes the minimum first and the others the maximum, so
changing only the class name swaps the bounds. ``paddle_ref``, our PyTorch reference, then raises an
error when the clip is built, and Paddle raises at the first step. Code that passes the swapped
bounds to ``torch.clamp`` raises nothing, and sets every gradient to the same number.

.. lang:: zh

旧类与 2.0 的类训练结果相同
===========================

Paddle 先后有三个按范围值裁剪的类。只要参数顺序正确，三者的 loss 曲线完全相同。最早的类下界在前，另外两个上界在前，所以只改类名就会把上下界写反。这时我们的 PyTorch 参考实现 ``paddle_ref`` 在构造时报错，Paddle 在第一次更新时报错；而把写反的上下界直接传给 ``torch.clamp`` 的代码不会报错，却会把所有梯度都变成同一个数。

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
