"""`log` and `observe`, in real programs against a real daemon."""

import io
import logging
import queue
import re
import subprocess
import sys
import threading
from logging.handlers import MemoryHandler, QueueHandler, QueueListener
from types import SimpleNamespace

import pytest

from tests.conformance.sdk_script import SdkScript
from tests.support.daemon import PATIENCE_SECONDS, eventually

PROGRAM = """
import asyncio, logging, sys, threading
from appduct.app import App

app = App("shop")
app.observe() if sys.argv[1] == "observed" else None
app.connect()
{}
"""


def run(source, mode):
    command = [sys.executable, "-c", PROGRAM.format(source), mode]
    done = subprocess.run(command, capture_output=True, text=True, timeout=2 * PATIENCE_SECONDS)
    return done.returncode, done.stdout, done.stderr


def logs(daemon):
    return daemon.call("logs.since")["logs"]


def summary(daemon):
    return [(each["name"], each["level"], each["message"]) for each in logs(daemon)]


def test_it_records_logging_and_uncaught_exceptions_and_changes_no_output(daemon):
    source = """
logging.getLogger("cart").warning("low on %s", "A1")
logging.basicConfig(level=logging.INFO, format="configured %(message)s", stream=sys.stdout)
logging.info("ready")
logging.debug("not enabled")
alone = logging.getLogger("alone")
alone.propagate = False
try:
    {}["price"]
except KeyError:
    alone.exception("no price")

def work():
    raise ValueError("in a thread")

thread = threading.Thread(target=work, name="worker")
thread.start()
thread.join()

async def fail():
    raise OSError("in a task")

async def main():
    asyncio.create_task(fail())
    await asyncio.sleep(0)
    await asyncio.sleep(0)

asyncio.run(main())
raise RuntimeError("the end")
"""
    plain = run(source, "plain")
    assert logs(daemon) == []
    assert run(source, "observed") == plain
    assert (plain[0], plain[1][:16], plain[2][:9]) == (1, "configured ready", "low on A1")
    assert summary(daemon) == [
        ("logging.cart", "warn", "low on A1"),
        ("logging.root", "info", "ready"),
        ("logging.alone", "error", "no price: KeyError: 'price'"),
        ("error.uncaught", "error", "ValueError: in a thread (in worker)"),
        ("error.uncaught", "error", "OSError: in a task (Task exception was never retrieved)"),
        ("error.uncaught", "error", "RuntimeError: the end"),
    ]
    places = [each.get("stack", [""])[0].replace("<string>:", "") for each in logs(daemon)]
    assert places == ["<module> (9)", "", "<module> (16)", "work (21)", "fail (28)", "<module> (36)"]


def test_a_terminals_colours_are_left_out(daemon):
    assert "\x1b[33m" in run(r'logging.warning("\x1b[33mPress CTRL+C\x1b[0m")', "observed")[2]
    assert summary(daemon) == [("logging.root", "warn", "Press CTRL+C")]


def test_an_exception_that_closes_the_app_is_sent_first(daemon):
    assert run("with app: raise KeyError('last')", "observed")[0] == 1
    assert summary(daemon) == [("error.uncaught", "error", "KeyError: 'last'")]


def test_an_exception_is_told_with_its_cause_and_the_apps_own_line_even_from_a_task_group(daemon):
    source = """
async def copy_too_deep():
    import copy, functools
    copy.deepcopy(functools.reduce(lambda inner, _: [inner], range(20), threading.Lock()))

async def main():
    async with asyncio.TaskGroup() as group:
        group.create_task(copy_too_deep())

logging.error("odd", exc_info=type("Odd", (Exception,), {"__cause__": OSError("disk")})())
asyncio.run(main())
"""
    run(source, "observed")
    caused, grouped = logs(daemon)
    assert caused["message"] == "odd: Odd, from OSError: disk"
    assert grouped["message"].startswith("TypeError: cannot pickle")
    assert "copy.py" in grouped["stack"][0] and grouped["stack"][15:] == ["copy_too_deep (<string>:11)"]


