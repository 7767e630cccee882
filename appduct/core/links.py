"""Links that no app has claimed yet."""

import math
from collections import OrderedDict
from collections.abc import Iterator

from attrs import Factory, define
from msgspec import Struct
from msgspec.json import encode
from msgspec.structs import replace

from appduct.core.feed import Feed
from appduct.core.identity import Origin
from appduct.core.interfaces import Clock, Timer, stop
from appduct.core.session import Observer, Session
from appduct.core.stored import TokenHash, WallTime, WholeWallTime
from appduct.protocol.closes import Close, Refusal
from appduct.protocol.contract import CreateLink, Transport
from appduct.protocol.limits import MAX_CLAIM_ATTEMPTS
from appduct.protocol.link import base64url
from appduct.protocol.tokens import is_token, new_session_id, new_token, token_hash

# What became of a link is remembered for this many of the latest that have no session under their id.
_FATES_REMEMBERED = 1024


class LinkTerms(Struct, rename="camel", gc=False):
    id: str
    token_hash: TokenHash
    origin: Origin
    alias: str | None
    created_at: WallTime
    expires_at: WholeWallTime
    wrong_tokens: int = 0


@define(eq=False)
class PendingLink:
    terms: LinkTerms
    expiry: Timer
    observers: dict[Observer, None] = Factory(dict)


class Links:
    def __init__(self, clock: Clock, feed: Feed) -> None:
        self._clock, self._feed = clock, feed
        self.by_id: dict[str, PendingLink] = {}
        # The session that each link continued, or None if it expired.
        self._fates: OrderedDict[str, str | None] = OrderedDict()

    def __iter__(self) -> Iterator[LinkTerms]:
        return (link.terms for link in self.by_id.values())

    def create(
        self, wanted: CreateLink, ttl_seconds: int, address: str, pin: str, user: str | None
    ) -> tuple[LinkTerms, bytes]:
        """The link, and its token."""
        link_id, token = new_session_id(), new_token(needs_proof=wanted.transport == "web")
        pinned = pin if wanted.transport == "native" else None
        origin = Origin(link_id, wanted.transport, address, pinned, adb_serial=wanted.adb_serial or None)
        now = self._clock.wall_time()
        if app := wanted.app:
            origin = replace(
                origin,
                app=encode([app.project, app.name, app.peer or None]).decode(),
                is_named=True,
                pins=app.pins or None,
                pid=app.pid or None,
                user=user,
                is_passive=app.passive,
                peer=app.peer or None,
                former_alias=app.former_alias or None,
            )
        expires_at = math.ceil(now) + ttl_seconds
        terms = LinkTerms(
            link_id, token_hash(base64url(token)), origin, wanted.alias or None, now, expires_at
        )
        self.add(terms)
        self._feed.announce("link_created", {"transport": origin.transport, "expiresAt": expires_at}, link_id)
        return terms, token

    def add(self, terms: LinkTerms) -> None:
        delay = max(0, terms.expires_at - self._clock.wall_time())
        self.by_id[terms.id] = PendingLink(terms, self._clock.callLater(delay, self._expire, terms.id))

    def pending(self, link_id: str) -> LinkTerms:
        """Raises Refusal."""
        if link_id not in self.by_id:
            raise Refusal(Close.LINK_EXPIRED if self.has_expired(link_id) else Close.UNKNOWN_SESSION)
        return self.by_id[link_id].terms

    def check(self, link_id: str, token: str, transport: Transport) -> LinkTerms:
        """Raises Refusal unless this is the link's token."""
        terms = self.pending(link_id)
        if transport != terms.origin.transport:
            raise Refusal(Close.WRONG_TRANSPORT)
        if not is_token(token, terms.token_hash):
            terms.wrong_tokens += 1
            if terms.wrong_tokens < MAX_CLAIM_ATTEMPTS:
                raise Refusal(Close.INVALID_TOKEN)
            self.revoke(link_id)
            raise Refusal(Close.CLAIM_ATTEMPTS_EXCEEDED)
        return terms

    def hand_over(self, link_id: str, session: Session) -> None:
        """Spends the link on a session, which whoever is waiting for the link now waits for."""
        link = self.by_id.pop(link_id)
        stop(link.expiry)
        session.observers |= link.observers
        if session.identity.id != link_id:
            self._remember(link_id, session.identity.id)

    def session_of(self, link_id: str) -> str:
        return self._fates.get(link_id) or link_id

    def revoke(self, link_id: str) -> None:
        self._feed.announce("session_revoked", {}, link_id)
        self._discard(link_id)

    def has_expired(self, link_id: str) -> bool:
        return self._fates.get(link_id, "") is None

    def _remember(self, link_id: str, fate: str | None) -> None:
        self._fates[link_id] = fate
        if len(self._fates) > _FATES_REMEMBERED:
            self._fates.popitem(last=False)

    def _expire(self, link_id: str) -> None:
        self._remember(link_id, None)
        self._feed.announce("link_expired", {}, link_id)
        self._discard(link_id)

    def _discard(self, link_id: str) -> None:
        link = self.by_id.pop(link_id)
        stop(link.expiry)
        for observer in list(link.observers):
            observer.session_changed()
