"""The same operations through each interface, with their results in one form.

`pair` gives `open_link` a new link, and returns the session's id. Lists are names, and events are payloads.
"""

import asyncio
import json
import re
import select
import socket
import subprocess
from contextlib import closing, contextmanager

from appduct import client
from appduct.protocol.link import deep_link
from tests.bench.stage import SCHEME
from tests.cli.running import APPDUCT, appduct
from tests.mcp.host import texts, value
from tests.support.daemon import PATIENCE_SECONDS, eventually

# Above every size here, so that MCP's default limits leave its answers as whole as the others'.
_UNLIMITED = 1_000_000


def _names(entries):
    return [entry["name"] for entry in entries]


class Caller:
    def __init__(self, stage, app):
        self.stage, self.app, self.selector = stage, app, app.session_id


class Rpc(Caller):
    def pair(self, open_link):
        link = self.stage.call("link.create")
        open_link(deep_link(SCHEME, link["deepLinkPayload"], link["pin"]))
        return self.stage.call("sessions.wait", selector=link["sessionId"])["sessionId"]

    def tools(self):
        return _names(self._ask("tools.list")["tools"])

    def declared_events(self):
        return _names(self._ask("events.list")["events"])

    def describe(self, name):
        return self._ask("tools.describe", name=name)["input_schema"]

    def call(self, name, args):
        return self._ask("tools.call", name=name, args=args)["result"]

    def call_and_wait(self, name, pattern):
        outcome = self._ask("tools.call", name=name, args={}, waitFor={"name": pattern})
        return outcome["event"]["data"]["payload"]

    def drain(self):
        return [event["data"]["payload"] for event in self._ask("events.since", since=0)["events"]]

    def wait(self, pattern):
        return self._ask("events.wait", name=pattern, since=0)["event"]["data"]["payload"]

    def logs(self):
        return [log["message"] for log in self._ask("logs.since")["logs"]]

    def timeline(self, last):
        return _names(self._ask("timeline.read", last=last)["entries"])

    def errors_behind(self, name, pattern):
        return self._ask("tools.call", name=name, args={}, waitFor={"name": pattern})["problems"]["errors"]

    def tail(self):
        """A function that gives the next event."""
        rpc = self.stage.keep(closing(self.stage.daemon.connect()))
        rpc.call("events.subscribe", sessionSelector=self.selector, kinds=["app_event"])
        return lambda: rpc.notification()["data"]["payload"]

    def _ask(self, method, **params):
        return self.stage.call(method, selector=self.selector, **params)


class _Command(Caller):
    def drain(self):
        return list(
            map(self._payload, self._run("events", "since", self.selector, "0").out.splitlines()[:-1])
        )

    def logs(self):
        return list(
            map(self._message, self._run("logs", self.selector, "--since", "0").out.splitlines()[:-1])
        )

    def timeline(self, last):
        lines = self._run("timeline", self.selector, "--last", str(last)).out.splitlines()[:-1]
        return [self._name(line) for line in lines if not line.startswith(" ")]

    def tail(self):
        output, lines = self.stage.keep(self._following())
        # The command does not say when it has begun to follow.
        eventually(
            lambda: self.app.post_event("posted", "early") and select.select([output], [], [], 0.05)[0]
        )
        self.app.post_event("posted", "ready")
        while self._payload(next(lines)) != "ready":
            pass
        return lambda: self._payload(next(lines))

    @contextmanager
    def _following(self):
        output, stdout = socket.socketpair()
        output.settimeout(PATIENCE_SECONDS)
        words = [*APPDUCT, "events", "tail", self.selector, "--state-dir", self.stage.state_dir, *self.FLAGS]
        with stdout:
            process = subprocess.Popen(words, stdout=stdout)
        self.stage.processes.append(process)
        with output, output.makefile(encoding="utf-8") as lines, process:
            try:
                yield output, lines
            finally:
                process.kill()

    def _run(self, *words, **options):
        state_dir = self.stage.state_dir
        outcome = appduct(*words, "--state-dir", state_dir, *self.FLAGS, cwd=state_dir, **options)
        assert outcome.code == 0, outcome
        return outcome


class Cli(_Command):
    FLAGS = ("--json",)

    def pair(self, open_link):
        link = self._run("sessions", "link", "--scheme", SCHEME).data
        open_link(link["deepLink"])
        return link["sessionId"]

    def tools(self):
        return _names(self._run("tools", "ls", self.selector).data["tools"])

    def declared_events(self):
        return _names(self._run("events", "ls", self.selector).data["events"])

    def describe(self, name):
        return self._run("tools", "describe", self.selector, name).data["input_schema"]

    def call(self, name, args):
        text = json.dumps(args).encode()
        return self._run("tools", "call", self.selector, name, "--input", "-", input=text).data

    def call_and_wait(self, name, pattern):
        return self._run("tools", "call", self.selector, name, "--wait-for", pattern).data["event"]["payload"]

    def wait(self, pattern):
        return self._run("events", "wait", self.selector, "--name", pattern, "--since", "0").data["payload"]

    def _name(self, line):
        return json.loads(line)["name"]

    def errors_behind(self, name, pattern):
        told = self._run("tools", "call", self.selector, name, "--wait-for", pattern).err
        return int(re.search(r"errors: (\d+)", told)[1])

    def _message(self, line):
        return json.loads(line)["message"]

    def _payload(self, line):
        return json.loads(line)["data"]["payload"]


