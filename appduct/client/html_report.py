"""The page that a failed test leaves, for a person to open or send on."""

import subprocess
from importlib.util import find_spec
from pathlib import Path

from appduct.client.blocking_client import finish
from appduct.control.channel import BlockingChannel
from appduct.control.locator import Locator
from appduct.protocol.contract import ReadTimeline
from appduct.protocol.errors import AppductError
from appduct.state.directory import write_private
from appduct.system.programs import find_program

_COMMAND_SECONDS = 30


def save_report(locator: Locator, selector: str, cursor: str, path: Path) -> list[str]:
    """A line that says where it is, or why there is none. appduct-sdk alone cannot make one."""
    try:
        if find_spec("appduct.export"):
            _export(locator, ReadTimeline(selector=selector, cursor=cursor), path)
        elif command := find_program("appduct"):
            # The command finds the same daemon, by the same environment.
            words = [command, "export", f"--since={cursor}", f"--out={path}", "--force", "--", selector]
            subprocess.run(words, check=True, capture_output=True, text=True, timeout=_COMMAND_SECONDS)
        else:
            return []
    except (AppductError, OSError, subprocess.SubprocessError) as error:
        return [f"No report for a browser could be made. {getattr(error, 'stderr', None) or error}"]
    return [f"To see it in a browser, open {path}"]


def _export(locator: Locator, query: ReadTimeline, path: Path) -> None:
    from appduct.export import export

    channel = BlockingChannel(locator)
    try:
        write_private(str(path), finish(export(channel, query, "html", images=False)).encode())
    finally:
        channel.close()
