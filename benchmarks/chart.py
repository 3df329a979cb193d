"""A bar chart of each engine's speed against each peer, as SVG."""

import math
from collections.abc import Iterator, Mapping
from html import escape

from benchmarks.contenders import NATIVE, PYTHON

# By peer, job and engine: how many times faster the engine is.
Ratios = Mapping[str, Mapping[str, Mapping[str, float]]]

_BARS = {NATIVE: ("native engine", "#2b6cb0"), PYTHON: ("Python engine", "#dd8a2e")}
_LEFT, _TOP, _DECADE, _MARGIN = 360, 72, 80, 50
_HEADING, _ROW, _BAR = 30, 26, 11


def figure(ratio: float) -> str:
    """With no more digits than a noisy machine can tell."""
    return f"{ratio:,.{2 if ratio < 3 else 1 if ratio < 30 else 0}f}"


def chart(ratios: Ratios) -> str:
    """Bars start at 1 on a logarithmic scale, and go left where the peer is ahead."""
    rows = [row for jobs in ratios.values() for row in jobs.values()]
    powers = [0, *(math.log10(ratio) for row in rows for ratio in row.values())]
    low, high = math.floor(min(powers)), math.ceil(max(powers))
    level = _LEFT + _MARGIN - _DECADE * low
    width = level + max(_DECADE * high + _MARGIN, 150)
    height = _TOP + _HEADING * len(ratios) + _ROW * len(rows) + 30
    return "\n".join(
        [
            (
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}"'
                f' height="{height}" font-family="sans-serif" font-size="13">'
            ),
            f'<rect width="{width}" height="{height}" fill="white"/>',
            *_legend(level),
            *_grid(range(low, high + 1), level, height),
            *_panels(ratios, level),
            "</svg>\n",
        ]
    )


def _text(x: int, y: int, text: str, anchor: str = "start", style: str = "") -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}"{style}>{escape(text)}</text>'


def _box(x: int, y: int, width: int, height: int, color: str) -> str:
    return f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="{color}"/>'


def _legend(level: int) -> Iterator[str]:
    yield _text(12, 22, "Times faster than each peer", style=' font-weight="bold"')
    for index, (label, color) in enumerate(_BARS.values()):
        yield _box(12 + 130 * index, 34, _BAR, _BAR, color)
        yield _text(28 + 130 * index, 44, label)
    yield _text(level - 10, 44, "the peer is ahead", "end")
    yield _text(level + 10, 44, "fbsgen is ahead")


def _grid(powers: range, level: int, height: int) -> Iterator[str]:
    for power in powers:
        x = level + _DECADE * power
        yield _box(x, _TOP, 1, height - _TOP - 26, "#ddd" if power else "#333")
        for y in (_TOP - 6, height - 10):
            yield _text(x, y, f"{10**power:,}", "middle")


def _panels(ratios: Ratios, level: int) -> Iterator[str]:
    y = _TOP
    for peer, jobs in ratios.items():
        yield _text(_LEFT, y + 22, f"against {peer}", "end", ' font-weight="bold"')
        y += _HEADING
        for job, by_engine in jobs.items():
            yield _text(_LEFT, y + 15, job, "end")
            for index, (engine, ratio) in enumerate(by_engine.items()):
                yield from _bar(level, y + _BAR * index, ratio, _BARS[engine][1])
            y += _ROW


def _bar(level: int, y: int, ratio: float, color: str) -> Iterator[str]:
    end = level + round(_DECADE * math.log10(ratio))
    yield _box(min(level, end), y, abs(end - level), _BAR - 1, color)
    x, anchor = (end + 4, "start") if ratio >= 1 else (end - 4, "end")
    yield _text(x, y + 9, figure(ratio), anchor, ' font-size="10"')
