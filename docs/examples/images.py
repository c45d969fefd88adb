"""Small synthetic images, each of which is brighter in the channel of its class."""

import numpy as np


def samples(count, seed):
    generator = np.random.RandomState(seed)
    labels = generator.randint(0, 3, count)
    images = generator.randn(count, 3, 8, 8) + 0.5 * np.eye(3)[labels][:, :, None, None]
    return list(zip(images.astype("float32"), labels.astype("int64"), strict=True))
