"""Whether a coding agent's host can start the MCP server."""

import shutil
from pathlib import Path

from appduct.doctor.checkup.project import INIT
from appduct.doctor.checkup.report import Broken, Report
from appduct.setup.agents import hosts_in_use, saved_command
from appduct.setup.changes import NotEditable


def check_mcp(report: Report, directory: Path) -> None:
    """A missing entry is only a warning: a host may have it in the user's own config."""
    having: list[str] = []
    lacking: list[str] = []
    for host in hosts_in_use(directory):
        try:
            command = saved_command(directory, host)
        except NotEditable as why:
            report.warn(f"{host.name} cannot use {host.file}, because {why}.", f"Mend the file. {INIT}")
            continue
        (lacking if command is None else having).append(host.file)
        # A host fills in variables of its own, and a server over HTTP has no command.
        if command and "$" not in command and not _is_program(directory, command):
            raise Broken(
                f"{host.file} starts the MCP server with `{command}`, which is not on PATH.",
                f"Put appduct on PATH, or set `command` to its full path. Then restart {host.name}.",
            )
    if having:
        report.ok(f"The MCP server is in {', '.join(having)}.")
    if lacking:
        report.warn(
            f"The MCP server is not in {', '.join(lacking)}.",
            "If you use an agent, run `appduct init --yes`.",
        )


def _is_program(directory: Path, command: str) -> bool:
    is_path = Path(command).name != command
    return bool(shutil.which(directory / command if is_path else command))
