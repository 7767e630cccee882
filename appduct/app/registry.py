"""The tools and events that an app has registered, and the frames that tell the daemon of them."""

from collections.abc import Callable, Mapping
from typing import Generic, Literal, TypeVar

import msgspec

from appduct.app.encoding import encode
from appduct.app.handlers import Invoke
from appduct.app.schemas import Schema
from appduct.protocol import limits
from appduct.protocol.descriptors import read_event, read_tool
from appduct.protocol.jsontext import explain

# Room for a registry frame's other fields, with the longest session id fully escaped.
_MAX_DESCRIPTOR_BYTES = limits.MAX_FRAME_BYTES - 2048


class Registration:
    """A tool's or an event's disposer. Calling it is the same as `remove()`."""

    def __init__(self, remove: Callable[[], None]) -> None:
        self._remove = remove

    def remove(self) -> None:
        """Remove this registration. A later one with the same name stays."""
        self._remove()

    def __call__(self) -> None:
        self.remove()


class Entry(msgspec.Struct, frozen=True, eq=False):
    name: str
    descriptor: bytes


class Tool(Entry, frozen=True):
    invoke: Invoke
    is_async: bool
    input_schema: Schema | None
    output_schema: Schema | None
    timeout_ms: int | None


class DeclaredEvent(Entry, frozen=True):
    payload_schema: Schema | None


_Entry = TypeVar("_Entry", bound=Entry)


class Registry(Generic[_Entry]):
    """Entries in the order of their declaration."""

    def __init__(self, kind: Literal["tool", "event"]) -> None:
        self.kind = kind
        self.entries: dict[str, _Entry] = {}
        self._size = 0

    def describe(self, name: str, description: str, optional: Mapping[str, object]) -> bytes:
        """The encoded descriptor, checked as the daemon will check it. Raises ValueError."""
        given = {
            field: value.published if isinstance(value, Schema) else value
            for field, value in optional.items()
            if value is not None
        }
        descriptor = encode({"name": name, "description": description, **given})
        if len(descriptor) > _MAX_DESCRIPTOR_BYTES:
            raise ValueError(f"its descriptor is over {_MAX_DESCRIPTOR_BYTES:,} bytes")
        try:
            (read_tool if self.kind == "tool" else read_event)(descriptor)
        except msgspec.ValidationError as error:
            raise ValueError(explain(error)) from None
        return descriptor

    def add(self, entry: _Entry) -> None:
        """Raises ValueError past the limits at which the daemon would end the session."""
        replaced = self.entries.get(entry.name)
        size = self._size + len(entry.descriptor) - (len(replaced.descriptor) if replaced else 0)
        if not replaced and len(self.entries) >= limits.MAX_REGISTRY_ENTRIES:
            raise ValueError(f"an app has at most {limits.MAX_REGISTRY_ENTRIES:,} {self.kind}s")
        if size > limits.MAX_REGISTRY_BYTES:
            raise ValueError(f"an app has at most {limits.MAX_REGISTRY_BYTES:,} bytes of {self.kind}s")
        self.entries[entry.name] = entry
        self._size = size

    def remove(self, entry: _Entry) -> bool:
        if self.entries.get(entry.name) is not entry:
            return False
        del self.entries[entry.name]
        self._size -= len(entry.descriptor)
        return True

    def snapshot(self, session_id: str) -> list[bytes]:
        """A snapshot of as many entries as fit in a frame, then an upsert for each of the rest."""
        # A copy, since the program's threads may be registering.
        entries = list(self.entries.values())
        fitting = []
        room = _MAX_DESCRIPTOR_BYTES
        for entry in entries:
            room -= len(entry.descriptor) + 1
            if room < 0:
                break
            fitting.append(msgspec.Raw(entry.descriptor))
        snapshot = self._frame("snapshot", session_id, {f"{self.kind}s": fitting})
        return [snapshot, *(self.delta(session_id, each.name, each) for each in entries[len(fitting) :])]

    def delta(self, session_id: str, name: str, entry: Entry | None) -> bytes:
        if entry is None:
            return self._frame("delta", session_id, {"operation": "remove", "name": name})
        upsert = {"operation": "upsert", self.kind: msgspec.Raw(entry.descriptor)}
        return self._frame("delta", session_id, upsert)

    def _frame(self, form: str, session_id: str, fields: Mapping[str, object]) -> bytes:
        return msgspec.json.encode(
            {"type": f"{self.kind}_registry_{form}", "session_id": session_id, **fields}
        )
