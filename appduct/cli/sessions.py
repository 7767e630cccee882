"""`appduct sessions`"""

import json
from typing import Any

import click

from appduct.cli.groups import LazyGroup, examples
from appduct.cli.output import succeed, table
from appduct.cli.remote import read, request


@click.group(
    "sessions",
    cls=LazyGroup,
    modules={"link": "link"},
    epilog=examples("appduct sessions link --qr --wait", "appduct sessions ls"),
)
def command() -> None:
    """Pair apps, and list or end their sessions."""


@command.command("ls", epilog=examples("appduct sessions ls"))
def list_sessions() -> None:
    """List the sessions.

    Other commands take a session's alias or id as their SELECTOR.
    """
    sessions = read("sessions.list")
    succeed(sessions, lambda: _session_table(json.loads(sessions)))


@command.command(epilog=examples("appduct sessions revoke pixel-8"))
@click.argument("selector", required=False)
def revoke(selector: str | None) -> None:
    """End a session, or withdraw an unused link.

    The app is disconnected, and needs a new link to come back.
    """
    succeed(request("sessions.revoke", {"selector": selector}), "Revoked.")


def _session_table(sessions: list[dict[str, Any]]) -> str:
    if not sessions:
        return "No sessions. Pair an app with `appduct sessions link`, or run `appduct demo --stay`."
    return table([["ALIAS", "STATE", "TOOLS", "CURSOR", "ID", "DEVICE"], *map(_row, sessions)])


def _row(session: dict[str, Any]) -> list[str]:
    reason = session.get("suspendReason")
    return [
        session["alias"],
        f"{session['state']} ({reason})" if reason else session["state"],
        str(session["toolCount"]),
        str(session["latestSeq"]),
        session["sessionId"],
        " ".join(filter(None, map(session["device"].get, ("manufacturer", "model", "os")))),
    ]
