"""Makes a grpc.aio call fail when one of its messages cannot be built or verified.

grpc.aio only logs such an error, and then sends no bytes or returns None. It does let
a cancellation through. So the call is cancelled, and its caller is given the cause.
"""

import asyncio
import weakref
from collections.abc import AsyncIterator, Callable, Generator
from functools import partial
from typing import Any, NoReturn

_END = object()


class _Guard:
    """Converts the messages of one call, and keeps the first error of any class."""

    def __init__(self, grpc: Any) -> None:
        self.grpc = grpc
        self.error: Exception | None = None
        # A weak reference, as grpc cancels a call that nobody holds.
        self.call: Callable[[], Any] = lambda: None

    def send(self, serialize: Callable[[Any], bytes], message: Any) -> bytes:
        try:
            return serialize(message)
        except Exception as error:  # noqa: BLE001
            self._fail(error)

    def receive(self, verify: Callable[[bytes], Any], data: bytes) -> Any:
        try:
            return verify(data)
        except Exception as error:  # noqa: BLE001
            aio, code = self.grpc.aio, self.grpc.StatusCode.INTERNAL
            self._fail(
                aio.AioRpcError(code, aio.Metadata(), aio.Metadata(), str(error))
            )

    def _fail(self, error: Exception) -> NoReturn:
        self.error = self.error or error
        if call := self.call():
            call.cancel()
        raise asyncio.CancelledError


class _Call:
    """One of grpc.aio's calls, which reports the guard's error and not a cancellation."""

    def __init__(self, call: Any, guard: _Guard) -> None:
        self._call, self._guard = call, guard
        guard.call = weakref.ref(call)

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        """For `isinstance(call, grpc.aio.Call)`."""
        return type(self._call)

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._call, name)
        if name in ("read", "write", "done_writing", "wait_for_connection"):
            return partial(self._run, member)
        return member

    def __repr__(self) -> str:
        return repr(self._call)

    async def _run(self, step: Callable[..., Any], *args: Any, **options: Any) -> Any:
        if not self._guard.error:
            try:
                return await step(*args, **options)
            except asyncio.CancelledError:
                if not self._guard.error:
                    raise
        raise self._guard.error

    def cancelled(self) -> bool:
        return not self._guard.error and self._call.cancelled()

    def add_done_callback(self, callback: Callable[[Any], None]) -> None:
        self._call.add_done_callback(lambda _: callback(self))

    async def code(self) -> Any:
        code = await self._call.code()
        return self._guard.grpc.StatusCode.INTERNAL if self._guard.error else code

    async def details(self) -> Any:
        details, error = await self._call.details(), self._guard.error
        if isinstance(error, self._guard.grpc.RpcError):
            return error.details()
        return str(error) if error else details


class _UnaryCall(_Call):
    def __await__(self) -> Generator[Any, None, Any]:
        return self._run(lambda: self._call).__await__()


class _StreamCall(_Call):
    """Its iterator is no generator, as one that has raised then seems to have ended."""

    _failure: BaseException | None = None

    def __aiter__(self) -> AsyncIterator[Any]:
        return _Replies(self, aiter(self._call))


class _Replies(AsyncIterator[Any]):
    def __init__(self, call: _StreamCall, replies: AsyncIterator[Any]) -> None:
        self._call, self._replies = call, replies

    async def __anext__(self) -> Any:
        call = self._call
        try:
            reply = await call._run(anext, self._replies, _END)
        except (call._guard.grpc.RpcError, asyncio.CancelledError) as error:
            call._failure = error
            raise
        if reply is not _END:
            return reply
        raise call._failure or StopAsyncIteration

    async def aclose(self) -> None:
        """Do nothing, as the call owns the stream. `contextlib.aclosing` needs this."""


def method(grpc: Any, connect: Any, kind: str, serialize: Any, verify: Any) -> Any:
    """Like `connect(serialize, verify)`, but with a guard for each call."""
    wrap = _StreamCall if kind.endswith("stream") else _UnaryCall

    def call(*args: Any, **options: Any) -> _Call:
        guard = _Guard(grpc)
        start = connect(partial(guard.send, serialize), partial(guard.receive, verify))
        return wrap(start(*args, **options), guard)

    return call
