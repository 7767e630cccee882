"""One call of one of the server's tools."""

from typing import Any

from mcp.server import ServerRequestContext
from mcp.types import CallToolRequestParams

from appduct.control.lasting import OnProgress
from appduct.mcp.arguments import Arguments


class Request:
    __slots__ = ("arguments", "context", "on_progress", "params")

    def __init__(self, context: ServerRequestContext[Any], params: CallToolRequestParams) -> None:
        self.context = context
        self.params = params
        self.arguments: Arguments = {}
        self.on_progress: OnProgress | None = None
