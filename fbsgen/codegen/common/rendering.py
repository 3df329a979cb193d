"""Runs the templates."""

import functools
from typing import TYPE_CHECKING

from fbsgen.codegen.common import literals

if TYPE_CHECKING:
    import jinja2


@functools.cache
def _environment() -> "jinja2.Environment":
    # A run that finds every text in the cache is spared this import.
    import jinja2

    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("fbsgen.templates", ""),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )
    environment.filters["literal"] = literals.string
    return environment


def render(template: str, **variables: object) -> str:
    return _environment().get_template(template).render(variables)
