"""Calls that only change their name and keywords, as rows of data."""

import ast
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from ..analysis.signatures import Arguments
from ..errors import Unsure
from ..job import Job


@dataclass(frozen=True)
class Rename:
    new: str
    keywords: Mapping[str, str] = field(default_factory=dict)
    positional: int = 1
    """How many leading parameters have the same place in every release."""


RENAMES = {
    "fluid.ParamAttr": Rename("paddle.ParamAttr", positional=5),
    "fluid.regularizer.L1Decay": Rename(
        "paddle.regularizer.L1Decay", {"regularization_coeff": "coeff"}
    ),
    "fluid.regularizer.L2Decay": Rename(
        "paddle.regularizer.L2Decay", {"regularization_coeff": "coeff"}
    ),
    "fluid.BuildStrategy": Rename("paddle.static.BuildStrategy"),
}


def apply(job: Job, call: ast.Call, row: Rename, arguments: Arguments) -> None:
    """``arguments`` are those that stay."""
    if row.new:
        job.edit.rename(call, row.new)
    for name, value in arguments.items():
        if value not in call.args[: row.positional]:
            job.edit.name_argument(call, value, row.keywords.get(name, name))


def rename_value(job: Job, value: ast.AST) -> None:
    """Rename the calls that make this value, and those that make their arguments."""
    for call in job.flow.values(value):
        if isinstance(call, ast.Call) and (row := RENAMES.get(job.names.called(call))):
            # What cannot be renamed is listed with the other fluid references.
            with suppress(Unsure), job.atomic():
                arguments = job.arguments(call)
                if "gradient_clip" not in arguments and job.mark("renamed", call):
                    apply(job, call, row, arguments)
                    for argument in arguments.values():
                        rename_value(job, argument)
