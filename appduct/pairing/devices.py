"""The devices that a link can be opened on, and the choice among them."""

from typing import NamedTuple

from appduct.pairing.errors import BadArgument, undelivered
from appduct.protocol.text import printable, quoted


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
