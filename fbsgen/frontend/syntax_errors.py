"""Puts into words why the parser stopped."""

import re

from lark import Token

from fbsgen.diagnostics import SchemaError, Source, Span, did_you_mean, fault

KEYWORDS = (
    "attribute",
    "enum",
    "file_extension",
    "file_identifier",
    "include",
    "namespace",
    "root_type",
    "rpc_service",
    "struct",
    "table",
    "union",
)
_TERMINALS = {
    "NAME": "a name",
    "NUMBER": "a number",
    "STRING": "a string",
    "COLON": "':'",
    "SEMICOLON": "';'",
    "COMMA": "','",
    "EQUAL": "'='",
    "LPAR": "'('",
    "RPAR": "')'",
    "LSQB": "'['",
    "RSQB": "']'",
    "LBRACE": "'{'",
    "RBRACE": "'}'",
}
_WORD = re.compile(r"""[A-Za-z0-9_]+|"[^"\n]*"|'[^'\n]*'|.""", re.DOTALL)


def explain(
    source: Source, position: int, previous: Token | None, expected: set[str]
) -> SchemaError:
    text = source.text
    word = _WORD.match(text, position)
    found = word[0] if word else ""
    span = Span(source, position, position + len(found))
    if text.startswith("/*", position):
        return fault(span, "this comment is never closed", "end it with */")
    if found in ('"', "'"):
        return fault(span, "this string is not closed on its line")
    if found and not (found[0].isascii() and found[0].isprintable()):
        return _stray_character(span, found[0])
    # In UTF-16 with no byte order mark, a zero byte follows the first letter.
    if text.startswith("\0", position + 1):
        return _stray_character(span, "\0")

    shown = f"'{found[:40]}'" if found else "the end of the file"
    previous_end = (previous and previous.end_pos) or position
    after_previous = Span(source, previous_end, previous_end)
    if "COMPOUND" in expected:
        hint = did_you_mean(found, KEYWORDS)
        if found == ";":
            hint = "no ';' follows a closing brace"
        return fault(span, f"expected a declaration, found {shown}", hint)
    if "SEMICOLON" in expected and (found == "}" or after_previous.line < span.line):
        return fault(after_previous, f"expected ';' before {shown}")
    options = [words for name, words in _TERMINALS.items() if name in expected]
    *others, last = options or ["the end of the file"]
    wanted = f"{', '.join(others)} or {last}" if others else last
    return fault(span if found else after_previous, f"expected {wanted}, found {shown}")


def _stray_character(span: Span, char: str) -> SchemaError:
    if char == "\0" or "\udc80" <= char <= "\udcff":
        return fault(span, "this is not UTF-8 text", "save the file as UTF-8")
    hint = "names use ASCII letters, digits and '_'" if char.isalpha() else None
    return fault(span, f"unexpected character U+{ord(char):04X}", hint)
