"""`appduct init`, which sets an app's project up."""

import os
import signal
import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING

import click

from appduct.cli.flags import flags, locator
from appduct.cli.options import examples
from appduct.cli.output import note, say, styler, succeed
from appduct.protocol.errors import AppductError
from appduct.protocol.text import printable

if TYPE_CHECKING:
    from appduct.pairing.init import Initialised
    from appduct.pairing.project import Project
    from appduct.setup.changes import Change, Write
    from appduct.setup.plan import Survey


@click.command(
    epilog=examples(
        "appduct init", "appduct init --yes", "appduct init --scheme shop --android-app-id com.example.shop"
    )
)
@click.option("--yes", "-y", is_flag=True, help="Make the changes without asking.")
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
    yes: bool,
    scheme: str | None,
    ios_app_id: str | None,
    android_app_id: str | None,
    transport: str | None,
    force: bool,
) -> None:
    """Set the project in this directory up.

    It adds the npm package, its plugin, the MCP server and the agent skill, and prints what is left for
    you. On a terminal it shows those changes and asks. Elsewhere it only prints them, unless you add --yes.

    It always saves what a link needs in .appduct/config.json, and makes the state directory, which lets
    Python and Node programs on this machine connect. It is safe to run again, and upgrades the package.
    """
    from appduct import javascript
    from appduct.pairing.project import Project, config_path
    from appduct.setup.agents import mcp_entry
    from appduct.setup.applying import Undo, apply
    from appduct.setup.plan import Survey, make_plan

    options = {
        "scheme": scheme,
        "appId.ios": ios_app_id,
        "appId.android": android_app_id,
        "transport": transport,
    }
    given = {key: value for key, value in options.items() if value is not None}
    state = locator().state
    project = Project(None, state)
    survey = Survey.of(project.directory)
    # Like Ctrl-C, it then puts the files back.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with Undo() as undo:
        undo.remember(config_path(project.directory))
        saved = _save_settings(project, survey, given, force)
        data, lines = _what_was_saved(saved)
        plan = make_plan(survey, saved.settings, partial(javascript.archive_if_built, state))
        is_asked = bool(plan.changes) and not yes and _can_ask()
        if is_asked:
            say("\n".join([*lines, *_proposal(plan.changes)]))
            yes, lines = _agrees(), []
        if yes:
            building = partial(_progress, "Building the npm package, once for this version of appduct…")
            plan = make_plan(survey, saved.settings, partial(javascript.archive, state, building))
            apply(plan.changes, undo, _progress)

    summaries = [change.summary for change in plan.changes]
    if not plan.changes:
        lines += ["The project's files need no change."]
    elif yes:
        lines += ["Done."] if is_asked else ["Made these changes:", *_listed(plan.changes)]
    elif is_asked:
        lines += ["None of them was made."]
    else:
        lines += [*_proposal(plan.changes), "Run `appduct init --yes` to make them."]
    if plan.steps:
        lines += ["", "Next:", *_numbered(plan.steps)]
    if survey.framework:
        data["devServer"] = survey.framework.name
    steps = list(plan.steps)
    if summaries and not yes:
        # Only a page has to wait for these changes before it can connect.
        step = f"Run `appduct init --yes`. It does this: {' '.join(summaries)}"
        steps.insert(0 if survey.framework else len(steps), step)
    data |= {"mcpServerEntry": mcp_entry(saved.settings.get("scheme")), "changes": summaries, "applied": yes}
    succeed(data | {"nextSteps": steps}, "\n".join(lines))


def _save_settings(project: "Project", survey: "Survey", given: dict[str, str], force: bool) -> "Initialised":
    from appduct.pairing.errors import BadArgument
    from appduct.pairing.init import initialise

    try:
        saved = initialise(project, given, force=force, needs_no_link=survey.needs_no_link)
    except BadArgument as error:
        raise error.on("cli") from None
    try:
        locator().mark_as_used()
    except AppductError as error:
        saved.warnings.append(error.message)
    return saved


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
    return data, [*map(printable, lines), ""] if lines else []


def _can_ask() -> bool:
    # Some CI services give a job a terminal, at which nobody sits.
    return sys.stdin.isatty() and sys.stdout.isatty() and not flags.json and not os.environ.get("CI")


def _agrees() -> bool:
    # click.confirm would ask on stderr, which may not be the terminal.
    click.echo("Make them? [Y/n] ", nl=False)
    answer = sys.stdin.readline()
    return bool(answer) and answer.strip().lower() in ("", "y", "yes")


def _progress(text: str) -> None:
    if not flags.json:
        note(text)


def _proposal(changes: list["Change"]) -> list[str]:
    return ["This project needs these changes:", *_listed(changes), ""]


def _listed(changes: list["Change"]) -> Iterator[str]:
    for change in changes:
        yield f"  • {printable(change.summary)}"
        if change.shown:
            yield from _difference(change.shown)


def _difference(write: "Write") -> Iterator[str]:
    from difflib import unified_diff

    before, after = (
        (saved or b"").decode("utf-8-sig", "replace").splitlines() for saved in (write.before, write.after)
    )
    for line in list(unified_diff(before, after, n=0))[2:]:
        if color := {"+": "green", "-": "red"}.get(line[0]):
            yield "      " + styler(color)(printable(f"{line[0]} {line[1:].expandtabs(2)}".rstrip()))


def _numbered(steps: list[str]) -> Iterator[str]:
    for number, step in enumerate(steps, 1):
        first, *code = map(printable, step.split("\n"))
        yield f"  {number}. {first}"
        yield from (f"       {line}" for line in code)
