"""All that a page can ask for. Each is a request to the daemon, put in the form that its panel shows."""

import os
import zlib
from collections.abc import Awaitable, Callable
from contextlib import closing, suppress
from typing import Any

import segno
from msgspec import Raw, to_builtins
from msgspec.json import Decoder, encode
from twisted.internet.threads import deferToThread

from appduct import __version__
from appduct.control import rawjson
from appduct.control.channel import BlockingChannel
from appduct.control.locator import Locator
from appduct.export import Form, export
from appduct.export.json_as_text import with_json_as_text
from appduct.inspector.calls import OwnCalls, Start
from appduct.inspector.channel import TwistedChannel
from appduct.inspector.registries import KINDS, Registries
from appduct.pairing.errors import BadArgument, NoPhoneApp
from appduct.pairing.links import create_link
from appduct.pairing.project import Project
from appduct.protocol import contract
from appduct.protocol.contract import Method, P, Params
from appduct.protocol.errors import AppductError
from appduct.protocol.signature import event_signature, summary, tool_signature
from appduct.protocol.text import quoted
from appduct.system.terminal import SHELL

_SUMMARY_LENGTH = 120


class _Tagged(Params, kw_only=True):
    tag: str


class _Pair(Params, kw_only=True):
    scheme: str = ""


class _Export(Params, kw_only=True):
    query: contract.ReadTimeline
    form: Form
    images: bool


class Api:
    def __init__(self, reactor: Any, locator: Locator) -> None:
        self._locator, self._project = locator, os.getcwd()
        self._registries = Registries()
        self.channel = channel = TwistedChannel(reactor, locator, self._subscribe, self._registries.take)
        self._calls = OwnCalls(channel)
        self._methods: dict[str, tuple[Decoder[Any], Callable[[Any], object]]] = {}
        self._serve("overview", Params, self._overview)
        self._serve("daemon.start", Params, lambda _: deferToThread(lambda: locator.connect().close()))
        self._serve("pair", _Pair, self._pair)
        self._serve("timeline.read", contract.ReadTimeline, self._read_timeline)
        self._serve(
            "export", _Export, lambda asked: export(channel, asked.query, asked.form, images=asked.images)
        )
        self._serve("events.list", contract.ListEvents, self._list_events)
        self._serve("tools.list", contract.ListTools, self._list_tools)
        self._serve("tools.describe", contract.DescribeTool, self._describe_tool)
        self._serve("call.start", Start, self._calls.start)
        self._serve("call.find", _Tagged, lambda params: self._calls.find(params.tag))
        self._serve("call.cancel", _Tagged, lambda params: self._calls.cancel(params.tag))
        self._pass_on(contract.SESSIONS_DESCRIBE)
        self._pass_on(contract.SESSIONS_REVOKE)
        self._pass_on(contract.PEERS_ALLOW)

    async def answer(self, method: str, params: Raw) -> object:
        """Raises AppductError, or `msgspec.ValidationError` for the params."""
        if method not in self._methods:
            raise AppductError("invalid_request", f"There is no method {quoted(method)}.")
        decoder, handle = self._methods[method]
        result = handle(decoder.decode(params))
        return await result if isinstance(result, Awaitable) else result

    def _serve(self, name: str, params: type[P], handle: Callable[[P], object]) -> None:
        self._methods[name] = Decoder(params), handle

    def _pass_on(self, method: Method[P, Any]) -> None:
        self._serve(method.name, method.params, lambda params: self.channel.request(method, params))

    async def _subscribe(self) -> None:
        # If the daemon goes meanwhile, the next connection does this again.
        with suppress(AppductError):
            await self.channel.request(contract.EVENTS_SUBSCRIBE, contract.Subscribe(kinds=KINDS))
        self._registries.change_all()

    async def _overview(self, _: Params) -> object:
        status = await self.channel.request(contract.DAEMON_STATUS)
        peers = await self.channel.request(contract.PEERS_LIST)
        pairings = await self.channel.request(contract.PAIRINGS_LIST)
        # A reload of the policy changes the listed tools, and is not announced.
        policy = zlib.crc32(encode(status.policy))
        state_dir = self._locator.state.path
        return {
            "otherVersion": None if status.version == __version__ else status.version,
            "sessions": [
                to_builtins(each) | {"registries": f"{policy}.{self._registries.revision(each.session_id)}"}
                for each in status.sessions
            ],
            "peers": peers,
            "pairings": pairings,
            # What a copied command needs, to reach this daemon from any terminal.
            "socket": self._locator.foreign_socket,
            "stateDir": None if state_dir == os.path.abspath(os.path.expanduser("~/.appduct")) else state_dir,
            "shell": SHELL,
        }

    async def _pair(self, params: _Pair) -> object:
        # Making a link would start a daemon that has been stopped.
        await self.channel.request(contract.DAEMON_HELLO)
        return await deferToThread(self._make_link, params.scheme)

    def _make_link(self, scheme: str) -> object:
        try:
            scheme = scheme or Project(self._project, self._locator.state).scheme()
        except NoPhoneApp:
            raise AppductError("no_scheme", f"No phone app was found in {self._project}.") from None
        except BadArgument as error:
            raise error.on("client") from None
        with closing(BlockingChannel(self._locator)) as channel:
            pairing = create_link(channel, scheme=scheme, is_scanned=True, directory=self._project)
        return {
            "sessionId": pairing.session_id,
            "link": pairing.link,
            "expiresAt": pairing.expires_at,
            "note": " ".join(filter(None, [pairing.note, pairing.hint])),
            "qr": segno.make_qr(pairing.link, error="L").svg_data_uri(light="white", omitsize=True),
        }

    async def _read_timeline(self, params: contract.ReadTimeline) -> object:
        page = await self.channel.request(contract.TIMELINE_READ, params)
        page.entries = [with_json_as_text(entry) for entry in page.entries]
        return page

    async def _list_events(self, params: contract.ListEvents) -> object:
        page = await self.channel.request(contract.EVENTS_LIST, params)
        events = [
            {
                "name": event.name,
                "description": event.description,
                "signature": event_signature(rawjson.decode(encode(event))),
                "schema": bytes(event.payload_schema).decode(),
            }
            for event in page.events
        ]
        return {"events": events, "total": page.total}

    async def _list_tools(self, params: contract.ListTools) -> object:
        page = await self.channel.request(contract.TOOLS_LIST, params)
        tools = [
            {
                "name": tool.name,
                "summary": summary(tool.description)[:_SUMMARY_LENGTH],
                "group": tool.group,
                "policy": tool.policy,
            }
            for tool in page.tools
        ]
        return {"tools": tools, "total": page.total}

    async def _describe_tool(self, params: contract.DescribeTool) -> object:
        tool = await self.channel.request(contract.TOOLS_DESCRIBE, params)
        return {
            "name": tool.name,
            "description": tool.description,
            "policy": tool.policy,
            "annotations": tool.annotations or {},
            "signature": tool_signature(rawjson.decode(encode(tool))),
            "inputSchema": bytes(tool.input_schema).decode(),
            "outputSchema": bytes(tool.output_schema).decode(),
        }
