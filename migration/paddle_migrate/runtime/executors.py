"""The executor that ran a program on every device."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle


class OneDeviceExecutor:
    """Runs one program on one device, with the arguments of 1.x's ParallelExecutor."""

    device_count = 1

    def __init__(
        self,
        use_cuda: bool,
        loss_name: Any = None,
        main_program: Any = None,
        share_vars_from: Any = None,
        exec_strategy: Any = None,
        build_strategy: Any = None,
        num_trainers: int = 1,
        trainer_id: int = 0,
        scope: Any = None,
    ) -> None:
        if max(num_trainers, getattr(build_strategy, "num_trainers", 1)) > 1:
            raise NotImplementedError("For several trainers, use paddle.distributed.fleet.")
        program = main_program or paddle.static.default_main_program()
        self.program = paddle.static.CompiledProgram(program)
        self.scope = share_vars_from.scope if share_vars_from else scope
        self.scope = self.scope or paddle.static.global_scope()
        place = paddle.static.cuda_places()[0] if use_cuda else paddle.CPUPlace()
        self.executor = paddle.static.Executor(place)

    def run(
        self, fetch_list: Any, feed: Any = None, feed_dict: Any = None, return_numpy: bool = True
    ) -> Any:
        if isinstance(feed, (list, tuple)):
            if len(feed) != 1:
                raise ValueError(f"There is one device, and there are feeds for {len(feed)}.")
            feed = feed[0]
        found = self.executor.run(
            self.program, feed, fetch_list, scope=self.scope, return_numpy=return_numpy
        )
        return [np.atleast_1d(value) for value in found] if return_numpy else found

    def drop_local_exe_scopes(self) -> None:
        """The executor keeps no scopes of its own between runs."""
