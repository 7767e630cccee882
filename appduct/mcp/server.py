"""Puts the tools and the sessions resource on an mcp `Server`, for either transport."""

import logging
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from typing import Any

from mcp import MCPError, types
from mcp.server import Server, ServerRequestContext
from msgspec.json import encode

from appduct import __version__
from appduct.control import retrying
from appduct.control.asyncio_channel import AsyncioChannel
from appduct.control.locator import Locator
from appduct.mcp import catalog
from appduct.mcp.arguments import Request
from appduct.mcp.calling import Calling
from appduct.mcp.connecting import Connecting
from appduct.mcp.consent import InputRequired
from appduct.mcp.overflow import Overflow
from appduct.mcp.progress import Progress
from appduct.mcp.reading import Reading
from appduct.mcp.results import ToolResult, error_result
from appduct.protocol.contract import SESSIONS_LIST
from appduct.protocol.errors import AppductError
from appduct.protocol.text import quoted

Context = ServerRequestContext[Any]
Handler = Callable[[Request], Awaitable[ToolResult]]

_log = logging.getLogger(__name__)


def build_server(locator: Locator, scheme: str | None = None) -> Server[None]:
    """It reaches for the daemon only when a request needs it. Its files go when its lifespan ends."""
    handlers = _Handlers(locator, scheme)
    server = Server(
        "appduct",
        version=__version__,
        instructions=catalog.INSTRUCTIONS,
        lifespan=handlers.lifespan,
        on_list_tools=handlers.list_tools,
        on_list_resources=handlers.list_resources,
        on_list_resource_templates=handlers.list_resource_templates,
        on_read_resource=handlers.read_resource,
    )
    # Registered this way, a handler may return a plain dict, which mcp checks once instead of twice.
    server.add_request_handler("tools/call", types.CallToolRequestParams, handlers.call_tool)
    # The one default entry makes OpenTelemetry spans, which nothing here exports.
    server.middleware.clear()
    return server


class _Handlers:
    def __init__(self, locator: Locator, scheme: str | None) -> None:
        self._channel = AsyncioChannel(locator)
        self._overflow = Overflow()
        reading = Reading(self._channel, self._overflow)
        connecting = self._connecting = Connecting(self._channel, scheme)
        handlers: dict[catalog.Tool, Handler] = {
            catalog.CONNECT: connecting.connect,
            catalog.WAIT_FOR_SESSION: connecting.wait_for_session,
            catalog.LIST_TOOLS: reading.list_tools,
            catalog.DESCRIBE_TOOL: reading.describe_tool,
            catalog.CALL_TOOL: Calling(self._channel, self._overflow).call_tool,
            catalog.LIST_EVENTS: reading.list_events,
            catalog.EVENTS: reading.events,
            catalog.WAIT_FOR_EVENT: reading.wait_for_event,
            catalog.LOGS: reading.logs,
            catalog.TIMELINE: reading.timeline,
        }
        self._tools = {tool.name: (tool, handler) for tool, handler in handlers.items()}

    @asynccontextmanager
    async def lifespan(self, _: object) -> AsyncIterator[None]:
        try:
            yield
        finally:
            self._channel.close()
            self._overflow.close()
            self._connecting.close()

    async def list_tools(self, context: Context, params: object) -> types.ListToolsResult:
        tools = [types.Tool.model_validate(tool.listing) for tool, _ in self._tools.values()]
        return types.ListToolsResult(tools=tools)

    async def call_tool(self, context: Context, params: types.CallToolRequestParams) -> ToolResult:
        if params.name not in self._tools:
            raise MCPError(
                types.INVALID_PARAMS,
                f"Unknown tool {quoted(params.name)}. The tools are {', '.join(self._tools)}. "
                "An app's own tools are run through appduct_call_tool.",
            )
        tool, handler = self._tools[params.name]
        request = Request(context, params)
        try:
            request.arguments = tool.parameters.check(params.arguments or {})
            if context.meta is None or context.meta.get("progress_token") is None:
                return await handler(request)
            async with Progress(context.session.report_progress) as progress:
                request.on_progress = progress.report
                return await handler(request)
        except InputRequired as question:
            return question.result
        except AppductError as error:
            failure = error
        except Exception as error:
            _log.exception("%s failed", tool.name)
            failure = AppductError("internal_error", f"{type(error).__name__}: {error}")
        max_bytes = request.arguments.get("result_max_bytes", catalog.RESULT_MAX_BYTES)
        return error_result(failure, self._overflow, max_bytes)

    async def list_resources(self, context: Context, params: object) -> types.ListResourcesResult:
        return types.ListResourcesResult(resources=[types.Resource.model_validate(catalog.SESSIONS_RESOURCE)])

    async def list_resource_templates(
        self, context: Context, params: object
    ) -> types.ListResourceTemplatesResult:
        return types.ListResourceTemplatesResult(resource_templates=[])

    async def read_resource(
        self, context: Context, params: types.ReadResourceRequestParams
    ) -> types.ReadResourceResult:
        uri = catalog.SESSIONS_RESOURCE["uri"]
        if params.uri != uri:
            raise MCPError(
                types.INVALID_PARAMS, f"Unknown resource {quoted(params.uri)}. There is only {uri}."
            )
        try:
            sessions = encode(await retrying.read(self._channel, SESSIONS_LIST))
        except AppductError as error:
            raise MCPError(types.INTERNAL_ERROR, str(error)) from None
        contents = types.TextResourceContents(uri=uri, mime_type="application/json", text=sessions.decode())
        return types.ReadResourceResult(contents=[contents])
