"""Whether to follow a link, and which keys to accept at its end."""

import ipaddress
import re
from collections.abc import Sequence

from msgspec import Struct

from appduct.protocol.errors import AppductError
from appduct.protocol.limits import MAX_ID_LENGTH
from appduct.protocol.link import Link, parse_link

# Not `is_private`, which also takes in documentation and other reserved ranges.
_PRIVATE_NETWORKS = [
    ipaddress.ip_network(network)
    for network in (
        "10.0.0.0/8",
        "172.16.0.0/12",
        "192.168.0.0/16",
        "169.254.0.0/16",
        "fc00::/7",
        "fe80::/10",
    )
]


class Target(Struct, frozen=True):
    link: Link
    # Empty only for loopback.
    pins: tuple[str, ...]
    # If so, no later link can bring another key.
    are_pins_own: bool = False

    def __repr__(self) -> str:
        """Without the link, which holds a token."""
        return f"Target(pins={self.pins!r})"


def is_pin(text: str) -> bool:
    return re.fullmatch(r"sha256/[A-Za-z0-9+/]{43}=", text) is not None


def trusted_target(text: str, own_pins: Sequence[str]) -> Target:
    """Raises AppductError for a link that must not be followed."""
    link, link_pin = parse_link(text)
    if link_pin is not None and not is_pin(link_pin):
        raise AppductError("invalid_link", "The link is malformed: its pin is not a whole sha256 pin.")
    if len(link.session_id.encode()) > MAX_ID_LENGTH:
        raise AppductError("invalid_link", "The link is malformed: its session id is too long to claim.")
    address = link.address
    if not address.is_loopback and not any(address in network for network in _PRIVATE_NETWORKS):
        raise AppductError("public_address", f"The link names {address}, which is not a private address.")
    pins = tuple(own_pins) or ((link_pin,) if link_pin else ())
    if not pins and not address.is_loopback:
        raise AppductError("pin_required", f"The link names {address} with no pin. Pass the whole deep link.")
    return Target(link, pins, are_pins_own=bool(own_pins))
