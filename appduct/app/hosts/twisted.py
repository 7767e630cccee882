"""`twisted.logger`'s warnings and failures, on its global publisher."""

import logging
from contextlib import suppress
from functools import partial
from typing import Any

from appduct.app import recording
from appduct.app.stacks import describe_with_causes, frame_line, innermost
from appduct.protocol.contract import LogLevel
from appduct.protocol.limits import MAX_STACK_FRAMES

_LEVELS: dict[str, LogLevel] = {"warn": "warn", "error": "error", "critical": "error"}


def observe(logger: Any) -> None:
    logger.globalLogPublisher.addObserver(partial(_on_event, logger))


def _on_event(logger: Any, event: dict[str, Any]) -> None:
    # Twisted would log an observer's exception, which would change the program's output.
    with suppress(Exception):
        level = _LEVELS.get(event["log_level"].name)
        # `log_io` is a line that was printed.
        if level and recording.recorders and "log_io" not in event:
            message, stack = logger.formatEvent(event).strip(), []
            if failure := event.get("log_failure"):
                message = ": ".join(filter(None, [message, describe_with_causes(failure.value)]))
                stack = innermost([frame_line(*frame[:3]) for frame in failure.frames], MAX_STACK_FRAMES)
            for recorder in recording.recorders:
                recorder.record(f"logging.{event.get('log_namespace', 'twisted')}", level, message, stack)


def is_passed_on(record: logging.LogRecord) -> bool:
    """Whether this is Twisted's copy, for `logging`, of an event that is recorded here."""
    return record.levelno >= logging.WARNING and type(record.msg).__module__.startswith("twisted.logger")
