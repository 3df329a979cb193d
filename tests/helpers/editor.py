"""An editor that calls the language server's handlers in this process.

It counts positions by itself, so that a mistake in the server's counting shows.
"""

import re
from urllib.parse import unquote

from helpers.tools import need_module

need_module("pygls")

from lsprotocol import converters, types

from fbsgen.lsp.session import Session

CONVERTER = converters.get_converter()
LINE_END = re.compile(r"\r\n|\r|\n")
UNITS = {
    "utf-8": lambda char: len(char.encode(errors="surrogatepass")),
    "utf-16": lambda char: 1 + (char > "\uffff"),
    "utf-32": lambda char: 1,
}


def position_of(text, offset, encoding="utf-16"):
    lines = LINE_END.split(text[:offset])
    return types.Position(len(lines) - 1, sum(map(UNITS[encoding], lines[-1])))


def offset_of(text, position, encoding="utf-16"):
    """Fails for a position that is not in the text."""
    offset = [0, *(end.end() for end in LINE_END.finditer(text))][position.line]
    units = position.character
    while units:
        assert units > 0 and text[offset] not in "\r\n"
        units -= UNITS[encoding](text[offset])
        offset += 1
    return offset


def edited(text, edits, encoding="utf-16"):
    for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
        start, end = (
            offset_of(text, p, encoding) for p in (edit.range.start, edit.range.end)
        )
        text = text[:start] + edit.new_text + text[end:]
    return text


class Editor:
    """Files are named by their paths below `root`, which is by default the one folder.

    A cursor is given as a piece of the text, with `|` at the place.
    """

    def __init__(
        self, root, folders=(".",), encoding="utf-16", markdown=True, include=()
    ):
        self.root, self.encoding = root, encoding
        self.texts, self.diagnostics = {}, {}
        self.session = Session([root / folder for folder in include])
        capabilities = {
            "general": {"positionEncodings": [encoding]},
            "textDocument": {
                "hover": {"contentFormat": ["markdown" if markdown else "plaintext"]},
                "documentSymbol": {"hierarchicalDocumentSymbolSupport": True},
            },
        }
        self.session.initialize(
            types.InitializeParams(
                CONVERTER.structure(capabilities, types.ClientCapabilities),
                workspace_folders=[self.folder(name) for name in folders],
            )
        )

    def folder(self, name):
        return types.WorkspaceFolder(self.uri(name), name)

    def uri(self, name):
        return name if ":" in name else (self.root / name).as_uri()

    def name(self, uri):
        return unquote(uri).removeprefix(f"file://{self.root}/")

    def document(self, name):
        return types.TextDocumentIdentifier(self.uri(name))

    def text(self, name):
        if name in self.texts:
            return self.texts[name]
        data = (self.root / name).read_bytes()
        return data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig")

    def settle(self):
        while self.session.due:
            for params in self.session.publish_next():
                self.diagnostics[self.name(params.uri)] = params.diagnostics

    def open(self, name, text=None):
        self.texts[name] = self.text(name) if text is None else text
        item = types.TextDocumentItem(self.uri(name), "fbs", 0, self.texts[name])
        self.session.did_open(types.DidOpenTextDocumentParams(item))
        self.settle()
        return self

    def change(self, name, text):
        self.texts[name] = text
        document = types.VersionedTextDocumentIdentifier(1, self.uri(name))
        change = types.TextDocumentContentChangeWholeDocument(text)
        self.session.did_change(types.DidChangeTextDocumentParams(document, [change]))
        self.settle()

    def change_ranges(self, name, *edits):
        """Send edits in one message. Each range counts in the text after those before."""
        document = types.VersionedTextDocumentIdentifier(1, self.uri(name))
        changes = [
            types.TextDocumentContentChangePartial(edit.range, edit.new_text)
            for edit in edits
        ]
        self.session.did_change(types.DidChangeTextDocumentParams(document, changes))
        self.settle()

    def close(self, name):
        del self.texts[name]
        self.session.did_close(types.DidCloseTextDocumentParams(self.document(name)))
        self.settle()

    def save(self, name):
        (self.root / name).write_bytes(self.texts[name].encode())
        self.session.did_save(types.DidSaveTextDocumentParams(self.document(name)))
        self.settle()

    def notice(self, name, change=types.FileChangeType.Changed):
        event = types.FileEvent(self.uri(name), change)
        self.session.did_change_files(types.DidChangeWatchedFilesParams([event]))
        self.settle()

    def covered(self, name, range_):
        text = self.text(name)
        start, end = (
            offset_of(text, p, self.encoding) for p in (range_.start, range_.end)
        )
        return text[start:end]

    def problems(self, name):
        """Each diagnostic as the text that it marks, and its rule or its first line."""
        return [
            (self.covered(name, item.range), item.code or item.message.split("\n")[0])
            for item in self.diagnostics[name]
        ]

    def at(self, name, cursor):
        text = self.text(name)
        offset = text.index(cursor.replace("|", "")) + cursor.index("|")
        position = position_of(text, offset, self.encoding)
        return {"text_document": self.document(name), "position": position}

    def described(self, location):
        name = self.name(location.uri)
        return name, location.range.start.line + 1, self.covered(name, location.range)

    def definition(self, name, cursor):
        found = self.session.definition(types.DefinitionParams(**self.at(name, cursor)))
        return found and self.described(found)

    def references(self, name, cursor, declaration=True):
        context = types.ReferenceContext(declaration)
        params = types.ReferenceParams(context=context, **self.at(name, cursor))
        return [self.described(found) for found in self.session.references(params)]

    def hover(self, name, cursor):
        found = self.session.hover(types.HoverParams(**self.at(name, cursor)))
        return found and found.contents.value

    def completions(self, name, cursor):
        items = self.session.completion(types.CompletionParams(**self.at(name, cursor)))
        return {item.label: item for item in items}

    def outline(self, name):
        return self.session.document_symbols(
            types.DocumentSymbolParams(self.document(name))
        )

    def applied(self, edit):
        """The new text of each file that a workspace edit changes."""
        return {
            self.name(uri): edited(self.text(self.name(uri)), edits, self.encoding)
            for uri, edits in edit.changes.items()
        }

    def renamed(self, name, cursor, new):
        params = types.RenameParams(new_name=new, **self.at(name, cursor))
        return self.applied(self.session.rename(params))

    def fixed(self, name, cursor=None):
        """The text after each quick fix at the cursor, or else in the whole file."""
        start = types.Position(0, 0)
        end = position_of(self.text(name), len(self.text(name)), self.encoding)
        if cursor:
            start = end = self.at(name, cursor)["position"]
        context = types.CodeActionContext([])
        params = types.CodeActionParams(
            self.document(name), types.Range(start, end), context
        )
        return [
            self.applied(fix.edit)[name] for fix in self.session.code_actions(params)
        ]

    def formatted(self, name):
        options = types.FormattingOptions(tab_size=8, insert_spaces=False)
        params = types.DocumentFormattingParams(self.document(name), options)
        return edited(self.text(name), self.session.formatting(params), self.encoding)
