"""The control socket and the socket limits of Windows. Elsewhere the daemon is made to use them too."""

import json
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from pathlib import Path

import pytest
from twisted.internet.testing import StringTransport
from websockets.client import ClientProtocol
from websockets.uri import parse_uri

from appduct.daemon.control_gate import MOST_UNPROVEN, PROOF_SECONDS, Gate
from appduct.system import loopback
from appduct.system.loopback import Endpoint
from tests.core.world import FakeClock
from tests.support import daemon as support
from tests.support import windows
from tests.support.daemon import IS_WINDOWS, PATIENCE_SECONDS, Daemon, RpcError, eventually, write_config
from tests.support.raw_app import token_of

VECTORS = json.loads((Path(__file__).parents[2] / "fixtures/control-proofs.json").read_bytes())["cases"]
NONCE = "0" * 32
HELLO = b'{"jsonrpc":"2.0","id":1,"method":"daemon.hello"}\n'
AS_ON_WINDOWS = """
from appduct.system import loopback, serving

def listen_for_callers(reactor, path, group, backlog, callers, guard):
    with serving.listen_tcp(loopback.HOST, 0, backlog) as listening:
        listening.setblocking(False)
        gate = guard(loopback.Endpoint.new(listening.getsockname()[1]))
        return reactor.adoptStreamPort(listening.fileno(), listening.family, gate)

serving.listen_for_callers, serving.SELECT_TAKES_512_SOCKETS = listen_for_callers, True
from appduct.cli import main
main(["daemon", "run"])
"""


@pytest.fixture(scope="module")
def daemon(tmp_path_factory):
    state_dir = tmp_path_factory.mktemp("s")
    write_config(state_dir, metricsPort=0)
    command = None if IS_WINDOWS else [sys.executable, "-c", AS_ON_WINDOWS]
    with pytest.MonkeyPatch.context() as patch, closing(Daemon(state_dir, command)) as running:
        patch.setattr(support, "dial", windows.dial)
        yield running.start()


@pytest.fixture
def endpoint(daemon):
    return Endpoint.decode(daemon.socket_path.read_bytes())


@pytest.fixture
def kept():
    with ExitStack() as stack:
        yield stack.enter_context


def stranger(port):
    return socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)


def all_from(connected):
    received = b""
    with suppress(ConnectionError):
        while data := connected.recv(4096):
            received += data
    return received


def greet(connected, endpoint):
    """Returns the answer that would let this connection in."""
    connected.sendall(endpoint.greeting(NONCE))
    with connected.makefile("rb") as lines:
        return endpoint.answer(NONCE, lines.readline()[:32].decode())


def idle_app(daemon):
    """A socket that has claimed a session. Unlike a RawApp it has no thread, which Wine is slow to run."""
    link = daemon.call("link.create", transport="web")
    connected, client = stranger(link["endpoint"]["port"]), ClientProtocol(parse_uri("ws://127.0.0.1"))
    claim = {
        "type": "session_claim",
        "protocol_version": 2,
        "session_id": link["sessionId"],
        "token": token_of(link),
    }

    def exchange():
        connected.sendall(b"".join(client.data_to_send()))
        while not (events := client.events_received()):
            data = connected.recv(4096)
            assert data, "the daemon closed the socket"
            client.receive_data(data)
        return events[0]

    client.send_request(client.connect())
    exchange()
    client.send_text(json.dumps(claim).encode())
    assert b"session_ack" in exchange().data
    return connected


def heard_by_a_squatter(endpoint, reply):
    """All that a caller sends to another program on the port, which answers with `reply(greeting)`."""
    with socket.create_server(("127.0.0.1", 0)) as squatter, ThreadPoolExecutor() as threads:
        squatted = endpoint._replace(port=squatter.getsockname()[1])
        calling = threads.submit(loopback.connect, squatted, PATIENCE_SECONDS)
        with squatter.accept()[0] as connected:
            greeting = connected.recv(4096)
            connected.sendall(reply(greeting))
            connected.shutdown(socket.SHUT_WR)
            with pytest.raises(ConnectionError):
                calling.result()
            return greeting + all_from(connected)


@pytest.mark.parametrize("case", VECTORS, ids=lambda case: case["name"])
def test_the_three_lines_are_those_of_the_fixtures(case):
    endpoint = Endpoint.decode(json.dumps(case["endpoint"]).encode())
    nonces = case["callerNonce"], case["daemonNonce"]
    lines = endpoint.greeting(nonces[0]), endpoint.challenge(*nonces), endpoint.answer(*nonces)
    assert [line.decode() for line in lines] == [case["greeting"], case["challenge"], case["answer"]]
    assert [*map(len, lines)] == [loopback.GREETING_BYTES, loopback.CHALLENGE_BYTES, loopback.ANSWER_BYTES]


@pytest.mark.parametrize(
    "saved", [b"", b"\xff", b"[]", b'{"port":70000,"id":"a","secret":"b"}', b'{"port":1}']
)
def test_a_malformed_file_names_no_daemon(saved):
    assert Endpoint.decode(saved) is None


def test_a_caller_with_the_secret_is_served(daemon, endpoint):
    with closing(loopback.connect(endpoint, PATIENCE_SECONDS)) as connected:
        connected.sendall(HELLO)
        assert json.loads(connected.recv(4096))["result"]["pid"] == daemon.process.pid


def test_the_lines_may_come_a_byte_at_a_time_or_with_a_request(daemon, endpoint):
    with stranger(endpoint.port) as connected, connected.makefile("rb") as lines:
        connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        for byte in endpoint.greeting(NONCE):
            connected.sendall(bytes([byte]))
            daemon.call("daemon.hello")
        connected.sendall(endpoint.answer(NONCE, lines.readline()[:32].decode()) + HELLO)
        assert "result" in json.loads(lines.readline())


