"""Builds a function for one type at run time, the way `dataclasses` builds `__init__`.

Straight-line code is several times faster than a loop over field descriptions, and
making it here keeps it out of checked-in modules. Only integers and attribute names
go into the source: every other value is bound to a name, never spelled out.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from .model import Field


class Function:
    def __init__(self, title: str, parameters: list[str], **known: object) -> None:
        self._title = title
        self._names: dict[str, Any] = dict(known)
        self._lines = [f"def function({', '.join(parameters)}):"]
        self._indent = " "

    def bind(self, value: object) -> str:
        """The name by which the function can refer to a value."""
        name = f"c{len(self._names)}"
        self._names[name] = value
        return name

    def add(self, *lines: str) -> None:
        self._lines += [self._indent + line for line in lines]

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.add(header)
        self._indent += " "
        yield
        self._indent = self._indent[:-1]

    def build(self) -> Any:
        code = compile("\n".join(self._lines), f"<{self._title}>", "exec")
        exec(code, self._names)  # noqa: S102
        return self._names["function"]


def attribute(owner: str, field: Field) -> str:
    if not field.name.isidentifier():
        raise ValueError(f"{field.name!r} cannot name a field")
    return f"{owner}.{field.name}"
