"""Shares out the sockets that the daemon can have, so that no kind of peer leaves another without any."""

import math
from typing import NamedTuple

from appduct.protocol.limits import MAX_UNCLAIMED_SOCKETS
from appduct.system import serving

# Beyond their limit, this many callers stay connected, to be told of it or to stop the daemon.
MOST_EXTRA_CALLERS = 8


class SocketLimits(NamedTuple):
    unclaimed: int
    apps: float = math.inf
    callers: float = math.inf
    scrapers: int | None = None


def socket_limits() -> SocketLimits:
    open_files = serving.raise_open_file_limit()
    if serving.SELECT_TAKES_512_SOCKETS:
        # With the extra and the unproven callers that makes 496. The rest are for the listeners and adb.
        return SocketLimits(unclaimed=64, apps=256, callers=96, scrapers=8)
    # Strangers never get more than half the descriptors.
    return SocketLimits(unclaimed=min(MAX_UNCLAIMED_SOCKETS, open_files // 2))
