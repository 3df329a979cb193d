"""A server with an older schema than its client's, on the loopback address."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from helpers.packages import Generated
from helpers.tools import need_module

SCHEMA = """
table Node { n:int; secret:string; next:Node; %s }
rpc_service Relay {
  One(Node):Node;
  Both(Node):Node (streaming: "bidi");
}
"""
# Never through a proxy, whatever the environment says.
DIRECT = [("grpc.enable_http_proxy", 0)]
# What a request's number asks the server to send back.
ROOT, CHILD, OBJECT = range(1, 4)
LOSS = "field 3 is not in the schema"


@pytest.fixture(scope="module")
def grpc():
    return need_module("grpc")


def package(factory, added):
    folder = factory.mktemp("relay")
    (folder / "relay.fbs").write_text(SCHEMA % added)
    return Generated(folder / "relay.fbs", folder)


@pytest.fixture(scope="module")
def old(grpc, tmp_path_factory):
    return package(tmp_path_factory, "")


@pytest.fixture(scope="module")
def new(grpc, tmp_path_factory):
    return package(tmp_path_factory, "note:string;")


def add_relay(old, server):
    def reply(request):
        return {ROOT: request, CHILD: request.next, OBJECT: request.unpack()}[request.n]

    rpc = old.module("relay_grpc")

    class Relay(rpc.RelayServicer):
        def One(self, request, context):
            return reply(request)

        def Both(self, requests, context):
            yield from map(reply, requests)

    rpc.add_RelayServicer_to_server(Relay(), server)
    return f"127.0.0.1:{server.add_insecure_port('127.0.0.1:0')}"


@pytest.fixture
def channel(grpc, old):
    server = grpc.server(ThreadPoolExecutor(2))
    address = add_relay(old, server)
    server.start()
    with grpc.insecure_channel(address, DIRECT) as opened:
        yield opened
    server.stop(None).wait()


@pytest.fixture(params=["One", "Both"])
def call(request, new, channel):
    stub = new.module("relay_grpc").RelayStub(channel)
    if request.param == "One":
        return stub.One
    return lambda message: next(stub.Both(iter([message])))


def test_a_received_message_is_forwarded_whole(new, call):
    node = new.main.NodeT
    for sent in (node(n=ROOT, note="later"), node(n=ROOT, next=node(note="later"))):
        assert new.support.raw_bytes(call(sent)) == sent.to_bytes()


def test_a_child_goes_without_its_parent(new, call):
    node = new.main.NodeT
    reply = call(node(n=CHILD, secret="secret", note="later", next=node(n=7)))
    assert new.support.raw_bytes(reply) == node(n=7).to_bytes()


@pytest.mark.parametrize("n", [CHILD, OBJECT])
def test_a_reply_that_lacks_data_is_refused_by_name(grpc, new, call, n):
    with pytest.raises(grpc.RpcError) as caught:
        call(new.main.NodeT(n=n, next=new.main.NodeT(note="later")))
    assert caught.value.code() == grpc.StatusCode.INTERNAL
    assert LOSS in caught.value.details()


def test_a_stub_sends_nothing_from_around_a_buffer(grpc, old, new, channel, caplog):
    stub, node = old.module("relay_grpc").RelayStub(channel), old.main.Node
    newer = new.main.NodeT(n=ROOT, note="later").to_bytes()
    plain = old.main.NodeT(n=ROOT).to_bytes()
    assert old.support.raw_bytes(stub.One(node.verify(newer))) == newer
    for reader, problem in [
        (node.verify(plain + b"secret"), "follows the buffer"),
        (node.verify(plain + newer + b"secret", len(plain)), LOSS),
    ]:
        caplog.clear()
        with pytest.raises(grpc.RpcError):
            stub.One(reader)
        assert problem in caplog.messages[0]


def test_aio_forwards_and_refuses_alike(grpc, old, new):
    node = new.main.NodeT

    async def main():
        server = grpc.aio.server(ThreadPoolExecutor(2))
        address = add_relay(old, server)
        await server.start()
        async with grpc.aio.insecure_channel(address, DIRECT) as channel:
            stub = new.module("relay_grpc").RelayAsyncStub(channel)
            assert (await stub.One(node(n=ROOT, note="later"))).note == "later"
            with pytest.raises(grpc.RpcError, match=LOSS):
                await stub.One(node(n=OBJECT, note="later"))
            lacking = old.main.NodeT.from_bytes(node(note="later").to_bytes())
            with pytest.raises(old.support.DataLossError, match=LOSS):
                await old.module("relay_grpc").RelayAsyncStub(channel).One(lacking)
        await server.stop(None)

    asyncio.run(main())
