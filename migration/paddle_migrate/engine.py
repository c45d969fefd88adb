"""Migrates one text: runs the fixers, tidies the imports, and lists what remains of fluid."""

import ast
import builtins
import re
import symtable
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from . import imports, layout
from .analysis import order
from .analysis.names import Names, bound_name, is_fluid
from .analysis.signatures import SOURCES, TARGETS
from .analysis.source import Source
from .catalog import advice_for
from .errors import CannotHandle
from .findings import Finding
from .fixers import FIXERS, guard
from .job import Job
from .patch import Patched

_CONCERNS_US = re.compile(r"fluid|grad_clip|sync_batch_norm|ClipBy|set_gradient_clip")
_OLD_NAME = re.compile(r"Grad(ient)?ClipBy(Value|Norm|GlobalNorm)|set_gradient_clip")


@dataclass(frozen=True)
class Migration:
    text: str
    findings: tuple[Finding, ...]


def migrate(
    text: str,
    release: str | None = None,
    target: str = TARGETS[-1],
    *,
    mask: Callable[[str], str] = str,
) -> Migration:
    """Migrate Python source from a fluid ``release``, inferred if None, to a ``target``.

    ``mask`` blanks out what is not Python, such as a notebook's magics, keeping the length.
    Raises CannotHandle if the text does not parse.
    """
    if release not in (None, *SOURCES) or target not in TARGETS:
        raise ValueError(
            f"cannot migrate from {release!r} to {target!r}: the release must be None or one of "
            f"{', '.join(SOURCES)}, and the target one of {', '.join(TARGETS)}"
        )
    source = Source(text, mask(text))
    if not _CONCERNS_US.search(text):
        return Migration(text, ())
    job = Job(source, release, target)
    for fixer in FIXERS:
        fixer(job)
    final, passes = _rewrite(job, mask)
    findings = []
    for key, node, fields in job.notes:
        offset = new_offset = source.start(node)
        for patched in passes:
            new_offset = patched.forward(new_offset)
        findings.append(Finding(key, fields, offset, new_offset))
    for key, name, new_offset in _remaining(final, Names(final)):
        offset = new_offset
        for patched in reversed(passes):
            offset = patched.backward(offset)
        findings.append(Finding(key, {"name": name}, offset, new_offset))
    unique = {(f.offset, f.key, str(f.fields)): f for f in findings}
    return Migration(final.text, tuple(sorted(unique.values(), key=lambda f: f.offset)))


def _rewrite(job: Job, mask: Callable[[str], str]) -> tuple[Source, list[Patched]]:
    source = job.source
    used_before = imports.used_names(source)
    passes: list[Patched] = []

    def advance(patched: Patched) -> bool:
        nonlocal source
        if changed := patched.text != source.text:
            passes.append(patched)
            source = _reparse(patched.text, mask)
        return changed

    rewritten = job.edit.apply()
    aligned = layout.realign(source.code, mask(rewritten.text), rewritten)
    passes += [rewritten, aligned]
    source = _reparse(aligned.text, mask)
    if blocks := job.marked(guard.UNWRAPPED):
        starts = [aligned.forward(rewritten.forward(job.source.start(block))) for block in blocks]
        advance(layout.unwrap(source, starts))

    def is_new(offset: int) -> bool:
        for patched in reversed(passes[1:]):
            offset = patched.backward(offset)
        return not rewritten.is_copied(offset)

    advance(imports.add_missing(source, is_new))
    # Removing an alias may leave its import unused.
    while advance(imports.remove_unused(source, used_before)):
        pass
    if _compiles(job.source) and not _compiles(source):
        raise _fault("it does not compile")
    if _compiles(source) and _compiles(job.source):
        lost = _undefined(source) - _undefined(job.source)
        if lost:
            raise _fault(f"it uses {min(lost)} without defining it")
    return source, passes


def _reparse(text: str, mask: Callable[[str], str]) -> Source:
    try:
        return Source(text, mask(text))
    except CannotHandle as error:
        raise _fault(error.en) from None


def _compiles(source: Source) -> bool:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(source.tree, "<migrated>", "exec", dont_inherit=True)
    except SyntaxError:
        return False
    return True


def _undefined(source: Source) -> set[str]:
    """The global names that the code reads and never binds."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        tables = [symtable.symtable(source.code, "<migrated>", "exec")]
    read: set[str] = set()
    bound = set(dir(builtins))
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_global() or table is tables[0]:
                is_bound = symbol.is_assigned() or symbol.is_imported()
                (bound if is_bound else read).add(symbol.get_name())
    return read - bound


def _fault(cause: str) -> CannotHandle:
    return CannotHandle(
        f"a bug in paddle-migrate would have broken this file ({cause}); please report it",
        f"paddle-migrate 的缺陷会破坏这个文件（{cause}），请向我们反馈",
    )


def _remaining(source: Source, names: Names) -> Iterator[tuple[str, str, int]]:
    for node, api in names.references:
        if is_fluid(api):
            yield advice_for(api) or "fluid-remains.name", api, source.start(node)
    for call in source.all(ast.Call):
        # It came through a star import, another module, or imports that disagree.
        spelled = order.path(call.func) or ""
        is_old = _OLD_NAME.fullmatch(spelled.rpartition(".")[2])
        is_unbound = spelled.startswith("fluid.") and not names.bindings("fluid", call)
        if (is_old or is_unbound) and not is_fluid(names.api(call.func)):
            yield "fluid-remains.untraced", spelled, source.start(call)
    used = {id(b) for n in source.all(ast.Name) if names.api(n) for b in names.bindings(n.id, n)}
    for alias in source.all(ast.alias):
        # An import whose uses are all listed would only say the same again.
        explained = id(alias) in used and bound_name(alias) != "paddle"
        if is_fluid(names.imported(alias)) and not explained:
            yield "fluid-remains.import", names.imported(alias), source.start(alias)
    if source.code != source.text:
        for match in re.finditer(r"fluid[\w.]*|grad_clip|\.minimize\b", source.text):
            if not source.code.startswith(match.group(), match.start()):
                yield "fluid-remains.magic", match.group(), match.start()
