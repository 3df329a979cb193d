"""Runs the templates."""

import functools

import jinja2

from fbsgen.codegen.common.wrapping import wrap


@functools.cache
def _environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.PackageLoader("fbsgen.templates", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )


def render(template: str, module: object, line_length: int) -> str:
    text = _environment().get_template(template).render(module=module)
    return wrap(text, line_length)
