"""The plot of a comparison. Its words are English, since matplotlib ships no Chinese font."""

import importlib.util
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from .comparison import Comparison
from .messages import CannotCompare, say
from .records import Run, Totals
from .report import framework, headline

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FORMATS = (".png", ".svg", ".pdf", ".jpg")
_COLOURS = {"old": "#0072b2", "new": "#d55e00"}


def check(path: Path) -> None:
    """Before the scripts run, which may take minutes."""
    if importlib.util.find_spec("matplotlib") is None:
        raise CannotCompare(say("no-matplotlib"))
    if path.suffix.lower() not in _FORMATS:
        raise CannotCompare(say("plot-format", path=path, formats=", ".join(_FORMATS)))
    if not path.parent.is_dir():
        raise CannotCompare(say("plot-folder", path=path.parent))


def _drawable(value: float | None) -> float:
    return value if value is not None and math.isfinite(value) else math.nan


def _curve(
    axes: "Axes", run: Run, value: Callable[[Totals], float | None], label: str, faint: bool = False
) -> None:
    # A ring around a dot, so that both show when the runs agree.
    old = run.script.side == "old"
    axes.plot(
        range(1, len(run.totals) + 1),
        [_drawable(value(step)) for step in run.totals],
        color=_COLOURS[run.script.side],
        linestyle=":" if faint else "-" if old else "--",
        marker="s" if faint else "o",
        markersize=8 if old else 3.5,
        markerfacecolor="none" if old else _COLOURS["new"],
        alpha=0.55 if faint else 1,
        label=label,
    )


def draw(comparison: Comparison) -> "Figure":
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    figure = Figure(figsize=(10, 6.5), layout="constrained")
    figure.suptitle(headline(comparison).text("en"))
    loss, update, gradient, gap = panels = figure.subplots(2, 2, sharex=True).ravel()
    for run in (comparison.old, comparison.new):
        side = run.script.side
        _curve(loss, run, lambda step: step.loss, f"{side}: {framework(run)}")
        _curve(update, run, lambda step: step.update, side)
        _curve(gradient, run, lambda step: step.raw, f"{side}, before the clip", faint=True)
        _curve(gradient, run, lambda step: step.applied, f"{side}, after the clip")
    rows = comparison.rows
    gap.plot([row.number for row in rows], [_drawable(row.gap) for row in rows], "o-", color="0.2")
    gap.axhline(comparison.rtol, color="0.5", linestyle="--", label="--rtol")
    # Linear near zero, since equal updates have no logarithm.
    gap.set_yscale("symlog", linthresh=1e-8)
    gap.set_ylim(0, 4)
    gap.set_yticks([0, 1e-8, 1e-6, 1e-4, 1e-2, 1])
    update.set_ylim(bottom=0)
    if any(_drawable(step.applied) > 0 for step in comparison.old.totals):
        gradient.set_yscale("log")
    titles = ("Loss", "Size of the update", "Gradient norm", "Relative gap between the updates")
    for axes, title in zip(panels, titles, strict=True):
        axes.set_title(title, fontsize="medium")
        axes.grid(alpha=0.25)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
        if comparison.step is not None:
            axes.axvspan(comparison.step - 0.5, len(rows) + 0.5, color="0.5", alpha=0.1, lw=0)
        axes.legend(fontsize="small")
    for axes in (gradient, gap):
        axes.set_xlabel("Step")
        axes.set_xlim(0.5, len(rows) + 0.5)
    return figure


def save(comparison: Comparison, path: Path) -> None:
    try:
        draw(comparison).savefig(path, dpi=120)
    except OSError as error:
        raise CannotCompare(say("plot-failed", path=path, cause=error.strerror)) from error
