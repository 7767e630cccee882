"""Why there is no verdict."""

import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager


class NoVerdict(Exception):
    """The artifact is not of its kind, or a part of it cannot be read."""


@contextmanager
def reading(name: str) -> Iterator[None]:
    try:
        yield
    except (OSError, EOFError, ValueError, NotImplementedError, zipfile.BadZipFile, zlib.error) as error:
        cause = getattr(error, "strerror", None) or str(error) or "it ends too early"
        raise NoVerdict(f"{name} cannot be read: {cause}") from None
