"""
.. lang:: en

Three clips, the same gradients
===============================

Each dotted line is the gradient of one parameter, and each arrow is that gradient after clipping
with a threshold of 2. :py:class:`~paddle.nn.ClipGradByValue` changes the direction of the long
gradients. :py:class:`~paddle.nn.ClipGradByNorm` keeps their directions but makes them equally long.
:py:class:`~paddle.nn.ClipGradByGlobalNorm` keeps both the directions and the relative lengths.

.. lang:: zh

三种裁剪作用于同一组梯度
========================

每条虚线是一个参数的梯度，箭头是它按阈值 2 裁剪后的结果。:py:class:`~paddle.nn.ClipGradByValue` 会改变较长梯度的方向；:py:class:`~paddle.nn.ClipGradByNorm` 保持方向，但把它们缩到一样长；:py:class:`~paddle.nn.ClipGradByGlobalNorm` 同时保持方向和相对长度。

.. lang:: end
"""

import matplotlib.pyplot as plt
import torch

from paddle_ref import nn

grads = [torch.tensor(g) for g in ([5.0, 1.5], [-1.0, 3.0], [-0.8, -0.6])]
clips = [nn.ClipGradByValue(2), nn.ClipGradByNorm(2), nn.ClipGradByGlobalNorm(2)]

figure, panels = plt.subplots(1, 3, figsize=(9, 3), sharey=True, layout="constrained")
for panel, clip in zip(panels, clips, strict=True):
    clipped = [grad for _, grad in clip(list(enumerate(grads)))]
    print(f"{type(clip).__name__:21}", *(grad.numpy().round(2) for grad in clipped))
    for index, (before, after) in enumerate(zip(grads, clipped, strict=True)):
        panel.plot([0, before[0]], [0, before[1]], ":", color=f"C{index}")
        panel.arrow(0, 0, *after.tolist(), width=0.06, length_includes_head=True, color=f"C{index}")
    panel.set(title=type(clip).__name__, xlim=(-2, 5.5), ylim=(-2, 4), aspect="equal")
plt.show()
