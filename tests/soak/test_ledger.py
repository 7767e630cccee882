"""The restart trial is only as good as its judge."""

import pytest

from tests.soak.ledger import Ledger


def read(*steps, refused=()):
    """A pair is an event's seq and number, and a triple a notice."""
    ledger = Ledger(set(refused))
    for step in steps:
        (ledger.see if len(step) == 2 else ledger.tell)(*step)
    return ledger


@pytest.mark.parametrize("second", [(1, 1), (2, 1), (1, 2)])
def test_a_repeat_is_a_disorder(second):
    assert read((1, 1), second).disorders


@pytest.mark.parametrize(
    "steps",
    [
        [(1, 1), (2, 3)],
        [(1, 1), (3, 2)],
        [(1, 1), (1, 1, None), (4, 4)],
        [(0, 0, 0), (1, 1), (2, 3)],
        [(1, 1), (2, 3), (2, 0, 1)],
    ],
    ids=["lost number", "skipped seq", "too few dropped", "stale notice", "late notice"],
)
def test_an_untold_gap_is_silent(steps):
    assert read(*steps).silent_gaps


def test_told_gaps_and_refused_events_are_accepted():
    ledger = read((1, 1), (1, 0, 1), (2, 3), (2, 2, None), (5, 6), (6, 8), refused=[7])
    assert (ledger.gaps, ledger.missed, ledger.silent_gaps, ledger.disorders) == (2, 3, [], [])
