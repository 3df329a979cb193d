"""The comments `// fbsgen: ignore[rule, rule]`, which `lint` and `breaking` obey."""

import bisect
import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from fbsgen.diagnostics import Report, Source, Span, fault
from fbsgen.frontend import parser, syntax
from fbsgen.frontend.tokens import Token, TokenKind

# Text that is meant as a waiver. This is wider than the right form, so that a slip
# such as `fbsgen ignore` or `fbsgen: disable[...]` is reported, and not passed over.
_ATTEMPT = r"fbsgen(?:[ \t:]+ignore\b|[ \t]*:[ \t]*[\w-]*+[ \t]*\[)"
_ANY_ATTEMPT = re.compile(_ATTEMPT, re.IGNORECASE)
# Only the comment's own opening may come first, so a waiver can be commented out.
_WHOLE_COMMENT = re.compile(rf"(?:///?|/\*[*\s]*+)[ \t]*+({_ATTEMPT})", re.IGNORECASE)
_END_OF_COMMENT = re.compile(rf"//[ \t]*+({_ATTEMPT})", re.IGNORECASE)
_WAIVER = re.compile(r"fbsgen[ \t]*:[ \t]*ignore[ \t]*\[([^\[\]\n]*)\](?!\[)")
_RULE_ID = re.compile(r"[^,\s]+")
_FORM = "write it as: // fbsgen: ignore[rule, rule]"
_COMMENTS = (TokenKind.COMMENT, TokenKind.DOC_COMMENT)


class Waivers:
    """The waivers of one file.

    `known` holds the rule ids of both commands, as one comment may serve both.
    Without a `tree`, the source is parsed again if it seems to hold a waiver.
    """

    def __init__(
        self, source: Source, known: Collection[str], tree: syntax.File | None = None
    ) -> None:
        self._source = source
        self._known = known
        self._report = Report()
        # The waivers that are malformed or name an unknown rule.
        self.faults = self._report.diagnostics
        # For each rule, the offsets of the code in which it is waived, in order.
        self._waived: dict[str, list[range]] = defaultdict(list)
        # For each rule, the declarations that hold a waiver on a line of its own.
        # Each is known by the offset of its name, and the file itself by 0.
        self._holders: dict[str, set[int]] = defaultdict(set)
        if not source.is_binary and _ANY_ATTEMPT.search(source.text):
            self._read(tree or parser.parse(source, Report()))

    def cover(self, rule_id: str, span: Span) -> bool:
        """Whether a finding at this place is waived."""
        waived = self._waived.get(rule_id, [])
        index = bisect.bisect(waived, span.start, key=lambda offsets: offsets.start)
        return index > 0 and span.start in waived[index - 1]

    def stand_in(self, rule_id: str, holder: Span) -> bool:
        """Whether a waiver stands in place of something that was removed.

        `holder` is the name of the declaration that held it, or the file's start.
        """
        return holder.start in self._holders.get(rule_id, ())

    def _read(self, tree: syntax.File) -> None:
        outline = _Outline(tree)
        for comment in (token for token in tree.tokens if token.kind in _COMMENTS):
            is_alone = outline.is_alone(comment.span)
            for rule_id in self._rules_in(comment, is_alone):
                if is_alone:
                    self._holders[rule_id].add(outline.holder_of(comment.span))
                    self._waive(rule_id, outline.code_below(comment.span))
                else:
                    self._waive(rule_id, outline.code_beside(comment.span))

    def _waive(self, rule_id: str, offsets: range) -> None:
        """Add a range, joined with those that it overlaps, so that `cover` can bisect."""
        waived, start, stop = self._waived[rule_id], offsets.start, offsets.stop
        while waived and waived[-1].stop > start:
            earlier = waived.pop()
            start, stop = min(start, earlier.start), max(stop, earlier.stop)
        waived.append(range(start, stop))

    def _rules_in(self, comment: Token, is_alone: bool) -> Iterator[str]:
        text, start, end = self._source.text, comment.span.start, comment.span.end
        attempt = _WHOLE_COMMENT.match(text, start, end)
        is_plain = comment.kind is TokenKind.COMMENT and text.startswith("//", start)
        # Beside code, a waiver may follow another comment. On a line of its own, that
        # is what code with a waiver looks like once it is commented out.
        if not attempt and is_plain and not is_alone:
            attempt = _END_OF_COMMENT.search(text, start, end)
        if not attempt:
            return
        whole = Span(self._source, attempt.start(1), end)
        with self._report:
            if not is_plain:
                raise fault(whole, "a waiver must be a plain // comment", _FORM)
            waiver = _WAIVER.match(text, whole.start, end)
            if not waiver:
                raise fault(whole, "this waiver is malformed, or names no rule", _FORM)
            names = list(_RULE_ID.finditer(text, *waiver.span(1)))
            if not names:
                raise fault(whole, "this waiver names no rule", _FORM)
            for name in names:
                if name[0] in self._known:
                    yield name[0]
                else:
                    self._report.error(
                        Span(self._source, *name.span()),
                        f"unknown rule '{name[0]}'",
                        self._report.suggest(name[0], self._known),
                    )


class _Outline:
    """Where a file's code and declarations lie, to tell what a comment is about."""

    def __init__(self, tree: syntax.File) -> None:
        self._statements = tree.statements
        self._code = [
            token.span
            for token in tree.tokens
            if token.kind not in (*_COMMENTS, TokenKind.SPACE)
        ]
        self._lines_with_code = {span.line for span in self._code}
        self._by_start: dict[int, Span] = {}
        # For each line, where the outermost declaration starts that ends on it.
        self._starts_by_last_line: dict[int, int] = {}
        for node in syntax.walk(tree.statements):
            if isinstance(node, syntax.Item | syntax.Directive):
                last_line = Span(tree.source, node.span.end, node.span.end).line
                self._by_start[node.span.start] = node.span
                self._starts_by_last_line.setdefault(last_line, node.span.start)

    def is_alone(self, comment: Span) -> bool:
        return comment.line not in self._lines_with_code

    def code_beside(self, comment: Span) -> range:
        """The offsets of the comment's line, and of a declaration that ends there.

        A waiver after `table a {...}` so keeps its meaning when `fmt` splits that line.
        """
        line_start = comment.start - comment.column + 1
        start = self._starts_by_last_line.get(comment.line, line_start)
        return range(min(start, line_start), comment.start)

    def code_below(self, comment: Span) -> range:
        """The offsets of the next declaration, or of the next token if it starts none."""
        index = bisect.bisect(self._code, comment.start, key=lambda span: span.start)
        following = self._code[index] if index < len(self._code) else comment
        covered = self._by_start.get(following.start, following)
        return range(covered.start, covered.end)

    def holder_of(self, comment: Span) -> int:
        """The offset of the name of the declaration around a comment, or else 0."""
        index = bisect.bisect(
            self._statements, comment.start, key=lambda s: s.span.start
        )
        around = self._statements[index - 1] if index else None
        if isinstance(around, syntax.Item) and comment.start < around.span.end:
            return around.name.span.start
        return 0
