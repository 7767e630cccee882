"""Opens a page and waits for its session, for `appduct open` and `appduct_connect`.

The page is opened with a link of its own, so no other tab can be taken for it.
"""

import socket
import time
from urllib.parse import urlsplit

from appduct.control.arguments import build
from appduct.control.channel import Channel
from appduct.pairing.browsers import Browser
from appduct.pairing.links import wait_for_app
from appduct.protocol.contract import LINK_CREATE, AppName, CreateLink, SessionEntry
from appduct.protocol.errors import AppductError
from appduct.protocol.limits import MAX_LINK_TTL_SECONDS
from appduct.protocol.link import page_link
from appduct.protocol.text import quoted

TIMEOUT_MS = 30_000
# How often the wait looks whether the browser is still there.
_LOOK_MS = 500
_LOOPBACK = "localhost", "127.0.0.1", "::1"


def origin_of(url: str) -> str:
    """Raises for what cannot be opened."""
    try:
        parts = urlsplit(url)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        # urlsplit passes over spaces and control characters, which a browser would be given.
        is_web = parts.scheme in ("http", "https") and parts.hostname and url.isprintable() and url[0] != " "
    except ValueError:
        is_web = False
    if not is_web:
        message = f"{quoted(url)} is not an http or https URL, such as http://localhost:5173/."
        raise AppductError("invalid_request", message)
    origin = f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"
    # A browser would show its error page, and never try again. Another host may be behind a proxy.
    if parts.hostname in _LOOPBACK:
        try:
            socket.create_connection((parts.hostname, port), timeout=2).close()
        except OSError:
            raise AppductError(
                "delivery_error", f"Nothing listens at {origin}. Start its dev server."
            ) from None
    return origin


async def open_page(
    channel: Channel,
    kind: type[Browser],
    url: str,
    origin: str,
    alias: str | None,
    timeout_ms: int = TIMEOUT_MS,
) -> tuple[SessionEntry, Browser]:
    # A name lets the page continue the session of one that was opened before and is gone.
    # A link cannot tell which project's page will claim it, so every alias's restrictions hold for it.
    app = AppName(project="/", name=f"{alias or ''} at {origin}"[:512], former_alias="*")
    ttl_seconds = min(timeout_ms // 1000 + 5, MAX_LINK_TTL_SECONDS)
    try:
        wanted = build(CreateLink, transport="web", app=app, alias=alias, ttl_seconds=ttl_seconds)
    except ValueError as error:
        raise AppductError("invalid_request", f"{error}.") from None
    link = await channel.request(LINK_CREATE, wanted)
    browser = kind(page_link(url, link.deep_link_payload))
    try:
        return await _session_of(channel, link.session_id, browser, origin, timeout_ms), browser
    except BaseException:
        browser.close()
        raise


async def _session_of(
    channel: Channel, link_id: str, browser: Browser, origin: str, timeout_ms: int
) -> SessionEntry:
    deadline = time.monotonic() + timeout_ms / 1000
    while time.monotonic() < deadline:
        try:
            return await wait_for_app(channel, link_id, min(_LOOK_MS, timeout_ms))
        except AppductError as error:
            if error.type != "tool_timeout":
                raise
        if failure := browser.failure():
            raise AppductError("delivery_error", failure)
    raise AppductError(
        "tool_timeout",
        f"The page at {origin} was opened, but did not connect within {timeout_ms} ms. Is appduct's plugin "
        "in its dev server? `appduct init` in the project says how to add it. A page that is not on "
        "localhost needs its origin in the daemon's `webOrigins`, and any Content-Security-Policy must allow "
        "ws://127.0.0.1:*.",
    )
