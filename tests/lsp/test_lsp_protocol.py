"""The real server in a process of its own, through pytest-lsp and through bare pipes."""

import asyncio
import json
import re
import subprocess
import sys

import pytest
from helpers.editor import edited, position_of, types
from helpers.tools import need_module

pytest_lsp = need_module("pytest_lsp")
pytestmark = pytest.mark.slow
in_one_loop = pytest.mark.asyncio(loop_scope="module")

COMMAND = [sys.executable, "-m", "fbsgen", "lsp"]
# Only a failing test waits this many seconds.
PATIENCE = 120
ITEM = "/// A thing.\ntable Item {}\n"
MAIN = 'include "item.fbs";\n/* 😀 */ table Main{item:Item;}\n'


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("my schémas")
    (folder / "item.fbs").write_text(ITEM)
    return folder


@pytest_lsp.fixture(scope="module", config=pytest_lsp.ClientServerConfig(COMMAND))
async def client(lsp_client: pytest_lsp.LanguageClient, folder):
    lsp_client.registrations = []

    @lsp_client.feature(types.CLIENT_REGISTER_CAPABILITY)
    def register(params):
        lsp_client.registrations += params.registrations

    capabilities = pytest_lsp.client_capabilities("visual-studio-code")
    params = types.InitializeParams(capabilities, root_uri=folder.as_uri())
    await answer(lsp_client.initialize_session(params))
    yield
    await answer(lsp_client.shutdown_session())


def answer(request):
    return asyncio.wait_for(request, PATIENCE)


async def diagnostics(client, uri, is_awaited):
    """This polls, as `wait_for_notification` misses one that comes just before it."""
    async with asyncio.timeout(PATIENCE):
        while not is_awaited(client.diagnostics.get(uri)):
            await asyncio.sleep(0.005)
    return client.diagnostics[uri]


@pytest.fixture
def main(client, folder, request):
    """An open file that only this test has."""
    uri = (folder / f"{request.node.name}.fbs").as_uri()
    item = types.TextDocumentItem(uri, "fbs", 7, MAIN)
    client.text_document_did_open(types.DidOpenTextDocumentParams(item))
    document = types.TextDocumentIdentifier(uri)
    yield document
    client.text_document_did_close(types.DidCloseTextDocumentParams(document))


def on_item(document):
    return {
        "text_document": document,
        "position": position_of(MAIN, MAIN.index("Item")),
    }


@in_one_loop
async def test_diagnostics_and_their_fix(client, main):
    def change(version, text):
        document = types.VersionedTextDocumentIdentifier(version, main.uri)
        whole = types.TextDocumentContentChangeWholeDocument(text)
        client.text_document_did_change(
            types.DidChangeTextDocumentParams(document, [whole])
        )

    faulty = MAIN.replace("Item", "Itme")
    change(8, faulty)
    [fault] = await diagnostics(client, main.uri, bool)
    assert fault.message == "unknown type 'Itme'\nhint: did you mean 'Item'?"
    params = types.CodeActionParams(main, fault.range, types.CodeActionContext([fault]))
    [fix] = await answer(client.text_document_code_action_async(params))
    assert edited(faulty, fix.edit.changes[main.uri]) == MAIN
    change(9, MAIN)
    await diagnostics(client, main.uri, lambda found: not found)


@in_one_loop
async def test_a_change_on_disk(client, main, folder):
    await diagnostics(client, main.uri, lambda found: found is not None)
    [registration] = client.registrations
    patterns = [w["globPattern"] for w in registration.register_options["watchers"]]
    assert patterns == ["**/*.fbs", "**/pyproject.toml"]
    event = types.FileEvent(
        (folder / "item.fbs").as_uri(), types.FileChangeType.Changed
    )
    try:
        (folder / "item.fbs").write_text("table Other {}")
        client.workspace_did_change_watched_files(
            types.DidChangeWatchedFilesParams([event])
        )
        [fault] = await diagnostics(client, main.uri, bool)
        assert fault.message.startswith("unknown type 'Item'")
    finally:
        (folder / "item.fbs").write_text(ITEM)
    client.text_document_did_save(types.DidSaveTextDocumentParams(main))
    await diagnostics(client, main.uri, lambda found: not found)


@in_one_loop
async def test_definition_and_references(client, main, folder):
    params = types.DefinitionParams(**on_item(main))
    found = await answer(client.text_document_definition_async(params))
    assert (found.uri, str(found.range)) == ((folder / "item.fbs").as_uri(), "1:6-1:10")
    params = types.ReferenceParams(
        context=types.ReferenceContext(False), **on_item(main)
    )
    [use] = await answer(client.text_document_references_async(params))
    assert (use.uri, str(use.range)) == (main.uri, "1:25-1:29")


