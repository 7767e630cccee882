"""Finds the images in users' JSON: objects such as `{"type": "image", "mimeType": "image/png", "data": "…"}`.

Only base64 that begins as a PNG, JPEG, GIF or WebP counts. Anything else, such as SVG, which can hold a
script, stays ordinary JSON.
"""

import json
import os
import re
from binascii import a2b_base64
from collections.abc import Callable, Iterator
from typing import NamedTuple

from msgspec import Raw

_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_TOKEN = rb'"(?P<key>type|mimeType|data)"\s*+:\s*+(?P<value>%b)|%b|[{}]' % (_STRING, _STRING)
_SIGNATURE = (
    rb"(?s)(?P<png>\x89PNG\r\n\x1a\n)|(?P<jpeg>\xff\xd8\xff)|(?P<gif>GIF8[79]a)|(?P<webp>RIFF....WEBP)"
)
# A canvas gives a data URL, and some encoders break their lines.
_AROUND_BASE64 = r"\Adata:[\w/]+;base64,|\s+"


class Image(NamedTuple):
    # By its own first bytes, since a model's API refuses an image that is labelled wrongly.
    format: str
    content: bytes
    # Where its `data` member is in the JSON, key and all.
    start: int
    end: int

    @property
    def mime_type(self) -> str:
        return f"image/{self.format}"


def replace_images(encoded: bytes | Raw, member_for: Callable[[Image], bytes | None]) -> bytes:
    """Puts another member in place of each image's `data`, unless `member_for` gives None."""
    text, kept, position = bytes(encoded), list[bytes](), 0
    for image in sorted(_find(text), key=lambda image: image.start) if b'"image"' in text else ():
        if (member := member_for(image)) is not None:
            kept += text[position : image.start], member
            position = image.end
    return b"".join([*kept, text[position:]])


def without_images(encoded: Raw) -> Raw:
    return Raw(replace_images(encoded, lambda image: b'"data":"[%d bytes]"' % len(image.content)))


def sparing_images(encoded: Raw, change: Callable[[Raw], Raw]) -> Raw:
    """`change` does not see the base64, in which a redactor would find what look like tokens."""
    text, mark, members = bytes(encoded), os.urandom(8).hex().encode(), list[bytes]()

    def set_aside(image: Image) -> bytes:
        members.append(text[image.start : image.end])
        return b'"data":"%b-%d"' % (mark, len(members) - 1)

    changed = change(Raw(replace_images(text, set_aside)))
    if not members:
        return changed
    return Raw(re.sub(rb'"data":"%b-(\d+)"' % mark, lambda found: members[int(found[1])], bytes(changed)))


def _find(text: bytes) -> Iterator[Image]:
    opened: list[dict[bytes, re.Match[bytes]]] = []
    for token in re.finditer(_TOKEN, text):
        if token["key"]:
            opened[-1][token["key"]] = token
        elif token[0] == b"{":
            opened.append({})
        elif token[0] == b"}" and len(found := opened.pop()) == 3 and found[b"type"]["value"] == b'"image"':
            data = found[b"data"]
            try:
                digits = re.sub(_AROUND_BASE64, "", json.loads(data["value"])).rstrip("=")
                content = a2b_base64(digits + "=" * (-len(digits) % 4), strict_mode=True)
            except ValueError:
                continue
            if signature := re.match(_SIGNATURE, content):
                yield Image(str(signature.lastgroup), content, *data.span())
