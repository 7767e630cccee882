"""What the checks have found so far."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Literal

from msgspec import Struct

from appduct.protocol.errors import AppductError


class Finding(Struct, omit_defaults=True):
    check: str
    status: Literal["ok", "warning", "failed"]
    message: str
    # What to run or to write. It may go on with lines of code.
    mend: str | None = None


class Broken(AppductError):
    def __init__(self, problem: str, mend: str, type: str = "setup_error") -> None:
        super().__init__(type, problem)
        self.mend = mend


class Report:
    def __init__(self, on_finding: Callable[[Finding], object]) -> None:
        self.findings: list[Finding] = []
        self._on_finding = on_finding
        self._check = ""

    @contextmanager
    def checking(self, check: str) -> Iterator[None]:
        self._check = check
        try:
            yield
        except AppductError as error:
            # The product's other errors have their next step in their message.
            self._add("failed", error.message, error.mend if isinstance(error, Broken) else None)
            raise

    def ok(self, message: str) -> None:
        self._add("ok", message, None)

    def warn(self, message: str, mend: str) -> None:
        """For what keeps no app from connecting, or may be in order in a way that cannot be seen here."""
        self._add("warning", message, mend)

    def _add(self, status: Literal["ok", "warning", "failed"], message: str, mend: str | None) -> None:
        self.findings.append(Finding(check=self._check, status=status, message=message, mend=mend))
        self._on_finding(self.findings[-1])
