"""Carries tables over gRPC. `grpcio` is imported when it is first needed."""

import inspect
import logging
from collections.abc import (
    AsyncIterable,
    AsyncIterator,
    Awaitable,
    Callable,
    Iterable,
    Iterator,
)
from contextvars import ContextVar
from functools import partial
from importlib import import_module
from typing import Any, NoReturn, Protocol, TypeAlias, TypeVar

from ..bad_values import wrong_type
from ..errors import DataLossError, VerificationError
from ..pure.extents import has_unknown
from ..wire.reading import follow, is_root
from .roots import raw_bytes

T = TypeVar("T")
In_contra = TypeVar("In_contra", contravariant=True)
Out_co = TypeVar("Out_co", covariant=True)

Channel: TypeAlias = Any
Context: TypeAlias = Any
Server: TypeAlias = Any
# Stubs annotate with this name, because a service may have a method called `int`.
Limit: TypeAlias = int
TableLimit: TypeAlias = int | None
# A message to send: an object, or a finished buffer.
One: TypeAlias = T | bytes | bytearray | memoryview
Many: TypeAlias = Iterable[One[T]] | AsyncIterable[One[T]]
# What a handler gives back, be it a plain or an async function.
Reply: TypeAlias = One[T] | Awaitable[One[T]]
Replies: TypeAlias = Many[T] | Awaitable[None]
Pending: TypeAlias = Awaitable[T]
Handlers: TypeAlias = dict[str, Any]

# The context of the call that a plain handler in this thread is answering.
_answering: ContextVar[Context] = ContextVar("answering", default=None)


class Stream(Protocol[Out_co]):
    """Incoming messages: `for` in plain code, and `async for` in async code."""

    def __iter__(self) -> Iterator[Out_co]: ...

    def __aiter__(self) -> AsyncIterator[Out_co]: ...


class Method(Protocol[In_contra, Out_co]):
    """One of grpc's callables, which also has `future` and `with_call` if unary."""

    def __call__(self, request: In_contra, /, **options: Any) -> Out_co: ...

    def __getattr__(self, name: str) -> Any: ...


def _grpc() -> Any:
    return import_module("grpc")


def _serialize(reader: Any, message: Any) -> bytes:
    if isinstance(message, bytes | bytearray | memoryview):
        return bytes(message)
    cls = reader._descriptor.object_class
    if not isinstance(message, cls | reader):
        raise wrong_type(reader._descriptor.label, f"{cls.__name__} or bytes", message)
    try:
        data: bytes = message.to_bytes()
    except DataLossError:
        if isinstance(message, reader) and _is_whole_message(message):
            return raw_bytes(message)
        raise
    return data


def _is_whole_message(reader: Any) -> bool:
    """Whether a reader's bytes are one message and no more, as those received are.

    Bytes after the known data may be those of newer fields. If there are no such fields
    they are something else, which is only sent if the caller asks for `raw_bytes`.
    """
    buf, pos = reader._buf, reader._pos
    is_whole = type(buf.obj) is bytes and len(buf.obj) == len(buf)
    has_no_prefix = pos == follow(buf, 0) and is_root(buf, pos)
    return is_whole and has_no_prefix and has_unknown(reader._descriptor, buf, pos)


def _serialize_aloud(reader: Any, message: Any) -> bytes:
    """Serialize, and make a refusal known: grpc only says that serializing failed."""
    try:
        return _serialize(reader, message)
    except DataLossError as error:
        logging.getLogger(__name__).error("a message was not sent: %s", str(error))
        raise


def _serialize_reply(reader: Any, message: Any) -> bytes:
    try:
        return _serialize_aloud(reader, message)
    except DataLossError as error:
        if context := _answering.get():
            context.set_details(str(error))
        raise


def _verify(reader: Any, data: bytes, /, **limits: int | None) -> Any:
    # The method's path says what the message is, and few clients add an identifier.
    return reader.verify(data, check_identifier=False, **limits)


def connect(
    channel: Channel,
    kind: str,
    path: str,
    request: Any,
    response: Any,
    **limits: int | None,
) -> Any:
    def method(serialize: Any, verify: Any) -> Any:
        return getattr(channel, kind)(
            path, request_serializer=serialize, response_deserializer=verify
        )

    verify = partial(_verify, response, **limits)
    if isinstance(channel, _grpc().aio.Channel):
        from . import aio_calls  # Only here, as asyncio is slow to import.

        serialize = partial(_serialize, request)
        return aio_calls.method(_grpc(), method, kind, serialize, verify)
    return method(partial(_serialize_aloud, request), verify)


class _BadRequest(Exception):
    """A handler has reached a request that did not verify."""


class _Refused:
    """Stands in for a request that did not verify.

    grpc reports any error in a deserializer as INTERNAL. So the error waits here until
    the handler's wrapper can answer INVALID_ARGUMENT.
    """

    def __init__(self, error: VerificationError) -> None:
        self._problem = str(error)

    def __getattr__(self, name: str) -> NoReturn:
        raise _BadRequest(self._problem)


