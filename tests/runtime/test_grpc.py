"""Real grpcio servers on the loopback address."""

import asyncio
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import flatbuffers
import pytest
from helpers.flatc_layout import imported
from helpers.packages import Generated
from helpers.tools import check, need_module

from fbsgen.cli import main

SCHEMA = """
namespace calc;
table Ask { n:int; }
table Reply { n:int; }
/// Does sums.
rpc_service Calc {
  /// Twice the number.
  Double(Ask):Reply;
  Count(Ask):Reply (streaming: "server");
  Sum(Ask):Reply (streaming: "client");
  Echo(Ask):Reply (streaming: "bidi");
  import(Ask):Reply;
}
root_type Ask;
file_identifier "CALC";
"""
BAD = b"\xff" * 16
# Never through a proxy, whatever the environment says.
DIRECT = [("grpc.enable_http_proxy", 0)]


@pytest.fixture(scope="module")
def grpc():
    return need_module("grpc")


@pytest.fixture(scope="module")
def package(grpc, tmp_path_factory):
    folder = tmp_path_factory.mktemp("grpc")
    (folder / "calc.fbs").write_text(SCHEMA)
    return Generated(folder / "calc.fbs", folder)


def plain_servicer(package):
    reply = package.main.ReplyT

    class Calc(package.module("calc_grpc").CalcServicer):
        def Double(self, request, context):
            return reply(n=request.n * 2)

        def Count(self, request, context):
            for n in range(request.n):
                yield reply(n=n).to_bytes()

        def Sum(self, requests, context):
            return reply(n=sum(request.n for request in requests))

        def Echo(self, requests, context):
            return (reply(n=request.n) for request in requests)

    return Calc()


def async_servicer(package):
    reply = package.main.ReplyT

    class Calc(package.module("calc_grpc").CalcServicer):
        async def Double(self, request, context):
            return reply(n=request.n * 2)

        async def Count(self, request, context):
            for n in range(request.n):
                await context.write(reply(n=n))

        async def Sum(self, requests, context):
            return reply(n=sum([request.n async for request in requests]))

        async def Echo(self, requests, context):
            async for request in requests:
                yield reply(n=request.n)

    return Calc()


@pytest.fixture
def serve(grpc):
    server = grpc.server(ThreadPoolExecutor(2))

    def start(register, servicer):
        register(servicer, server)
        port = server.add_insecure_port("127.0.0.1:0")
        server.start()
        return grpc.insecure_channel(f"127.0.0.1:{port}", DIRECT)

    yield start
    server.stop(None).wait()


def test_every_kind_of_call(grpc, package, serve):
    rpc, ask = package.module("calc_grpc"), package.main.AskT
    with serve(rpc.add_CalcServicer_to_server, plain_servicer(package)) as channel:
        stub = rpc.CalcStub(channel)
        for call, code in [
            (lambda: stub.Double(BAD), "INVALID_ARGUMENT"),
            (lambda: stub.Double(b""), "INVALID_ARGUMENT"),
            (lambda: list(stub.Count(BAD)), "INVALID_ARGUMENT"),
            (lambda: stub.Sum(iter([ask(), BAD])), "INVALID_ARGUMENT"),
            (lambda: list(stub.Echo(iter([ask(), BAD]))), "INVALID_ARGUMENT"),
            (lambda: stub.import_(ask()), "UNIMPLEMENTED"),
        ]:
            with pytest.raises(grpc.RpcError) as caught:
                call()
            assert caught.value.code().name == code
        assert type(stub.Double(ask(n=1), timeout=10)) is package.main.Reply
        assert stub.Double.future(ask(n=4).to_bytes()).result().n == 8
        assert [reply.n for reply in stub.Count(ask(n=3))] == [0, 1, 2]
        assert stub.Sum(iter([ask(n=1), ask(n=2)])).n == 3
        assert [reply.n for reply in stub.Echo(iter([ask(n=5), ask(n=6)]))] == [5, 6]


