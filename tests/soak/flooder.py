"""The flooding app, in a process of its own: `flooder KIND LINK`. It prints what it sent when stdin ends."""

import json
import sys
import threading
import time

from tests.soak.wire import CONTINUATION, PING, TEXT, Wire, frame

BATCH_BYTES = 64 * 1024
MOST_SECONDS = 120


def fragments(app):
    text = app.event("x" * 1000)
    return b"".join(
        frame(text[at : at + 1], CONTINUATION if at else TEXT, at == len(text) - 1) for at in range(len(text))
    )


# Each kind's transport and bytes. Pongs need a reading thread, with which a TLS socket cannot be shared.
KINDS = {
    "small events": ("native", lambda app: frame(app.event({"n": 1}))),
    "large events": ("native", lambda app: frame(app.event([{"n": n} for n in range(18_000)]))),
    "1-byte fragments": ("native", fragments),
    "pings": ("web", lambda app: frame(b"", PING)),
}


def discard_input(app):
    while app.socket.recv(1 << 20):
        pass


def main(kind, link):
    transport, build = KINDS[kind]
    app = Wire(link["endpoint"]["port"], transport == "native").claim(link)
    unit = build(app)
    batch = unit * max(1, BATCH_BYTES // len(unit))
    if transport == "web":
        threading.Thread(target=discard_input, args=[app], daemon=True).start()
    sent, started = 0, time.monotonic()

    def flood():
        nonlocal sent
        while True:
            app.socket.sendall(batch)
            sent += len(batch)

    flooding = threading.Thread(target=flood, daemon=True)
    flooding.start()
    print("flooding", flush=True)
    stopped = threading.Thread(target=sys.stdin.read, daemon=True)
    stopped.start()
    stopped.join(MOST_SECONDS)
    report = {"bytes": sent, "seconds": time.monotonic() - started, "lasted": flooding.is_alive()}
    print(json.dumps(report), flush=True)


if __name__ == "__main__":
    main(sys.argv[1], json.loads(sys.argv[2]))
