"""`appduct demo`"""

import os
import queue
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import TYPE_CHECKING

import click

from appduct.cli.flags import flags, locator, request
from appduct.cli.options import examples
from appduct.cli.output import say, styler, succeed
from appduct.control.locator import Locator
from appduct.control.messages import NoDaemon
from appduct.control.rawjson import encode
from appduct.protocol.contract import SESSIONS_REVOKE
from appduct.protocol.errors import AppductError
from appduct.state.directory import write_private
from appduct.system import is_locked
from appduct.system.foreground import WAIT_STEP_SECONDS, end_as_on_ctrl_c
from appduct.system.terminal import shell_word

if TYPE_CHECKING:
    from appduct.app import App

_CONFIG = {"wssPort": 0, "wssHost": "127.0.0.1", "advertisedIp": "127.0.0.1"}
_STEPS = [
    ("The shop has connected to the daemon.", "sessions ls"),
    ("It has registered tools,", "tools ls"),
    ("and declared the events that it posts.", "events ls"),
    ("Call a tool.", "tools call add_item sku=B2 quantity=2"),
    ("A checkout ends after its call, so wait for the event.", "tools call checkout --wait-for 'checkout_*'"),
    ("The daemon keeps events, to be read from a cursor.", "events since 0"),
]


@click.command(epilog=examples("appduct demo", "appduct demo --stay"))
@click.option("--stay", is_flag=True, help="Keep the shop connected to your own daemon, until Ctrl-C.")
def demo(stay: bool) -> None:
    """Try appduct on a small shop.

    This runs a few commands against the shop, with a daemon of its own that it removes afterwards.
    """
    end_as_on_ctrl_c()
    if stay:
        _stay()
    else:
        _tour()


def _tour() -> None:
    from appduct.app.shop import build_shop

    bold, dim = styler(bold=True), styler(dim=True)
    steps = []
    with _throwaway_state_dir() as state_dir, build_shop() as shop:
        _connect(shop, state_dir)
        for remark, words in _STEPS:
            if flags.json:
                steps.append({"command": f"appduct {words}", "output": _run(words, state_dir)})
            else:
                say(f"{dim(f'# {remark}')}\n{bold(f'$ appduct {words}')}")
                say(_run(words, state_dir))
    succeed({"steps": steps}, "To try the shop yourself, or with an agent, run `appduct demo --stay`.")


def _stay() -> None:
    from appduct.app import State
    from appduct.app.shop import build_shop

    endings: queue.SimpleQueue[str] = queue.SimpleQueue()

    def note_ending(state: State, reason: str | None) -> None:
        if state is State.CLOSED:
            endings.put(reason or "closed")

    with build_shop() as shop:
        shop.on_state(note_ending)
        _connect(shop, flags.state_dir)
        try:
            succeed({"sessionId": shop.session_id, "alias": shop.alias}, _invitation(shop.alias))
            while True:
                with suppress(queue.Empty):
                    reason = endings.get(timeout=WAIT_STEP_SECONDS)
                    raise AppductError("unknown_session", f"The shop's session has ended: {reason}.")
        except KeyboardInterrupt:
            pass
    # Left suspended, the session would stand in the way of the user's own app.
    with suppress(AppductError):
        request(SESSIONS_REVOKE, selector=shop.session_id, start=False)


def _connect(shop: "App", state_dir: str | None) -> None:
    """Any other app goes on without a daemon, but the demo has nothing to show."""
    if os.environ.get("APPDUCT") == "off":
        raise AppductError("usage_error", "APPDUCT=off keeps the shop from connecting. Unset it.")
    with closing(Locator(state_dir).connect()):
        shop.connect(state_dir=state_dir)
    if not shop.flush():
        raise AppductError("connection_error", "The shop could not connect to the daemon.")


def _invitation(alias: str | None) -> str:
    where = f" --state-dir {shell_word(locator().state.path)}" if flags.state_dir else ""
    return "\n".join(
        [
            f"The shop is connected as {alias}. Ctrl-C ends it. In another terminal, try:",
            *(f"  appduct{where} {words}" for _, words in _STEPS[1:]),
        ]
    )


@contextmanager
def _throwaway_state_dir() -> Iterator[str]:
    os.environ.pop("APPDUCT_SOCKET", None)
    os.environ.pop("APPDUCT_SESSION", None)
    with tempfile.TemporaryDirectory(prefix="appduct-") as path:
        write_private(os.path.join(path, "config.json"), encode(_CONFIG))
        try:
            yield path
        finally:
            throwaway = Locator(path)
            # After an early Ctrl-C the daemon may still be starting, and not answer yet.
            while is_locked(throwaway.state.path):
                with suppress(NoDaemon):
                    throwaway.stop_daemon()
                time.sleep(0.01)


def _run(words: str, state_dir: str) -> str:
    """Returns the output, unless that went straight to the terminal, whose width it then fits."""
    command = [sys.executable, "-P", "-m", "appduct", *shlex.split(words), *["--no-color"] * flags.no_color]
    # A command that outlived an interrupted demo would otherwise start a daemon of its own.
    env = os.environ | {"APPDUCT_SOCKET": os.path.join(state_dir, "daemon.sock")}
    out = None if sys.stdout.isatty() and not flags.json else subprocess.PIPE
    done = subprocess.run(
        command, env=env, stdin=subprocess.DEVNULL, stdout=out, stderr=subprocess.PIPE, encoding="utf-8"
    )
    if done.returncode:
        raise AppductError("internal_error", f"`appduct {words}` failed. {done.stderr.strip()}")
    return done.stdout or ""
