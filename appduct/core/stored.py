"""The ranges of what is stored. A value outside them is damage, which is found as the store is read."""

from typing import Annotated

from msgspec import Meta

# Leaves room to count on in 64 bits.
_HIGHEST_COUNT = 2**62
_YEAR_10000 = 253_402_300_800

Count = Annotated[int, Meta(ge=0, le=_HIGHEST_COUNT)]
WallTime = Annotated[float, Meta(ge=0, lt=_YEAR_10000)]
WholeWallTime = Annotated[int, Meta(ge=0, lt=_YEAR_10000)]
TokenHash = Annotated[str, Meta(pattern=r"^[0-9a-f]{64}\Z")]
