"""The syntax tree loses nothing of a file, and its spans are whole."""

import random

import pytest
from helpers.tools import REPOSITORY

from fbsgen.diagnostics import Report, Source
from fbsgen.frontend import syntax
from fbsgen.frontend.parser import parse
from fbsgen.frontend.tokens import TokenKind

CONFORMANCE = sorted(REPOSITORY.glob("tests/data/conformance/**/*.fbs"))
TRIVIA = (TokenKind.SPACE, TokenKind.COMMENT, TokenKind.DOC_COMMENT)


def parsed(data):
    report = Report()
    return parse(Source.decode("a.fbs", data), report), report.diagnostics


def printed(file, nodes, tokens):
    """Prints each node from its own tokens, so spans must nest and be in order."""
    parts, index = [], 0
    for node in nodes:
        own = file.tokens_in(node.span)
        while own and tokens[index] is not own[0]:
            parts.append(tokens[index].text)
            index += 1
        parts.append(printed(file, syntax.children(node), own))
        index += len(own)
    return "".join(parts + [token.text for token in tokens[index:]])


def assert_lossless(data):
    file, faults = parsed(data)
    text = printed(file, file.statements, file.tokens)
    assert text.encode(errors="surrogateescape") == data
    if faults:
        return
    assert TokenKind.SKIPPED not in {token.kind for token in file.tokens}
    in_statements = [t for item in file.statements for t in file.tokens_in(item.span)]
    assert without_trivia(in_statements) == without_trivia(file.tokens)
    for node in syntax.walk(file.statements):
        own = file.tokens_in(node.span)
        assert (own[0].span.start, own[-1].span.end) == (node.span.start, node.span.end)
        assert own[0].kind not in TRIVIA and own[-1].kind not in TRIVIA


def without_trivia(tokens):
    return [token for token in tokens if token.kind not in TRIVIA]


def test_conformance_schemas_print_back():
    assert len(CONFORMANCE) > 200
    for path in CONFORMANCE:
        assert_lossless(path.read_bytes())


def test_corpus_schemas_print_back(corpus):
    paths = sorted(corpus.rglob("*.fbs"))
    assert len(paths) > 20
    for path in paths:
        assert_lossless(path.read_bytes())


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbftable A {}\r\n/* a\r\nb\rc\n*/ // \xff\r\n\ttable B {}\r",
        b"\xef\xbb\xbf",
        b"",
        "table A {}\r\n".encode("utf-16-le"),
    ],
)
def test_file_prints_back_as_it_was_saved(data):
    assert_lossless(data)


def test_damaged_schemas_print_back():
    rng = random.Random(1)
    pieces = [
        b"/*",
        b"///",
        b"table ",
        b"[" * 70,
        *(bytes([c]) for c in b'{}(;:"\r\n\xff'),
    ]
    for _ in range(500):
        data = rng.choice(CONFORMANCE).read_bytes()
        for _ in range(rng.randint(1, 4)):
            at = rng.randrange(len(data) + 1)
            data = data[:at] + rng.choice(pieces) + data[at + rng.randrange(3) :]
        assert_lossless(data)


def test_each_node_spans_all_that_it_says():
    text = """\
namespace a . b ; attribute "x";
/// Doc.
table T (x) { f : [ int : 2 ] = rad( 1 ) (id : 0) ; }  // After.
union U { A : T = 1 (x) , }
rpc_service S { Get(T) : T ; }
"""
    file, _ = parsed(text.encode())
    spans = (node.span for node in syntax.walk(file.statements))
    assert "|".join(text[span.start : span.end] for span in spans) == (
        'namespace a . b ;|a . b|attribute "x";|"x"'
        "|table T (x) { f : [ int : 2 ] = rad( 1 ) (id : 0) ; }|T|x|x"
        "|f : [ int : 2 ] = rad( 1 ) (id : 0) ;|f|[ int : 2 ]|int|2"
        "|rad( 1 )|rad|1|id : 0|id|0"
        "|union U { A : T = 1 (x) , }|U|A : T = 1 (x)|A|T|1|x|x"
        "|rpc_service S { Get(T) : T ; }|S|Get(T) : T ;|Get|T|T"
    )


def test_kinds_of_tokens():
    file, _ = parsed(b'/// d\ntable T(a:"//",b:1){}/*c*/ ?? // e')
    found = [(t.kind.name, t.text) for t in file.tokens if t.text.strip(" \n(),:}ab")]
    assert found == [
        ("DOC_COMMENT", "/// d"),
        ("WORD", "table"),
        ("WORD", "T"),
        ("STRING", '"//"'),
        ("NUMBER", "1"),
        ("PUNCTUATION", "{"),
        ("COMMENT", "/*c*/"),
        ("SKIPPED", "?"),
        ("SKIPPED", "?"),
        ("COMMENT", "// e"),
    ]
