"""In a project with LoD sequences, the calls that now lose a LoD, or pass on one too many."""

import ast
from dataclasses import replace

from ...analysis import habits
from ...job import Job
from ...mapping.loader import Form, Row

_WRAPPERS = {"kept": "keeping_lod", "by-row": "keeping_lod_of_rows"}


def _applies(job: Job, call: ast.Call) -> bool:
    return habits.HAS_SEQUENCES in job.module.habits and job.modes.at(call) != "dygraph"


def of_callee(job: Job, call: ast.Call, row: Row, name: str) -> str:
    """What to call in place of the function of this name."""
    wrapper = _WRAPPERS.get(row.lod or "")
    return f"{job.helper(wrapper)}({name})" if wrapper and _applies(job, call) else name


def of_template(job: Job, call: ast.Call, row: Row, form: Form) -> Form:
    """The same for the outermost call of a form."""
    if row.lod not in _WRAPPERS or not _applies(job, call):
        return form
    callee = next(node.func for node in ast.walk(form.template) if isinstance(node, ast.Call))
    text, start, end = form.new, callee.col_offset, callee.end_col_offset
    return replace(form, new=f"{text[:start]}{_WRAPPERS[row.lod]}({text[start:end]}){text[end:]}")


def drop_from_result(job: Job, call: ast.Call, row: Row) -> None:
    if row.lod == "dropped" and _applies(job, call):
        job.edit.replace(call, f"{job.helper('without_lod')}(", job.edit.span(call), ")")
