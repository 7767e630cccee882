"""One test's page as a session.

The page asks its test for a link each time it connects. Every link names the same app, by an alias that
only this test knows, so reloads and other origins continue one session, and no other page can join it.
"""

import asyncio
import secrets
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, Self

import pytest

from appduct.client.async_client import AsyncClient
from appduct.client.blocking_client import finish
from appduct.client.expecting import Place
from appduct.client.failure_report import Watch
from appduct.client.playwright.dispatcher import keeping_playwright_going, on_the_page
from appduct.client.results import Session, plain_errors
from appduct.client.stash import DESCRIBERS
from appduct.control import retrying
from appduct.control.asyncio_channel import AsyncioChannel
from appduct.control.channel import BlockingChannel, Channel, Work
from appduct.control.locator import Locator
from appduct.control.messages import OnNotice
from appduct.protocol import contract
from appduct.protocol.contract import Method, P, R
from appduct.protocol.errors import AppductError, NoSessionError

_LINK_FUNCTION = "__APPDUCT_TEST_LINK__"
_LINK_SECONDS = 30
# True once the daemon has all that the page has posted. Unlike `evaluate`, a wait for it can time out.
_DELIVERED = "async () => (await window.__APPDUCT__?.delivered?.(), true)"
_DELIVERY_MS = 5000
_CONNECT_MS = 10_000
_NEVER_TRIED = "No live SDK has started in it: open the app with `page.goto`, in a development build."
_TRIED = (
    "It tried: an origin other than localhost must be in the daemon's `webOrigins`, "
    "and a Content-Security-Policy must allow ws://127.0.0.1:*."
)

__tracebackhide__ = True


class _PageChannel:
    """Lets no request run ahead of the page: of its first connection, or of what it has posted."""

    def __init__(self, channel: Channel, page: "_PageSession") -> None:
        self.locator = channel.locator
        self.session_id: str | None = None
        self._channel, self._page = channel, page

    async def request(
        self,
        method: Method[P, R],
        params: P | None = None,
        on_notice: OnNotice | None = None,
        start: bool = True,
    ) -> R:
        if self.session_id is None:
            if not await self.has_session():
                await self._await_session()
        elif method is not contract.EVENTS_WAIT:
            await self._page.deliver()
        return await self._channel.request(method, params, on_notice, start)

    async def has_session(self) -> bool:
        """A page that has come and gone has one too."""
        if self.session_id is None:
            await self._page.deliver()
            with suppress(NoSessionError), plain_errors():
                selecting = contract.Selecting(selector=self._page.alias)
                self.session_id = (
                    await retrying.read(self._channel, contract.SESSIONS_DESCRIBE, selecting)
                ).session_id
        return self.session_id is not None

    async def sleep(self, seconds: float) -> None:
        await self._channel.sleep(seconds)

    def in_background(self, work: Work) -> Callable[[], object]:
        return self._channel.in_background(work)

    def close(self) -> None:
        self._channel.close()

    async def _await_session(self) -> None:
        wait = contract.WaitForSession(selector=self._page.alias, may_be_new=True, timeout_ms=_CONNECT_MS)
        try:
            self.session_id = (await retrying.wait_for_session(self._channel, wait)).session_id
        except AppductError as error:
            if error.type != "tool_timeout":
                raise
            cause = _TRIED if self._page.was_asked else _NEVER_TRIED
            message = f"The test's page did not connect within {_CONNECT_MS} ms. {cause}"
            raise AppductError("no_session", message) from None
        await self._page.deliver()


class _PageClient(AsyncClient):
    """It exists before its session does. Until then, the alias stands for the id."""

    _channel: _PageChannel

    async def _now(self) -> Place:
        return await super()._now() if await self._channel.has_session() else Place(0, 0)

    @property
    def session_id(self) -> str:
        return self._channel.session_id or self.alias


class _PageSession:
    def __init__(self, request: pytest.FixtureRequest, channel: Channel) -> None:
        self.alias = alias = f"test-{secrets.token_hex(6)}"
        self._page: Any = None
        self._app = contract.AppName(project=str(request.config.rootpath), name=alias)
        start = Session(alias, alias, "suspended", {}, "", "", None, None, 0, 0)
        # Apart from the client's, which the test may close.
        self._links = BlockingChannel(channel.locator)
        self._link_ids: list[str] = []
        self.client = _PageClient(_PageChannel(channel, self), start, for_a_test=True)
        self._describers = request.node.stash.setdefault(DESCRIBERS, [])

    @property
    def was_asked(self) -> bool:
        """Whether the page has ever tried to connect."""
        return bool(self._link_ids)

    def __enter__(self) -> Self:
        # A failure to start the daemon belongs in the test's report. The page would only retry.
        with plain_errors():
            finish(self._links.request(contract.DAEMON_HELLO))
            self._watch = Watch(self._links.locator, self.alias)
        self._describers.append(self._describe)
        return self

    def __exit__(self, *_: object) -> None:
        self._describers.remove(self._describe)
        self.client.close()
        with closing(self._links):
            for link_id in self._link_ids:
                with suppress(AppductError):
                    selecting = contract.Selecting(selector=link_id)
                    finish(self._links.request(contract.SESSIONS_REVOKE, selecting, start=False))

    def _new_link(self) -> str | None:
        wanted = contract.CreateLink(
            transport="web", ttl_seconds=_LINK_SECONDS, alias=self._app.name, app=self._app
        )
        # Given no link, the page asks again. That must not undo a `daemon stop`.
        with suppress(AppductError):
            link = finish(self._links.request(contract.LINK_CREATE, wanted, start=False))
            self._link_ids.append(link.session_id)
            return link.deep_link_payload
        return None

    async def deliver(self) -> None:
        """It gives up on a page that is closed or stuck. The daemon then tells what may be missing."""
        raise NotImplementedError

    def _deliver_blocking(self) -> None:
        raise NotImplementedError

    def _describe(self, *, only_uncaught: bool = False, page_at: Path | None = None) -> str:
        if self._page:
            self._deliver_blocking()
        if self.was_asked or only_uncaught:
            return self._watch.describe(only_uncaught=only_uncaught, page_at=page_at)
        return f"The page never connected. {_NEVER_TRIED}"


class SyncPage(_PageSession):
    def __init__(self, request: pytest.FixtureRequest) -> None:
        super().__init__(request, BlockingChannel(Locator(), keeping_playwright_going(lambda: self._page)))
        self._thread = threading.current_thread()

    def give_to(self, page: Any) -> None:
        if page is not self._page:
            self._page = page
            page.expose_function(_LINK_FUNCTION, lambda: self._new_link())

    async def deliver(self) -> None:
        self._deliver_blocking()

    def _deliver_blocking(self) -> None:
        on_the_page(
            self._page, self._thread, lambda page: page.wait_for_function(_DELIVERED, timeout=_DELIVERY_MS)
        )


class AsyncPage(_PageSession):
    def __init__(self, request: pytest.FixtureRequest) -> None:
        super().__init__(request, AsyncioChannel(Locator()))

    async def give_to(self, page: Any) -> None:
        if page is not self._page:
            self._page, self._loop = page, asyncio.get_running_loop()
            await page.expose_function(_LINK_FUNCTION, lambda: self._new_link())

    async def deliver(self) -> None:
        from playwright.async_api import Error

        with suppress(Error):
            await self._page.wait_for_function(_DELIVERED, timeout=_DELIVERY_MS)

    def _deliver_blocking(self) -> None:
        self._loop.run_until_complete(self.deliver())
