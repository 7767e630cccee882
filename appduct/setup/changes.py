"""A plan, and the kinds of change in it."""

from dataclasses import dataclass, field
from pathlib import Path


class NotEditable(Exception):
    """A file that is left alone. The message says why, as in "it has a syntax error"."""


@dataclass(frozen=True)
class Write:
    path: Path
    # What the plan was made from. None if there is no such file.
    before: bytes | None
    # None deletes the file.
    after: bytes | None


@dataclass(frozen=True)
class Install:
    command: list[str]
    run_in: Path
    project: Path
    # The files that the package manager may write.
    touches: list[Path]


Action = Write | Install


@dataclass(frozen=True)
class Change:
    summary: str
    actions: list[Action]
    # The write whose lines are shown. An agent's config is not: the lines beside ours may hold keys.
    shown: Write | None = None


@dataclass
class Plan:
    changes: list[Change] = field(default_factory=list)
    # What only the user can do, in order. A step may go on with lines of code.
    steps: list[str] = field(default_factory=list)

    def __add__(self, other: "Plan") -> "Plan":
        return Plan(changes=self.changes + other.changes, steps=self.steps + other.steps)


def contents(path: Path) -> bytes | None:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise NotEditable(f"it cannot be read: {error.strerror}") from None


def left_alone(name: str, why: NotEditable, edit: str) -> Plan:
    return Plan(steps=[f"In {name}, {edit}. It was left alone, because {why}."])
