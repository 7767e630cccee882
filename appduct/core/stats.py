"""Running totals. Plain numbers are cheap to keep, and become metrics only when someone asks."""

from bisect import bisect_left
from collections import Counter
from typing import get_args

from attrs import Factory, define

from appduct.core.audit import Outcome

DURATION_BOUNDS = (0.001, 0.005, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0, 600.0)


@define
class Durations:
    # One count for each bound, and one for the rest.
    counts: list[int] = Factory(lambda: [0] * (len(DURATION_BOUNDS) + 1))
    total: float = 0

    def add(self, seconds: float) -> None:
        self.counts[bisect_left(DURATION_BOUNDS, seconds)] += 1
        self.total += seconds


@define
class Stats:
    calls: dict[Outcome, Durations] = Factory(lambda: {outcome: Durations() for outcome in get_args(Outcome)})
    closes: Counter[str] = Factory(Counter)
    events_taken: int = 0
