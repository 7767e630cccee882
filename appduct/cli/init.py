"""`appduct init`, which sets an app's project up."""

import json
from typing import TYPE_CHECKING

import click

from appduct.cli.flags import locator
from appduct.cli.options import examples, not_empty
from appduct.cli.output import succeed
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable

if TYPE_CHECKING:
    from appduct.pairing.init import Initialised

_PYTHON_STEPS = [
    "In your program, add `from appduct.app import App`, `app = App()` and `app.connect()`.",
    "Run it: it is in `appduct sessions ls`.",
]


@click.command(
    epilog=examples("appduct init", "appduct init --scheme shop --android-app-id com.example.shop")
)
@click.option("--scheme", metavar="NAME", help="The app's URL scheme. Default: found in the project's files.")
@click.option(
    "--ios-app-id", metavar="ID", help="The bundle identifier, for `--open ios-device`. Default: found too."
)
@click.option(
    "--android-app-id", metavar="ID", help="The application id, for `--open android`. Default: found too."
)
@click.option(
    "--transport",
    type=click.Choice(["native", "web"]),
    help="The listener that links point at. A link for the JavaScript SDK in React Native needs web.",
)
@click.option("--force", is_flag=True, help="Replace values that are already saved.")
def init(
    scheme: str | None, ios_app_id: str | None, android_app_id: str | None, transport: str | None, force: bool
) -> None:
    """Set this project up, and say what to do next.

    A Vite, Next.js, Expo or React Native project connects through its dev server, in two steps. What a
    link needs is saved in .appduct/config.json, in the current directory. It also makes the state
    directory, which lets Python and Node programs on this machine connect. It is safe to run again.
    """
    from appduct.pairing.dev_servers import find_dev_server, setup_steps
    from appduct.pairing.errors import BadArgument
    from appduct.pairing.init import initialise, is_python_project
    from appduct.pairing.project import Project

    options = {
        "scheme": scheme,
        "appId.ios": ios_app_id,
        "appId.android": android_app_id,
        "transport": transport,
    }
    given = {key: value for key, value in options.items() if value is not None}
    project = Project(None, locator().state)
    server = find_dev_server(project.directory)
    try:
        done = initialise(project, given, force=force, has_dev_server=bool(server))
    except BadArgument as error:
        raise error.on("cli") from None

    try:
        locator().mark_as_used()
    except AppductError as error:
        done.warnings.append(error.message)
    data, lines = _what_was_saved(done)
    scheme = done.settings.get("scheme")
    # A host may start the server outside the project, so the entry names the scheme.
    entry = {"command": "appduct", "args": ["mcp", *(["--scheme", scheme] if scheme else [])]}
    for_agents = f"For an agent, run `appduct skill install`, or add this MCP server: {json.dumps(entry)}"
    if server:
        data["devServer"] = server.name
        steps = setup_steps(project.directory, server)
        lines += [
            f"This app can connect through its dev server ({server.name}), with no link:",
            *_numbered(steps),
        ]
        lines += ["Then start the dev server and open the app: it is in `appduct sessions ls`.", for_agents]
    else:
        needs_link = done.settings.keys() & {"scheme", "appId.android"} or not is_python_project(
            project.directory
        )
        steps = [*(_link_steps(done.settings) if needs_link else _PYTHON_STEPS), for_agents]
        lines += ["Next:", *_numbered(steps)]
    succeed(data | {"mcpServerEntry": entry, "nextSteps": steps}, "\n".join(map(printable, lines)))


def _what_was_saved(done: "Initialised") -> tuple[dict[str, object], list[str]]:
    from appduct.pairing.init import as_config

    data: dict[str, object] = {"path": str(done.path), **as_config(done.settings)} if done.settings else {}
    if "scheme" in done.sources:
        data["source"] = done.sources["scheme"]
    data |= {"created": done.created, "changed": done.changed}
    if done.warnings:
        data["warnings"] = done.warnings
    verb = "Created" if done.created else "Updated" if done.changed else "Nothing to change in"
    lines = [f"{verb} {done.path}"] if done.settings else []
    for key, value in done.settings.items():
        lines.append(f"  {key}: {value}" + (f" (from {done.sources[key]})" if key in done.sources else ""))
    lines += [line for warning in done.warnings for line in warning.split("\n")]
    return data, [*lines, ""] if lines else []


def _numbered(steps: list[str]) -> list[str]:
    return [f"  {number}. {step}" for number, step in enumerate(steps, 1)]


def _link_steps(settings: dict[str, str]) -> list[str]:
    if "scheme" not in settings:
        return [
            "Run a debug build of the app, with appduct's Android library.",
            "Pair it: `appduct sessions link --wait --open android`. Any other way needs a URL scheme.",
        ]
    android = "--open android" + ("" if "appId.android" in settings else " --app-id ID")
    ways = f"`{android}`" if settings.get("transport") == "web" else f"`{android}` or `--qr`"
    return [
        f"Run a development build of the app, with an appduct SDK and the URL scheme {settings['scheme']}.",
        f"Pair it: `appduct sessions link --wait --open ios-sim`, or with {ways}.",
    ]
