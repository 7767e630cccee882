"""Tk prints a callback's exception and goes on. It does that in a method that is there to be replaced."""

from types import TracebackType
from typing import Any

from appduct.app import recording


def observe(tkinter: Any) -> None:
    report = tkinter.Tk.report_callback_exception

    def record_and_report(root: object, kind: type, error: BaseException, trace: TracebackType) -> None:
        for recorder in recording.recorders:
            recorder.uncaught(error, "in a Tk callback")
        report(root, kind, error, trace)

    # A program that has a hook of its own catches these exceptions itself.
    if getattr(report, "__module__", None) == "tkinter":
        tkinter.Tk.report_callback_exception = record_and_report
