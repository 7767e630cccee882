"""`appduct demo`"""

import click

from appduct.cli.groups import examples


@click.command("demo", epilog=examples("appduct demo", "appduct demo --stay"))
@click.option("--stay", is_flag=True, help="Keep the shop connected to your own daemon, until Ctrl-C.")
def command(stay: bool) -> None:
    """Try appduct on a small shop.

    This runs a few commands against the shop, with a daemon of its own that it removes afterwards.
    """
    import signal

    from appduct.cli import demo_shop

    # Being told to end, or losing the terminal, cleans up as Ctrl-C does.
    for ending in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(ending, signal.default_int_handler)
    if stay:
        demo_shop.stay()
    else:
        demo_shop.tour()
