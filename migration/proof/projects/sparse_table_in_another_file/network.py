import numpy as np
import paddle.fluid as fluid


def score(words):
    start = np.sin(np.arange(24, dtype="float32")).reshape(8, 3)
    attr = fluid.ParamAttr("table", fluid.initializer.NumpyArrayInitializer(start))
    vectors = fluid.embedding(words, [8, 3], is_sparse=True, param_attr=attr)
    pooled = fluid.layers.sequence_pool(vectors, "sum")
    return fluid.layers.fc(pooled, 1, param_attr=fluid.initializer.Constant(0.4))
