"""Breaks long statements exactly as black would.

Templates write each statement on one line. Black is too slow to run on a whole
module. So the plainest shapes are broken here, most others by `splitting`, and only
the rest go to it.
"""

import contextlib
import functools
import re

from fbsgen.codegen.common.splitting import INDENT, STRING, UnknownShape, split

DEFAULT_LINE_LENGTH = 88

_STRING = re.compile(STRING)
_DEFINITION = re.compile(r"(def \w+\()(.*,.*)(\) -> [^()]+:)")
_CALL = re.compile(
    r"((?:return |yield |@|\w+ = )?[\w.]+(?:\[\w+\])?\()([^()]+)(\))"
    # A decorator's arguments may also hold calls, one level deep.
    r"|(@[\w.]+\()((?:[^()]|\([^()]*\))+)(\))"
    r"|(\w+ = [\w.]+\[)([^\[\]]+)(\])"
)
# An argument or a parameter with nowhere to break.
_ITEM = re.compile(rf"{INDENT}(?:\w+(?:=|: ))?(?:[\w.]+|{STRING}),")
_CONDITIONAL = re.compile(r"return (.+) (if .+) (else .+)")


def wrap(text: str, width: int) -> str:
    lines = []
    in_docstring = False
    for line in text.split("\n"):
        statement = line.lstrip()
        if in_docstring:
            in_docstring = statement not in ('"""', '""",')
        elif statement.startswith('"""'):
            in_docstring = not statement[3:].endswith('"""')
        elif (len(line) > width or not line.isascii()) and statement[0] != "#":
            indent = line[: len(line) - len(statement)]
            broken = _break(statement, width - len(indent))
            line = "\n".join(indent + part for part in broken)
        lines.append(line)
    return "\n".join(lines)


@functools.lru_cache(maxsize=4096)
def _break(statement: str, width: int) -> list[str]:
    if statement.isascii():
        lines = _break_plain_shape(statement, width)
        # Black leaves an item too long only in a list of several.
        is_list = len(lines) > 3
        if lines and all(
            len(line) <= width or (is_list and _ITEM.fullmatch(line)) for line in lines
        ):
            return lines
        with contextlib.suppress(UnknownShape):
            return split(statement, width)
    return _black(statement, width)


def _break_plain_shape(statement: str, width: int) -> list[str]:
    # A comma or a bracket within a string must not count as one.
    masked = _STRING.sub(lambda match: "s" * len(match[0]), statement)
    if match := _DEFINITION.fullmatch(masked) or _CALL.fullmatch(masked):
        start, end = match.span((match.lastindex or 0) - 1)
        body = [statement[start:end]]
        if len(INDENT) + end - start > width:
            body = _one_per_line(statement[start:end], masked[start:end])
        return [statement[:start], *(INDENT + line for line in body), statement[end:]]
    if match := _CONDITIONAL.fullmatch(masked):
        body = [statement[match.start(1) :]]
        if len(INDENT) + len(body[0]) > width:
            body = [statement[slice(*match.span(group))] for group in (1, 2, 3)]
        return ["return (", *(INDENT + line for line in body), ")"]
    return []


def _one_per_line(items: str, masked: str) -> list[str]:
    lines, depth, start = [], 0, 0
    for mark in re.finditer(r"[(\[{]|[)\]}]|,", masked):
        depth += (mark[0] in "([{") - (mark[0] in ")]}")
        if mark[0] == "," and not depth:
            lines.append(items[start : mark.end()])
            start = mark.end() + 1
    return [*lines, f"{items[start:]},"]


def _black(statement: str, width: int) -> list[str]:
    import black

    # A header or a decorator only parses with something after it.
    filler = ""
    if statement.endswith(":"):
        filler = f"\n{INDENT}pass"
    elif statement.startswith("@"):
        filler = f"\ndef f():\n{INDENT}pass"
    mode = black.Mode({black.TargetVersion.PY310}, max(width, 1))  # type: ignore[attr-defined]
    lines = black.format_str(statement + filler, mode=mode).splitlines()
    return lines[: len(lines) - filler.count("\n")]
