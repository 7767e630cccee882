"""`appduct_connect` and `appduct_wait_for_session`. Most runs never pair, so pairing is loaded on use."""

import asyncio
from contextlib import closing
from typing import TYPE_CHECKING

from appduct.control.channel import BlockingChannel, Channel
from appduct.mcp.arguments import Arguments, Request
from appduct.mcp.results import ToolResult, json_result
from appduct.protocol.errors import AppductError

if TYPE_CHECKING:
    from appduct.pairing.browsers import Browser

_MOST_BROWSERS = 4
_MOST_REMEMBERED = 256
_INSTRUCTIONS = (
    "Show the user `qr` unchanged, in a code block, to scan with the phone's camera, or have the app open "
    "`deepLink`. Then call appduct_wait_for_session."
)
_FOR_A_PROGRAM = "Pass `deepLink` to the program's connect(). Then call appduct_wait_for_session."


class Connecting:
    def __init__(self, channel: Channel, scheme: str | None) -> None:
        self._channel = channel
        self._scheme = scheme
        # Where each recent link was opened, which explains a wait that runs out.
        self._targets: dict[str, str] = {}
        # By origin and alias. Opening the same again starts it afresh.
        self._browsers: dict[tuple[str, str | None], Browser] = {}
        self._opening = asyncio.Lock()

    def close(self) -> None:
        while self._browsers:
            self._browsers.popitem()[1].close()

    async def connect(self, request: Request) -> ToolResult:
        if request.arguments.get("target") in ("browser", "headless"):
            return await self._open(**request.arguments)
        made = await asyncio.to_thread(self._create_link, request.arguments)
        if made.get("delivered"):
            self._targets[str(made["sessionId"])] = str(made["target"])
            if len(self._targets) > _MOST_REMEMBERED:
                del self._targets[next(iter(self._targets))]
        return json_result(made)

    async def wait_for_session(self, request: Request) -> ToolResult:
        from appduct.pairing.links import wait_for_app

        session_id, timeout_ms = request.arguments.get("session_id"), request.arguments["timeout_ms"]
        session = await wait_for_app(
            self._channel, session_id, timeout_ms, self._targets.get(session_id or "")
        )
        return json_result({"sessionId": session.session_id, "alias": session.alias, "claimed": True})

    async def _open(
        self, target: str, url: str | None = None, alias: str | None = None, **others: object
    ) -> ToolResult:
        from appduct.pairing.browsers import Headless, Window
        from appduct.pairing.pages import open_page, origin_of

        if url is None or others:
            message = (
                f"The target {target} takes `url`, the page's address, and no other argument but `alias`."
            )
            raise AppductError("invalid_request", message)
        origin = await asyncio.to_thread(origin_of, url)
        if target == "browser":
            session, _ = await open_page(self._channel, Window, url, origin, alias)
        else:
            async with self._opening:
                if earlier := self._browsers.pop((origin, alias), None):
                    await asyncio.to_thread(earlier.close)
                if len(self._browsers) == _MOST_BROWSERS:
                    await asyncio.to_thread(self._browsers.pop(next(iter(self._browsers))).close)
                session, browser = await open_page(self._channel, Headless, url, origin, alias)
                self._browsers[origin, alias] = browser
        return json_result({"sessionId": session.session_id, "alias": session.alias, "claimed": True})

    def _create_link(self, arguments: Arguments) -> dict[str, object]:
        from appduct.pairing.links import create_link

        with closing(BlockingChannel(self._channel.locator)) as channel:
            pairing = create_link(
                channel, scheme=self._scheme, surface="mcp", **{"target": "auto", **arguments}
            )
        # The link itself holds these two, and an agent has no use for them.
        made = {key: value for key, value in pairing.data().items() if key not in ("endpoint", "pin")}
        if pairing.hint:
            made["notes"] = [pairing.hint]
        if pairing.script or pairing.target:
            return made
        if pairing.is_for_a_program:
            return {**made, "note": pairing.note, "instructions": _FOR_A_PROGRAM}
        note = pairing.note or "The link was not delivered. It works once, until `expiresAt`."
        return {**made, "note": note, "instructions": _INSTRUCTIONS, "qr": pairing.qr()}
