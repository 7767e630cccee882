"""`appduct daemon`, and `appduct config` and `appduct keygen` for its files."""

import os
from contextlib import suppress

import click
from msgspec.structs import asdict

from appduct.cli.flags import locator, request
from appduct.cli.options import examples, not_empty
from appduct.cli.output import succeed
from appduct.cli.tables import table
from appduct.control.messages import NoDaemon
from appduct.control.rawjson import encode
from appduct.protocol.contract import DAEMON_HEALTH, DAEMON_RELOAD, DAEMON_STATUS, ConfigChanges, Status
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable


@click.group(epilog=examples("appduct daemon status", "appduct daemon restart"))
def daemon() -> None:
    """Run, stop and inspect the daemon.

    Other commands start a daemon when there is none.
    """


@daemon.command(epilog=examples("appduct daemon run --state-dir /var/lib/appduct"))
def run() -> None:
    """Run the daemon in the foreground.

    It takes over from a daemon that was started on demand, and exits with 0 on SIGTERM or Ctrl-C.
    """
    from appduct.daemon.run import run_foreground

    run_foreground(locator().state)


@daemon.command(epilog=examples("appduct daemon start"))
def start() -> None:
    """Start the daemon in the background, unless one is running."""
    _start()


@daemon.command(epilog=examples("appduct daemon stop"))
def stop() -> None:
    """Stop the daemon. Its sessions are kept for the next one."""
    if unsaved := locator().stop_daemon():
        raise AppductError("internal_error", f"The daemon has stopped. {unsaved}")
    succeed({"daemon": {"ok": True, "method": "rpc"}}, "The daemon has stopped.")


@daemon.command(epilog=examples("appduct daemon restart"))
def restart() -> None:
    """Stop the daemon and start a new one.

    This applies an upgrade, a new key or any change to config.json. Apps come back by themselves,
    unless the key has changed.
    """
    from appduct.daemon.preflight import check_start
    from appduct.daemon.process import load_config

    running = locator()
    if not running.foreign_socket:
        # A mistake in the config must not cost the daemon that works.
        check_start(running.state, load_config(running.state))
    unsaved = ""
    with suppress(NoDaemon):
        unsaved = running.stop_daemon()
    if unsaved:
        request(DAEMON_STATUS)
        raise AppductError("internal_error", f"The daemon has restarted. {unsaved}")
    _start()


@daemon.command(epilog=examples("appduct daemon reload"))
def reload() -> None:
    """Apply a changed config.json, with no restart.

    It names any change that does need one. A bad file leaves the running config in force.
    """
    changes = request(DAEMON_RELOAD, start=False)
    applied = f"Applied: {', '.join(changes.reloadable)}." if changes.reloadable else "Nothing to apply."
    data = {"applied": changes.reloadable, "needs_restart": changes.needs_restart}
    succeed(data, " ".join([applied, *_restart_remark(changes)]))


@daemon.command(epilog=examples("appduct daemon status --json", "appduct daemon status --check"))
@click.option("--check", is_flag=True, help="Fail if the daemon cannot write its store or its audit log.")
def status(check: bool) -> None:
    """Show the running daemon. This never starts one."""
    if check and (problems := request(DAEMON_HEALTH, start=False).problems):
        raise AppductError("internal_error", " ".join(problems), {"problems": problems})
    found = request(DAEMON_STATUS, start=False)
    about = _pick(found, "version", "pid", "started_at", "wss_port", "web_port", "pinned_keys")
    about |= {"session_count": len(found.sessions), "pending_links": found.pending_links}
    files = {"audit": asdict(found.audit), "store": asdict(found.store), "unapplied": asdict(found.unapplied)}
    succeed(
        {"daemon": about, "policy": found.policy, "must_pair_again": found.must_pair_again, **files},
        lambda: "\n".join([_status_table(found), *_status_remarks(found)]),
    )


def _start() -> None:
    found = request(DAEMON_STATUS)
    text = f"The daemon is running, with pid {found.pid}, on port {found.wss_port}."
    remarks = _key_remark(found)
    returning = [each for each in found.sessions if each.suspend_reason == "daemon_restart"]
    if any(session.alias not in found.must_pair_again for session in returning):
        remarks.append(
            f"{'Other apps' if remarks else 'Apps'} that are still running reconnect by themselves."
        )
    about = _pick(found, "pid", "wss_port", "started_at", *["must_pair_again"] * bool(found.must_pair_again))
    succeed({"daemon": about}, " ".join([text, *remarks]))


