"""`twistd appduct-ui`. It starts no daemon, or its supervisor could undo a `daemon stop`."""

from typing import Any, ClassVar

from twisted.logger import Logger
from twisted.python import usage

from appduct.control.locator import Locator
from appduct.inspector.service import InspectorService
from appduct.protocol.errors import AppductError
from appduct.system.serving import TWISTD_CAN_FORK

_log = Logger(namespace="appduct")


class Options(usage.Options):
    synopsis = "[--port N] [--state-dir DIR]"
    optParameters: ClassVar[list[list[Any]]] = [
        ["port", "p", 0, "The port on 127.0.0.1. With 0 the system picks one.", usage.portCoerce],
        ["state-dir", None, None, "Default: $APPDUCT_STATE_DIR, else ~/.appduct."],
    ]

    def postOptions(self) -> None:
        if self["state-dir"] == "":
            raise usage.UsageError("--state-dir is empty.")


class _TwistdService(InspectorService):
    is_forked = False

    def startService(self) -> None:
        try:
            super().startService()
        except AppductError as error:
            # A forked twistd tells the one at the terminal of an exception, but not of an exit.
            raise (RuntimeError if self.is_forked else SystemExit)(error.message) from None
        _log.info("The inspector is at {at}. To sign in, open {file}", at=self.address, file=self.opener)


def makeService(options: Options) -> InspectorService:
    from twisted.internet import reactor

    service = _TwistdService(reactor, Locator(options["state-dir"]), options["port"])
    service.is_forked = TWISTD_CAN_FORK and options.parent is not None and not options.parent["nodaemon"]
    return service
