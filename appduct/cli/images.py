"""A terminal cannot show a result's images, so it shows where they were saved."""

import sys

from msgspec.json import encode

from appduct.cli.output import note
from appduct.protocol.images import Image, replace_images


def with_images_saved(result: bytes) -> bytes:
    """A pipe gets the result as the app sent it."""
    return replace_images(result, _save) if sys.stdout.isatty() else result


def _save(image: Image) -> bytes | None:
    import tempfile

    try:
        with tempfile.NamedTemporaryFile(prefix="appduct-", suffix=f".{image.format}", delete=False) as file:
            file.write(image.content)
    except OSError as error:
        note(f"An image is printed, since it could not be saved: {error.strerror}.")
        return None
    return b'"path":' + encode(file.name)
