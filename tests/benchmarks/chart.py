#!/usr/bin/env python3
"""Draws the README's chart: tests/benchmarks/chart.py <docs/performance.md >docs/speed.svg

It also takes the output of `gpupreproc-bench cpu cuda`.
"""

import sys
from collections.abc import Iterator
from typing import NamedTuple

GROUPS = {
    "One CPU thread, against the fastest peer": ("videoconvertscale", "libyuv", "OpenCV", "zimg"),
    "CUDA, against CV-CUDA": ("CV-CUDA",),
}
WORKLOADS = {
    "W1": "RGB 1080p to 960×540",
    "W2": "NV12 1080p to 640² letterbox",
    "W3": "RGB 1080p to 224², antialiased",
    "W4": "RGB 1080p to 960×540, 8-bit",
    "W5": "NV12 720p to 416²",
    "W7": "64 regions of NV12 1080p",
    "W9": "32 aligned faces",
    "W10": "NV12 1080p through a lens",
}
WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW = 660, 230, 320, 22


class Bar(NamedTuple):
    ratio: float
    peer: str


def rows_of(markdown: str) -> Iterator[dict[str, str]]:
    """Each row by column; a ratio goes by the name of the column before it."""
    headings: list[str] = []
    for line in markdown.splitlines():
        cells = [cell.strip() for cell in line.strip("|").split("|")]
        if not line.startswith("|"):
            headings = []
        elif not headings:
            headings = [f"÷ {cells[i - 1]}" if c == "÷ ours" else c for i, c in enumerate(cells)]
        else:
            yield dict(zip(headings, cells, strict=True))


def read_bars(markdown: str) -> dict[str, dict[str, Bar]]:
    bars: dict[str, dict[str, Bar]] = {}
    for row in rows_of(markdown):
        for title, peers in GROUPS.items():
            ratios = [
                Bar(float(cell[:-1]), peer)
                for heading, cell in row.items()
                for peer in peers
                if heading.startswith(f"÷ {peer}") and cell.endswith("×")
            ]
            if ratios and row.get("") in WORKLOADS:
                bars.setdefault(title, {})[WORKLOADS[row[""]]] = min(ratios)
    return bars


def draw(bars: dict[str, dict[str, Bar]]) -> str:
    unit = BAR_WIDTH / max(max(group.values()).ratio for group in bars.values())
    shapes, y = [], ROW
    for title, group in bars.items():
        shapes.append(f'<text x="10" y="{y}" font-weight="bold">{title}</text>')
        top = y + 6
        for name, (ratio, peer) in group.items():
            y += ROW
            end = LABEL_WIDTH + ratio * unit
            bar = f"M{LABEL_WIDTH} {y - 12}H{end:.0f}v15H{LABEL_WIDTH}z"
            shapes += [
                f'<text x="{LABEL_WIDTH - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<path d="{bar}" fill="#3b78b8"/>',
                f'<text x="{end + 6:.0f}" y="{y}">{ratio:.1f}× {peer}</text>',
            ]
        par = f"{LABEL_WIDTH + unit:.0f}"
        shapes.append(f'<path d="M{par} {top}V{y + 6}" stroke="#222" stroke-dasharray="3"/>')
        y += 2 * ROW
    shapes.append(f'<text x="{LABEL_WIDTH}" y="{y - ROW}">Times as fast; dashed is the peer</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y - 10}" '
        'font-family="sans-serif" font-size="13" fill="#222">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>"
    )


if __name__ == "__main__":
    found = read_bars(sys.stdin.read())
    if not found:
        sys.exit("The input has no table of the cpu or cuda section with its peer")
    print(draw(found))
