"""Links from this machine's daemon, which name the app so that each launch continues one session."""

import os
from contextlib import closing
from pathlib import Path

from appduct.app.diagnostics import log
from appduct.control.arguments import build
from appduct.control.locator import Locator
from appduct.protocol.contract import LINK_CREATE, AppName, CreateLink
from appduct.protocol.link import deep_link

_LOOPBACK = "127.0.0.1"
_PROJECT_MARKERS = "pyproject.toml", "setup.py", "setup.cfg", ".git"


def project_around(directory: str) -> str:
    """The nearest directory, from this one up, that looks like a project's root. Else this one."""
    start = Path(directory).resolve()
    for candidate in start, *start.parents:
        if any(os.path.exists(candidate / marker) for marker in _PROJECT_MARKERS):
            return str(candidate)
    return str(start)


class LocalDaemon(Locator):
    def __init__(
        self,
        state_dir: str | os.PathLike[str] | None,
        project: str,
        model: str,
        alias: str | None,
        *,
        must_pin: bool,
    ) -> None:
        super().__init__(state_dir)
        app = AppName(project=project, name=alias or model, pid=os.getpid())
        # On the web listener the daemon proves itself with no TLS, whose library is slow to load.
        self._params = build(
            CreateLink,
            transport="native" if must_pin else "web",
            address_override=_LOOPBACK,
            for_caller=True,
            alias=alias,
            app=app,
        )
        self._may_start = True
        self.is_starting = self.has_answered = False

    def new_link(self) -> str:
        """Blocks until the daemon answers. Only the first try starts one. Raises AppductError."""
        may_start, self._may_start = self._may_start, False
        with closing(self.connect(start=may_start)) as connection:
            link = connection.request(LINK_CREATE, self._params)
        self.has_answered = True
        if self._params.transport == "web" and link.endpoint.address == _LOOPBACK:
            return link.deep_link_payload
        return deep_link("appduct", link.deep_link_payload, link.pin)

    def spawn(self) -> str:
        self.is_starting = True
        try:
            return super().spawn()
        finally:
            self.is_starting = False

    def warn(self, text: str) -> None:
        log.warning("%s", text)