@pytest.mark.parametrize(
    "sent",
    [
        HELLO * 2,
        b"POST / HTTP/1.1\r\nHost: 127.0.0.1\r\nOrigin: https://shop.test\r\nContent-Type: text/plain\r\n\r\n"
        + HELLO,
        f"appduct {NONCE} {NONCE}\n".encode(),
        b"\xff" * 74,
        b"x" * 2_000_000,
    ],
    ids=["a request", "a web page", "another id", "not text", "no end"],
)
def test_whoever_has_not_read_the_file_gets_no_byte(endpoint, sent):
    with stranger(endpoint.port) as connected:
        with suppress(ConnectionError):
            connected.sendall(sent)
        assert all_from(connected) == b""


@pytest.mark.parametrize("wrong", ["replayed", "reflected", "of another secret"])
def test_a_wrong_proof_gets_no_request_run(daemon, endpoint, wrong):
    with stranger(endpoint.port) as earlier, stranger(endpoint.port) as connected:
        connected.sendall(endpoint.greeting(NONCE))
        challenge = connected.recv(4096)
        answer = {
            "replayed": greet(earlier, endpoint),
            "reflected": challenge[33:],
            "of another secret": endpoint._replace(secret="0" * 64).answer(NONCE, challenge[:32].decode()),
        }[wrong]
        connected.sendall(answer + HELLO.replace(b"hello", b"shutdown"))
        assert all_from(connected) == b""
    assert daemon.call("daemon.hello")


@pytest.mark.parametrize(
    "reply", [b"", b"HTTP/1.1 400 Bad Request\r\n\r\n", b"0" * 32 + b" " + b"0" * 64 + b"\n"]
)
def test_a_squatter_hears_a_greeting_and_no_more(endpoint, reply):
    heard = heard_by_a_squatter(endpoint, lambda _: reply)
    assert len(heard) == loopback.GREETING_BYTES and endpoint.secret.encode() not in heard


def test_a_squatter_cannot_pass_on_the_proof_of_a_daemon_on_another_port(endpoint):
    def forward(greeting):
        with stranger(endpoint.port) as real, real.makefile("rb") as lines:
            real.sendall(greeting)
            challenge = lines.readline()
            assert len(challenge) == loopback.CHALLENGE_BYTES
            return challenge

    assert len(heard_by_a_squatter(endpoint, forward)) == loopback.GREETING_BYTES


def test_a_write_to_a_daemon_that_has_closed_fails_at_once(endpoint):
    with socket.create_server(("127.0.0.1", 0)) as listening, ThreadPoolExecutor() as threads:
        own = endpoint._replace(port=listening.getsockname()[1])
        calling = threads.submit(loopback.connect, own, PATIENCE_SECONDS)
        with listening.accept()[0] as served, served.makefile("rb") as lines:
            served.sendall(own.challenge(lines.readline()[-33:-1].decode(), NONCE))
            lines.readline()
    with closing(calling.result()) as connected, pytest.raises(BrokenPipeError):
        eventually(lambda: loopback.has_hung_up(connected))
        connected.sendall(HELLO)


def test_strangers_crowd_out_only_each_other(endpoint, kept):
    halfway = kept(stranger(endpoint.port))
    answer = greet(halfway, endpoint)
    crowd = [kept(stranger(endpoint.port)) for _ in range(2 * MOST_UNPROVEN)]
    assert {all_from(each) for each in crowd[: MOST_UNPROVEN + 1]} == {b""}
    halfway.sendall(answer + HELLO)
    assert "result" in json.loads(halfway.recv(4096))


def test_an_unproven_connection_has_little_time():
    clock, transport = FakeClock(), StringTransport()
    transport.setTcpNoDelay = lambda _: None
    gate = Gate(endpoint := Endpoint.new(1), None, clock)
    gate.buildProtocol(None).makeConnection(transport)
    clock.advance(PROOF_SECONDS - 1)
    gate.unproven[0].dataReceived(endpoint.greeting(NONCE))
    assert not transport.disconnected
    clock.advance(1)
    assert transport.disconnected and not gate.unproven


def test_with_every_kind_of_peer_past_its_limit_the_refusals_are_clear_and_the_daemon_lives(
    daemon, endpoint, raw_app, kept
):
    app = raw_app(daemon, transport="web").claim()
    for _ in range(255):
        kept(idle_app(daemon))
    late_app = raw_app(daemon, transport="web")
    assert late_app.open().close_frame() == (1013, "too_many_apps")
    log = (daemon.state_dir / "daemon.log").read_text()
    assert "at most 256 sockets of apps" in log
    callers = [kept(closing(daemon.connect())) for _ in range(95)]
    assert {len(each.call("sessions.list")) for each in (callers[0], callers[-1])} == {256}
    late_caller = [kept(closing(daemon.connect())) for _ in range(30)][-1]
    metrics_port = int(log.partition("/metrics")[0].rpartition(":")[2])
    for port in endpoint.port, late_app.link["endpoint"]["port"], metrics_port:
        crowd = [kept(stranger(port)) for _ in range(100)]
        assert all_from(crowd[0]) == b""

    with pytest.raises(RpcError, match="96 callers, which is its limit"):
        late_caller.call("sessions.list")
    assert {each["state"] for each in late_caller.call("daemon.status")["sessions"]} == {"active"}
    app.post("alive")
    assert callers[0].call("events.wait", selector=app.id, name="alive", since=0)

    callers[0].close()
    eventually(lambda: is_served(late_caller))


def is_served(caller):
    with suppress(RpcError):
        return caller.call("sessions.list")
    return False
