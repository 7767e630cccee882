"""The images in an app's answer, as MCP's image blocks."""

from base64 import b64encode

from msgspec import Raw

from appduct.protocol.images import Image, replace_images

# Models take only so many in one request. The rest stay in the JSON, which goes to a file if it is large.
MOST_IMAGES = 20


def detach_images(encoded: bytes | Raw) -> tuple[bytes, list[dict[str, str]]]:
    """The JSON, in which each image's `data` says which block it is, and the blocks."""
    blocks: list[dict[str, str]] = []

    def detach(image: Image) -> bytes | None:
        if len(blocks) == MOST_IMAGES:
            return None
        blocks.append(
            {"type": "image", "mimeType": image.mime_type, "data": b64encode(image.content).decode()}
        )
        return b'"data":"[image %d, attached]"' % len(blocks)

    return replace_images(encoded, detach), blocks
