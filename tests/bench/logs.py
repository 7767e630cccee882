"""Logs, which the daemon redacts as they come, as trials at a given size through a given interface."""

import logging
import os
from functools import partial
from itertools import count, cycle, islice

from tests.bench import inputs
from tests.bench.callers import CALLERS
from tests.bench.timing import Trial

_LOGS_IN_A_FRAME = 50
# Fewer than an SDK keeps, since a flood loses its oldest.
_LOGS_PER_FLUSH = 500
# The slowest to redact, of several thousand texts that repeat one or two pieces of syntax.
_HARDEST = ["auth= ", "key=&", "token: ", 'token="', 'bearer ="', "://a:", "cookie: a=", "token:["]


def ordinary_lines(random, size):
    """Each line, and what it must become. One in five has a secret."""
    lines = []
    for number in range(size):
        line = f"GET https://shop.test/items/{number}?page=2 200: {inputs.text(random, 8)} done"
        secret = f"{random.getrandbits(96):x}"
        lines.append((line, line) if number % 5 else (f"{line} token={secret}", f"{line} token=[redacted]"))
    return lines


def hard_lines(random, size):
    """Forty lines of about `size` characters. Their ends may be redacted, so only their starts are known."""
    units = islice(cycle(_HARDEST), 40)
    return [(f"pwd={random.random()} {unit * (size // len(unit))}", "pwd=[redacted] ") for unit in units]


def ingest(stage, interface, random, size, make_lines):
    lines = make_lines(random, size)
    selector, send = (_by_frames if interface == "rpc" else _by_logging)(stage, [line for line, _ in lines])
    cursors = [stage.call("logs.since", selector=selector)["cursor"]]

    def arrived(_):
        logs = stage.call("logs.since", selector=selector, last=len(lines))["logs"]
        cursors.append(logs[-1]["seq"])
        assert cursors[-1] - cursors[-2] == len(lines), cursors
        return [log["message"][: len(start)] for log, (_, start) in zip(logs, lines, strict=True)]

    return Trial(send, [start for _, start in lines], arrived)


def read(stage, interface, random, size):
    app, lines = stage.app(), ordinary_lines(random, size)
    for line, _ in lines:
        app.log("info", line)
    assert app.flush()
    return Trial(CALLERS[interface](stage, app).logs, [redacted for _, redacted in lines])


def digest(stage, interface, random, size):
    app, lines = stage.app(), ordinary_lines(random, size)

    def fail():
        for line, _ in lines:
            app.log("error", line)
        app.post_event("done")

    app.register_event("done", "The tool has logged.")
    app.register_tool("fail", "Logs errors.", fail)
    assert app.flush()
    return Trial(partial(CALLERS[interface](stage, app).errors_behind, "fail", "done"), size)


def _by_frames(stage, lines):
    raw, firsts = stage.raw_app().claim(run="one").declare(), count(1, len(lines))
    logs = [{"name": "console", "ts": 1, "level": "info", "message": line} for line in lines]

    def send():
        first = next(firsts)
        for at in range(0, len(logs), _LOGS_IN_A_FRAME):
            raw.send("log_batch", first=first + at, logs=logs[at : at + _LOGS_IN_A_FRAME])
        raw.settle()

    return raw.id, send


def _by_logging(stage, lines):
    app, logger = stage.app(), logging.getLogger("bench")
    logger.setLevel(logging.INFO)
    # Only what a handler takes is observed.
    logger.handlers = [logging.FileHandler(os.devnull)]

    def send():
        observing = app.observe()
        for number, line in enumerate(lines, 1):
            logger.info(line)
            if number % _LOGS_PER_FLUSH == 0:
                assert app.flush()
        observing.remove()
        assert app.flush()

    return app.session_id, send
