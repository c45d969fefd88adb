"""A clip by value on a sparse gradient, whose rows repeat. Its range leaves out 0."""
import numpy as np
import paddle.fluid as fluid

import network

words = fluid.data("words", [None], "int64", lod_level=1)
loss = fluid.layers.mean(fluid.layers.square(network.score(words)))
clip = fluid.clip.GradientClipByValue(max=0.3, min=0.05)
fluid.optimizer.SGD(0.2, grad_clip=clip).minimize(loss)
exe = fluid.Executor(fluid.CPUPlace())
exe.run(fluid.default_startup_program())
for ids in ([0, 0, 2, 5], [1, 2, 2, 2], [0, 5, 3, 4]):
    feed = {"words": fluid.create_lod_tensor(np.array(ids), [[3, 1]], fluid.CPUPlace())}
    print(exe.run(feed=feed, fetch_list=[loss])[0].item())
print(np.array(fluid.global_scope().find_var("table").get_tensor()).tolist())
