"""Streams files, and the archives inside them, in search of markers."""

import gzip
import re
import struct
import tempfile
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from io import BufferedIOBase
from typing import IO, NamedTuple

from appduct.doctor import markers
from appduct.doctor.members import Member, NoVerdict, of_archive, reading

READ_BYTES = 1024 * 1024
MAX_BYTES = 16 * 1024**3
MAX_FILES = 1_000_000
MAX_NESTING = 4

HERMES_MAGIC = b"\xc6\x1f\xbc\x03\xc1\x03\x19\x1f"
_HERMES_LENGTH = slice(32, 36)
_MACHO_HEADER_BYTES = {b"\xce\xfa\xed\xfe": 28, b"\xcf\xfa\xed\xfe": 32}
_MACHO_UNIVERSAL = b"\xca\xfe\xba\xbe"
_MACHO_ENCRYPTION_COMMANDS = (0x21, 0x2C)
_ZIP_MAGIC = b"PK\x03\x04"
_GZIP_MAGIC = b"\x1f\x8b\x08"
_PACKED = re.compile(r"(.*)\.(br|zst|xz|bz2)")


class Signal(NamedTuple):
    marker: str
    file: str


class Search:
    def __init__(self) -> None:
        self.signals: list[Signal] = []
        self._unmarked: str | None = None
        self._importer: str | None = None
        self._holds_package = False
        self._bytes = self._files = 0

    @property
    def blind_spot(self) -> str | None:
        """Why an SDK could be in use though no marker is found."""
        if self._importer and not self._holds_package:
            return f"{self._importer} imports appduct from outside the build, so it may get the live SDK"
        return self._unmarked

    def through(self, members: list[Member], depth: int = 0) -> None:
        self._files += len(members)
        self._check_limits(sum(member.size for member in members))
        names = {member.name for member in members}
        for member in members:
            packed = _PACKED.fullmatch(member.name)
            if packed and packed[1].endswith((*markers.SCRIPT_SUFFIXES, ".html")) and packed[1] not in names:
                raise NoVerdict(
                    f"{member.name} is compressed in a way that is not read, and has no plain copy"
                )
            self._note_unmarked_code(member.name)
            self._holds_package |= member.name.endswith("node_modules/appduct/package.json")
            # A source map is never run, and may quote code that the build left out.
            if not member.name.endswith(".map"):
                with reading(member.name), member.open() as stream:
                    self._in_stream(stream, member.name, depth)

    def _note_unmarked_code(self, name: str) -> None:
        for language, suffixes in markers.UNMARKED_SUFFIXES.items():
            # npm packages carry scripts that only build them.
            if name.endswith(suffixes) and "node_modules/" not in name:
                self._unmarked = (
                    f"{name} is {language}, in which no marker tells a live SDK from an inert one"
                )

    def _in_stream(self, stream: IO[bytes] | BufferedIOBase, name: str, depth: int) -> None:
        magic = stream.read(len(_ZIP_MAGIC))
        stream.seek(0)
        if not magic.startswith((_ZIP_MAGIC, _GZIP_MAGIC)):
            self._in_plain_file(stream, name)
        elif depth == MAX_NESTING:
            raise NoVerdict(f"{name} is past the limit of {MAX_NESTING} archives inside each other")
        elif magic == _ZIP_MAGIC:
            # Reading an archive jumps about, and a compressed stream starts over for each jump back.
            with tempfile.TemporaryFile() as copy:
                copy.writelines(self._chunks(stream))
                with zipfile.ZipFile(copy) as archive:
                    self.through(of_archive(archive, f"{name}!/"), depth + 1)
        else:
            with gzip.GzipFile(fileobj=stream, mode="rb") as expanded:
                inner = name.rpartition("/")[2].removesuffix(".gz")
                self._in_stream(expanded, f"{name}!/{inner}", depth + 1)

    def _in_plain_file(self, stream: IO[bytes] | BufferedIOBase, name: str) -> None:
        found: set[bytes] = set()
        head = tail = b""
        has_relay_tag = False
        size = 0
        for chunk in self._chunks(stream):
            head = head or chunk
            size += len(chunk)
            # The end of the last read is kept, for a marker that lies across two.
            window = tail + chunk
            if markers.COMMON in window:
                found.update(marker for marker in markers.ALL if marker in window)
                has_relay_tag |= bool(markers.RELAY_TAG.search(window))
                if name.endswith(markers.SCRIPT_SUFFIXES) and markers.IMPORTS_SDK.search(window):
                    self._importer = name
            tail = window[-markers.LONGEST :]
        if _is_encrypted(head):
            raise NoVerdict(f"{name} was encrypted by the App Store. Inspect the build that was uploaded")
        if head.startswith(HERMES_MAGIC):
            whole_size = max(int.from_bytes(head[_HERMES_LENGTH], "little"), _HERMES_LENGTH.stop)
            if size < whole_size:
                raise NoVerdict(f"{name} is Hermes bytecode that was cut short")
        counted = markers.markers_for(name, head)
        self.signals += [Signal(marker.decode(), name) for marker in counted if marker in found]
        if has_relay_tag:
            self.signals.append(Signal("the relay's script tag", name))

    def _chunks(self, stream: IO[bytes] | BufferedIOBase) -> Iterator[bytes]:
        while chunk := stream.read(READ_BYTES):
            self._bytes += len(chunk)
            self._check_limits()
            yield chunk

    def _check_limits(self, bytes_to_come: int = 0) -> None:
        if self._bytes + bytes_to_come > MAX_BYTES:
            raise NoVerdict(f"it expands past the limit of {MAX_BYTES // 1024**3} GiB")
        if self._files > MAX_FILES:
            raise NoVerdict(f"it holds more than the limit of {MAX_FILES:,} files")


def _is_encrypted(head: bytes) -> bool:
    """Whether a file that starts with `head` is a Mach-O binary from the App Store.

    Of a universal binary, the first slice speaks for all.
    """
    with suppress(struct.error):
        start = struct.unpack_from(">I", head, 16)[0] if head.startswith(_MACHO_UNIVERSAL) else 0
        header_bytes = _MACHO_HEADER_BYTES.get(head[start : start + 4])
        if header_bytes is None:
            return False
        position = start + header_bytes
        for _ in range(struct.unpack_from("<I", head, start + 16)[0]):
            command, size = struct.unpack_from("<II", head, position)
            if command in _MACHO_ENCRYPTION_COMMANDS:
                return bool(struct.unpack_from("<I", head, position + 16)[0])
            position += max(size, 8)
    return False
