"""Random trials, how each release spells them, and how they get smaller."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..clauses import building
from ..model import Case, Returns
from ..worker.framework import plain

Array = NDArray[np.float32]
_SPECIAL = (0.0, math.nan, math.inf, -math.inf, 1e20, 1e-25)


def _simpler_values(array: Array) -> Iterator[Array]:
    """Each is nearer to all ones, so shrinking ends."""
    for simpler in (np.ones_like(array), np.where(np.abs(array) >= 1, np.round(array), array)):
        if not np.array_equal(simpler, array, equal_nan=True):
            yield simpler


def _halves(size: int) -> list[slice]:
    return [slice(size // 2), slice(size // 2, None)] if size > 1 else []


@dataclass(frozen=True)
class ClipTrial:
    method: str
    limit: Any
    grads: tuple[Array | None, ...]

    compared = ("grads",)

    @classmethod
    def draw(cls, random: np.random.Generator) -> "ClipTrial":
        method = str(random.choice(list(building.METHODS)))
        scale = 10.0 ** random.integers(-9, 10)
        grads: list[Array | None] = []
        for _ in range(random.integers(1, 5)):
            shape = random.integers(1, 6, random.integers(1, 4))
            grad = (random.normal(size=shape) * scale * 10 ** random.uniform(-1, 1)).astype("f")
            if (luck := random.random()) < 0.02:
                grad.flat[random.integers(grad.size)] = random.choice(_SPECIAL)
            elif luck < 0.03:
                grad *= np.float32(random.choice([0.0, 1e-25]))
            grads.append(None if luck > 0.95 else grad)
        limits = sorted(float(f"{x:.3g}") for x in scale * 10 ** random.uniform(-2, 2, 2))
        low, high = sorted([limits[0] * int(random.choice([-1, -1, 1])), limits[1]])
        both_bounds = method == "value" and random.random() < 0.7
        return cls(method, (low, high) if both_bounds else high, tuple(grads))

    def case(self, release: str | None) -> Case:
        grads = [None if grad is None else plain(grad) for grad in self.grads]
        if release is None:  # An adapter takes arrays only.
            grads = [grad for grad in grads if grad is not None] or grads
        clip = building.make_clip(building.generation_of(release), self.method, self.limit)
        return building.clip("fuzz", clip, grads, Returns(grads=None))

    def smaller(self) -> Iterator["ClipTrial"]:
        for index, grad in enumerate(self.grads):
            options: list[tuple[Array, ...]] = [()] if len(self.grads) > 1 else []
            if grad is not None:
                options += [(grad.ravel()[half],) for half in _halves(grad.size)]
                options += [(grad.ravel(),)] if grad.ndim > 1 else []
                options += [(simpler,) for simpler in _simpler_values(grad)]
            for option in options:
                yield replace(self, grads=(*self.grads[:index], *option, *self.grads[index + 1 :]))
        if self.limit != 1:
            yield replace(self, limit=1)

    def clauses(self) -> Iterator[str]:
        """The clauses that cover the edge cases in this input."""
        norms = [float(np.linalg.norm(g.astype("d"))) for g in self.grads if g is not None]
        if not norms:
            yield "call.nothing-to-clip"
        elif self.method == "value":
            if isinstance(self.limit, tuple) and self.limit[0] == self.limit[1]:
                yield "value.equal-bounds"
        else:
            for norm in [np.linalg.norm(norms)] if self.method == "global" else norms:
                if not math.isfinite(norm):
                    yield "global-norm.non-finite" if self.method == "global" else "norm.non-finite"
                elif norm == 0:
                    yield "norm.zero-gradient"
                elif not 1e-19 < norm < 1e19:
                    yield "tensor.extreme-magnitudes"


@dataclass(frozen=True)
class BatchNormTrial:
    x: Array
    dy: Array
    state: dict[str, Array]
    momentum: float
    epsilon: float
    training: bool
    channels_last: bool

    compared = ("y", "mean", "variance", "dx", "d_weight", "d_bias")

    @classmethod
    def draw(cls, random: np.random.Generator) -> "BatchNormTrial":
        shape = random.integers(1, 5, random.integers(2, 6))
        x = random.normal(random.normal(0, 3), 10 ** random.uniform(-1, 1), shape).astype("f")
        state = {
            key: random.normal(size=shape[1]).astype("f") for key in ("weight", "bias", "mean")
        }
        state["variance"] = random.uniform(0.1, 4, shape[1]).astype("f")
        return cls(
            x,
            random.normal(size=shape).astype("f"),
            state,
            momentum=float(random.choice([0.0, 0.1, 0.9, 0.99, 1.0])),
            epsilon=float(random.choice([1e-5, 1e-4, 1e-3])),
            training=random.random() < 0.7,
            channels_last=random.random() < 0.4,
        )

    def case(self, release: str | None) -> Case:
        layout = "NHWC" if self.channels_last else "NCHW"
        settings = {"momentum": self.momentum, "epsilon": self.epsilon}
        if building.generation_of(release) != "2.0":
            api, keyword = building.FLUID_BATCH_NORM, "data_layout"
        else:
            api, keyword = f"paddle.nn.BatchNorm{max(1, self.x.ndim - 2)}D", "data_format"
        layer = building.call(api, self.x.shape[1], **settings, **{keyword: layout})
        x, dy = (
            plain(np.moveaxis(a, 1, -1) if self.channels_last else a) for a in (self.x, self.dy)
        )
        state = {key: plain(values) for key, values in self.state.items()}
        # Up to 2.0, eval() also turns gradients off.
        options: dict[str, Any] = {"dy": dy} if self.training else {"mode": "eval"}
        return building.batch_norm("fuzz", layer, x, Returns(y=None), state=state, **options)

    def smaller(self) -> Iterator["BatchNormTrial"]:
        for axis, size in enumerate(self.x.shape):
            for half in _halves(size):
                index = (slice(None),) * axis + (half,)
                state = {k: v[half] for k, v in self.state.items()} if axis == 1 else self.state
                yield replace(self, x=self.x[index], dy=self.dy[index], state=state)
            if axis > 1 and size == 1:
                yield replace(self, x=self.x.squeeze(axis), dy=self.dy.squeeze(axis))
        yield from (replace(self, x=x) for x in _simpler_values(self.x))
        yield from (replace(self, dy=dy) for dy in _simpler_values(self.dy))
        for key, values in self.state.items():
            yield from (replace(self, state=self.state | {key: v}) for v in _simpler_values(values))
        if (self.momentum, self.epsilon) != (0.9, 1e-5):
            yield replace(self, momentum=0.9, epsilon=1e-5)
        if self.channels_last:
            yield replace(self, channels_last=False)

    def clauses(self) -> Iterator[str]:
        return iter(())


Trial = ClipTrial | BatchNormTrial


def draw(seed: int, number: int) -> Trial:
    random = np.random.default_rng([seed, number])
    return ClipTrial.draw(random) if random.random() < 0.75 else BatchNormTrial.draw(random)
