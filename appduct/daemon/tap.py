"""`twistd appduct`."""

import sys
from typing import Any, ClassVar, NoReturn

from twisted.python import usage

from appduct.daemon.process import load_config, settle_memory
from appduct.daemon.service import DaemonService
from appduct.protocol.errors import AppductError
from appduct.state.directory import StateDir
from appduct.system.serving import TWISTD_CAN_FORK


def _port(text: str) -> int:
    if not (text.isdecimal() and int(text) <= 65535):
        raise ValueError("--port must be a number from 0 to 65535")
    return int(text)


class Options(usage.Options):
    optParameters: ClassVar[list[list[Any]]] = [
        ["state-dir", None, None, "The state directory. Default: APPDUCT_STATE_DIR, else ~/.appduct."],
        ["port", None, None, "The TLS port for apps, in place of the config's wssPort. 0 takes any.", _port],
    ]


class _TwistdService(DaemonService):
    is_forked = False

    def startService(self) -> None:
        try:
            super().startService()
        except AppductError as error:
            if self.is_forked:
                # Only an exception reaches the twistd that is waiting at the terminal.
                raise RuntimeError(error.message) from None
            _give_up(error)
        settle_memory()


def makeService(options: Options) -> DaemonService:
    from twisted.internet import reactor

    state = StateDir(options["state-dir"])
    try:
        config = load_config(state)
    except AppductError as error:
        _give_up(error)
    service = _TwistdService(state, config, reactor)
    if options["port"] is not None:
        config.wss_port = service.overrides["wss_port"] = options["port"]
    service.is_forked = TWISTD_CAN_FORK and options.parent is not None and not options.parent["nodaemon"]
    return service


def _give_up(error: AppductError) -> NoReturn:
    # twistd may have turned sys.stderr into log lines.
    print(f"appduct: {error.message}", file=sys.__stderr__)
    sys.exit(1)
