"""An adapter for clipping, written in NumPy. It has no batch norm, so those cases are absent."""

import numpy as np


def scaled(grads, limit):
    norm = np.sqrt(sum(np.square(grad, dtype="float64").sum() for grad in grads))
    factor = limit / norm if norm > limit else 1.0
    return [(grad * np.float64(factor)).astype(grad.dtype) for grad in grads]


class Adapter:
    name = "numpy-port"

    def clip_by_value(self, grads, need_clip, min, max):
        if not min <= max or min == max == 0:
            raise ValueError("the range is empty")
        return [np.clip(g, min, max) if on else g for g, on in zip(grads, need_clip, strict=True)]

    def clip_by_global_norm(self, grads, need_clip, clip_norm):
        if not clip_norm >= 0:
            raise ValueError("clip_norm must not be negative")
        clipped = iter(scaled([g for g, on in zip(grads, need_clip, strict=True) if on], clip_norm))
        return [next(clipped) if on else g for g, on in zip(grads, need_clip, strict=True)]
