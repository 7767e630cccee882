"""Whether the project's app is connected, and answers."""

from dataclasses import dataclass
from pathlib import Path

from appduct.doctor.checkup.daemon import Running
from appduct.doctor.checkup.project import Here
from appduct.doctor.checkup.report import Broken, Report
from appduct.protocol.contract import CheckedSession
from appduct.setup import managers
from appduct.setup.frameworks import EXPO, METRO, WithPlugin, WithRelay

# The project of a page that `appduct open` opened, which may be any.
_OPENED = "/"
_WHY_AWAY = {
    "app_backgrounded": "is in the background",
    "app_closed": "has closed",
    "connection_lost": "lost its connection",
    "daemon_restart": "has not come back since the daemon restarted",
}


@dataclass(frozen=True)
class Apps:
    """The sessions that may be this project's."""

    # Pages and phones.
    pages: list[CheckedSession]
    # Python and Node programs.
    programs: list[CheckedSession]
    # The dev server's own session.
    servers: list[CheckedSession]
    away: list[CheckedSession]

    @property
    def has_own_page(self) -> bool:
        return any(page.project != _OPENED for page in self.pages)

    @classmethod
    def of(cls, here: Here, running: Running | None) -> "Apps":
        ours = [
            each
            for each in (running.sessions if running else ())
            if _belongs(here, each.project, is_program=bool(each.session.pid) and not each.passive)
        ]
        apps = [each for each in ours if not each.passive]
        connected = [each for each in apps if each.session.state == "active"]
        return cls(
            pages=[each for each in connected if not each.session.pid],
            programs=[each for each in connected if each.session.pid],
            servers=[each for each in ours if each.passive and each.session.state == "active"],
            away=[each for each in apps if each not in connected and each.project != _OPENED],
        )


def check_connected(report: Report, here: Here, running: Running | None, apps: Apps) -> None:
    for server in apps.servers:
        _require_answer(
            server, "Resume or restart the dev server. It may be stopped, paused in a debugger, or busy."
        )
        report.ok(f"The dev server is running, with pid {server.session.pid}.")
    for waiting in running.waiting if running else ():
        if _belongs(here, waiting.project):
            mend = f"If it is yours, run `appduct sessions allow {waiting.peer}`."
            raise Broken(f"A device at {waiting.peer} is waiting to be allowed.", mend, "no_session")
    # A program that serves pages may be connected through those alone.
    if apps.pages or (apps.programs and not here.survey.framework):
        return
    problem = "No app of this project is connected." if here.is_recognised else "No app is connected."
    steps = _ways_to_connect(here, has_server=bool(apps.servers))
    if away := [each.session for each in apps.away if not (each.session.pid and here.survey.framework)]:
        last = max(away, key=lambda session: session.suspended_at or "")
        problem += f" {last.alias} {_WHY_AWAY[last.suspend_reason or 'connection_lost']}."
        if running and last.alias in running.must_pair_again:
            steps = ["The daemon's key has changed. Pair the app again, or give it the new pin."]
    if not running:
        steps.insert(1, "If it is running already, run `appduct daemon start`.")
    raise Broken(problem, "\n".join(steps), "no_session")


def check_answers(report: Report, apps: Apps) -> None:
    for app in apps.pages + apps.programs:
        _require_answer(
            app,
            "Resume it, or load it again. It may be paused in a debugger, in a loop, or held by a dialog.",
        )
        count = app.session.tool_count
        answers = "is connected and answers" if app.answers else "is connected"
        doubt = " `appduct open` opened it, so it may be another project's." * (app.project == _OPENED)
        report.ok(f"{app.session.alias} {answers}, with {count} tool{'s' * (count != 1)}.{doubt}")


def _require_answer(app: CheckedSession, mend: str) -> None:
    if app.answers is False:
        raise Broken(f"{app.session.alias} is connected, and does not answer.", mend, "tool_timeout")


def _belongs(here: Here, project: str | None, *, is_program: bool = False) -> bool:
    if not here.is_recognised or project == _OPENED:
        return True
    # A session that was paired by link names no project.
    if project is None:
        return here.has_link
    # A program names the root of its repository, which may be above.
    return Path(project).is_relative_to(here.directory) or (
        is_program and here.directory.is_relative_to(project)
    )


def _ways_to_connect(here: Here, *, has_server: bool) -> list[str]:
    framework, manifest = here.survey.framework, here.survey.manifest
    if isinstance(framework, WithRelay):
        return [f"Run `appduct relay` here, put its script tag in {framework.page}, and open the page."]
    if isinstance(framework, WithPlugin):
        refusals = (
            "If it is open, reload it, and look for a line with [appduct] in the dev server's terminal."
        )
        if has_server:
            return ["Open the app in a browser, or run `appduct open --headless` with its URL.", refusals]
        scripts = manifest.fields.get("scripts")
        names = [name for name in ("dev", "start") if isinstance(scripts, dict) and name in scripts]
        command = f" with `{managers.install_command(manifest).command[0]} run {names[0]}`" if names else ""
        server = "Metro" if framework in (EXPO, METRO) else "the dev server"
        # A dev server says nothing to the daemon until its first request.
        return [f"Start {server}{command}, and open the app.", refusals]
    if here.has_link:
        return [
            "Start the app's development build. If it was never paired, run `appduct sessions link --wait`."
        ]
    if here.is_program:
        return ["Start the program. If it is running, check that it calls `connect()`, and read its output."]
    return ["Start your app, or a sample with `appduct demo --stay`."]
