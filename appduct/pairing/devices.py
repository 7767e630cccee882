"""The devices that a link can be opened on, the choice among them, and the running of adb and xcrun."""

import subprocess
import tempfile
from typing import NamedTuple

from appduct.pairing.errors import BadArgument, undelivered
from appduct.protocol.text import printable, quoted
from appduct.system.programs import APART, kill_with_children


class Device(NamedTuple):
    target: str
    id: str
    name: str = ""
    # Why it cannot be used now, such as "offline".
    obstacle: str = ""

    def __str__(self) -> str:
        remarks = ", ".join(filter(None, (self.name, self.obstacle)))
        return printable(f"{self.id} ({remarks})" if remarks else self.id)


def choose(devices: list[Device], kind: str, wanted: str | None) -> Device:
    """The only usable device or, with `wanted`, the one that has this id or name."""
    usable = [
        each for each in devices if not each.obstacle and (not wanted or wanted in (each.id, each.name))
    ]
    if len(usable) == 1:
        return usable[0]
    listed = "; ".join(map(str, devices))
    if usable:
        raise BadArgument("device", f"needed, since there is more than one {kind}: {listed}.")
    missing = f"There is no usable {kind}" + (f" {quoted(wanted)}" if wanted else "")
    raise undelivered(f"{missing}. Found: {listed}." if devices else f"{missing}.")


TIME_LIMIT_SECONDS = 30.0
_SHOWN_CHARACTERS = 1000


class Outcome(NamedTuple):
    status: int
    stdout: str
    stderr: str

    @property
    def complaint(self) -> str:
        """What the program said, on one line."""
        said = " ".join(f"{self.stderr} {self.stdout}".split())
        return printable(said[:_SHOWN_CHARACTERS]) or f"exit status {self.status}"


def run(label: str, *command: str) -> Outcome:
    """`label` stands for the command in messages, since the command may hold a token."""
    # Files, since the server that adb leaves behind could hold a pipe open.
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        try:
            process = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, stdout=stdout, stderr=stderr, **APART
            )
        except OSError as error:
            raise undelivered(f"`{label}` could not be run: {error.strerror}.") from None
        try:
            status = process.wait(TIME_LIMIT_SECONDS)
        except subprocess.TimeoutExpired:
            raise undelivered(f"`{label}` did not finish within {TIME_LIMIT_SECONDS:g} s.") from None
        finally:
            if process.returncode is None:
                kill_with_children(process)
                process.wait()
        stdout.seek(0)
        stderr.seek(0)
        return Outcome(status, stdout.read().decode(errors="replace"), stderr.read().decode(errors="replace"))


def output_of(label: str, *command: str) -> str:
    outcome = run(label, *command)
    if outcome.status:
        raise undelivered(f"`{label}` failed: {outcome.complaint}")
    return outcome.stdout
