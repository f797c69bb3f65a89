"""The manual's pages, and the blocks of code in them."""

import re
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[2]
PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "examples/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]
FENCED = re.compile(r"^```(\w*)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


class Block(NamedTuple):
    page: Path
    line: int
    code: str

    def __str__(self):
        return f"{self.page.relative_to(ROOT)}:{self.line}"


def read(page):
    return page.read_text(encoding="utf-8")


def prose(page):
    return FENCED.sub("", read(page))


def blocks(language):
    for page in PAGES:
        text = read(page)
        for found in FENCED.finditer(text):
            if found[1] == language:
                yield Block(page, text.count("\n", 0, found.start(2)) + 1, found[2])


def commands():
    """Each command of the shell blocks, with its continuation lines."""
    for block in blocks("sh"):
        for found in re.finditer(r"^[^#\s](?:.*\\\n)*.*", block.code, re.MULTILINE):
            yield Block(block.page, block.line + block.code.count("\n", 0, found.start()), found[0])
