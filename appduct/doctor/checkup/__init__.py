"""Checks a set-up in order, from the daemon to a connected app. It changes nothing, and starts no daemon."""

from pathlib import Path

from appduct.doctor.checkup import agents, apps, daemon, project, python
from appduct.doctor.checkup.report import Report
from appduct.state.directory import StateDir


def check_set_up(state: StateDir, directory: Path, report: Report) -> None:
    """Raises AppductError at the first thing to mend, which is then the report's last finding."""
    locator = daemon.QuietLocator(state.path if state.is_named else None)
    with report.checking("config"):
        config = daemon.check_config(report, locator)
    with report.checking("daemon"):
        running = daemon.check_daemon(report, locator, config)
    with report.checking("project"):
        here = project.check_project(report, locator, directory)
    found = apps.Apps.of(here, running)
    with report.checking("package"):
        project.check_package(report, here, state)
    with report.checking("plugin"):
        project.check_plugin(report, here, has_page=found.has_own_page)
    with report.checking("python"):
        python.check_python(report, here, found)
    with report.checking("mcp"):
        agents.check_mcp(report, here.directory)
    with report.checking("app"):
        apps.check_connected(report, here, running, found)
    with report.checking("answer"):
        apps.check_answers(report, found)
