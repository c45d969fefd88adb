"""
.. lang:: en

How running statistics drift apart
==================================

Three batch norm layers see the same batches of four values, drawn with mean 3 and variance 4.
Momentum has opposite meanings in Paddle and PyTorch. If you pass Paddle's 0.9 to PyTorch unchanged,
the running statistics jump with every batch. With 0.1, the running mean agrees with Paddle's. The
running variance still settles a third higher, because PyTorch divides by n - 1 and Paddle by n.

.. lang:: zh

全局均值和方差如何产生差异
==========================

三个批归一化层接收同样的 batch，每个 batch 有四个值，总体均值为 3、方差为 4。动量在 Paddle 和 PyTorch 中的含义相反：把 Paddle 的 0.9 原样传给 PyTorch，统计量会随每个 batch 剧烈波动；改为 0.1 后，全局均值与 Paddle 一致。全局方差仍然高出三分之一，因为 PyTorch 除以 n - 1，而 Paddle 除以 n。

.. lang:: end
"""

import matplotlib.pyplot as plt
import torch

import paddle_ref

torch.manual_seed(0)
batches = 3 + 2 * torch.randn(150, 4, 1)
layers = {
    "PyTorch, momentum=0.9": (torch.nn.BatchNorm1d(1, momentum=0.9), ":"),
    "PyTorch, momentum=0.1": (torch.nn.BatchNorm1d(1, momentum=0.1), "--"),
    "Paddle, momentum=0.9": (paddle_ref.nn.BatchNorm1D(1, momentum=0.9), "-"),
}

figure, panels = plt.subplots(1, 2, figsize=(9, 3.5), layout="constrained")
for label, (layer, style) in layers.items():
    history = []
    for batch in batches:
        layer(batch)
        history.append([statistic.item() for statistic in list(layer.buffers())[:2]])
    print(f"{label:22} mean {history[-1][0]:.3f}, variance {history[-1][1]:.3f}")
    for panel, curve in zip(panels, zip(*history, strict=True), strict=True):
        panel.plot(curve, style, label=label)
panels[0].set(xlabel="step", title="running mean")
panels[1].set(xlabel="step", title="running variance")
figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=3)
plt.show()
