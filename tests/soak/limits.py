"""Each limit passed tenfold, on a daemon of its own under a memory cap. Each step returns what it saw."""

import json
import resource
import select
import ssl
import time
from collections import Counter, deque
from contextlib import closing, suppress

from tests.soak import readers
from tests.soak.trial import KIB, MIB
from tests.soak.wire import CONTINUATION, UPGRADE, Closed, Wire, connect, frame, log, paired, timed_call
from tests.support.daemon import PATIENCE_SECONDS, RpcError, eventually
from tests.support.raw_app import tool

LARGE = "x" * 200 * KIB
# How many of those make ten times 8 MiB.
TENFOLD_UNSENT = 410
OPEN_FILES = 128


def run(trial):
    buffer_mib = trial.size(256, 16)
    # The seconds and the MiB of further memory that a step may take, and its daemon's options.
    steps = [
        ("frame", long_frame, 1, 8, {}),
        ("request line", long_request, 1, 8, {}),
        ("registry entries", many_tools, 5, 24, {}),
        ("registry bytes", large_tools, 5, 40, {}),
        ("call frame", large_call, 1, 16, {}),
        ("calls in flight", many_calls, 5, 16, {}),
        ("unsent to a subscriber", stalled_subscriber, 5, 32, {"eventBufferSize": 4}),
        ("unsent to events tail", stalled_tail, 15, 160, {}),
        ("unsent to an app", stalled_app, 5, 32, {"callBufferMaxBytes": MIB}),
        ("unread replies", stalled_caller, 5, 16, {}),
        (
            "event buffers",
            full_buffers,
            30,
            buffer_mib * 5 // 4 + 16,
            {"eventBufferMaxBytes": buffer_mib * MIB},
        ),
        ("batch fields", long_fields, 1, 16, {}),
        ("log buffers", full_log_buffers, 15, 24, {"logBufferMaxBytes": 2 * MIB}),
        ("redaction", hard_redaction, 10, 24, {}),
        ("sessions of one link", many_popups, 15, 24, {}),
        ("waiting devices", many_peers, 2, 8, {}),
        ("unclaimed sockets", many_strangers, 30, 96, {}),
        ("time to claim", slow_strangers, 13, 8, {}),
        ("nesting", deep_json, 1, 16, {}),
        ("descriptors", no_descriptors, 5, 24, {"preexec_fn": limit_open_files}),
    ]
    for name, step, most_seconds, most_mib, options in steps:
        with trial.step():
            # The bystander answers no ping while a step runs.
            daemon = trial.daemon(keepaliveIntervalSeconds=3600, **options)
            bystander = paired(trial, daemon)
            before, cap = daemon.memory(), daemon.memory("VmData") + most_mib * MIB
            resource.prlimit(daemon.process.pid, resource.RLIMIT_DATA, (cap, cap))
            started = time.monotonic()
            outcome = step(trial, daemon)
            seconds, growth = time.monotonic() - started, (daemon.memory("VmHWM") - before) / MIB
            timed_call(daemon.rpc, bystander)
            trial.figure(name, f"{outcome}; {seconds:.2f} s, peak memory +{growth:.0f} MiB")
            trial.check(growth <= most_mib, f"within {most_mib} MiB, and another app still answers")
            trial.check_timing(seconds <= most_seconds, f"within {most_seconds} s")


def sockets_past(trial, limit):
    """Sockets are slow to open, so the short form opens fewer."""
    return limit * trial.size(10, 2)


def expect(found, wanted):
    assert found == wanted, f"wanted {wanted}, found {found}"
    return found


def expect_close(app, frames, code, reason):
    # The daemon need not read the rest.
    with suppress(OSError):
        for each in frames:
            app.socket.sendall(each)
    expect(app.close_frame(), (code, reason))
    return f"{code} {reason}"


def expect_refusal(rpc, request, naming):
    try:
        rpc.result(request)
    except RpcError as error:
        assert error.type == "invalid_request" and naming in error.message, error
        return error.type
    raise AssertionError("the request was not refused")


def start_call(rpc, app, **args):
    return rpc.send("tools.call", selector=app.id, name="echo", args=args, timeoutMs=600_000)


def post_large(app, count):
    event = frame(app.event(LARGE))
    for _ in range(count):
        app.socket.sendall(event)
    app.settle()


