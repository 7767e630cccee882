"""Runs the inspector in the foreground, for `appduct ui`."""

import signal
import sys
from collections.abc import Callable
from typing import Any

from twisted.logger import (
    FilteringLogObserver,
    LogLevel,
    LogLevelFilterPredicate,
    globalLogBeginner,
    textFileLogObserver,
)
from twisted.python.failure import Failure

from appduct.control.locator import Locator
from appduct.inspector.service import InspectorService
from appduct.system.foreground import HANG_UP


def run_inspector(locator: Locator, port: int, on_ready: Callable[[InspectorService], None]) -> None:
    """Returns after Ctrl-C, SIGTERM or a hang-up, and raises what `on_ready` raised."""
    from twisted.internet import reactor as installed

    reactor: Any = installed
    errors = FilteringLogObserver(textFileLogObserver(sys.stderr), [LogLevelFilterPredicate(LogLevel.error)])
    globalLogBeginner.beginLoggingTo([errors], redirectStandardIO=False)
    service = InspectorService(reactor, locator, port)
    service.startService()
    failures: list[Failure] = []

    def give_up(failure: Failure) -> None:
        failures.append(failure)
        reactor.stop()

    service.ready.addCallback(lambda _: on_ready(service)).addErrback(give_up)
    if signal.getsignal(HANG_UP) == signal.SIG_DFL:
        signal.signal(HANG_UP, lambda *_: reactor.callFromThread(reactor.stop))
    reactor.addSystemEventTrigger("before", "shutdown", service.stopService)
    reactor.run()
    if failures:
        failures[0].raiseException()
