"""Markdown as a browser gets it from GitHub's renderer, or from that of MkDocs."""

import re
from collections import Counter
from xml.etree import ElementTree

from helpers.tools import need_module


def github(text):
    cmarkgfm = need_module("cmarkgfm")
    options = cmarkgfm.Options.CMARK_OPT_UNSAFE | cmarkgfm.Options.CMARK_OPT_FOOTNOTES
    page = Page(cmarkgfm.github_flavored_markdown_to_html(text, options))
    # GitHub adds the anchors after rendering, and numbers those that repeat.
    seen = Counter()
    for heading in page.find("h1", "h2", "h3", "h4"):
        anchor = re.sub(r"[^\w -]", "", text_of(heading).lower()).replace(" ", "-")
        heading.set("id", f"{anchor}-{seen[anchor]}" if seen[anchor] else anchor)
        seen[anchor] += 1
    return page


def mkdocs(text):
    extensions = ["toc", "tables", "fenced_code"]
    # Most sites turn these on too.
    extensions += ["admonition", "attr_list", "def_list", "footnotes"]
    return Page(need_module("markdown").markdown(text, extensions=extensions))


def text_of(element):
    return " ".join("".join(element.itertext()).split())


class Page:
    def __init__(self, html):
        html = html.replace("<br>", "<br/>")
        self.body = ElementTree.fromstring(f"<body>{html}</body>")

    def find(self, *tags):
        return [element for element in self.body.iter() if element.tag in tags]

    def structure(self):
        """Every element and its attributes' names, but for those that only set text."""
        kept = (item for item in self.body.iter() if item.tag not in ("code", "br"))
        return [(item.tag, sorted(item.attrib)) for item in kept]

    def text_outside_code(self):
        texts = [item.text for item in self.body.iter() if item.tag != "code"]
        return [text for text in texts + [x.tail for x in self.body.iter()] if text]

    def links(self):
        """The text of each link, and of the heading that it leads to."""
        headings = self.find("h1", "h2", "h3", "h4")
        targets = {f"#{heading.get('id')}": text_of(heading) for heading in headings}
        assert len(targets) == len(headings)
        return [(text_of(link), targets[link.get("href")]) for link in self.find("a")]

    def section(self, title):
        """What follows a heading, up to the next: blocks as text, and rows as lists."""
        blocks = iter(self.body)
        next(
            block
            for block in blocks
            if "id" in block.attrib and text_of(block) == title
        )
        parts = []
        for block in blocks:
            if "id" in block.attrib:
                break
            if block.tag == "table":
                parts += [[text_of(cell) for cell in row] for row in block.iter("tr")]
            else:
                parts += map(text_of, block if block.tag == "ul" else [block])
        return parts
