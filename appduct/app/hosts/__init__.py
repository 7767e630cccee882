"""One file for each framework, server or toolkit. None imports its host before the program has."""

import functools

from appduct.app.hosts import django, flask, tk, twisted, uvicorn
from appduct.app.imports import when_imported


@functools.cache
def observe() -> None:
    """The hooks stay for the life of the process, and record nothing while no app observes."""
    when_imported("django.core.signals", django.observe)
    when_imported("flask.signals", flask.observe)
    when_imported("tkinter", tk.observe)
    when_imported("twisted.logger", twisted.observe)
    when_imported("uvicorn.server", uvicorn.observe)
