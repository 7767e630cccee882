"""How a failure is printed, and its exit code. A command fails by raising AppductError."""

import sys
from contextlib import suppress

import click
import msgspec
from msgspec import Raw

from appduct.cli.flags import flags
from appduct.cli.options import default_session
from appduct.cli.output import note, note_problems, styler, write_json
from appduct.control.messages import RemoteError, encoded_details
from appduct.control.rawjson import encode
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable, printable_json, quoted

_EXIT_CODES = {
    "assertion_error": 3,
    "usage_error": 64,
    "validation_error": 65,
    "invalid_request": 65,
    "inspection_error": 66,
    "delivery_error": 69,
    "build_error": 69,
    "setup_error": 69,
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
    "no_session": "`appduct sessions wait` waits for an app, `appduct sessions link` pairs "
    "a new one, and `appduct demo --stay` runs a sample.",
    "ambiguous_session": "Put an alias right after the verb, as in `appduct tools ls ALIAS`.",
    "unknown_session": "A word right after the verb selects a session. `appduct sessions ls` lists them.",
    "session_suspended": "The app comes back by itself when it runs. `appduct sessions wait` waits for that.",
    "tool_not_found": "`appduct tools ls` lists the tools.",
    "tool_input_validation_error": "`appduct tools describe NAME` shows what the tool takes.",
    "policy_denied": "`appduct daemon status` shows the policy.",
}


def exit_code(error_type: str) -> int:
    return 72 if error_type.startswith("tool_") else _EXIT_CODES.get(error_type, 1)


def interrupted(message: str = "Interrupted.") -> AppductError:
    return AppductError("interrupted", message)


def report(error: Exception, next_step: str | None = None) -> int:
    if not isinstance(error, AppductError):
        error = AppductError("internal_error", f"{type(error).__name__}: {error}")
    # With nowhere to write, the exit code still tells.
    with suppress(OSError):
        if flags.json:
            body = {"type": Raw(encode(error.type)), "message": Raw(encode(error.message))}
            if details := encoded_details(error):
                body["details"] = Raw(details)
            if error.problems:
                body["problems"] = Raw(msgspec.json.encode(error.problems))
            write_json(msgspec.json.encode({"ok": False, "error": body}))
        else:
            note("\n".join(_lines(error, next_step or _next_step(error.type))))
            note_problems(error.problems)
    return exit_code(error.type)


def report_usage(error: click.UsageError) -> int:
    path = error.ctx.command_path if error.ctx else "appduct"
    if isinstance(error, click.exceptions.NoArgsIsHelpError):
        return report(AppductError("usage_error", "Missing command."), f"\n{error.format_message()}")
    return report(AppductError("usage_error", error.format_message()), f"Try `{path} --help`.")


def _next_step(error_type: str) -> str | None:
    if error_type == "unknown_session" and flags.selector is None and (default := default_session()):
        return f"APPDUCT_SESSION is {quoted(default)}. `appduct sessions ls` lists the sessions."
    return _NEXT_STEPS.get(error_type)


def _lines(error: AppductError, next_step: str | None) -> list[str]:
    # Only our own messages may run over several lines: an app's could forge one.
    is_remote = isinstance(error, RemoteError)
    first, *lines = map(printable, [error.message] if is_remote else error.message.split("\n"))
    if is_remote and error.type.startswith(("tool_", "interrupted")) and (details := encoded_details(error)):
        lines.append(f"Details: {printable_json(details).decode()}")
    label = styler("red", stream=sys.stderr, bold=True)(f"{printable(error.type)}:")
    return [f"{label} {first}", *lines, *([next_step] if next_step else [])]
