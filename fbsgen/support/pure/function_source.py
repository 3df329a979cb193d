"""Builds a function for one type at run time, the way `dataclasses` builds `__init__`.

Straight-line code is several times faster than a loop over field descriptors, and
making it here keeps it out of checked-in modules. Only integers and checked names
go into the source: every other value is bound to a name, never spelled out.
"""

import itertools
import linecache
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from ..descriptors import Field
from ..wire.builder import PACK_ERRORS

_INDENT = "    "
_serial_numbers = itertools.count(1)


class Function:
    """The source of one function, and the values that it refers to."""

    def __init__(self, name: str, parameters: list[str], **known: object) -> None:
        self._name = _checked(name)
        self._globals: dict[str, Any] = known | {"PACK_ERRORS": PACK_ERRORS}
        self._lines = [f"def {name}({', '.join(parameters)}):\n"]
        self._indent = _INDENT

    def bind(self, name: str, value: object) -> str:
        """Give a value a name by which the function can refer to it."""
        self._globals[name] = value
        return name

    def bind_for(self, field: Field, role: str, value: object) -> str:
        return self.bind(variable(field, role), value)

    def bind_later(
        self, field: Field, role: str, make: Callable[[], Callable[..., Any]]
    ) -> str:
        """Name a function that is made at its first call, so types can be recursive."""
        name = variable(field, role)

        def first_call(*arguments: Any) -> Any:
            function = self._globals[name] = make()
            return function(*arguments)

        return self.bind(name, first_call)

    def add(self, *lines: str) -> None:
        self._lines += [f"{self._indent}{line}\n" for line in lines]

    def add_block(self, header: str, *lines: str) -> None:
        self.add(header, *(_INDENT + line for line in lines))

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        self.add(header)
        self._indent += _INDENT
        yield
        self._indent = self._indent.removesuffix(_INDENT)

    def build(self) -> Callable[..., Any]:
        source = "".join(self._lines)
        file = f"<{__name__} {self._name} {next(_serial_numbers)}>"
        # This lets tracebacks show the source. `linecache` never drops an entry whose
        # time of modification is None.
        linecache.cache[file] = len(source), None, self._lines, file
        defined: dict[str, Callable[..., Any]] = {}
        exec(compile(source, file, "exec"), self._globals, defined)  # noqa: S102
        return defined[self._name]


def variable(field: Field, role: str = "value") -> str:
    """A name such as `hp_value`. The suffix keeps it apart from the function's own."""
    return f"{_checked(field.name)}_{role}"


def attribute(owner: str, field: Field) -> str:
    return f"{owner}.{_checked(field.name)}"


def _checked(name: str) -> str:
    if not name.isidentifier():
        raise ValueError(f"{name!r} is not a Python name")
    return name
