"""`appduct init`"""

import json

import click

from appduct.cli.groups import examples
from appduct.cli.output import succeed
from appduct.cli.remote import locator
from appduct.protocol.text import printable


@click.command(
    "init", epilog=examples("appduct init", "appduct init --scheme shop --android-app-id com.example.shop")
)
@click.option("--scheme", metavar="NAME", help="The app's URL scheme. Default: found in the project's files.")
@click.option("--ios-app-id", metavar="ID", help="The bundle identifier, for `--open ios-device`.")
@click.option("--android-app-id", metavar="ID", help="The application id, for `--open android`.")
@click.option(
    "--transport",
    type=click.Choice(["native", "web"]),
    help="The listener that links point at. The JavaScript SDK in React Native needs web.",
)
@click.option("--force", is_flag=True, help="Replace values that are already saved.")
def command(
    scheme: str | None, ios_app_id: str | None, android_app_id: str | None, transport: str | None, force: bool
) -> None:
    """Save this project's pairing settings.

    They go in .appduct/config.json, in the current directory. It is safe to run again.
    """
    from appduct.pairing.errors import BadArgument
    from appduct.pairing.init import as_config, initialise
    from appduct.pairing.project import Project

    options = {
        "scheme": scheme,
        "appId.ios": ios_app_id,
        "appId.android": android_app_id,
        "transport": transport,
    }
    given = {key: value for key, value in options.items() if value is not None}
    try:
        done = initialise(Project(None, locator().state), given, force=force)
    except BadArgument as error:
        raise error.on("cli") from None

    # A host may start the server outside the project, so the entry names the scheme.
    entry = {"command": "appduct", "args": ["mcp", "--scheme", done.settings["scheme"]]}
    steps = _next_steps(done.settings, json.dumps(entry))
    data = {
        "path": str(done.path),
        **as_config(done.settings),
        "source": done.source,
        "created": done.created,
        "changed": done.changed,
        "mcpServerEntry": entry,
        "nextSteps": steps,
    }
    verb = "Created" if done.created else "Updated" if done.changed else "Nothing to change in"
    lines = [f"{verb} {done.path}"]
    lines += [
        f"  {key}: {value}" + (f" (from {done.source})" if key == "scheme" else "")
        for key, value in done.settings.items()
    ]
    lines += ["", "Next:", *(f"  {number}. {step}" for number, step in enumerate(steps, 1))]
    succeed(data, "\n".join(map(printable, lines)))


def _next_steps(settings: dict[str, str], entry: str) -> list[str]:
    android = "--open android" + ("" if "appId.android" in settings else " --app-id ID")
    ways = f"`{android}`" if settings.get("transport") == "web" else f"`{android}` or `--qr`"
    steps = [
        f"Run a development build of the app, with an appduct SDK and the URL scheme {settings['scheme']}.",
        f"Pair it: `appduct sessions link --wait --open ios-sim`, or with {ways}.",
        f"For an agent, run `appduct skill install`, or add this MCP server: {entry}",
    ]
    if "transport" not in settings:
        steps.insert(1, "If that is the JavaScript SDK in React Native, run `appduct init --transport web`.")
    return steps