def _receive(reader: Any, data: bytes, /, **limits: int | None) -> Any:
    try:
        return _verify(reader, data, **limits)
    except VerificationError as error:
        return _Refused(error)


def _checked(request: Any) -> Any:
    if isinstance(request, _Refused):
        raise _BadRequest(request._problem)
    return request


# When a client cancels or is cut off, grpc first reports an ordinary end of its
# requests, and learns the cause just after. So the classes below read an end twice, which
# lets that news arrive. They are no generators, which seem to end once they have raised.


class _Requests(Iterator[Any]):
    """A plain handler's requests. After one that did not verify, it only raises."""

    def __init__(self, requests: Iterable[Any]) -> None:
        self._requests = iter(requests)
        self._last: Any = None

    def __next__(self) -> Any:
        _checked(self._last)
        try:
            self._last = next(self._requests)
        except StopIteration:
            self._last = next(self._requests)
        return _checked(self._last)


class _AsyncContext:
    """The context of an async handler, which may `read` its requests from it."""

    def __init__(self, context: Context) -> None:
        self._context, self._end = context, _grpc().aio.EOF
        self._failure: BaseException | None = None

    @property  # type: ignore[misc]
    def __class__(self) -> Any:
        return type(self._context)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._context, name)

    async def read(self) -> Any:
        return await self._receive(self._context.read, reads_end_twice=True)

    async def _receive(
        self, step: Callable[[], Awaitable[Any]], reads_end_twice: bool
    ) -> Any:
        if self._failure:
            raise self._failure
        try:
            request = await step()
            if request is self._end and reads_end_twice:
                request = await self._context.read()
            return _checked(request)
        except BaseException as error:
            self._failure = error
            raise


class _AsyncRequests(AsyncIterator[Any]):
    def __init__(self, requests: AsyncIterable[Any], context: _AsyncContext) -> None:
        self._requests, self._context = requests, context
        self._iterator: AsyncIterator[Any] | None = None
        # An interceptor's iterator may end while the client still has requests to send.
        self._is_grpc_s = type(requests).__module__.startswith("grpc.")

    async def __anext__(self) -> Any:
        # A handler that only uses `read` must not leave a generator unstarted.
        self._iterator = self._iterator or aiter(self._requests)
        step = partial(anext, self._iterator, self._context._end)
        request = await self._context._receive(step, self._is_grpc_s)
        if request is self._context._end:
            raise StopAsyncIteration
        return request


def _guarded(kind: str, method: Callable[..., Any]) -> Callable[..., Any]:
    """Wrap a handler, so that a bad request is answered with INVALID_ARGUMENT.

    grpc.aio looks at whether a handler is a plain function, a coroutine or a generator
    to decide how to call it. So the wrapper must be of the same sort as `method`.
    """
    is_generator = inspect.isasyncgenfunction(method)
    is_async = is_generator or inspect.iscoroutinefunction(method)
    invalid = _grpc().StatusCode.INVALID_ARGUMENT

    def call(request: Any, context: Context) -> Any:
        if kind.startswith("unary"):
            return method(_checked(request), context)
        if not is_async:
            return method(_Requests(request), context)
        context = _AsyncContext(context)
        return method(_AsyncRequests(request, context), context)

    def plain(request: Any, context: Context) -> Any:
        _answering.set(context)
        try:
            return call(request, context)
        except _BadRequest as error:
            return context.abort(invalid, str(error))

    def generator(request: Any, context: Context) -> Iterator[Any]:
        _answering.set(context)
        try:
            yield from call(request, context)
        except _BadRequest as error:
            context.abort(invalid, str(error))

    async def coroutine(request: Any, context: Context) -> Any:
        try:
            return await call(request, context)
        except _BadRequest as error:
            return await context.abort(invalid, str(error))

    async def async_generator(request: Any, context: Context) -> AsyncIterator[Any]:
        try:
            async for response in call(request, context):
                yield response
        except _BadRequest as error:
            await context.abort(invalid, str(error))

    if is_async:
        return async_generator if is_generator else coroutine
    return generator if kind.endswith("stream") else plain


def handler(
    kind: str,
    method: Callable[..., Any],
    request: Any,
    response: Any,
    **limits: int | None,
) -> Any:
    return getattr(_grpc(), f"{kind}_rpc_method_handler")(
        _guarded(kind, method),
        request_deserializer=partial(_receive, request, **limits),
        response_serializer=partial(_serialize_reply, response),
    )


def register(server: Server, service: str, handlers: Handlers) -> None:
    generic = _grpc().method_handlers_generic_handler(service, handlers)
    server.add_generic_rpc_handlers((generic,))


def unimplemented(context: Context, path: str) -> NoReturn:
    context.set_code(_grpc().StatusCode.UNIMPLEMENTED)
    context.set_details(f"{path} is not implemented")
    raise NotImplementedError(path)
