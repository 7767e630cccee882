"""`appduct sessions`"""

import click
from msgspec.json import encode

from appduct.cli.flags import channel, read, request
from appduct.cli.link import link
from appduct.cli.options import examples, param, selector
from appduct.cli.output import succeed
from appduct.cli.tables import table
from appduct.control.arguments import build
from appduct.control.channel import run_blocking
from appduct.control.messages import members
from appduct.control.retrying import wait_for_session
from appduct.protocol import contract
from appduct.protocol.contract import PairingEntry, PeerEntry, SessionEntry, WaitForSession
from appduct.protocol.text import printable

_NO_SESSIONS = (
    "No sessions. Start the app. `appduct init` connects a web or React Native project, "
    "`appduct sessions link` pairs any other app, and `appduct demo --stay` runs a sample."
)


@click.group(epilog=examples("appduct sessions link --qr --wait", "appduct sessions ls"))
def sessions() -> None:
    """Pair apps, and list, await or end their sessions."""


sessions.add_command(link)


@sessions.command("ls", epilog=examples("appduct sessions ls", "appduct sessions ls --all"))
@click.option(
    "--all", "with_all", is_flag=True, help="Also the pairings that have no session, and allowed devices."
)
def list_sessions(with_all: bool) -> None:
    """List the sessions.

    Other commands take a session's alias or id as their SELECTOR.
    """
    entries = read(contract.SESSIONS_LIST)
    pairings = read(contract.PAIRINGS_LIST) if with_all else []
    peers = [peer for peer in read(contract.PEERS_LIST) if with_all or peer.state == "waiting"]
    paired = [{**members(pairing), "state": "paired"} for pairing in pairings]
    succeed(
        encode([*entries, *paired, *peers] if with_all else entries),
        lambda: _listing(entries, pairings, peers),
    )


@sessions.command(epilog=examples("appduct sessions wait", "appduct sessions wait api --timeout 60000"))
@selector
@param(WaitForSession, "timeout_ms", "Default: 30000. At most 1500000.", "--timeout", metavar="MS")
def wait(**params: object) -> None:
    """Wait until an app is connected, and has its tools.

    SELECTOR may be an alias that no session has yet. Without one, any app will do.
    """
    entry = run_blocking(wait_for_session(channel(), build(WaitForSession, may_be_new=True, **params)))
    succeed(encode(entry), f"{entry.alias} is ready. Next: `appduct tools ls {entry.alias}`.")


@sessions.command(epilog=examples("appduct sessions allow", "appduct sessions allow 192.168.1.23"))
@click.argument("peer", required=False)
def allow(peer: str | None) -> None:
    """Let a device on the network connect through the project's dev server.

    PEER is its address, from `sessions ls`. It is needed only when several devices wait.
    """
    allowed = request(contract.PEERS_ALLOW, peer=peer)
    lines = [printable(f"Allowed {entry.peer}, for {entry.project}.") for entry in allowed]
    succeed(encode(allowed), "\n".join([*lines, "The app connects by itself."]))


@sessions.command(epilog=examples("appduct sessions prune"))
def prune() -> None:
    """End the sessions whose apps are away.

    Their unread events go with them. Their pairings are kept, so the apps can come back with no new link.
    """
    ended = request(contract.SESSIONS_PRUNE)
    succeed(
        encode(ended), f"Ended {', '.join(each.alias for each in ended)}." if ended else "No app is away."
    )


@sessions.command(epilog=examples("appduct sessions revoke pixel-8"))
@selector
def revoke(selector: str | None) -> None:
    """End a session and its pairing.

    The app is disconnected, and one that was paired by a link needs a new one. SELECTOR may also be
    an unused link's id, or a pairing or an allowed device from `sessions ls --all`.
    """
    succeed(encode(request(contract.SESSIONS_REVOKE, selector=selector)), "Revoked.")


def _listing(entries: list[SessionEntry], pairings: list[PairingEntry], peers: list[PeerEntry]) -> str:
    rows = [*map(_session_row, entries), *map(_pairing_row, pairings)]
    heading = ["ALIAS", "STATE", "TOOLS", "CURSOR", "ID", "RUN", "DEVICE"]
    # An alias selects a session as well as its id does, but a pairing may share one.
    spare = None if pairings else heading.index("ID")
    listed = table([heading, *rows], has_heading=True, spare=spare) if rows else _NO_SESSIONS
    return "\n".join([listed, *map(_peer_line, peers)])


def _session_row(entry: SessionEntry) -> list[str]:
    state = f"{entry.state} ({entry.suspend_reason})" if entry.suspend_reason else entry.state
    counts = str(entry.tool_count), str(entry.latest_seq)
    return [entry.alias, state, *counts, entry.session_id, str(entry.run), _device(entry.device)]


def _pairing_row(entry: PairingEntry) -> list[str]:
    state = f"paired (until {entry.expires_at[:10]})"
    return [entry.alias, state, "-", "-", entry.session_id, "-", _device(entry.device)]


def _device(device: dict[str, str]) -> str:
    return " ".join(filter(None, map(device.get, ("manufacturer", "model", "os"))))


def _peer_line(entry: PeerEntry) -> str:
    if entry.state == "allowed":
        return printable(f"A device at {entry.peer} is allowed for {entry.project}.")
    advice = f"If it is yours: `appduct sessions allow {entry.peer}`."
    return printable(f"A device at {entry.peer} waits to join {entry.project}. {advice}")
