"""How a failure is printed, and its exit code. A command fails by raising AppductError."""

import sys

import click

from appduct.cli.flags import flags
from appduct.cli.output import encode, json_line, note, styler, write_json
from appduct.control.messages import RemoteError
from appduct.control.rawjson import encode_object
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable

_EXIT_CODES = {
    "assertion_error": 3,
    "usage_error": 64,
    "validation_error": 65,
    "invalid_request": 65,
    "inspection_error": 66,
    "connection_error": 70,
    "no_session": 71,
    "ambiguous_session": 71,
    "unknown_session": 71,
    "session_not_active": 71,
    "session_suspended": 71,
    "policy_denied": 77,
    "interrupted": 130,
}

_NEXT_STEPS = {
    "no_session": "Pair an app with `appduct sessions link`, or try the shop of `appduct demo --stay`.",
    "ambiguous_session": "Put an alias right after the verb, as in `appduct tools ls ALIAS`.",
    "unknown_session": "`appduct sessions ls` lists the sessions.",
    "session_suspended": "Bring the app to the foreground, and try again.",
    "tool_not_found": "`appduct tools ls` lists the tools.",
    "tool_input_validation_error": "`appduct tools describe NAME` shows what the tool takes.",
    "policy_denied": "`appduct daemon status` shows the policy.",
}


def exit_code(error_type: str) -> int:
    return 72 if error_type.startswith("tool_") else _EXIT_CODES.get(error_type, 1)


def interrupted(message: str = "Interrupted.") -> AppductError:
    return AppductError("interrupted", message)


def report(error: Exception) -> int:
    if not isinstance(error, AppductError):
        error = AppductError("internal_error", f"{type(error).__name__}: {error}")
    details = error.details_json if isinstance(error, RemoteError) else _encoded(error.details)
    if flags.json:
        body = encode_object({"type": error.type, "message": error.message, "details": details})
        write_json(b'{"ok":false,"error":%b}' % body)
        return exit_code(error.type)
    # Only our own messages may run over several lines: an app's could forge one.
    lines = [error.message] if isinstance(error, RemoteError) else error.message.split("\n")
    label = styler("red", stream=sys.stderr, bold=True)(f"{printable(error.type)}:")
    note(f"{label} " + "\n".join(map(printable, lines)))
    if details and isinstance(error, RemoteError) and error.type.startswith("tool_"):
        note(f"Details: {json_line(details).decode()}")
    if error.type in _NEXT_STEPS:
        note(_NEXT_STEPS[error.type])
    return exit_code(error.type)


def report_usage(error: click.UsageError) -> int:
    path = error.ctx.command_path if error.ctx else "appduct"
    message = error.format_message()
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        if not flags.json:
            note(message)
            return exit_code("usage_error")
        message = "Missing command."
    code = report(AppductError("usage_error", message))
    if not flags.json:
        note(f"Try `{path} --help`.")
    return code


def _encoded(details: object) -> bytes | None:
    return None if details is None else encode(details)
