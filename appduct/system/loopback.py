"""The control socket over loopback TCP, for Windows: its file, its proofs, and the caller's side of them.

Nothing here needs Windows, so it is tested everywhere. docs/4-reference/control.md has the exchange.
"""

import _socket
import hmac
import json
import os
import select
import time
from typing import Any, NamedTuple

HOST = "127.0.0.1"
# Each line of the exchange has a fixed length, with its line feed.
GREETING_BYTES, CHALLENGE_BYTES, ANSWER_BYTES = 74, 98, 65


class Endpoint(NamedTuple):
    port: int
    id: str
    secret: str

    @classmethod
    def new(cls, port: int) -> "Endpoint":
        return cls(port, new_nonce(), os.urandom(32).hex())

    @classmethod
    def decode(cls, saved: bytes) -> "Endpoint | None":
        try:
            match json.loads(saved):
                case {"port": int(port), "id": str(id), "secret": str(secret)} if 0 < port < 65536:
                    return cls(port, id, secret)
        except (ValueError, RecursionError):
            pass
        return None

    def encode(self) -> bytes:
        return json.dumps(self._asdict()).encode()

    def proof(self, role: str, caller_nonce: str, daemon_nonce: str) -> str:
        signed = f"{role}:{self.port}:{caller_nonce}:{daemon_nonce}"
        return hmac.new(self.secret.encode(), signed.encode(), "sha256").hexdigest()

    def greeting(self, caller_nonce: str) -> bytes:
        return f"appduct {self.id} {caller_nonce}\n".encode()

    def challenge(self, caller_nonce: str, daemon_nonce: str) -> bytes:
        return f"{daemon_nonce} {self.proof('daemon', caller_nonce, daemon_nonce)}\n".encode()

    def answer(self, caller_nonce: str, daemon_nonce: str) -> bytes:
        return f"{self.proof('caller', caller_nonce, daemon_nonce)}\n".encode()


def new_nonce() -> str:
    return os.urandom(16).hex()


def has_hung_up(connected: _socket.socket) -> bool:
    try:
        return bool(select.select([connected], [], [], 0)[0]) and not connected.recv(1, _socket.MSG_PEEK)
    except BlockingIOError:
        return False  # An event loop's own read has just taken what was there.
    except (OSError, ValueError):
        return True


class _Socket(_socket.socket):
    """Refuses to write to a peer that has closed, as a Unix socket does. TCP would take the bytes."""

    def sendall(self, data: Any, flags: int = 0, /) -> None:
        if has_hung_up(self):
            raise BrokenPipeError
        super().sendall(data, flags)


def connect(endpoint: Endpoint, seconds: float) -> _socket.socket:
    """Raises ConnectionError unless the listener proves to be the daemon, or TimeoutError if it is silent."""
    deadline = time.monotonic() + seconds
    connected, nonce, challenge = _Socket(_socket.AF_INET), new_nonce(), b""
    try:
        connected.settimeout(seconds)
        connected.setsockopt(_socket.IPPROTO_TCP, _socket.TCP_NODELAY, 1)
        connected.connect((HOST, endpoint.port))
        connected.sendall(endpoint.greeting(nonce))
        while missing := CHALLENGE_BYTES - len(challenge):
            connected.settimeout(max(0.001, deadline - time.monotonic()))
            if not (data := connected.recv(missing)):
                break
            challenge += data
        daemon_nonce = challenge[:32].decode("ascii", "replace")
        if not hmac.compare_digest(challenge, endpoint.challenge(nonce, daemon_nonce)):
            raise ConnectionRefusedError
        connected.sendall(endpoint.answer(nonce, daemon_nonce))
    except BaseException:
        connected.close()
        raise
    return connected
