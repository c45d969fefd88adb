"""Where a name that a release lacks has gone."""

from collections.abc import Iterator
from functools import cache

from ..releases import RELEASES, Release, Releases
from . import index

# Code that moved between two releases, so that none has both names. The first that fits is used.
MOVES = (
    ("paddle.fluid.dataloader", "paddle.io.dataloader"),
    ("paddle.fluid.layers.utils", "paddle.utils.layers_utils"),
    ("paddle.fluid.dygraph.amp.auto_cast", "paddle.amp.auto_cast"),
    ("paddle.fluid.dygraph.amp.loss_scaler", "paddle.amp.grad_scaler"),
    ("paddle.fluid.dygraph.jit", "paddle.jit.api"),
    ("paddle.fluid.dygraph.io", "paddle.jit.translated_layer"),
    ("paddle.fluid.dygraph.layers", "paddle.nn.layer.layers"),
    ("paddle.fluid.dygraph.parallel", "paddle.distributed.parallel"),
    ("paddle.fluid.dygraph.parallel_helper", "paddle.distributed.parallel_helper"),
    ("paddle.fluid.dygraph.dygraph_to_static", "paddle.jit.dy2static"),
    ("paddle.fluid.contrib.sparsity", "paddle.incubate.asp"),
    ("paddle.fluid.reader.default_collate_fn", "paddle.io.dataloader.collate.default_collate_fn"),
    ("paddle.fluid.framework.ParamBase", "paddle.base.framework.EagerParamBase"),
    ("paddle.fluid.initializer.Initializer", "paddle.nn.initializer.Initializer"),
    ("paddle.fluid.clip", "paddle.nn.clip"),
    ("paddle.fluid.layers.nn.merge_selected_rows", "paddle.nn.clip.merge_selected_rows"),
    (
        "paddle.fluid.layers.nn.get_tensor_from_selected_rows",
        "paddle.nn.clip.get_tensor_from_selected_rows",
    ),
    ("paddle.fluid.regularizer", "paddle.regularizer"),
    ("paddle.fluid", "paddle.base"),
)


def _moved(path: str) -> Iterator[str]:
    return (new + path[len(old) :] for old, new in MOVES if f"{path}.".startswith(f"{old}."))


def _is_other(path: str, candidate: str, releases: Releases) -> bool:
    """Whether the two names were different things in a release that the code may have run on."""
    pairs = ((index.find(path, release), index.find(candidate, release)) for release in releases)
    return any(one and other and one.home != other.home for one, other in pairs)


def _candidates(path: str, sources: Releases, target: Release) -> Iterator[str]:
    between = [release for release in RELEASES.values() if sources[0] <= release < target]
    same = [name for release in reversed(between) for name in index.synonyms(path, release)]
    names = [name for name in dict.fromkeys([*same, path]) if not _is_other(path, name, sources)]
    yield from names
    yield from (moved for name in names for moved in _moved(name))


def _is_reached(path: str, target: Release) -> bool:
    entry, holder = index.find(path, target), index.find(path.rpartition(".")[0], target)
    return bool(entry and entry.home and entry.is_loaded and holder and holder.kind == "module")


@cache
def successor(path: str, sources: Releases, target: Release) -> str | None:
    """The most public name for it that ``import paddle`` reaches on the target."""
    kinds = {entry.kind for release in sources if (entry := index.find(path, release))}
    for candidate in _candidates(path, sources, target):
        entry = index.find(candidate, target)
        if entry and entry.home and (entry.kind == "module") == ("module" in kinds):
            names = [*index.synonyms(candidate, target), candidate]
            if found := next((name for name in names if _is_reached(name, target)), None):
                return found
    return None
