"""One launch of an app: a process, a page load or a JavaScript reload."""

import math

from attrs import define


@define(eq=False, kw_only=True)
class Run:
    # Counts the session's launches.
    number: int = 1
    # The SDK's own id for it. None for a plain v2 app, which does not number its events.
    id: str | None = None
    # The tab that it runs in, if its SDK says. Each run of that tab has the same.
    instance: str | None = None
    # On the steady clock.
    began_at: float = -math.inf
    # Counts the times that it has connected, or has answered a check.
    signs_of_life: int = 0
    # False from a relaunch until this run's own tools have replaced those of the run before.
    has_declared: bool = True
    # What the run before had, which this one may be about to register.
    former_tools: frozenset[str] = frozenset()
    # The process of the latest run that lost the session without closing it.
    displaced_pid: int | None = None
