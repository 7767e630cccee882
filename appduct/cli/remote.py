"""The way to the daemon that the global flags select."""

from contextlib import closing

import click

from appduct.cli.flags import flags
from appduct.control import lasting
from appduct.control.channel import BlockingChannel, run_blocking
from appduct.control.locator import Locator
from appduct.control.messages import Params


def locator() -> Locator:
    return Locator(flags.state_dir)


def channel() -> BlockingChannel:
    """A channel that is closed when the command ends."""
    return click.get_current_context().with_resource(closing(BlockingChannel(locator())))


def request(method: str, params: Params | None = None, *, start: bool = True) -> bytes:
    """The encoded result of a command's only request. Params that are None are left out."""
    return run_blocking(channel().request(method, params, start=start))


def read(method: str, params: Params | None = None) -> bytes:
    """A request that changes nothing, and so is made again if the daemon restarts under it."""
    return run_blocking(lasting.read(channel(), method, params or {}))
