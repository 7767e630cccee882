"""`appduct keygen`"""

import os

import click

from appduct.cli.groups import examples
from appduct.cli.options import not_empty
from appduct.cli.output import succeed, table
from appduct.cli.remote import locator
from appduct.protocol.errors import AppductError


@click.command("keygen", epilog=examples("appduct keygen --out team-key.pem"))
@click.option(
    "--out",
    type=click.Path(readable=False),
    metavar="FILE",
    callback=not_empty,
    help="Default: the key that this state directory's daemon uses.",
)
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(out: str | None, force: bool) -> None:
    """Make a key for the daemon, and print its pin.

    An app that is built with the pin trusts only a daemon that has this key.
    """
    from appduct.protocol.pins import pin_of
    from appduct.state.keys import write_new_key

    path = os.path.abspath(os.path.expanduser(out)) if out else _daemons_key_path()
    try:
        pin = pin_of(write_new_key(path, overwrite=force).public_key())
    except FileExistsError:
        raise click.UsageError(
            f"{path} exists. --force replaces it, and apps that pin it can then no longer connect."
        ) from None
    except OSError as error:
        raise AppductError("validation_error", f"{path} cannot be written: {error.strerror}.") from None
    advice = (
        "For a daemon to use it, set `keyPath` in its config.json."
        if out
        else "A daemon that is running keeps its old key until `appduct daemon restart`."
    )
    succeed({"path": path, "pin": pin}, f"{table([['Key', path], ['Pin', pin]])}\n{advice}")


def _daemons_key_path() -> str:
    state = locator().state
    state.create()
    configured = state.read_config().get("keyPath")
    return state.resolve(configured if isinstance(configured, str) else "key.pem")
