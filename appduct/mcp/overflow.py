"""Keeps what is too large for an agent's context in files, since a call cannot safely be repeated."""

import logging
import os
import shutil
import tempfile

from msgspec import Raw

from appduct.control.rawjson import encode
from appduct.protocol.jsontext import compact
from appduct.system import open_private

PREVIEW_BYTES = 4096

_log = logging.getLogger(__name__)


class Overflow:
    def __init__(self) -> None:
        self._directory: str | None = None
        self._saved = 0

    def fit(self, encoded: bytes | Raw, max_bytes: int, label: str = "result") -> Raw:
        """The JSON itself or, over `max_bytes`, an object with its size, its start and its file's path."""
        if len(encoded) <= max_bytes or len(encoded := compact(encoded)) <= max_bytes:
            return Raw(encoded)
        try:
            path = self._save(encoded, label)
        except OSError as error:
            _log.warning("A large %s is sent whole, since it could not be saved: %s", label, error)
            return Raw(encoded)
        preview = encoded[: min(PREVIEW_BYTES, max_bytes)].decode(errors="ignore")
        return Raw(
            encode(
                {"truncated": True, f"{label}Bytes": len(encoded), f"{label}Preview": preview, "path": path}
            )
        )

    def close(self) -> None:
        if self._directory:
            shutil.rmtree(self._directory, ignore_errors=True)

    def _save(self, encoded: bytes, label: str) -> str:
        # A cleaner of temporary files may have been here since the last time.
        if not (self._directory and os.path.isdir(self._directory)):
            self._directory = tempfile.mkdtemp(prefix="appduct-results-")
        self._saved += 1
        path = os.path.join(self._directory, f"{label}-{self._saved}.json")
        with open(path, "xb", opener=open_private) as file:
            file.write(encoded)
        return path
