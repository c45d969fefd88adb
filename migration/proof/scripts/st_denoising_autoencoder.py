# release: 1.8.5
"""Convolutional denoising autoencoder fed by a non-iterable DataLoader."""
import json
import numpy as np
import paddle.fluid as fluid
from paddle.fluid.initializer import NumpyArrayInitializer as FromNumpy

rng = np.random.RandomState(214)
clean_images = rng.rand(3, 4, 1, 8, 8).astype("float32")
noisy_images = (clean_images + 0.2 * rng.randn(*clean_images.shape)).astype("float32")


def kernel(*shape):
    return fluid.ParamAttr(initializer=FromNumpy(rng.randn(*shape).astype("float32") * 0.4))


def autoencoder(x):
    h = fluid.layers.pad2d(x, paddings=[1, 1, 1, 1], mode="edge")
    h = fluid.layers.conv2d(h, num_filters=4, filter_size=3, param_attr=kernel(4, 1, 3, 3))
    h = fluid.layers.prelu(h, mode="channel")
    code = fluid.layers.pool2d(h, pool_size=3, pool_type="avg", pool_stride=2, pool_padding=1)
    h = fluid.layers.conv2d_transpose(code, num_filters=3, filter_size=4, stride=2, padding=1,
                                      act="elu", param_attr=kernel(4, 3, 4, 4))
    return code, fluid.layers.conv2d(h, 1, 3, padding="SAME", act="sigmoid", param_attr=kernel(1, 3, 3, 3))


def train(epochs):
    noisy = fluid.layers.data("noisy", [1, 8, 8])
    clean = fluid.layers.data("clean", [1, 8, 8])
    loader = fluid.io.DataLoader.from_generator(feed_list=[noisy, clean], capacity=8, iterable=False)
    code, recon = autoencoder(noisy)
    loss = fluid.layers.mse_loss(recon, clean) + 0.05 * fluid.layers.reduce_mean(fluid.layers.abs(code))
    optimizer = fluid.optimizer.RMSPropOptimizer(
        learning_rate=fluid.layers.exponential_decay(learning_rate=0.01, decay_steps=2, decay_rate=0.7, staircase=True),
        grad_clip=fluid.clip.GradientClipByValue(max=0.01, min=-0.005))
    optimizer.minimize(loss)

    exe = fluid.Executor(fluid.CPUPlace())
    exe.run(fluid.default_startup_program())
    loader.set_batch_generator(lambda: zip(noisy_images, clean_images))
    values = []
    for epoch in range(epochs):
        loader.start()
        try:
            while True:
                outs = exe.run(fluid.default_main_program(), fetch_list=[loss.name])
                values.append(float(outs[0]))
        except fluid.core.EOFException:
            loader.reset()
    return values


if __name__ == "__main__":
    print(json.dumps(train(2)))
