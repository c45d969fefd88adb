import gc
import os

import pytest

# Two workers share two cores, so a thread that spins while it waits takes time from the other.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

# The longest groups start first, so that the short files fill both workers evenly to the end.
FIRST = (
    "site",
    "migration/tests/test_migration_tables",
    "reference_impl",
    "migration/tests/test_migration_proof",
    "docs/",
    "migration/tests/test_migration_compare",
    "conformance_tests/",
)


def group_of(item):
    """Tests that share something costly stay in one worker: the site, torch's ranks, a file's."""
    if "site" in getattr(item, "fixturenames", ()):
        return "site"
    path = item.nodeid.partition("::")[0]
    return "reference_impl" if path.startswith("reference_impl/") else path


def turn_of(item):
    return next(
        (n for n, start in enumerate(FIRST) if group_of(item).startswith(start)), len(FIRST)
    )


def pytest_configure(config):
    config.option.loadscopereorder = False  # xdist would start with the groups of the most tests.
    gc.set_threshold(50_000)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config, items):
    for item in items:
        item.add_marker(pytest.mark.xdist_group(group_of(item)))
    if hasattr(config, "workerinput"):
        items.sort(key=turn_of)


def pytest_collection_finish():
    """Or each full collection of garbage would search all of torch, and every test."""
    gc.collect()
    gc.freeze()