@in_one_loop
async def test_rename(client, main):
    params = types.PrepareRenameParams(**on_item(main))
    assert (
        str(await answer(client.text_document_prepare_rename_async(params)))
        == "1:25-1:29"
    )
    params = types.RenameParams(new_name="Thing", **on_item(main))
    saved, open_ = (
        await answer(client.text_document_rename_async(params))
    ).document_changes
    assert (saved.text_document.version, open_.text_document.version) == (None, 7)
    assert edited(ITEM, saved.edits) == ITEM.replace("Item", "Thing")
    assert edited(MAIN, open_.edits) == MAIN.replace("Item", "Thing")
    params.new_name = "Main"
    with pytest.raises(Exception, match="cannot rename: 'Main' is already") as refusal:
        await answer(client.text_document_rename_async(params))
    assert refusal.value.code == types.LSPErrorCodes.RequestFailed
    assert client.messages == []


@in_one_loop
async def test_hover_and_completion(client, main):
    hover = await answer(
        client.text_document_hover_async(types.HoverParams(**on_item(main)))
    )
    assert hover.contents.value == "`table Item`\n\nA thing.\n\n- Python name: `Item`"
    params = types.CompletionParams(**on_item(main))
    items = await answer(client.text_document_completion_async(params))
    assert {"Item", "Main", "int"} <= {item.label for item in items}


@in_one_loop
async def test_the_outline_and_formatting(client, main):
    params = types.DocumentSymbolParams(main)
    [table] = await answer(client.text_document_document_symbol_async(params))
    assert (table.name, table.children[0].name) == ("Main", "item")
    params = types.DocumentFormattingParams(main, types.FormattingOptions(2, True))
    edits = await answer(client.text_document_formatting_async(params))
    assert edited(MAIN, edits).endswith("table Main {\n  item: Item;\n}\n")


def converse(*messages, is_quiet=True):
    """The status, and the answers by id. All of stdout must be protocol."""
    bodies = (json.dumps({"jsonrpc": "2.0", **m}).encode() for m in messages)
    sent = b"".join(b"Content-Length: %d\r\n\r\n%s" % (len(b), b) for b in bodies)
    done = subprocess.run(
        [*COMMAND, "--stdio"],
        input=sent,
        capture_output=True,
        timeout=PATIENCE,
        check=False,
    )
    assert (done.stderr == b"") == is_quiet, done.stderr
    answers, rest = {}, done.stdout
    while rest:
        header = re.match(rb"Content-Length: (\d+)\r\n(?:.+\r\n)?\r\n", rest)
        end = header.end() + int(header[1])
        message, rest = json.loads(rest[header.end() : end]), rest[end:]
        answers[message.get("id")] = message
    return done.returncode, answers


INITIALIZE = {"id": 1, "method": "initialize", "params": {"capabilities": {}}}


def test_the_life_of_a_server_for_the_plainest_client():
    document = {"uri": "untitled:a", "languageId": "fbs", "version": 1, "text": ITEM}
    outline = {
        "method": "textDocument/documentSymbol",
        "params": {"textDocument": document},
    }
    status, answers = converse(
        {"id": "early", **outline},
        INITIALIZE,
        {"method": "textDocument/didOpen", "params": {"textDocument": document}},
        {"id": 2, **outline},
        {"method": "$/cancelRequest", "params": {"id": 2}},
        {"id": 3, "method": "shutdown"},
        {"id": "late", **outline},
        {"method": "exit"},
    )
    assert status == 0
    assert answers[1]["result"]["capabilities"]["positionEncoding"] == "utf-16"
    assert answers[2]["result"][0]["location"]["uri"] == "untitled:a"
    assert answers["early"]["error"]["code"] == types.ErrorCodes.ServerNotInitialized
    assert answers["late"]["error"]["code"] == types.ErrorCodes.InvalidRequest


def test_an_exit_without_a_shutdown_gives_status_1():
    assert converse(INITIALIZE, {"method": "exit"})[0] == 1


def test_a_malformed_request_gets_an_error_and_closing_stdin_ends_the_server():
    malformed = {"id": 2, "method": "textDocument/hover", "params": {"position": 1}}
    status, answers = converse(INITIALIZE, malformed, is_quiet=False)
    assert answers[2]["error"]["code"] == types.ErrorCodes.InvalidParams
    assert status == 1
