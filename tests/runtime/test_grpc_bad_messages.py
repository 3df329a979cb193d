"""Limits, and messages that cannot be built or verified, on the loopback address."""

import asyncio
import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager, contextmanager
from types import SimpleNamespace

import pytest
from helpers.packages import Generated
from helpers.tools import need_module

SCHEMA = """
table Node { n:int; next:Node; }
rpc_service Tree {
  One(Node):Node;
  Out(Node):Node (streaming: "server");
  In(Node):Node (streaming: "client");
  Both(Node):Node (streaming: "bidi");
}
"""
# Never through a proxy, whatever the environment says.
DIRECT = [("grpc.enable_http_proxy", 0)]
# What a request's number asks the server for.
GOOD, MALFORMED, EMPTY, UNBUILDABLE, DEEP = range(1, 6)


@pytest.fixture(scope="module")
def grpc():
    return need_module("grpc")


@pytest.fixture(scope="module")
def tree(grpc, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grpc")
    (folder / "tree.fbs").write_text(SCHEMA)
    package = Generated(folder / "tree.fbs", folder)
    rpc, node = package.module("tree_grpc"), package.main.NodeT
    replies = {GOOD: node(n=1), MALFORMED: b"\xff" * 16, EMPTY: b""}
    replies |= {UNBUILDABLE: node(n="x"), DEEP: node(next=node())}

    class Tree(rpc.TreeServicer):
        def One(self, request, context):
            return replies[request.n]

        def Out(self, request, context):
            yield from (replies[GOOD], replies[request.n], replies[GOOD])

        def In(self, requests, context):
            return [replies[GOOD], *(replies[r.n] for r in requests)][-1]

        def Both(self, requests, context):
            return (replies[request.n] for request in requests)

    return SimpleNamespace(rpc=rpc, node=node, servicer=Tree())


@pytest.fixture
def serve(grpc, tree):
    server = grpc.server(ThreadPoolExecutor(4))

    def start(**limits):
        tree.rpc.add_TreeServicer_to_server(tree.servicer, server, **limits)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        return f"127.0.0.1:{port}"

    yield start
    server.stop(None).wait()


def run(session):
    asyncio.run(asyncio.wait_for(session(), 30))
    # grpc drops failed futures. Logging those within `ast.parse` breaks Python 3.11.
    gc.collect()


@pytest.fixture(params=["direct", "intercepted"])
def aio_stub(request, grpc, tree):
    async def forward(self, continuation, details, message):
        assert not isinstance(message, bytes)
        return await continuation(details, message)

    def interceptor(sent, received):
        base = getattr(grpc.aio, f"{sent.title()}{received.title()}ClientInterceptor")
        return type("Forward", (base,), {f"intercept_{sent}_{received}": forward})()

    @asynccontextmanager
    async def connect(address, **limits):
        sorts = ("unary", "stream") if request.param == "intercepted" else ()
        chain = [interceptor(sent, received) for sent in sorts for received in sorts]
        async with grpc.aio.insecure_channel(address, DIRECT, None, chain) as channel:
            yield tree.rpc.TreeAsyncStub(channel, **limits)

    return connect


async def finish(call):
    if hasattr(call, "__await__"):
        return [(await call).n]
    return [reply.n async for reply in call]


def each_kind(stub, good, message):
    yield stub.One(message)
    yield stub.Out(message)
    yield stub.In([good, message])
    yield stub.Both([good, message])


@pytest.mark.parametrize("limit", ["max_depth", "max_tables"])
def test_both_sides_take_limits(grpc, tree, serve, limit):
    node = tree.node
    with grpc.insecure_channel(serve(**{limit: 1}), DIRECT) as channel:
        stub = tree.rpc.TreeStub(channel)
        assert stub.One.with_call(node(n=DEEP))[0].next is not None
        with pytest.raises(grpc.RpcError, match=f"(?s)INVALID_ARGUMENT.*{limit}, 1"):
            stub.One(node(n=GOOD, next=node()))
        with pytest.raises(grpc.RpcError, match="INTERNAL"):
            tree.rpc.TreeStub(channel, **{limit: 1}).One(node(n=DEEP))


@pytest.mark.parametrize("n", [MALFORMED, EMPTY, UNBUILDABLE, "x"])
def test_plain_client_raises(grpc, tree, serve, n):
    message = tree.node(n=n)
    with grpc.insecure_channel(serve(), DIRECT) as channel:
        stub = tree.rpc.TreeStub(channel)
        for call in (
            lambda: stub.One(message),
            lambda: list(stub.Out(message)),
            lambda: stub.In(iter([message])),
            lambda: list(stub.Both(iter([message]))),
        ):
            with pytest.raises(grpc.RpcError, match="INTERNAL"):
                call()


@pytest.mark.parametrize("n", [MALFORMED, EMPTY, DEEP])
def test_malformed_reply_to_aio_client(grpc, tree, serve, aio_stub, n):
    async def session():
        async with aio_stub(serve(), max_depth=1) as stub:
            for call in each_kind(stub, tree.node(n=GOOD), tree.node(n=n)):
                for _ in range(2):
                    with pytest.raises(grpc.aio.AioRpcError) as caught:
                        await finish(call)
                assert caught.value.code() == await call.code()
                assert caught.value.code().name == "INTERNAL"
                assert (await call.details()).startswith("Node")
                assert call.done() and not call.cancelled()
            call = stub.Out(tree.node(n=n))
            assert (await call.read()).n == 1
            with pytest.raises(grpc.aio.AioRpcError):
                await call.read()

    run(session)


def test_aio_request_that_cannot_be_built(tree, serve, aio_stub):
    good, bad = tree.node(n=GOOD), tree.node(n="x")

    async def session():
        async with aio_stub(serve()) as stub:
            for call in each_kind(stub, good, bad):
                with pytest.raises(TypeError, match=r"Node\.n"):
                    await finish(call)
            # The server would have said INVALID_ARGUMENT to an empty request.
            assert (await stub.One(bad).code()).name == "INTERNAL"
            call = stub.In()
            with pytest.raises(TypeError, match=r"Node\.n"):
                await call.write(bad)
                await call
            assert await finish(stub.One(good)) == [1]

    run(session)


def test_aio_calls_keep_what_grpc_offers(grpc, tree, serve, aio_stub):
    good = tree.node(n=GOOD)

    async def session():
        async with aio_stub(serve()) as stub:
            call, done = stub.One(good, timeout=10), asyncio.Queue()
            call.add_done_callback(done.put_nowait)
            assert isinstance(call, grpc.aio.UnaryUnaryCall)
            assert not hasattr(call, "read")
            assert (await asyncio.gather(call))[0].n == 1 and await done.get() is call
            assert (await call.code()).name == "OK"
            call = stub.Both()
            await call.wait_for_connection()
            await call.write(good)
            assert (await call.read()).n == 1
            await call.done_writing()
            assert await call.read() is grpc.aio.EOF
            call = stub.In()
            assert call.cancel()
            with pytest.raises(asyncio.CancelledError):
                await call
            assert call.cancelled() and (await call.code()).name == "CANCELLED"

    run(session)


def test_aio_server_s_reply_that_cannot_be_built(grpc, tree, aio_stub):
    async def session():
        server = grpc.aio.server()
        tree.rpc.add_TreeServicer_to_server(tree.servicer, server)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        try:
            async with aio_stub(f"127.0.0.1:{port}") as stub:
                for call in each_kind(
                    stub, tree.node(n=GOOD), tree.node(n=UNBUILDABLE)
                ):
                    with pytest.raises(grpc.RpcError, match="UNKNOWN"):
                        await finish(call)
        finally:
            await server.stop(None)

    run(session)


@pytest.mark.parametrize("n", [MALFORMED, UNBUILDABLE])
def test_aio_replies_that_failed_do_not_end(grpc, tree, serve, aio_stub, n):
    async def session():
        async with aio_stub(serve()) as stub:
            call = stub.Out(tree.node(n=n))
            replies = aiter(call)
            for source in (replies, replies, call):
                with pytest.raises(grpc.RpcError):
                    [reply async for reply in source]

    run(session)


@pytest.mark.parametrize("style", ["plain", "async", "read"])
@pytest.mark.parametrize("fault", ["malformed", "cancelled"])
def test_a_handler_takes_no_fault_for_an_end(grpc, tree, style, fault):
    seen, started, finished = [], threading.Event(), threading.Event()

    @contextmanager
    def attempt():
        try:
            yield
        except BaseException:  # noqa: BLE001
            seen.append("fault")
        if len(seen) == 3:
            finished.set()
        started.set()

    class Plain(tree.rpc.TreeServicer):
        def In(self, requests, context):
            for _ in range(3):
                with attempt():
                    seen.append("message" if next(requests, None) else "end")
            return tree.node()

    class Async(tree.rpc.TreeServicer):
        async def In(self, requests, context):
            for _ in range(3):
                with attempt():
                    wait = context.read() if style == "read" else anext(requests, None)
                    seen.append("message" if await wait else "end")
            return tree.node()

    def requests():
        yield tree.node(n=GOOD)
        started.wait(10)
        # A request that cannot be built makes the client cancel.
        yield b"\xff" * 16 if fault == "malformed" else tree.node(n="x")

    def client(port):
        with grpc.insecure_channel(f"127.0.0.1:{port}", DIRECT) as channel:
            tree.rpc.TreeStub(channel).In.future(requests()).exception()
            assert finished.wait(10)

    async def session():
        is_plain = style == "plain"
        server = grpc.server(ThreadPoolExecutor(1)) if is_plain else grpc.aio.server()
        tree.rpc.add_TreeServicer_to_server(Plain() if is_plain else Async(), server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start() if is_plain else await server.start()
        try:
            await asyncio.to_thread(client, port)
        finally:
            server.stop(None).wait() if is_plain else await server.stop(None)

    run(session)
    assert seen == ["message", "fault", "fault"]
