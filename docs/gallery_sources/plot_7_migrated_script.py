"""
.. lang:: en

A fluid script, migrated
========================

A static-graph script for Paddle 1.7 picks its optimizer in a branch, and then calls
``set_gradient_clip``. :doc:`paddle-migrate </migration/index>` moves the clip onto both optimizers,
and rewrites the layers. It also adds helper functions, whose bodies are left out of the diff below.

This example needs no Paddle: the losses were recorded on real 1.7.2 before the change, and on real
2.6.2 after it. They agree, because one of the helpers keeps the formula that Adam had in fluid.

.. lang:: zh

迁移一个 fluid 脚本
===================

这个 Paddle 1.7 的静态图脚本先在分支中选择优化器，再调用 ``set_gradient_clip``。:doc:`paddle-migrate </migration/index>` 把裁剪移到了两个优化器上，并改写了各个网络层。它还加入了几个辅助函数，下面的 diff 省略了它们的函数体。

运行本示例不需要 Paddle：图中的 loss 分别录制自迁移前的真实 1.7.2 和迁移后的真实 2.6.2。其中一个辅助函数保持了 fluid 中 Adam 的计算公式，因此两者一致。

.. lang:: end
"""

import re
import subprocess
import sys
import tempfile
import textwrap
from pathlib import Path

import matplotlib.pyplot as plt

from fluidbridge_docs.gallery_data import OLD_SCRIPT, RECORDED_AFTER, RECORDED_BEFORE

with tempfile.TemporaryDirectory() as folder:
    Path(folder, "train.py").write_text(OLD_SCRIPT)
    command = [sys.executable, "-m", "paddle_migrate", "fix", "train.py", "--from=1.7", "--to=2.6"]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
assert done.returncode == 1, done.stderr  # 1: there is something to write or review.
shown = re.sub(r"(?m)^(\+(?:class|def) .*\n)(?:\+(?: .*)?\n)+", r"\1+    ...\n", done.stdout)
for line in (shown + done.stderr).splitlines():
    print(textwrap.fill(line, 96, subsequent_indent="    ", drop_whitespace=False))

before, after = RECORDED_BEFORE, RECORDED_AFTER
print("\n1.7.2:", *(f"{loss:.5f}" for loss in before))
print("2.6.2:", *(f"{loss:.5f}" for loss in after))

plt.figure(figsize=(7, 3.5), layout="constrained")
plt.plot(before, label="1.7.2, set_gradient_clip")
plt.plot(after, "o", label="2.6.2, grad_clip=")
plt.gca().set(xlabel="step", ylabel="loss", xticks=range(len(before)))
plt.legend()
plt.show()
