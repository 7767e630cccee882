"""`appduct relay`"""

import ipaddress
import os
import re
from contextlib import suppress

import click

from appduct.cli.flags import flags, locator
from appduct.cli.options import examples
from appduct.cli.output import note, succeed
from appduct.protocol.text import quoted
from appduct.system.foreground import end_as_on_ctrl_c

DEFAULT_PORT = 7357


def _address(context: click.Context, option: click.Parameter, given: str) -> str:
    try:
        return str(ipaddress.ip_address("127.0.0.1" if given == "localhost" else given))
    except ValueError:
        raise click.BadParameter(f"{quoted(given)} is not an IP address.") from None


def _host_names(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    for name in given:
        if not re.fullmatch(r"[\w.-]+", name, re.ASCII):
            raise click.BadParameter(f"{quoted(name)} is not a host name alone, such as shop.test.")
    return [name.lower() for name in given]


@click.command(epilog=examples("appduct relay", "appduct relay --port 7358 --allow-host shop.test"))
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=DEFAULT_PORT,
    metavar="N",
    help=f"Default: {DEFAULT_PORT}.",
)
@click.option(
    "--host",
    default="127.0.0.1",
    callback=_address,
    metavar="ADDRESS",
    help="Listen here, as for a phone on Wi-Fi. Default: 127.0.0.1.",
)
@click.option(
    "--allow-host",
    multiple=True,
    callback=_host_names,
    metavar="NAME",
    help="Also serve pages from this host. May be repeated.",
)
def relay(port: int, host: str, allow_host: list[str]) -> None:
    """Connect any page, by one script tag.

    For Angular, webpack and a server's templates. Run it in the project. It serves until Ctrl-C.
    """
    from appduct import javascript
    from appduct.javascript.relay import run_relay, script_url

    daemon = locator()

    def advise(text: str) -> None:
        if not flags.json:
            note(text)

    def announce(bound: int) -> None:
        if os.environ.get("APPDUCT") == "off":
            note("APPDUCT=off is set, so the script is empty and no page connects.")
        else:
            daemon.connect().close()
        url = script_url(host, bound)
        tag = f'<script src="{url}" crossorigin></script>'
        advise("Put this tag first in the page's <head>, in development only:")
        succeed({"tag": tag, "url": url}, tag)
        advise("The relay is running. Ctrl-C stops it.")

    end_as_on_ctrl_c()
    package = javascript.unpacked(daemon.state, lambda: advise("Building the JavaScript package, once…"))
    with suppress(KeyboardInterrupt):
        run_relay(
            package,
            daemon.state,
            host=host,
            port=port,
            allowed_hosts=allow_host,
            on_listening=announce,
            on_line=note,
        )