def long_frame(trial, daemon):
    piece = b" " * 64 * KIB
    pieces = [frame(piece, is_last=False), *[frame(piece, CONTINUATION, is_last=False)] * 39]
    expect_close(paired(trial, daemon), pieces, 1009, "message_too_big")
    return expect_close(paired(trial, daemon), [frame(piece * 40)], 1009, "message_too_big")


def long_request(trial, daemon):
    rpc = daemon.connect()
    rpc.send("sessions.list", padding="x" * 10 * MIB)
    outcome = expect_refusal(rpc, None, str(MIB))
    rpc.call("daemon.hello")
    return outcome


def overfill_registry(app, descriptors):
    deltas = (frame(app.text("tool_registry_delta", operation="upsert", tool=each)) for each in descriptors)

    def until_refused():
        # The daemon soon drops a socket that does not answer its close frame.
        for number, delta in enumerate(deltas, 1):
            yield delta
            if number % 10 == 0 and select.select([app.socket], [], [], 0)[0]:
                return

    return expect_close(app, until_refused(), 1008, "invalid_registry")


def many_tools(trial, daemon):
    return overfill_registry(paired(trial, daemon), (tool(f"t{n}") for n in range(100_000)))


def large_tools(trial, daemon):
    tools = (tool(f"t{n}", input_schema={"title": LARGE}) for n in range(820))
    return overfill_registry(paired(trial, daemon), tools)


def large_call(trial, daemon):
    """Ten times this limit is past that of a request too, so it also tries what fits in one."""
    app, rpc = paired(trial, daemon), daemon.connect()
    start_call(rpc, app, text="x" * 2560 * KIB)
    expect_refusal(rpc, None, str(MIB))
    outcome = expect_refusal(rpc, start_call(rpc, app, text="x" * 1000 * KIB), str(256 * KIB))
    timed_call(rpc, app)
    return outcome


def many_calls(trial, daemon):
    app, rpc = paired(trial, daemon), daemon.connect()
    taken = [start_call(rpc, app) for _ in range(1024)]
    refused = Counter(expect_refusal(rpc, start_call(rpc, app), "1024") for _ in range(9 * 1024))
    for request in taken:
        app.answer(app.receive())
        rpc.result(request)
    return f"{len(taken)} answered, {refused['invalid_request']} invalid_request"


def stalled_subscriber(trial, daemon):
    subscriber = daemon.connect()
    subscriber.call("events.subscribe", kinds=["app_event"])
    post_large(paired(trial, daemon), TENFOLD_UNSENT)
    assert len(subscriber.lines.read()) < 16 * MIB
    eventually(lambda: "Disconnecting a subscriber" in daemon.log())
    return "disconnected"


def stalled_tail(trial, daemon):
    tail, app = readers.start_tail(trial, daemon), paired(trial, daemon)
    start = daemon.call("sessions.describe", selector=app.id)["latestSeq"]
    post_large(app, TENFOLD_UNSENT)
    eventually(lambda: "Disconnecting a subscriber" in daemon.log())
    events = (json.loads(line) for line in tail.stdout if app.id.encode() in line)
    for seq in range(1, TENFOLD_UNSENT + 1):
        expect(next(events)["seq"], start + seq)
    return f"disconnected, then printed all {TENFOLD_UNSENT}"


def stalled_app(trial, daemon):
    app, rpc = paired(trial, daemon), daemon.connect()
    for _ in range(TENFOLD_UNSENT):
        last = start_call(rpc, app, text=LARGE)
    outcome = expect_refusal(rpc, last, "not reading")
    # The pong is behind all the calls that were taken.
    app.settle()
    timed_call(daemon.rpc, app)
    return outcome


def stalled_caller(trial, daemon):
    app, rpc = paired(trial, daemon), daemon.connect()
    post_large(app, 1)
    rpc.socket.settimeout(1)
    try:
        for _ in range(100_000):
            sent = rpc.send("events.since", selector=app.id)
    except TimeoutError:
        rpc.socket.settimeout(PATIENCE_SECONDS)
    else:
        raise AssertionError("the daemon went on reading")
    for request in range(1, min(sent, 100)):
        expect(len(rpc.result(request)["events"]), 1)
    return f"blocked after {sent} requests"


