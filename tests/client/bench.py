"""Times both clients beside a bare socket that decodes nothing: `python -m tests.client.bench`."""

import asyncio
import json
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing

from appduct.client import connect, connect_async
from tests.support.daemon import Daemon, write_config

APP = """
import sys
from appduct.app import App

rows = [{"id": n, "name": f"row {n}", "price": n / 4, "tags": ["a", "b"]} for n in range(3000)]
schema = {"type": "object", "properties": {f"field{n}": {"type": "string"} for n in range(8)}}
with App() as app:
    app.register_tool("small", "Returns 1.", lambda: 1)
    app.register_tool("large", "Returns many rows.", lambda: rows)
    for n in range(2000):
        app.register_tool(f"tool{n}", "One of many tools.", lambda: None, input_schema=schema)
    for name in "small", "large":
        app.register_event(name, "An event.")
    app.connect(state_dir=sys.argv[1])
    for name, payload, count in ("small", rows[0], 4000), ("large", rows, 50):
        for _ in range(count):
            app.post_event(name, payload)
            app.flush()
    print(flush=True)
    sys.stdin.read()
"""

# The client's method and its arguments, then the request that it makes.
CASES = {
    "List 10 tools": ("tools", {"limit": 10}, "tools.list"),
    "List 2,002 tools": ("tools", {}, "tools.list"),
    "Call, small result": ("call", {"name": "small", "args": {}}, "tools.call"),
    "Call, 180 KB result": ("call", {"name": "large", "args": {}}, "tools.call"),
    "Drain 50 small events": ("events", {"name": "small", "limit": 50}, "events.since"),
    "Drain 4,000 small events": ("events", {"name": "small"}, "events.since"),
    "Drain 50 events of 180 KB": ("events", {"name": "large"}, "events.since"),
    "Wait, small retained event": ("wait_for_event", {"name": "small", "since": 0}, "events.wait"),
    "Wait, 180 KB retained event": ("wait_for_event", {"name": "large", "since": 4000}, "events.wait"),
}
SECONDS_PER_CASE = 2


async def time_case(rpc, blocking, asynchronous, operation, options, method):
    line = json.dumps({"jsonrpc": "2.0", "id": 1, "method": method, "params": options}).encode() + b"\n"

    async def on_bare_socket():
        rpc.socket.sendall(line)
        while not rpc.socket.recv(2**18).endswith(b"\n"):
            pass

    async def on_blocking():
        return getattr(blocking, operation)(**options)

    async def on_asyncio():
        return await getattr(asynchronous, operation)(**options)

    # Taking turns spreads the machine's other work evenly over the three.
    samples = {on_bare_socket: [], on_blocking: [], on_asyncio: []}
    deadline = time.monotonic() + SECONDS_PER_CASE
    while time.monotonic() < deadline or len(samples[on_asyncio]) < 9:
        for run, times in samples.items():
            began = time.perf_counter()
            kept = await run()
            times.append(time.perf_counter() - began)
            del kept
    return [statistics.median(times) * 1000 for times in samples.values()]


async def print_table(daemon):
    print("| Median, in ms | Bare socket | Blocking | asyncio |\n| --- | --- | --- | --- |")
    with connect(state_dir=daemon.state_dir) as blocking:
        async with connect_async(state_dir=daemon.state_dir) as asynchronous:
            for label, case in CASES.items():
                medians = await time_case(daemon.rpc, blocking, asynchronous, *case)
                print(f"| {label} |", *(f"{median:.3g} |" for median in medians))


def main():
    with tempfile.TemporaryDirectory(prefix="appduct-") as state_dir, closing(Daemon(state_dir)) as daemon:
        write_config(state_dir)
        daemon.start()
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        with subprocess.Popen([sys.executable, "-c", APP, state_dir], **pipes) as app:
            app.stdout.readline()
            asyncio.run(print_table(daemon))


if __name__ == "__main__":
    main()
