"""Line charts as inline SVG, so that the page needs no library, font or other file."""

import math
from collections.abc import Iterator, Mapping, Sequence
from html import escape

_WIDTH, _HEIGHT = 480, 220
_LEFT, _RIGHT, _TOP, _BOTTOM = 72, 16, 12, 36
_TICKS = 4
_MOST_MARKERS = 40
# On a logarithmic axis, a gap of zero is drawn at this height.
_LEAST = 1e-9

Series = Mapping[str, Sequence[float | None]]


def chart(series: Series, unit: str, shaded_from: int | None, logarithmic: bool = False) -> str:
    """``series`` maps a class of the style sheet to one value for each step."""
    points = {
        name: [
            (step, math.log10(max(value, _LEAST)) if logarithmic else value)
            for step, value in enumerate(values, 1)
            if value is not None and math.isfinite(value)
        ]
        for name, values in series.items()
    }
    heights = [height for found in points.values() for _, height in found] or [0.0]
    low, high, steps = min(heights), max(heights), max(map(len, series.values()))
    if logarithmic:
        low, high = -9.0, 3.0 * max(0, math.ceil(high / 3))
    elif high - low <= 1e-3 * abs(high):
        low, high = low - (0.1 * abs(low) or 1), high + (0.1 * abs(high) or 1)
    else:
        low, high = low - 0.08 * (high - low), high + 0.08 * (high - low)

    def x(step: float) -> float:
        return round(_LEFT + (step - 0.5) / steps * (_WIDTH - _LEFT - _RIGHT), 1)

    def y(height: float) -> float:
        return round(_TOP + (high - height) / (high - low) * (_HEIGHT - _TOP - _BOTTOM), 1)

    def parts() -> Iterator[str]:
        if shaded_from is not None:
            left, size = x(shaded_from - 0.5), x(steps + 0.5) - x(shaded_from - 0.5)
            yield f'<rect x="{left}" y="{_TOP}" width="{size:.1f}" height="{y(low) - _TOP:.1f}"/>'
        ticks = round((high - low) / 3) if logarithmic else _TICKS
        for height in (low + (high - low) * tick / ticks for tick in range(ticks + 1)):
            label, level = f"{10**height if logarithmic else height:.4g}", y(height)
            yield f'<line x1="{_LEFT}" x2="{x(steps + 0.5)}" y1="{level}" y2="{level}"/>'
            yield f'<text x="{_LEFT - 6}" y="{level + 4}" text-anchor="end">{label}</text>'
        for step in range(1, steps + 1, math.ceil(steps / 10)):
            yield f'<text x="{x(step)}" y="{y(low) + 16}" text-anchor="middle">{step}</text>'
        middle = x((steps + 1) / 2)
        yield f'<text x="{middle}" y="{_HEIGHT - 3}" text-anchor="middle">{escape(unit)}</text>'
        for name, found in points.items():
            line = " ".join(f"{x(step)},{y(height)}" for step, height in found)
            yield f'<g class="{name}"><polyline points="{line}"/>'
            # A ring around a dot, so that both show when the runs agree.
            for step, height in found if steps <= _MOST_MARKERS else ():
                yield f'<circle cx="{x(step)}" cy="{y(height)}" r="{6 if name == "old" else 3}"/>'
            yield "</g>"

    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" aria-hidden="true">{"".join(parts())}</svg>'
