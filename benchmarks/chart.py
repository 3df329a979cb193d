"""A bar chart of speed-ups, as SVG."""

import math
from collections.abc import Iterator, Mapping

_LEFT, _DECADE, _ROW = 270, 150, 22


def chart(ratios: Mapping[str, float], title: str) -> str:
    decades = math.ceil(math.log10(max(ratios.values())))
    width, height = _LEFT + _DECADE * decades + 50, _ROW * len(ratios) + 70
    return "\n".join(
        [
            (
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}"'
                f' height="{height}" font-family="sans-serif" font-size="13">'
            ),
            f'<rect width="{width}" height="{height}" fill="white"/>',
            f'<text x="{_LEFT}" y="20" font-weight="bold">{title}</text>',
            *_grid(decades, height),
            *_bars(ratios),
            "</svg>\n",
        ]
    )


def _grid(decades: int, height: int) -> Iterator[str]:
    for power in range(decades + 1):
        x = _LEFT + _DECADE * power
        yield f'<path d="M{x} 32V{height - 28}" stroke="#ccc"/>'
        yield f'<text x="{x}" y="{height - 12}" text-anchor="middle">{10**power:,}</text>'


def _bars(ratios: Mapping[str, float]) -> Iterator[str]:
    for index, (name, ratio) in enumerate(ratios.items()):
        y, length = 38 + _ROW * index, round(_DECADE * math.log10(max(ratio, 1)))
        yield f'<text x="{_LEFT - 8}" y="{y + 12}" text-anchor="end">{name}</text>'
        yield f'<rect x="{_LEFT}" y="{y}" width="{length}" height="16" fill="#2b6cb0"/>'
        yield f'<text x="{_LEFT + length + 5}" y="{y + 12}">{ratio:,.1f}</text>'
