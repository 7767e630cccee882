"""Times as text."""

import time
from functools import lru_cache


def iso_time(seconds: float) -> str:
    return f"{_iso_second(int(seconds))}.{int(seconds % 1 * 1000):03}Z"


@lru_cache(maxsize=1)
def _iso_second(second: int) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(second))
