"""The names that flatc gives to things, as observed in its output."""

import re

from fbsgen.codegen.common.identifiers import KEYWORDS

# A capital starts a word after a small letter or a digit; a digit, after a small letter.
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z0-9])|(?<=[0-9])(?=[A-Z])")


def escaped(name: str) -> str:
    return f"{name}_" if name in KEYWORDS else name


def _camel(name: str) -> str:
    snake = _WORD_START.sub("_", name).lower()
    first, rest = snake[0], snake[1:]
    if first == "_" and rest[:1].isalpha():
        first, rest = first + rest[0].upper(), rest[1:]
    return first + re.sub("_(.)", lambda match: match[1].upper(), rest)


def variable(name: str) -> str:
    return escaped(_camel(name))


def method(name: str) -> str:
    camel = _camel(name)
    return escaped(camel[0].upper() + camel[1:])
