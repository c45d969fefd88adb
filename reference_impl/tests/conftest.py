import contextlib
import multiprocessing
import os
import sys
from concurrent.futures import ProcessPoolExecutor
from datetime import timedelta

import pytest
import torch
import torch.distributed as dist

with contextlib.suppress(ModuleNotFoundError):  # A bare GPU machine lacks it.
    from hypothesis import settings

    settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
    settings.load_profile("seeded")
os.environ["GLOO_SOCKET_IFNAME"] = "lo0" if sys.platform == "darwin" else "lo"
# Each new process is a fork of one that has only imported these, which takes seconds.
FORKS = multiprocessing.get_context("forkserver")
FORKS.set_forkserver_preload(["pytest", "hypothesis", "numba", "torch", "torch._dynamo"])


def needs_gpus(count):
    missing = torch.cuda.device_count() < count
    return pytest.mark.skipif(missing, reason=f"needs {count} CUDA device(s)")


@pytest.fixture(params=["cpu", pytest.param("cuda", marks=needs_gpus(1))])
def device(request):
    with torch.device(request.param):
        yield request.param


@pytest.fixture(autouse=True)
def _seeded():
    torch.manual_seed(0)


def _join(store, rank, size, device):
    torch.set_num_threads(1)
    if device == "cuda":
        torch.cuda.set_device(rank)
        torch.set_default_device("cuda")
    backend = "nccl" if device == "cuda" else "gloo"
    dist.init_process_group(backend, f"file://{store}", timedelta(seconds=90), size, rank)


def _shorten_timeout(rank):
    dist.group.WORLD.set_timeout(timedelta(seconds=2))


class Ranks:
    """Real processes in one process group, kept alive between tests."""

    def __init__(self, folder, size, device="cpu"):
        self._pools = [ProcessPoolExecutor(1, FORKS) for _ in range(size)]
        joining = [
            pool.submit(_join, folder / "store", rank, size, device)
            for rank, pool in enumerate(self._pools)
        ]
        for future in joining:
            future.result(120)

    def start(self, function, *args):
        return [pool.submit(function, rank, *args) for rank, pool in enumerate(self._pools)]

    def run(self, function, *args):
        """Call ``function(rank, *args)`` on every rank, and return the results."""
        return [future.result(120) for future in self.start(function, *args)]

    def close(self):
        for pool in self._pools:
            pool.shutdown(cancel_futures=True)


@pytest.fixture(scope="session")
def forks():
    return FORKS


@pytest.fixture(scope="session")
def gloo_ranks(tmp_path_factory):
    ranks = Ranks(tmp_path_factory.mktemp("ranks"), 2)
    yield ranks
    ranks.close()


@pytest.fixture(scope="session", params=["cpu", pytest.param("cuda", marks=needs_gpus(2))])
def two_ranks(request, tmp_path_factory):
    if request.param == "cpu":
        yield request.getfixturevalue("gloo_ranks")
        return
    ranks = Ranks(tmp_path_factory.mktemp("ranks"), 2, request.param)
    yield ranks
    ranks.close()


@pytest.fixture(scope="session")
def three_ranks(tmp_path_factory):
    ranks = Ranks(tmp_path_factory.mktemp("ranks"), 3)
    yield ranks
    ranks.close()


@pytest.fixture
def impatient_ranks(tmp_path):
    ranks = Ranks(tmp_path, 2)
    ranks.run(_shorten_timeout)
    yield ranks
    ranks.close()
