"""Real Paddle as a target: its identity, its static graph, and its group of processes."""

from __future__ import annotations

import os
import platform
import sys

import numpy as np

from . import requests, static_graph
from .framework import find
from .outcomes import Json, NotRun
from .paddle_dygraph import PaddleDygraph


class RealPaddle(PaddleDygraph):
    def answer(self, request: Json) -> Json:
        return requests.answer(self, request)

    def provenance(self) -> Json:
        return {
            "paddle": self.paddle.__version__,
            "commit": find("paddle.version").commit,
            "python": platform.python_version(),
            "numpy": np.__version__,
            "platform": f"{sys.platform}-{platform.machine()}",
        }

    def static_step(self, request: Json) -> Json:
        return static_graph.step(self, request)

    def require_sync(self, ranks: int) -> None:
        if self._kind == "cpu":
            if not self._has_sync_kernel():
                raise NotRun("Paddle's SyncBatchNorm needs a GPU for each rank")
        elif ranks > 1 and self._device_count() < ranks:
            raise NotRun(f"it needs {ranks} devices, and there are {self._device_count()}")

    def join(self, rank: int, size: int, meeting: Json) -> None:
        """Set the variables that ``paddle.distributed.launch`` would, for one machine."""
        endpoints = [f"127.0.0.1:{port}" for port in meeting["ports"]]
        os.environ.update(
            PADDLE_TRAINER_ID=str(rank),
            PADDLE_TRAINERS_NUM=str(size),
            PADDLE_CURRENT_ENDPOINT=endpoints[rank],
            PADDLE_TRAINER_ENDPOINTS=",".join(endpoints[:size]),
            PADDLE_MASTER=endpoints[size],
        )
        # Older releases meet over HTTP, which a proxy would intercept, and log to a file.
        os.chdir(meeting["folder"])
        for name in ("http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"):
            os.environ.pop(name, None)
        if self._kind == "cpu":
            os.environ["PADDLE_DISTRI_BACKEND"] = "gloo"
        else:
            os.environ[f"FLAGS_selected_{self._kind}s"] = str(rank)
            self.place = self.paddle.set_device(f"{self._kind}:{rank}")
        self.paddle.distributed.init_parallel_env()
        if self.paddle.distributed.get_world_size() != size:
            raise RuntimeError(f"Paddle did not form a group of {size} processes")
        # From 2.6 the first collective makes the communicator, which the layer only looks up.
        self.paddle.distributed.barrier()

    @property
    def _kind(self) -> str:
        return self.device.replace("cuda", "gpu").partition(":")[0]

    def _device_count(self) -> int:
        if self._kind == "gpu":
            return int(self.base.core.get_cuda_device_count())
        if self._kind == "xpu":
            return int(self.base.core.get_xpu_device_count())
        return int(self.base.core.get_custom_device_count(self._kind))

    def _has_sync_kernel(self) -> bool:
        """No stock release has one for the CPU, but another build may."""
        with self.eager():
            try:
                self.paddle.nn.SyncBatchNorm(1)(self.tensor([[0], [4]]))
            except RuntimeError:
                return False
        return True
