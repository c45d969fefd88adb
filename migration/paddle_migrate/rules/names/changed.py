"""Functions, classes and methods that Paddle still has, and whose numbers changed after 2.0."""

import ast
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...analysis.arrays import is_numpy
from ...analysis.signatures import Arguments, is_starred
from ...errors import Unsure
from ...job import Job, rule
from ...mapping import loader, templates
from ...mapping.conditions import Site, Unknown
from ...mapping.loader import Row
from ...text.patch import Span
from ...text.source import receiver
from . import mentions, numbers, row_call

# The modules that define what a public one exports, as in paddle.tensor.math.max.
_INNER = re.compile(
    r"^(paddle)\.(?:tensor(?:\.\w+)?|linalg)(?=\.\w+$)|^(paddle\.nn)\.layer(?:\.\w+)?(?=\.\w+$)"
    r"|^(paddle\.nn\.(?:functional|initializer))\.\w+(?=\.\w+$)"
)


class _Unseen(Site):
    """A use whose arguments cannot be read. All that may be so of them is taken to be so."""

    def __init__(self, job: Job, call: ast.Call, row: Row, are_given: bool) -> None:
        super().__init__(job, call, row)
        self._are_given = are_given

    def _bind(self) -> Arguments:
        return {}

    def node(self, name: str) -> ast.expr:
        raise Unknown

    def __getitem__(self, name: str) -> Any:
        answers: dict[str, Any] = {
            "passes_gradient": True,
            "gives_only_sizes": False,
            "graph": None,
        }
        answers |= {"given": lambda _: self._are_given, "may_be_false": lambda _: True}
        answers |= dict.fromkeys(("is_literal", "is_whole"), lambda _: False)
        return answers[name] if name in answers else super().__getitem__(name)


@rule()
def fix(job: Job) -> None:
    if not job.is_2x:
        return
    done = []
    for node, row in sorted(_uses(job), key=lambda use: job.source.start(use[0])):
        if job.module.is_in_helper(job.source.start(node)):
            continue
        site = _site(job, node, row)
        row_call.review(site, node)
        try:
            with job.atomic():
                done += [node] * _rewrite(site, node)
        except Unsure:
            job.report(node, "mapping.changed", api=row.name)
    if done:
        job.report(done[0], "mapping.kept", count=str(len(done)))


def _uses(job: Job) -> Iterator[tuple[ast.expr, Row]]:
    for node, api in job.names.references:
        name = _INNER.sub(r"\1\2\3", api).replace("paddle.base.core.", "paddle.framework.core.")
        row = loader.rows().get(name) if api.startswith("paddle.") else None
        if row and not job.names.is_alias(node) and not _is_asked_for(job, node, row):
            yield node, row
    own = {function.name for function in job.source.functions}
    for name, row in loader.rows().items():
        method = name.removeprefix("paddle.")
        for call in job.source.method_calls(method) if row.method and method not in own else ():
            if not job.names.api(call.func) and _may_be_a_tensor(job, receiver(call)):
                yield call.func, row


def _is_asked_for(job: Job, node: ast.expr, row: Row) -> bool:
    """Whether an object is tested for a class, of which our helper is a subclass."""
    is_test = isinstance(job.source.parent[node], ast.Compare) or mentions.is_tested_for(job, node)
    return is_test and not any(form.new.startswith("fluid.") for form in row.forms)


def _may_be_a_tensor(job: Job, value: ast.expr) -> bool:
    """In a layer, anything may be that is not shown to be NumPy's."""
    is_likely = job.modes.is_in_layer(value) and not is_numpy(job.names, job.flow, value)
    return is_likely or job.module.types.may_be(value)


def _site(job: Job, node: ast.expr, row: Row) -> Site:
    call = job.source.parent[node]
    if isinstance(call, ast.Call) and call.func is node:
        with suppress(Unsure):
            return Site(job, call, row)
    else:
        call = ast.Call(node, [], [])
    site = _Unseen(job, call, row, are_given=True)
    return site if site.choices[0] or site.reviews() else _Unseen(job, call, row, are_given=False)


def _rewrite(site: Site, node: ast.expr) -> bool:
    job, call, form = site.job, site.call, site.choices[0]
    if form is None and len(site.choices) == 1 and site.wanted():
        raise Unsure("mapping.changed")
    if form is None:
        return False
    if former := loader.rows().get(form.new) if form.new.startswith("fluid.") else None:
        is_bound = call in job.source.parent and not (former.takes and is_starred(call))
        row_call.rewrite(job, call, former) if is_bound else mentions.rewrite(job, node, former)
        return True
    if isinstance(site, _Unseen) and (not form.is_name or form.new == site.row.name):
        raise Unsure("mapping.changed")
    numbers.convert(site)
    if not form.is_name:
        job.edit.replace(call, *templates.fill(site, form))
    elif not job.names.api(node):
        opening, _ = job.edit.slots(call)
        rest = Span(opening, job.source.end(call))
        comma = ", " * bool(call.args or call.keywords)
        first = job.edit.copy(receiver(call))
        job.edit.replace(call, row_call.defined(job, form.new), "(", *first, comma, rest)
    elif form.new != site.row.name:
        job.edit.replace(node, row_call.defined(job, form.new))
    return True
