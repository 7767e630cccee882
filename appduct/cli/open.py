"""`appduct open`"""

from contextlib import closing, suppress

import click

from appduct.cli.flags import channel, flags
from appduct.cli.options import examples, param
from appduct.cli.output import note, succeed
from appduct.control.channel import run_blocking
from appduct.protocol.contract import WaitForSession
from appduct.protocol.errors import AppductError
from appduct.system.foreground import end_as_on_ctrl_c


@click.command(
    epilog=examples("appduct open http://localhost:5173/", "appduct open http://localhost:5173/ --headless")
)
@click.argument("url")
@click.option(
    "--headless", is_flag=True, help="In a browser with no window, which runs until this is stopped."
)
@click.option("--alias", metavar="NAME", help="The session's alias. Default: web.")
@param(
    WaitForSession,
    "timeout_ms",
    "How long the page has to connect. Default: 30000.",
    "--timeout",
    metavar="MS",
)
def open(url: str, headless: bool, alias: str | None, timeout_ms: int | None) -> None:
    """Open a page, and wait for its session.

    --headless takes the browser in APPDUCT_BROWSER, or else Chromium, Chrome, Edge or Firefox.
    """
    from appduct.pairing.browsers import Headless, Window
    from appduct.pairing.pages import TIMEOUT_MS, open_page, origin_of

    origin, kind = origin_of(url), Headless if headless else Window
    session, browser = run_blocking(open_page(channel(), kind, url, origin, alias, timeout_ms or TIMEOUT_MS))
    with closing(browser), suppress(KeyboardInterrupt):
        end_as_on_ctrl_c()
        text = f"Opened as {session.alias}. Next: `appduct tools call {session.alias} screen`."
        succeed({"sessionId": session.session_id, "alias": session.alias}, text)
        if isinstance(browser, Headless):
            if not flags.json:
                note("The browser is running. Ctrl-C stops it.")
            browser.wait()
            raise AppductError("delivery_error", browser.failure() or "")
