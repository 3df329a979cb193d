"""Text to syntax tree. After a syntax error, parsing resumes at the next field or
declaration, so that one run reports them all."""

import functools
import re
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from lark import Lark, Token, UnexpectedCharacters, UnexpectedToken
from lark.parsers.lalr_interactive_parser import InteractiveParser

from fbsgen.diagnostics import Report, Source, Span
from fbsgen.frontend import syntax
from fbsgen.frontend.limits import MAX_NESTING
from fbsgen.frontend.syntax_errors import KEYWORDS, explain
from fbsgen.frontend.tokens import Lexeme
from fbsgen.frontend.tree_builder import TreeBuilder

# A file with more syntax errors than this is probably not a schema at all.
_MAX_SYNTAX_ERRORS = 50
_NESTING = {"LSQB": 1, "LPAR": 1, "LBRACE": 1, "RSQB": -1, "RPAR": -1, "RBRACE": -1}
_DECLARATION = rf"^[ \t]*(?:{'|'.join(KEYWORDS)})[ \t]+[\w\"']"
_NEXT_DECLARATION = re.compile(_DECLARATION, re.MULTILINE)
_OPENING = re.compile(
    r"[ \t]*((?:table|struct|enum|union|rpc_service)[ \t]+)\w[^;{}]*+\{"
)
_FIELD_END = re.compile(rf"//.*|(?P<end>;|(?=\}}))|{_DECLARATION}", re.MULTILINE)

# The parser is slow to build, so all files share one. Its callbacks are fixed, and
# find the current file's tree builder here.
_builder: ContextVar[TreeBuilder] = ContextVar("builder")


class _Callbacks:
    def __getattr__(self, rule: str) -> Callable[[list[Any]], Any]:
        if rule.startswith("_"):
            raise AttributeError(rule)
        method = getattr(TreeBuilder, rule)
        return lambda children: method(_builder.get(), *children)


def _on_trivia(token: Token) -> Token:
    _builder.get().trivia(token)
    return token


@functools.cache
def _lark() -> Lark:
    return Lark.open_from_package(
        "fbsgen.frontend",
        "grammar.lark",
        parser="lalr",
        transformer=_Callbacks(),
        lexer_callbacks={"TRIVIA": _on_trivia},
    )


def parse(source: Source, report: Report) -> syntax.File:
    """Syntax errors go to the report, and the tree holds whatever did parse."""
    builder = TreeBuilder(source, report)
    reset = _builder.set(builder)
    try:
        file = _Parse(source, report, builder.lexemes).run()
    finally:
        _builder.reset(reset)
    if not file.statements:
        report.error(Span(source, 0, 0), "this file declares nothing")
    return file


class _Parse:
    def __init__(self, source: Source, report: Report, lexemes: list[Lexeme]) -> None:
        self._lexemes = lexemes
        self._source = source
        self._report = report
        self._parser: InteractiveParser = _lark().parse_interactive(source.text)
        self._state = self._parser.parser_state
        self._previous: Token | None = None

    def run(self) -> syntax.File:
        for _ in range(_MAX_SYNTAX_ERRORS):
            try:
                return self._parse_to_end()
            except UnexpectedCharacters as error:
                position = error.pos_in_stream or 0
            except UnexpectedToken as error:
                at_end = error.token.type == "$END"
                position = len(self._source.text) if at_end else error.token.start_pos
            expected = self._expected()
            with self._report:
                raise explain(self._source, position, self._previous, expected)
            if not self._recover(position, expected):
                break
        return self._give_up()

    def _parse_to_end(self) -> syntax.File:
        depth = 0
        for token in self._parser.lexer_thread.lex(self._state):  # type: ignore[no-untyped-call]
            depth += _NESTING.get(token.type, 0)
            if depth > MAX_NESTING:
                span = Span(self._source, token.start_pos, token.end_pos)
                self._report.error(span, f"nesting is past the limit of {MAX_NESTING}")
                return self._give_up()
            self._state.feed_token(token)
            self._lexemes.append((token.type, token.start_pos, token.end_pos))
            self._previous = token
        return self._finish()

    def _finish(self) -> syntax.File:
        file: syntax.File = self._state.feed_token(Token("$END", ""), True)
        return file

    def _give_up(self) -> syntax.File:
        """Keep what has been parsed so far, and count all the rest as broken."""
        if self._drop_unfinished():
            self._close_compound()
        return replace(self._finish(), is_cut_short=True)

    def _expected(self) -> set[str]:
        return {name for name in self._parser.choices() if self._accepts(name)}  # type: ignore[no-untyped-call]

    def _accepts(self, terminal: str) -> bool:
        """Dry-run the parse table: LALR lists more lookaheads than can follow."""
        table: Any = self._state.parse_conf.states
        stack = list(self._state.state_stack)
        while terminal.isupper() and terminal in table[stack[-1]]:
            action, rule = table[stack[-1]][terminal]
            if action.name == "Shift":
                return True
            del stack[len(stack) - len(rule.expansion) :]
            stack.append(table[stack[-1]][rule.origin.name][1])
        return False

    def _recover(self, position: int, expected: set[str]) -> bool:
        """Drop the broken field or statement, and move the lexer past its text.

        Returns whether parsing can go on.
        """
        text, previous = self._source.text, self._previous
        previous_end = previous.end_pos or 0 if previous else 0
        if "SEMICOLON" in expected and "\n" in text[previous_end:position]:
            # A line that only lacks its semicolon is kept.
            self._state.feed_token(Token("SEMICOLON", ";"))
            return self._resume_at(position)
        if (start := self._swallowed_declaration(position)) is not None:
            if self._lexemes[-1][1] >= start:
                self._lexemes.pop()
            if self._drop_unfinished():
                self._close_compound()
            return self._resume_at(start)
        if self._drop_unfinished():
            for match in _FIELD_END.finditer(text, position):
                if match["end"] is not None:
                    return self._resume_at(match.end())
                if not match[0].startswith("//"):
                    break
            self._close_compound()
        declaration = _NEXT_DECLARATION.search(text, position + 1)
        return self._resume_at(declaration.start() if declaration else len(text))

    def _swallowed_declaration(self, position: int) -> int | None:
        """The start of the error's line, if that line opens the next declaration.

        After an unfinished statement, the parser fails at that declaration's keyword,
        or takes the keyword for a name and fails at the word after it.
        """
        text, previous = self._source.text, self._previous
        opening = _OPENING.match(text, text.rfind("\n", 0, position) + 1)
        if not (opening and previous):
            return None
        at_name = position == opening.end(1) and previous.type == "NAME"
        return opening.start() if at_name or position == opening.start(1) else None

    def _drop_unfinished(self) -> bool:
        """Mark the current field or statement as broken. True if it is a field."""
        while not self._accepts("_BROKEN"):
            self._state.state_stack.pop()
            self._state.value_stack.pop()
        self._state.feed_token(Token("_BROKEN", ""))
        return self._accepts("RBRACE")

    def _close_compound(self) -> None:
        """Supply a missing brace. The text after it may have held declarations."""
        self._state.feed_token(Token("RBRACE", "}"))
        self._state.feed_token(Token("_BROKEN", ""))

    def _resume_at(self, position: int) -> bool:
        lexer_state: Any = self._parser.lexer_thread.state
        lexer_state.line_ctr.char_pos = position
        self._previous = None
        # Resuming at a comment that is never closed would report it a second time.
        return not self._source.text.startswith("/*", position)
