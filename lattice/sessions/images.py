"""Finds the images that a record holds. Every agent stores them as base64, each under keys of its own."""

import binascii
import re
from base64 import b64decode
from contextlib import suppress

from msgspec import Struct

from objects_format.ids import content_id

# An image is known by its first bytes, never by the type that the log claims. SVG can hold scripts and links,
# so it is not among them.
_MEDIA_TYPES = {b"iVBORw0KGgo": "png", b"/9j/": "jpeg", b"R0lGOD": "gif", b"UklGR": "webp"}
_IMAGE = rb'(?:"|;base64,)((%b)[A-Za-z0-9+/]{20,}={0,2})(?=["\\)])' % b"|".join(_MEDIA_TYPES)


class Image(Struct, frozen=True):
    """The image `number`, from 0, of the record with the id `record`."""

    record: str
    number: int
    media_type: str
    data: bytes


def images_in(record: bytes) -> list[Image]:
    """Returns each image once, however often the record restates it."""
    images: list[Image] = []
    for encoded, start in dict.fromkeys(re.findall(_IMAGE, record.replace(b"\\/", b"/"))):
        with suppress(binascii.Error):
            data = b64decode(encoded)
            if not data.startswith(b"RIFF") or data[8:12] == b"WEBP":  # Sound begins as WebP does.
                images.append(Image(content_id(record), len(images), f"image/{_MEDIA_TYPES[start]}", data))
    return images
