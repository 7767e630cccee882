"""The devices that a link can be opened on, and the choice among them."""

from typing import NamedTuple

from appduct.pairing.errors import BadArgument, undelivered
from appduct.protocol.text import printable


class Device(NamedTuple):
    target: str
    id: str
    name: str = ""
    # Why it cannot be used now, such as "offline".
    obstacle: str = ""

    def __str__(self) -> str:
        remarks = ", ".join(filter(None, (self.name, self.obstacle)))
        return printable(f"{self.id} ({remarks})" if remarks else self.id)


def only_usable(devices: list[Device], kind: str) -> Device:
    usable = [device for device in devices if not device.obstacle]
    if len(usable) == 1:
        return usable[0]
    listed = "; ".join(map(str, devices))
    if usable:
        raise BadArgument("device", f"needed, since there is more than one {kind}: {listed}.")
    raise undelivered(f"There is no usable {kind}" + (f", only {listed}." if devices else "."))
