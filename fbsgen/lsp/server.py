"""Connects a session to an editor, with pygls."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, BinaryIO

from lsprotocol import types
from pygls.exceptions import (
    JsonRpcException,
    JsonRpcInvalidRequest,
    JsonRpcServerNotInitialized,
)
from pygls.lsp.server import LanguageServer
from pygls.protocol import LanguageServerProtocol
from pygls.protocol.json_rpc import RPCMessage, RPCRequest

from fbsgen._version import __version__
from fbsgen.lsp.rename import Refusal
from fbsgen.lsp.session import Session
from fbsgen.project.config import FILE_NAME

# Diagnostics wait this many seconds, so that the messages that have already arrived
# are handled first. A burst of edits then costs one analysis, and delays no request.
_PAUSE = 0.005


def serve(stdin: BinaryIO, stdout: BinaryIO, include_dirs: Sequence[Path]) -> int:
    """Answer until the editor leaves. The status is 0 only if it shut down first."""
    logging.getLogger("pygls.protocol.json_rpc").addFilter(_is_worth_logging)
    server = _Server(Session(include_dirs))
    server.start_io(stdin, stdout)
    return 0 if server.protocol.is_shut_down else 1


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """pygls logs a traceback for a refusal, and a warning for each late cancellation."""
    is_refusal = record.exc_info and isinstance(record.exc_info[1], Refusal)
    return record.levelno >= logging.ERROR and not is_refusal


class _Protocol(LanguageServerProtocol):
    """Answers a request that is malformed, too early or too late. pygls would not."""

    @property
    def is_shut_down(self) -> bool:
        return self._shutdown

    def structure_message(self, data: dict[str, Any]) -> Any:
        try:
            return super().structure_message(data)
        except JsonRpcException as error:
            if "id" in data and "method" in data:
                self._send_response(data["id"], error=error.to_response_error())
            raise

    def handle_message(self, message: RPCMessage) -> None:
        method = getattr(message, "method", None)
        is_early = self._workspace is None and method != types.INITIALIZE
        if method == types.EXIT or not (is_early or self._shutdown):
            super().handle_message(message)
        elif isinstance(message, RPCRequest):
            error = (
                JsonRpcServerNotInitialized() if is_early else JsonRpcInvalidRequest()
            )
            self._send_response(message.id, error=error.to_response_error())


class _Server(LanguageServer):
    protocol: _Protocol

    def __init__(self, session: Session) -> None:
        # Each change is parsed whole anyway, and whole text cannot get out of step.
        whole_text = types.TextDocumentSyncKind.Full
        super().__init__("fbsgen", __version__, whole_text, protocol_cls=_Protocol)
        self._session = session
        self._timer: asyncio.TimerHandle | None = None
        handlers: dict[str, Callable[[Any], Any]] = {
            types.INITIALIZE: session.initialize,
            types.INITIALIZED: self._watch_files,
            types.TEXT_DOCUMENT_DID_OPEN: session.did_open,
            types.TEXT_DOCUMENT_DID_CHANGE: session.did_change,
            types.TEXT_DOCUMENT_DID_SAVE: session.did_save,
            types.TEXT_DOCUMENT_DID_CLOSE: session.did_close,
            types.WORKSPACE_DID_CHANGE_WATCHED_FILES: session.did_change_files,
            types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS: session.did_change_folders,
            types.TEXT_DOCUMENT_DEFINITION: session.definition,
            types.TEXT_DOCUMENT_REFERENCES: session.references,
            types.TEXT_DOCUMENT_HOVER: session.hover,
            types.TEXT_DOCUMENT_COMPLETION: session.completion,
            types.TEXT_DOCUMENT_PREPARE_RENAME: session.prepare_rename,
            types.TEXT_DOCUMENT_RENAME: session.rename,
            types.TEXT_DOCUMENT_CODE_ACTION: session.code_actions,
            types.TEXT_DOCUMENT_FORMATTING: session.formatting,
            types.TEXT_DOCUMENT_DOCUMENT_SYMBOL: session.document_symbols,
        }
        options = {
            types.TEXT_DOCUMENT_COMPLETION: types.CompletionOptions([*':[(."/=']),
            types.TEXT_DOCUMENT_CODE_ACTION: types.CodeActionOptions(
                [types.CodeActionKind.QuickFix]
            ),
        }
        for method, handler in handlers.items():
            self.feature(method, options.get(method))(self._then_publishing(handler))

    def _then_publishing(self, handler: Callable[[Any], Any]) -> Callable[[Any], Any]:
        def handle(params: Any) -> Any:
            try:
                return handler(params)
            finally:
                self._schedule()

        return handle

    def _schedule(self) -> None:
        if self._timer:
            self._timer.cancel()
        if self._session.due:
            self._timer = asyncio.get_running_loop().call_later(_PAUSE, self._publish)

    def _publish(self) -> None:
        if self.protocol.is_shut_down:
            return
        try:
            for params in self._session.publish_next():
                self.text_document_publish_diagnostics(params)
        finally:
            self._schedule()

    def _watch_files(self, params: types.InitializedParams) -> None:
        if self._session.can_watch_files:
            watchers = [
                types.FileSystemWatcher(f"**/{n}") for n in ("*.fbs", FILE_NAME)
            ]
            registration = types.Registration(
                "schemas-and-configs",
                types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
                types.DidChangeWatchedFilesRegistrationOptions(watchers),
            )
            self.client_register_capability(types.RegistrationParams([registration]))