def full_buffers(trial, daemon):
    limit = json.loads((daemon.state_dir / "config.json").read_text())["eventBufferMaxBytes"]
    quiet, loud, posted = paired(trial, daemon), paired(trial, daemon), 10 * limit // len(LARGE)
    post_large(quiet, 1)
    for _ in range(10):
        post_large(loud, posted // 10 + 1)
    page = daemon.call("events.since", selector=loud.id, limit=1)
    expect(page["dropped"] + 1 + page["remaining"], 10 * (posted // 10 + 1))
    expect(daemon.call("events.since", selector=quiet.id)["dropped"], 0)
    assert daemon.metrics()["appduct_event_buffer_bytes"] <= limit
    return f"{page['dropped']} dropped, all from the largest"


def long_fields(trial, daemon):
    request = {"method": "GET", "url": "/", "ms": 1}
    logs = [
        log("x" * 40_960),
        log("", stack=["f"] * 160),
        log("", stack=["f" * 5120]),
        log("", request=request | {"url": "/" * 20_480}),
        log("", request=request | {"body": "x" * 5120}),
    ]
    batches = [
        *(("log_batch", {"first": 1, "logs": [each]}) for each in logs),
        ("event_batch", {"first": 10 * 2**48, "events": [{"name": "tick", "ts": 1}]}),
        ("event_batch", {"first": 1, "events": [{"name": "tick", "ts": 1, "payload_error": "x" * 40_960}]}),
    ]
    for kind, fields in batches:
        app = paired(trial, daemon, run="r")
        outcome = expect_close(app, [frame(app.text(kind, **fields))], 1008, "invalid_message")
    return f"{outcome} for each of {len(batches)}"


def full_log_buffers(trial, daemon):
    quiet, loud, posted = paired(trial, daemon, run="r"), paired(trial, daemon, run="r"), 5000
    quiet.send("log_batch", first=1, logs=[log("kept")])
    loud.socket.sendall(frame(loud.event("kept")))
    for first in range(1, posted, 50):
        loud.send("log_batch", first=first, logs=[log("x" * 4 * KIB)] * 50)
    loud.settle()
    page = daemon.call("logs.since", selector=loud.id, since=0)
    expect(page["dropped"] + len(page["logs"]) + page["remaining"], posted)
    assert page["remaining"] and len(page["logs"]) * 4 * KIB <= MIB
    expect(len(daemon.call("logs.since", selector=quiet.id, since=0)["logs"]), 1)
    expect(len(daemon.call("events.since", selector=loud.id)["events"]), 1)
    return f"{page['dropped']} dropped, all from the largest, and no event"


def hard_redaction(trial, daemon):
    """Whole frames of the texts that give the redactor the most work."""
    app, seconds = paired(trial, daemon, run="r"), []
    for number, unit in enumerate(["token=a ", "token:{", "key=", "://a:", "bearer a ", "cookie=a;"]):
        started = time.monotonic()
        app.send("log_batch", first=1 + 60 * number, logs=[log(unit * (4096 // len(unit)))] * 60)
        app.settle()
        seconds.append(time.monotonic() - started)
    return f"{max(seconds) * 1000:.0f} ms for the hardest frame"


def many_popups(trial, daemon):
    """Each is a new run with the token of the first, which answers that it is alive."""
    first, outcomes = paired(trial, daemon, run="first"), Counter()
    for number in range(sockets_past(trial, 64)):
        popup = trial.cleanup.enter_context(closing(Wire(first.socket.getpeername()[1])))
        popup.resume(first, run=str(number))
        expect(first.receive()["type"], "run_check")
        first.send("run_alive")
        try:
            outcomes[popup.receive()["type"]] += 1
        except Closed as closed:
            outcomes[closed.args[0]] += 1
            popup.close()
    expect(outcomes, {"session_ack": 63, 1013: sockets_past(trial, 64) - 63})
    return "64 held, and 1013 for the rest"


def many_peers(trial, daemon):
    for number in range(640):
        app = {"project": "/shop", "name": "shop", "peer": f"2001:db8::{number}"}
        with suppress(RpcError):
            daemon.call("link.create", transport="web", app=app)
    expect([len(daemon.call("peers.list")), daemon.call("daemon.status")["pendingLinks"]], [64, 0])
    return "the newest 64 listed, and no link made"


def many_strangers(trial, daemon):
    port = daemon.call("daemon.status")["wssPort"]
    first = trial.cleanup.enter_context(closing(Wire(port)))
    held = deque()
    trial.cleanup.callback(lambda: [stranger.close() for stranger in held])
    for number in range(1, sockets_past(trial, 1024)):
        held.append(connect(port))
        if number == 1024:
            expect_close(first, [], 1013, "too_many_unclaimed")
        if len(held) > 1024:
            with held.popleft() as oldest:
                assert is_dropped(oldest)
    waiting = daemon.metrics()["appduct_unclaimed_sockets"]
    assert waiting <= 1024
    timed_call(daemon.rpc, paired(trial, daemon))
    return f"1013 for the oldest, {waiting:.0f} held, and a real app got in"


def is_dropped(stranger):
    with suppress(ConnectionError, ssl.SSLError):
        return not stranger.recv(1)
    return True


def slow_strangers(trial, daemon):
    port = daemon.call("daemon.status")["wssPort"]
    before_tls, trickling, silent = (
        trial.cleanup.enter_context(closing(stranger))
        for stranger in (connect(port), connect(port, tls=True), Wire(port))
    )
    # This would take 100 s. It stops when the last to connect is closed.
    for at in range(100):
        with suppress(OSError):
            trickling.sendall(UPGRADE[at : at + 1])
        if select.select([silent.socket], [], [], 1)[0]:
            break
    assert at < 20 and is_dropped(before_tls) and is_dropped(trickling)
    return f"{expect_close(silent, [], 1008, 'pre_claim_timeout')}, or dropped in the handshake"


def deep_json(trial, daemon):
    """Replies are compared as bytes, since this process could not decode them either."""
    outcomes = {}
    for depth in 100, 1000, 100_000:
        app, rpc, nested = paired(trial, daemon), daemon.connect(), b"[" * depth + b"]" * depth
        app.socket.sendall(frame(app.event("before")) + frame(app.event("?").replace(b'"?"', nested)))
        try:
            app.settle()
        except Closed as closed:
            expect(closed.args, (1008, "invalid_json"))
            outcomes[depth] = "refused"
        else:
            outcomes[depth] = "intact"
        rpc.send("events.since", selector=app.id)
        page = rpc.lines.readline()
        assert b'"before"' in page and (nested in page) == (outcomes[depth] == "intact")
        rpc.socket.sendall(b'{"jsonrpc":"2.0","id":9,"method":"daemon.hello","params":{"a":%b}}\n' % nested)
        reply = json.loads(rpc.lines.readline())
        assert "result" in reply or (depth > 100 and "nested too deeply" in reply["error"]["message"])
    expect(outcomes[100], "intact")
    return ", ".join(f"{depth} levels {outcome}" for depth, outcome in outcomes.items())


def limit_open_files():
    resource.setrlimit(resource.RLIMIT_NOFILE, (OPEN_FILES, OPEN_FILES))


def no_descriptors(trial, daemon):
    app, extras, turned_away = paired(trial, daemon), [], 0
    for _ in range(sockets_past(trial, OPEN_FILES)):
        link = daemon.call("link.create")
        try:
            extra = Wire(link["endpoint"]["port"])
        except (ConnectionError, ssl.SSLError):
            turned_away += 1
        else:
            extras.append(trial.cleanup.enter_context(closing(extra)).claim(link))
    assert turned_away > sockets_past(trial, OPEN_FILES) - OPEN_FILES
    with suppress(ConnectionError):
        daemon.connect().call("daemon.hello")
    for existing in app, *extras:
        timed_call(daemon.rpc, existing)
    # Lines are written in batches, and this one must meet the shortage too.
    time.sleep(0.3)
    for extra in extras:
        extra.close()
    eventually(lambda: daemon.count_active() == 2)
    timed_call(daemon.connect(), paired(trial, daemon))
    status = daemon.call("daemon.status")
    expect({file: status[file]["failedWrites"] for file in ("audit", "store")}, {"audit": 0, "store": 0})
    return f"{len(extras)} held and answering, {turned_away} turned away, new ones work afterwards"
