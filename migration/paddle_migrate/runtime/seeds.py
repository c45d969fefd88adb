"""Seeds that initializers no longer read."""

from __future__ import annotations

from typing import Any

import paddle


def seed_initializers() -> None:
    """In dygraph mode, let each initializer start from the main program's random_seed."""
    base = paddle.nn.initializer.Constant.__mro__[-2]
    usual = base.__call__

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        seed = paddle.static.default_main_program().random_seed
        if not seed or not paddle.in_dynamic_mode():
            return usual(self, *args, **kwargs)
        state = paddle.get_rng_state()
        paddle.seed(seed)
        try:
            return usual(self, *args, **kwargs)
        finally:
            paddle.set_rng_state(state)

    if usual.__qualname__ != call.__qualname__:
        base.__call__ = call
