"""In a project with LoD sequences, the calls that now lose a LoD, or pass on one too many."""

import ast
from contextlib import suppress
from dataclasses import replace

from ...analysis import habits
from ...job import Job
from ...mapping.conditions import Site, Unknown
from ...mapping.loader import Form, Row

# By a row's ``lod``: the helper that goes round the function. One that is "dropped" needs none.
_WRAPPERS = {"kept": "keeping_lod", "by-row": "keeping_lod_of_rows"}


def of_callee(site: Site, name: str) -> str:
    """What to call in place of the function of this name."""
    wrapper = _WRAPPERS.get(_handling(site))
    return f"{site.job.helper(wrapper)}({name})" if wrapper else name


def of_mention(job: Job, row: Row, name: str) -> str:
    """The same where the function is passed on, and not called."""
    wrapper = _WRAPPERS.get(row.lod or "") if habits.HAS_SEQUENCES in job.module.habits else None
    return f"{job.helper(wrapper)}({name})" if wrapper else name


def of_template(site: Site, form: Form) -> Form:
    """The same for the outermost call of a form."""
    if not (wrapper := _WRAPPERS.get(_handling(site))):
        return form
    callee = next(node.func for node in ast.walk(form.template) if isinstance(node, ast.Call))
    text, start, end = form.new, callee.col_offset, callee.end_col_offset
    return replace(form, new=f"{text[:start]}{wrapper}({text[start:end]}){text[end:]}")


def finish(site: Site) -> None:
    """After the call is rewritten."""
    job, call, handling = site.job, site.call, _handling(site)
    if handling == "dropped":
        job.edit.replace(call, f"{job.helper('without_lod')}(", job.edit.span(call), ")")
    if handling:
        job.report(call, "lod.passed-on", api=site.row.name)


def _handling(site: Site) -> str:
    if not site.row.lod or habits.HAS_SEQUENCES not in site.job.module.habits:
        return ""
    with suppress(Unknown):
        if site.evaluate(site.row.scalar_condition):
            return ""
    return "" if site["graph"] == "dygraph" else site.row.lod
