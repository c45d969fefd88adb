"""Whether a file deals in LoD sequences, and in the sparse embeddings that go with them."""

import ast
import re

from ..text.source import is_literal
from .names import Names
from .signatures import is_starred, keyword

_OF_SEQUENCES = re.compile(
    r"fluid\.(layers|nets)\."
    r"(sequence_(?!mask)\w+|lod_\w+|dynamic_(lstmp?|gru)|im2sequence|DynamicRNN|beam_search\w*)"
)
# By the function that declares an input: the argument for its LoD, and its position.
_INPUTS = {
    r"fluid\.data": ("lod_level", 3),
    r"fluid\.layers\.data": ("lod_level", 4),
    r"fluid\.layers\.py_reader": ("lod_levels", 3),
}


def are_used(names: Names) -> bool:
    if any(_OF_SEQUENCES.fullmatch(api) for _, api in names.references):
        return True
    return any(
        is_starred(call) or _may_have_levels(keyword(call, *argument))
        for api, argument in _INPUTS.items()
        for call in names.calls(api)
    )


def has_sparse_table(names: Names) -> bool:
    calls = names.calls(r"(fluid(\.layers)?|paddle\.static\.nn)\.embedding")
    flags = (keyword(call, "is_sparse", 2) for call in calls)
    return any(flag and not is_literal(flag, False) for flag in flags)


def _may_have_levels(given: ast.expr | None) -> bool:
    levels = given.elts if isinstance(given, ast.List | ast.Tuple) else [given]
    return not all(level is None or is_literal(level, 0) for level in levels)