def _key_remark(found: Status) -> list[str]:
    aliases = ", ".join(found.must_pair_again)
    remark = f"The key has changed, so these must pair again, or be given the new pin: {aliases}."
    return [remark] if aliases else []


def _restart_remark(changes: ConfigChanges) -> list[str]:
    keys = ", ".join(changes.needs_restart)
    return [f"Changed, and not applied until a restart: {keys}."] if keys else []


def _status_remarks(found: Status) -> list[str]:
    changes = found.unapplied
    remarks = [f"{printable(changes.error)} The running config is as it was."] if changes.error else []
    if changes.reloadable:
        remarks.append(
            f"Changed, and not applied until `appduct daemon reload`: {', '.join(changes.reloadable)}."
        )
    return [*remarks, *_restart_remark(changes), *_key_remark(found)]


def _pick(found: Status, *fields: str) -> dict[str, object]:
    return {field: getattr(found, field) for field in fields}


def _status_table(found: Status) -> str:
    audit, store = found.audit, found.store
    failures = f"{audit.failed_writes} audit writes, {audit.failed_prunes} audit prunes"
    return table(
        [
            ["Version", found.version],
            ["Process", f"{found.pid}, started {found.started_at}"],
            ["Ports", f"{found.wss_port} for apps, {found.web_port} for pages"],
            ["Pin", ", ".join(found.pinned_keys)],
            ["Sessions", str(len(found.sessions))],
            ["Unused links", str(found.pending_links)],
            ["Policy", encode(found.policy).decode()],
            ["Audit", f"{audit.path}: {audit.bytes} bytes, kept for {audit.retention_days} days"],
            ["Store", store.path],
            ["Failures", f"{failures}, {store.failed_writes} store writes"],
        ]
    )


@click.group(epilog=examples("appduct config check"))
def config() -> None:
    """Check the daemon's config."""


@config.command(epilog=examples("appduct config check", "appduct config check staged/config.json"))
@click.argument("file", type=click.Path(readable=False), required=False, callback=not_empty)
def check(file: str | None) -> None:
    """Check a config file, with no daemon.

    FILE is the state directory's config.json by default. That one's paths, key and address are checked too.
    """
    from appduct.daemon.preflight import check_group, check_start
    from appduct.daemon.process import read_config_file

    path = file or locator().state.file("config.json")
    if file and not os.path.exists(file):
        raise AppductError("validation_error", f"{file} does not exist.")
    written = read_config_file(path)
    if file:
        check_group(written, is_for_this_user=False)
    else:
        check_start(locator().state, written)
    verdict = "is valid" if os.path.exists(path) else "does not exist, so the defaults apply"
    succeed({"path": path, "valid": True}, f"{printable(path)} {verdict}.")


@click.command(epilog=examples("appduct keygen --out team-key.pem"))
@click.option(
    "--out",
    type=click.Path(readable=False),
    metavar="FILE",
    callback=not_empty,
    help="Default: the key that this state directory's daemon uses.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def keygen(out: str | None, force: bool) -> None:
    """Make a key for the daemon, and print its pin.

    An app that is built with the pin trusts only a daemon that has this key.
    """
    from appduct.protocol.pins import pin_of
    from appduct.state.keys import write_new_key

    path = os.path.abspath(os.path.expanduser(out)) if out else _daemons_key_path()
    try:
        pin = pin_of(write_new_key(path, overwrite=force).public_key())
    except FileExistsError:
        raise click.UsageError(
            f"{path} exists. --force replaces it, and apps that pin it can then no longer connect."
        ) from None
    except OSError as error:
        raise AppductError("validation_error", f"{path} cannot be written: {error.strerror}.") from None
    advice = (
        "For a daemon to use it, set `keyPath` in its config.json."
        if out
        else "A daemon that is running keeps its old key until `appduct daemon restart`."
    )
    succeed({"path": path, "pin": pin}, f"{table([['Key', path], ['Pin', pin]])}\n{advice}")


def _daemons_key_path() -> str:
    state, foreign = locator().state, locator().foreign_socket
    if foreign and os.path.abspath(foreign) != state.last_socket_path():
        raise click.UsageError(
            f"APPDUCT_SOCKET is set, and that daemon would not use a key in {state.path}. "
            "Give --out FILE, or unset it and name the daemon's own directory with --state-dir."
        )
    state.create()
    configured = state.read_config().get("keyPath")
    return state.resolve(configured if isinstance(configured, str) else "key.pem")
