"""Who a session's app is, and what lets it come back."""

from attrs import Factory, define
from msgspec import Struct

from appduct.core.stored import WallTime
from appduct.protocol.contract import Transport


class Origin(Struct, rename="camel", frozen=True, omit_defaults=True, gc=False):
    """What a link says of its app. Only the control socket can set it."""

    # Sessions with the same `app` continue one another. Unless the link named one, it is the link's id.
    app: str
    transport: Transport
    # The daemon's address in the link.
    address: str
    # The key that the app was told to trust.
    pin: str | None = None
    is_named: bool = False
    # The keys that a named program has built in.
    pins: list[str] | None = None
    pid: int | None = None
    # Whose process asked for the link.
    user: str | None = None
    # A dev server's own session, which is only ever chosen by name.
    is_passive: bool = False
    peer: str | None = None
    former_alias: str | None = None
    # The Android device that reaches the daemon through `adb reverse`.
    adb_serial: str | None = None

    def would_trust(self, pin: str) -> bool:
        """A named app asks for a new link by itself, and takes that link's key unless it has its own."""
        return pin in (self.pins or [pin]) if self.is_named else self.pin in (None, pin)


class Identity(Struct, rename="camel", frozen=True, gc=False):
    id: str
    alias: str
    # The alias without the number that it got for being taken.
    base_alias: str
    origin: Origin
    device: dict[str, str]
    created_at: WallTime
    claimed_at: WallTime


@define
class Tokens:
    # The newest resume token's hash, then the one before, until the newest is known to have arrived.
    resume_hashes: list[str] = Factory(list)
    # The link's token, likewise, so that a run whose first ack was lost can claim again.
    claim_hash: str | None = None
    # The app stores its resume token, which therefore outlasts the session.
    are_kept: bool = False
