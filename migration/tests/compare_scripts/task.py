"""The data of every script here. CHANGES names the variations that a run should make."""

import os
import random

import numpy as np

CHANGES = os.environ.get("CHANGES", "").split(",")
RATE, NORM, LOW, HIGH = 0.5, 0.05, -0.01, 0.02


def batches():
    """Endless, and unseeded."""
    order = list(range(16))
    while True:
        x = np.random.randn(16, 5).astype("float32") + 1
        label = np.random.randint(0, 3, (16, 1)).astype("int64")
        random.shuffle(order)
        rows = random.SystemRandom().sample(order, 12) if "entropy" in CHANGES else order[:12]
        yield x[rows], label[rows]
