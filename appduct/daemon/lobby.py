"""Bounds the sockets that have not claimed or resumed a session."""

from typing import Generic, TypeVar

S = TypeVar("S")


class Lobby(Generic[S]):
    def __init__(self, capacity: int) -> None:
        self._capacity = capacity
        self._by_address: dict[str, dict[S, None]] = {}
        self._addresses: dict[S, str] = {}

    def __len__(self) -> int:
        return len(self._addresses)

    def enter(self, socket: S, address: str) -> S | None:
        """When full, turns out and returns the oldest socket of the address that holds the most."""
        self._addresses[socket] = address
        self._by_address.setdefault(address, {})[socket] = None
        if len(self) <= self._capacity:
            return None
        crowd = max(self._by_address.values(), key=len)
        oldest = next(iter(crowd))
        self.leave(oldest)
        return oldest

    def leave(self, socket: S) -> None:
        address = self._addresses.pop(socket, None)
        if address is not None:
            del self._by_address[address][socket]
            if not self._by_address[address]:
                del self._by_address[address]
