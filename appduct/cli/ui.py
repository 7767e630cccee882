"""`appduct ui`"""

from typing import TYPE_CHECKING

import click

from appduct.cli.flags import flags, locator
from appduct.cli.options import examples
from appduct.cli.output import note, succeed

if TYPE_CHECKING:
    from appduct.inspector.service import InspectorService


@click.command(epilog=examples("appduct ui", "appduct ui --no-open --port 8123"))
@click.option("--no-open", is_flag=True, help="Only print the URL.")
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, metavar="N", help="On 127.0.0.1. Default: a free one."
)
def ui(no_open: bool, port: int) -> None:
    """Watch sessions, calls, events and logs in a browser.

    It serves until Ctrl-C. Whoever has the URL can call the apps' tools.
    """
    from appduct.inspector.run import run_inspector

    def announce(service: "InspectorService") -> None:
        succeed({"url": service.url}, service.url)
        if not flags.json:
            note("The inspector is running. Ctrl-C stops it.")
        if not no_open:
            _open_in_browser(service)

    daemon = locator()
    daemon.connect().close()
    run_inspector(daemon, port, announce)


def _open_in_browser(service: "InspectorService") -> None:
    import threading

    from appduct.pairing.browsers import open_for_a_person, private_way_to

    def open_and_report() -> None:
        if open_for_a_person(private_way_to(service.url, service.opener)).wait():
            note("No browser could be opened. Open the URL yourself.")

    threading.Thread(target=open_and_report, daemon=True).start()