def test_it_never_records_its_own_socket(daemon):
    source = """
logging.basicConfig(level=logging.DEBUG)
app.connect()
app.post_event("undeclared")
logging.debug("mine")
app.flush()
"""
    code, _, err = run(source, "observed")
    assert (code, [line.split(":")[1] for line in err.splitlines()]) == (0, ["appduct", "root"])
    assert summary(daemon) == [("logging.root", "debug", "mine")]


@pytest.fixture
def logger(app):
    logger, observing = logging.getLogger("observed"), app.observe()
    logger.propagate, logger.handlers = False, [new_handler()]
    yield logger
    observing.remove()
    logger.filters, logger.handlers = [], []


def new_handler(*filters, level=logging.NOTSET, formatter=None):
    handler = logging.StreamHandler(io.StringIO())
    handler.setLevel(level)
    handler.setFormatter(formatter)
    handler.filters += filters
    return handler


def masked(text):
    return re.sub(r"\d{16}", "****", text)


def mask(record):
    record.msg, record.args = masked(record.getMessage()), ()
    return True


class MaskingFormatter(logging.Formatter):
    def format(self, record):
        return masked(super().format(record))


def messages(daemon, app):
    app.connect()
    assert app.flush()
    return [message for *_, message in summary(daemon)]


CARD = "4242" * 4


def test_it_sees_a_record_as_a_handlers_filters_leave_it_however_late_they_come(daemon, app, logger):
    logger.error("first")
    logger.handlers[0].addFilter(mask)
    logger.error("card %s", CARD)
    assert messages(daemon, app) == ["first", "card ****"]


@pytest.mark.parametrize("masking", ["filter", "formatter"])
@pytest.mark.parametrize("between", ["nothing", "queue", "memory"])
def test_what_the_writing_handler_hides_is_hidden(daemon, app, logger, masking, between):
    last = new_handler(mask) if masking == "filter" else new_handler(formatter=MaskingFormatter())
    listener = QueueListener(queue.SimpleQueue(), last)
    first = {"nothing": last, "queue": QueueHandler(listener.queue), "memory": MemoryHandler(1, target=last)}
    logger.handlers = [first[between]]
    listener.start()
    logger.error("card %s", CARD)
    listener.stop()
    assert messages(daemon, app) == ["card ****"] == last.stream.getvalue().splitlines()


def test_a_formatter_that_hides_an_exceptions_text_is_followed(daemon, app, logger):
    logger.handlers = [new_handler(formatter=MaskingFormatter("%(levelname)s %(message)s"))]
    logger.error("declined", exc_info=ValueError(CARD))
    logger.error("declined", exc_info=ValueError("no funds"))
    assert messages(daemon, app) == ["ERROR declined\nValueError: ****", "declined: ValueError: no funds"]


@pytest.mark.parametrize(
    "handler", [logging.NullHandler(), new_handler(level=logging.CRITICAL), new_handler(lambda record: False)]
)
def test_a_record_that_no_handler_takes_is_not_formatted(daemon, app, logger, handler):
    formatted = []
    logger.handlers = [handler]
    logger.error("%s", type("Costly", (), {"__str__": lambda self: formatted.append(1) or ""})())
    assert (messages(daemon, app), formatted) == ([], [])


def test_each_record_counts_once_with_two_handlers_and_a_frozen_clock(daemon, app, logger, monkeypatch):
    logger.handlers = [new_handler(), new_handler()]
    with monkeypatch.context() as patch:
        patch.setattr(logging, "time", SimpleNamespace(time=lambda: 1.0, time_ns=lambda: 10**9))
        for number in range(3):
            logger.error("line %s", number)
    assert messages(daemon, app) == ["line 0", "line 1", "line 2"]


