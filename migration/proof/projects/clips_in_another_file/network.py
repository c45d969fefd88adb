import numpy as np
import paddle.fluid as fluid


def layer(x, size, limit):
    start = np.linspace(-1, 1, x.shape[1] * size, dtype="float32").reshape(-1, size)
    attr = fluid.ParamAttr(
        initializer=fluid.initializer.NumpyArrayInitializer(start),
        gradient_clip=fluid.clip.GradientClipByValue(limit),
    )
    return fluid.layers.fc(x, size, param_attr=attr)
