"""Seeds that initializers no longer read."""

from __future__ import annotations

from typing import Any

import paddle


def seed_initializers() -> None:
    """In dygraph mode, let each initializer start from the main program's random_seed."""
    base = paddle.nn.initializer.Constant.__mro__[-2]
    usual = base.__call__

    def call(self: Any, *args: Any, **kwargs: Any) -> Any:
        if getattr(self, "_seed", None) == 0 and paddle.in_dynamic_mode():
            self._seed = paddle.static.default_main_program().random_seed
        return usual(self, *args, **kwargs)

    if usual.__qualname__ != call.__qualname__:
        base.__call__ = call


def seeded(initializer: Any, seed: int) -> Any:
    """Give an initializer a seed of its own, which its constructor no longer takes."""
    initializer._seed = seed
    return initializer
