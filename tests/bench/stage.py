"""A daemon in a state directory of its own, and the apps that connect to it."""

import tempfile
from contextlib import ExitStack, closing, contextmanager
from functools import cached_property

from appduct.app import App
from appduct.app.threads import ThreadHost
from tests.mcp.host import Host
from tests.support.daemon import Daemon, stop_any_daemon, write_config
from tests.support.raw_app import RawApp

SCHEME = "bench"
# Far below the backlog at which the SDK refuses an event.
_POSTS_PER_FLUSH = 1000


class CuttableHost(ThreadHost):
    """Can lose its socket, and then resumes without the usual random pause."""

    def random(self):
        return 0

    def dial(self, target, listener):
        self._socket = super().dial(target, listener)
        return self._socket

    def cut(self):
        self.call_soon(self._socket.abort)


class Stage(ExitStack):
    def __init__(self, **config):
        super().__init__()
        with ExitStack() as unless_started:
            self.state_dir = unless_started.enter_context(tempfile.TemporaryDirectory(prefix="appduct-"))
            write_config(self.state_dir, **config)
            unless_started.callback(stop_any_daemon, self.state_dir)
            self.daemon = unless_started.enter_context(closing(Daemon(self.state_dir))).start()
            self.push(unless_started.pop_all())
        self.processes = [self.daemon.process]
        self._owner = self

    @contextmanager
    def scene(self):
        """What is kept inside this block ends with it, as do the sessions."""
        with ExitStack() as self._owner:
            yield
        self._owner = self
        for session in self.call("sessions.list"):
            self.call("sessions.revoke", selector=session["sessionId"])

    def keep(self, context):
        return self._owner.enter_context(context)

    def call(self, method, **params):
        return self.daemon.call(method, **params)

    def session(self, session_id):
        return self.call("sessions.describe", selector=session_id)

    @cached_property
    def mcp(self):
        host = Host("--state-dir", self.state_dir, "--scheme", SCHEME, cwd=self.state_dir)
        self.processes.append(host.process)
        return self.enter_context(closing(host))

    def raw_app(self, **link_params):
        return self.keep(closing(RawApp(self.daemon, **link_params)))

    def unpaired_app(self, tools=(), events=(), **options):
        app = self.keep(App("bench", **options))
        for tool in tools:
            register(app, tool)
        for event in events:
            app.register_event(**event)
        return app

    def app(self, tools=(), events=(), **options):
        app = self.unpaired_app(tools, events, **options)
        app.connect(state_dir=self.state_dir)
        return app

    def poster(self):
        """An app in production, which does not check its events against declarations."""
        return self.app(dev=False, pins=self.call("daemon.status")["pinnedKeys"])


def register(app, tool):
    return app.register_tool(handler=lambda args: args, **tool)


def post_all(app, events):
    """Returns once the daemon has every (name, payload)."""
    for count, event in enumerate(events, 1):
        assert app.post_event(*event)
        if count % _POSTS_PER_FLUSH == 0:
            assert app.flush()
    assert app.flush()