class CliText(_Command):
    FLAGS = ()

    def tools(self):
        lines = self._run("tools", "ls", self.selector).out.splitlines()
        return sorted(line.partition("(")[0].strip() for line in lines if "(field_0" in line)

    def declared_events(self):
        lines = self._run("events", "ls", self.selector).out.splitlines()
        return [line.split()[0] for line in lines if "{ field_0" in line]

    def _name(self, line):
        cells = line.split("  ")
        return cells[4 if cells[1] == "log" else 3]

    def _message(self, line):
        return line.split("  ", 4)[4]

    def _payload(self, line):
        return json.loads(line.split("  ", 4)[4])


class Mcp(Caller):
    def pair(self, open_link):
        link = self._use("connect", target="none")
        open_link(link["deepLink"])
        return self._use("wait_for_session", sessionId=link["sessionId"])["sessionId"]

    def tools(self):
        return self._all_names("tools")

    def declared_events(self):
        return self._all_names("events")

    def describe(self, name):
        return self._ask("describe_tool", name=name)["input_schema"]

    def call(self, name, args):
        return self._ask("call_tool", name=name, args=args, resultMaxBytes=_UNLIMITED)

    def call_and_wait(self, name, pattern):
        return self._ask("call_tool", name=name, waitFor=pattern)["event"]["payload"]

    def drain(self):
        payloads, page = [], {"cursor": 0, "remaining": 1}
        while page["remaining"]:
            page = self._ask("events", since=page["cursor"], limit=_UNLIMITED, payloadMaxBytes=_UNLIMITED)
            payloads += [event["payload"] for event in page["events"]]
        return payloads

    def wait(self, pattern):
        return self._ask("wait_for_event", name=pattern, since=0, payloadMaxBytes=_UNLIMITED)["payload"]

    def logs(self):
        messages, page = [], {"cursor": 0, "remaining": 1}
        while page["remaining"]:
            page = self._ask("logs", since=page["cursor"])
            messages += [log["message"] for log in page["logs"]]
        return messages

    def timeline(self, last):
        names, page = [], self._ask("timeline", limit=last)
        while page["remaining"]:
            names += _names(page["entries"])
            page = self._ask("timeline", cursor=page["cursor"], limit=last)
        return names + _names(page["entries"])

    def errors_behind(self, name, pattern):
        self.stage.mcp.seen.clear()
        result = self.stage.mcp.use("call_tool", selector=self.selector, name=name, waitFor=pattern)
        return json.loads(texts(result)[1])["problems"]["errors"]

    def _all_names(self, kind):
        names, page = [], {"total": 1}
        while len(names) < page["total"]:
            page = self._ask(f"list_{kind}", limit=_UNLIMITED, offset=len(names))
            names += _names(page[kind])
        return names

    def _ask(self, tool, **arguments):
        return self._use(tool, selector=self.selector, **arguments)

    def _use(self, tool, **arguments):
        self.stage.mcp.seen.clear()
        return value(self.stage.mcp.use(tool, **arguments))


class Client(Caller):
    connect, link, wait_for_session = map(
        staticmethod, (client.connect, client.link, client.wait_for_session)
    )

    def __init__(self, stage, app):
        super().__init__(stage, app)
        connected = self._finish(self.connect(self.selector, state_dir=stage.state_dir))
        self._client = stage.keep(closing(connected))

    def pair(self, open_link):
        link = self._finish(self.link(scheme=SCHEME, state_dir=self.stage.state_dir))
        open_link(link.deep_link)
        with closing(self._finish(self.wait_for_session(link, state_dir=self.stage.state_dir))) as paired:
            return paired.session_id

    def tools(self):
        return [tool.name for tool in self._finish(self._client.tools())]

    def declared_events(self):
        return [event.name for event in self._finish(self._client.declared_events())]

    def describe(self, name):
        return self._finish(self._client.tool(name)).input_schema

    def call(self, name, args):
        return self._finish(self._client.call(name, args))

    def call_and_wait(self, name, pattern):
        return self._finish(self._client.call(name, wait_for=pattern)).event.payload

    def drain(self):
        return [event.payload for event in self._finish(self._client.events()).events]

    def wait(self, pattern):
        return self._finish(self._client.wait_for_event(pattern, since=0)).payload

    def logs(self):
        return [log.message for log in self._finish(self._client.logs()).logs]

    def timeline(self, last):
        return [entry.name for entry in self._finish(self._client.timeline(last=last)).entries]

    def errors_behind(self, name, pattern):
        return self._finish(self._client.call(name, wait_for=pattern)).problems.errors

    def _finish(self, result):
        return result


class AsyncioClient(Client):
    connect, link, wait_for_session = map(
        staticmethod, (client.connect_async, client.link_async, client.wait_for_session_async)
    )

    def __init__(self, stage, app):
        self._finish = stage.keep(asyncio.Runner()).get_loop().run_until_complete
        super().__init__(stage, app)


CALLERS = {
    "rpc": Rpc,
    "cli": Cli,
    "cli-text": CliText,
    "mcp": Mcp,
    "client": Client,
    "asyncio": AsyncioClient,
}
