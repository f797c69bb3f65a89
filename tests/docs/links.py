"""Every link, anchor and path in the manual leads somewhere, and the README leads to every page."""

import re
import sys

from pages import PAGES, ROOT, prose, read

# A path from the root of the tree, with no wildcard or placeholder.
PATH = re.compile(
    r"(?<![\w/.<-])(?:\.ci|docs|examples|gst|kernels|lib|pipelines|scripts|tests)/[\w/.-]*[\w/]"
    r"(?![\w/.-]*[*{<])"
)


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    for link in re.findall(r"\]\(([^)\s]+)\)", prose(page)):
        if "://" not in link:
            path, _, anchor = link.partition("#")
            yield link, (page.parent / path).resolve() if path else page, anchor


def faults(page):
    for link, target, anchor in links(page):
        if not target.exists() or (anchor and anchor not in anchors(target)):
            yield f"the link {link} leads nowhere"
    for path in PATH.findall(read(page)):
        if not (ROOT / path).exists():
            yield f"there is no {path}"
    if page != PAGES[0] and page not in {target for _, target, _ in links(PAGES[0])}:
        yield "the README does not link to it"


found = [f"{page.relative_to(ROOT)}: {fault}" for page in PAGES for fault in faults(page)]
sys.exit("\n".join(found) or 0)
