"""What outlasts a session: its pairing, how far its alias had numbered, and the peers that were allowed."""

from collections import OrderedDict
from collections.abc import Iterator
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from appduct.core.identity import Identity
from appduct.core.interfaces import Clock, iso_time
from appduct.core.session import Session
from appduct.core.stored import Count, TokenHash, WallTime
from appduct.protocol.contract import PairingEntry, StreamName

REMEMBERED_SECONDS = 30 * 24 * 3600
_MOST_REMEMBERED = 10_000


class Record(Struct, rename="camel", omit_defaults=True, kw_only=True):
    key: str
    used_at: WallTime
    expires_at: WallTime


class Pairing(Record, tag="pairing", kw_only=True):
    """The resume tokens of an app whose session has ended, or has gone to a newer run."""

    identity: Identity
    token_hashes: list[TokenHash]
    # The run that was displaced. Until it has come back, the tokens are good for no other.
    displaced_run: str | None = None

    def entry(self) -> PairingEntry:
        identity = self.identity
        return PairingEntry(
            identity.id, identity.alias, identity.device, iso_time(self.used_at), iso_time(self.expires_at)
        )


class AliasRecord(Record, tag="alias", kw_only=True):
    highest_seqs: dict[StreamName, Count]
    was_interrupted: bool


class PeerRecord(Record, tag="peer", kw_only=True):
    peer: str
    project: str


class Store(Protocol):
    """Whatever it is told survives a crash from the moment that the call returns. It never raises."""

    def save(self, session: Session) -> None: ...

    def forget_session(self, session_id: str) -> None: ...

    def keep(self, record: Record) -> None: ...

    def forget(self, record: Record) -> None: ...


T = TypeVar("T", bound=Record)


class Remembered(Generic[T]):
    """Stored records of one kind. Past their limit, the one that was used longest ago goes."""

    def __init__(self, clock: Clock, store: Store) -> None:
        self._clock, self._store = clock, store
        self.by_key: OrderedDict[str, T] = OrderedDict()

    def __iter__(self) -> Iterator[T]:
        return filter(None, map(self.get, list(self.by_key)))

    def get(self, key: str) -> T | None:
        record = self.by_key.get(key)
        if record and record.expires_at <= self._clock.wall_time():
            self.remove(record)
            return None
        return record

    def add(self, record: T) -> None:
        self.by_key[record.key] = record
        self.by_key.move_to_end(record.key)
        self._store.keep(record)
        if len(self.by_key) > _MOST_REMEMBERED:
            self.remove(next(iter(self.by_key.values())))

    def remove(self, record: T) -> None:
        if self.by_key.get(record.key) is record:
            del self.by_key[record.key]
            self._store.forget(record)


class Pairings(Remembered[Pairing]):
    """Under a session's id are the pairing that outlasted it, and those of its last displaced runs."""

    _DISPLACED_KEPT = 4

    def under(self, session_id: str) -> list[Pairing]:
        keys = [session_id, *(f"{session_id} {slot}" for slot in range(self._DISPLACED_KEPT))]
        return list(filter(None, map(self.get, keys)))

    def lasting(self) -> list[Pairing]:
        return [pairing for pairing in self if pairing.key == pairing.identity.id]

    def outlast(self, session: Session) -> None:
        used_at = session.absence.since if session.absence else self._clock.wall_time()
        self._add(session, session.identity.id, used_at, REMEMBERED_SECONDS, None)

    def displace(self, session: Session, for_seconds: float) -> None:
        key = f"{session.identity.id} {session.run.number % self._DISPLACED_KEPT}"
        self._add(session, key, self._clock.wall_time(), for_seconds, session.run.id)

    def _add(self, session: Session, key: str, used_at: float, seconds: float, run: str | None) -> None:
        self.add(
            Pairing(
                key=key,
                used_at=used_at,
                expires_at=used_at + seconds,
                identity=session.identity,
                token_hashes=list(session.tokens.resume_hashes),
                displaced_run=run,
            )
        )
