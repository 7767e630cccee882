"""A session of the daemon's core on a fake clock, and its exports."""

import json

import msgspec

from appduct.control.channel import run_blocking
from appduct.control.messages import RemoteError
from appduct.export import export
from appduct.export.reading import read_range
from appduct.protocol.contract import ReadTimeline
from tests.core.test_logs import log
from tests.core.world import World
from tests.support.daemon import RpcError
from tests.support.raw_app import tool


class Recording:
    """It is also the channel that an export reads it through."""

    def __init__(self, *, is_page=False, **config):
        self.world, self._logged = World(**config), 0
        tools = [*map(tool, ["add_todo", "finish", "log_in", "act", "mock", "reload"])]
        tools += [tool(name, annotations={"readOnlyHint": True}) for name in ("list_todos", "screen")]
        self.app = self.world.app(tools, alias="shop", run="one")
        self.after_a_read = lambda: None
        if is_page:
            self.navigate("Loaded /cart")

    def navigate(self, message):
        self._logged += 1
        now = self.world.clock.wall_time() * 1000
        log(self.app, self._logged, {"name": "navigation", "ts": now, "level": "info", "message": message})

    def begin(self, name, args=None, **params):
        self.world.rpc.send("tools.call", selector="shop", name=name, args=args or {}, **params)

    def call(self, name, args=None, result=None, **params):
        self.begin(name, args, **params)
        self.app.answer(result)

    def fail(self, name, args, message, type="tool_execution_error"):
        self.begin(name, args)
        self.app.send(
            "tool_error", id=self.app.socket.frames[-1]["id"], error={"type": type, "message": message}
        )

    def act(self, *steps, changed=()):
        self.call("act", {"steps": steps}, {"changed": changed})

    def post(self, name, payload=None):
        self.app.post(name, payload=payload)

    async def request(self, method, params):
        try:
            answer = self.world.call(method.name, **json.loads(msgspec.json.encode(params)))
        except RpcError as error:
            raise RemoteError(error.type, str(error)) from None
        self.after_a_read()
        return msgspec.json.decode(json.dumps(answer, ensure_ascii=False), type=method.reply)

    def entries(self, images=False, **query):
        return run_blocking(read_range(self, ReadTimeline(**query), images=images))

    def export(self, form="py", **query):
        return run_blocking(export(self, ReadTimeline(**query), form, images=False))

    def lines(self, form="py", **query):
        """Those of the test's own body."""
        body = self.export(form, **query).rpartition("def test_" if form == "py" else "\ntest(")[2]
        return [line.strip() for line in body.splitlines()[1:] if line]
