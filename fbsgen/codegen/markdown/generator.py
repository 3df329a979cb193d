"""One Markdown page for a schema and its includes."""

from fbsgen import ir
from fbsgen.codegen.common.rendering import render
from fbsgen.codegen.markdown.page_view import page_view


def reference_page(schema: ir.Schema, entry: ir.File) -> str:
    return render("markdown/page.md.jinja", page=page_view(schema, entry))
