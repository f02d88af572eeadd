import json
from base64 import b64encode

from lattice.sessions.images import images_in

JPEG, GIF, WEBP = b"\xff\xd8\xff" + b"\xff" * 40, b"GIF89a" + bytes(40), b"RIFF\0\0\0\0WEBP" + bytes(40)


def encoded(data):
    return b64encode(data).decode()


def found(record):
    return [(image.number, image.media_type, image.data) for image in images_in(record.encode())]


def test_images_are_found_under_any_key_and_once_each():
    record = json.dumps(
        {"data": encoded(JPEG), "again": encoded(JPEG), "url": f"data:image/png;base64,{encoded(GIF)}"}
        | {"nested": json.dumps({"image": encoded(WEBP)})}
    )
    expected = [(0, "image/jpeg", JPEG), (1, "image/gif", GIF), (2, "image/webp", WEBP)]
    assert found(record) == found(record.replace("/", "\\/")) == expected


def test_sound_svg_and_broken_data_are_not_images():
    others = [encoded(b"RIFF\0\0\0\0WAVE" + bytes(40)), encoded(b"<svg>" * 20), encoded(GIF)[:-5]]
    assert found(json.dumps(others)) == []