@pytest.mark.parametrize("servicer", [async_servicer, plain_servicer])
def test_every_kind_of_call_with_aio(grpc, package, servicer):
    rpc, ask = package.module("calc_grpc"), package.main.AskT

    async def collect(replies):
        return [reply.n async for reply in replies]

    async def calls(stub):
        for call, code in [
            (lambda: stub.Double(BAD), "INVALID_ARGUMENT"),
            (lambda: collect(stub.Count(BAD)), "INVALID_ARGUMENT"),
            (lambda: stub.Sum([BAD]), "INVALID_ARGUMENT"),
            (lambda: collect(stub.Echo([BAD])), "INVALID_ARGUMENT"),
            (lambda: stub.import_(ask()), "UNIMPLEMENTED"),
        ]:
            with pytest.raises(grpc.RpcError) as caught:
                await call()
            assert caught.value.code().name == code
        assert (await stub.Double(ask(n=4))).n == 8
        assert await collect(stub.Count(ask(n=3))) == [0, 1, 2]
        assert (await stub.Sum([ask(n=1), ask(n=2)])).n == 3
        assert await collect(stub.Echo([ask(n=5), ask(n=6)])) == [5, 6]

    async def session():
        server = grpc.aio.server()
        rpc.add_CalcServicer_to_server(servicer(package), server)
        port = server.add_insecure_port("127.0.0.1:0")
        await server.start()
        try:
            async with grpc.aio.insecure_channel(
                f"127.0.0.1:{port}", DIRECT
            ) as channel:
                await asyncio.wait_for(calls(rpc.CalcAsyncStub(channel)), 30)
        finally:
            await server.stop(None)

    asyncio.run(session())


@pytest.mark.parametrize("generator", ["flatc", "fbsgen flatc"])
def test_client_in_flatc_s_layout(generator, package, serve, flatc, write, tmp_path):
    # flatc's output does not parse with a call named `import`.
    write({"calc.fbs": SCHEMA.replace("import(Ask):Reply;", "")})
    flags = (
        "--python",
        "--grpc",
        "--grpc-python-typed-handlers",
        "--gen-object-api",
        "calc.fbs",
    )
    flatc.run(*flags) if generator == "flatc" else main(["flatc", *flags])
    register = package.module("calc_grpc").add_CalcServicer_to_server
    with (
        serve(register, plain_servicer(package)) as channel,
        imported(tmp_path) as module,
    ):
        stub, classes = module("calc.calc_grpc_fb").CalcStub(channel), module(
            "calc.Ask"
        )

        def ask(n):
            builder = flatbuffers.Builder()
            builder.Finish(classes.AskT(n).Pack(builder))
            return classes.Ask.GetRootAs(builder.Output())

        assert (
            stub.Double(ask(4)).N() == 8 and stub.Sum(iter([ask(1), ask(2)])).N() == 3
        )
        assert [reply.N() for reply in stub.Count(ask(2))] == [0, 1]
        assert [reply.N() for reply in stub.Echo(iter([ask(7)]))] == [7]


def test_server_in_flatc_s_layout(grpc, package, serve, write, tmp_path):
    write({"calc.fbs": SCHEMA})
    main(["flatc", "--python", "--grpc", "calc.fbs"])
    with imported(tmp_path) as module:
        theirs = module("calc.calc_grpc_fb")

    class Calc(theirs.CalcServicer):
        def Double(self, request, context):
            return request if package.main.Ask.from_bytes(request).n else BAD

    with serve(theirs.add_CalcServicer_to_server, Calc()) as channel:
        stub = package.module("calc_grpc").CalcStub(channel)
        assert stub.Double(package.main.AskT(n=3)).n == 3
        with pytest.raises(grpc.RpcError, match="INTERNAL"):
            stub.Double(package.main.AskT())


def test_only_the_service_module_needs_grpcio(package):
    program = f"import sys, {package.folder.name}.calc; print('grpc' in sys.modules)"
    assert check(sys.executable, "-c", program, cwd=package.folder.parent) == "False\n"


@pytest.mark.slow
@pytest.mark.any_engine
def test_stubs_and_servicers_are_typed(write):
    need_module("mypy")
    write({"calc.fbs": SCHEMA, "use.py": USE})
    main(["generate", "calc.fbs"])
    check(sys.executable, "-m", "mypy", "--strict", "use.py")


def test_service_module_may_not_take_a_schema_s_place(write, run):
    write({"s/calc.fbs": SCHEMA, "s/calc_grpc.fbs": "table Other {}"})
    status, _, err = run("generate", "s")
    assert status == 1 and "'calc_grpc'" in err and not Path("generated").exists()


USE = """
from collections.abc import AsyncIterable, AsyncIterator
from typing import Any, assert_type
from generated.calc import Ask, AskT, Reply, ReplyT
from generated.calc_grpc import CalcAsyncStub, CalcServicer, CalcStub

class Calc(CalcServicer):
    def Double(self, request: Ask, context: Any) -> ReplyT:
        return ReplyT()

    async def Echo(self, requests: AsyncIterable[Ask], context: Any) -> AsyncIterator[ReplyT]:
        yield ReplyT()

async def use(stub: CalcStub, later: CalcAsyncStub) -> None:
    assert_type(stub.Double(AskT(), timeout=1), Reply)
    assert_type(list(stub.Echo([AskT(), b""])), list[Reply])
    assert_type(await later.Sum([AskT()]), Reply)
    stub.Double(ReplyT())  # type: ignore[arg-type]
"""
