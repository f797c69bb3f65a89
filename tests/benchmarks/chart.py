#!/usr/bin/env python3
"""Draws the README's chart: gpupreproc-bench cpu cuda | tests/benchmarks/chart.py >docs/speed.svg"""

import sys
from collections.abc import Iterator

PEERS = {
    "videoconvertscale": "One CPU thread, against videoconvertscale",
    "NPP chain": "CUDA, against a chain of NPP calls",
}
WORKLOADS = {
    "W1": "RGB 1080p to 960×540",
    "W2": "NV12 1080p to 640² letterbox",
    "W3": "RGB 1080p to 224², antialiased",
    "W4": "RGB 1080p to 960×540, 8-bit",
    "W5": "NV12 720p to 416²",
}
WIDTH, LABEL_WIDTH, BAR_WIDTH, ROW = 660, 230, 370, 22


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


def read_ratios(markdown: str) -> dict[str, dict[str, float]]:
    ratios: dict[str, dict[str, float]] = {}
    for row in rows_of(markdown):
        for peer, title in PEERS.items():
            ratio = row.get(f"÷ {peer}", "")
            if ratio.endswith("×") and row[""] in WORKLOADS:
                ratios.setdefault(title, {})[WORKLOADS[row[""]]] = float(ratio[:-1])
    return ratios


def draw(ratios: dict[str, dict[str, float]]) -> str:
    unit = BAR_WIDTH / max(max(group.values()) for group in ratios.values())
    shapes, y = [], ROW
    for title, group in ratios.items():
        shapes.append(f'<text x="10" y="{y}" font-weight="bold">{title}</text>')
        top = y + 6
        for name, ratio in group.items():
            y += ROW
            bar = f"M{LABEL_WIDTH} {y - 12}h{ratio * unit:.0f}v15H{LABEL_WIDTH}z"
            shapes += [
                f'<text x="{LABEL_WIDTH - 8}" y="{y}" text-anchor="end">{name}</text>',
                f'<path d="{bar}" fill="#3b78b8"/>',
                f'<text x="{LABEL_WIDTH + ratio * unit + 6:.0f}" y="{y}">{ratio:.1f}×</text>',
            ]
        peer = f"{LABEL_WIDTH + unit:.0f}"
        shapes.append(f'<path d="M{peer} {top}V{y + 6}" stroke="#222" stroke-dasharray="3"/>')
        y += 2 * ROW
    shapes.append(f'<text x="{LABEL_WIDTH}" y="{y - ROW}">Times as fast; dashed is the peer</text>')
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{y - 10}" '
        'font-family="sans-serif" font-size="13" fill="#222">\n'
        '<rect width="100%" height="100%" fill="white"/>\n' + "\n".join(shapes) + "\n</svg>"
    )


if __name__ == "__main__":
    found = read_ratios(sys.stdin.read())
    if not found:
        sys.exit("The input has no table of the cpu or cuda section with its peer")
    print(draw(found))