def test_the_main_threads_exception_is_seen_while_another_thread_goes_on(daemon):
    source = PROGRAM.format("threading.Thread(target=sys.stdin.read).start(); raise KeyError('main')")
    pipes = {"stdin": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([sys.executable, "-c", source, "observed"], **pipes):
        eventually(lambda: daemon.call("sessions.list") and logs(daemon))
    assert summary(daemon) == [("error.uncaught", "error", "KeyError: 'main'")]


def test_it_sees_a_record_as_the_loggers_filters_leave_it(daemon, app, logger):
    app.observe()
    logger.error("before connecting")
    logger.addFilter(lambda record: setattr(record, "args", ("***",)) or "health" not in record.msg)
    logger.error("pin %s", 1234)
    logger.error("health %s", "check")
    app.connect()
    assert app.flush()
    assert [message for *_, message in summary(daemon)] == ["before connecting", "pin ***"]


def test_what_cannot_be_formatted_neither_raises_nor_recurses(daemon, app, logger):
    class Chatty:
        def __str__(self):
            logger.error("again %s", self)
            return "chatty \ud83d"

    logger.handlers = [new_handler()]
    logger.handlers[0].emit = lambda record: None
    app.connect()
    logger.error("%d", "not a number")
    logger.error("%s", Chatty())
    assert app.flush()
    assert summary(daemon) == [("logging.observed", "error", "chatty ?")]


def test_removing_it_restores_the_hooks_and_production_never_has_them(make_app):
    def hooks():
        return threading.excepthook, logging.getLogRecordFactory(), list(logging.lastResort.filters)

    before = hooks()
    make_app(dev=False).observe()
    assert hooks() == before
    observing = make_app().observe()
    assert all(now != then for now, then in zip(hooks(), before, strict=True))
    observing.remove()
    assert hooks() == before


def test_repeats_arrive_on_a_flush_or_by_themselves_and_a_wrong_level_is_reported(daemon, app):
    def total():
        return sum(each.get("count", 1) for each in logs(daemon))

    app.connect()
    for _ in range(1000):
        app.log("info", "same")
    assert app.flush()
    assert (total(), len(logs(daemon)) < 100) == (1000, True)
    app.log("info", "same")
    eventually(lambda: total() == 1001)
    app.log(type("Level", (str,), {})("warn"), "other")
    eventually(lambda: total() == 1002)
    app.log("loud", "same")
    assert [error.type for error in app.errors] == ["invalid_log"]


def test_a_flood_keeps_the_newest_and_every_event(daemon, app):
    app.register_event("tick", "It ticked.")
    app.connect()
    for number in range(20_000):
        app.log("debug", f"{number} {'x' * 200}")
        if number % 100 == 0:
            app.post_event("tick")
    assert app.flush()
    (newest,) = daemon.call("logs.since", last=1)["logs"]
    assert (newest["seq"], newest["message"][:5]) == (20_000, "19999")
    assert len(daemon.call("events.since")["events"]) == 200
    assert not app.errors


def test_a_flood_that_outruns_the_sockets_thread_is_paced(monkeypatch):
    pauses = []
    monkeypatch.setattr("appduct.app.handoff.time", SimpleNamespace(sleep=pauses.append))
    script = SdkScript().handshake(logs_received=0)
    for number in range(10_005):
        script.log("info", str(number))
    script.settle()
    script.log("info", "after it has caught up")
    assert len(pauses) == 5


@pytest.mark.parametrize("before", ["", "logging.getLogger('shop').addHandler(logging.StreamHandler())"])
def test_a_handler_from_before_dictconfig_is_followed(daemon, before):
    source = f"""
import logging.config
{before}
logging.config.dictConfig({{"version": 1, "disable_existing_loggers": False}})
app.observe()
logging.getLogger("shop.cart").warning("low")
"""
    run(source, "plain")
    assert summary(daemon) == [("logging.shop.cart", "warn", "low")]
