"""Small pictures."""

import random
import struct
import zlib
from base64 import b64decode

OTHERS = {
    "red.jpg": b64decode(
        "/9j/4AAQSkZJRgABAQAAAQABAAD/2wBDAAgGBgcGBQgHBwcJCQgKDBQNDAsLDBkSEw8UHRofHh0aHBwgJC4nICIs"
        "IxwcKDcpLDAxNDQ0Hyc5PTgyPC4zNDL/2wBDAQkJCQwLDBgNDRgyIRwhMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIy"
        "MjIyMjIyMjIyMjIyMjIyMjIyMjIyMjIyMjL/wgARCAACAAMDASIAAhEBAxEB/8QAFQABAQAAAAAAAAAAAAAAAAAA"
        "AAb/xAAVAQEBAAAAAAAAAAAAAAAAAAAEBv/aAAwDAQACEAMQAAABnQCs/8QAFBABAAAAAAAAAAAAAAAAAAAAAP/a"
        "AAgBAQABBQJ//8QAFBEBAAAAAAAAAAAAAAAAAAAAAP/aAAgBAwEBPwF//8QAFBEBAAAAAAAAAAAAAAAAAAAAAP/a"
        "AAgBAgEBPwF//8QAFBABAAAAAAAAAAAAAAAAAAAAAP/aAAgBAQAGPwJ//8QAFBABAAAAAAAAAAAAAAAAAAAAAP/a"
        "AAgBAQABPyF//9oADAMBAAIAAwAAABAH/8QAFBEBAAAAAAAAAAAAAAAAAAAAAP/aAAgBAwEBPxB//8QAFBEBAAAA"
        "AAAAAAAAAAAAAAAAAP/aAAgBAgEBPxB//8QAFBABAAAAAAAAAAAAAAAAAAAAAP/aAAgBAQABPxB//9k="
    ),
    "red.gif": b64decode("R0lGODdhAwACAIEAAMgAAAAAAAAAAAAAACwAAAAAAwACAAAIBgABCBwYEAA7"),
    "lossy.webp": b64decode(
        "UklGRjwAAABXRUJQVlA4IDAAAADQAQCdASoDAAIAAUAmJaACdLoB+AADsAD+934v/kFpXLeAP/4kL8SF+JC/8P4A"
        "AAA="
    ),
    "lossless.webp": b64decode("UklGRhwAAABXRUJQVlA4TA8AAAAvAkAAAAcQRY7+ByKi/wEA"),
    "clear.webp": b64decode(
        "UklGRl4AAABXRUJQVlA4WAoAAAAQAAAAAgAAAQAAQUxQSAcAAAAAZGRkZGRkAFZQOCAwAAAA0AEAnQEqAwACAAFA"
        "JiWgAnS6AfgAA7AA/vd+L/5BaVy3gD/+JC/EhfiQv/D+AAAA"
    ),
}
"""Each is 3 pixels by 2."""


def png(seed=0, *, size=0, claims=(3, 2)):
    """3 pixels by 2, another for each seed, and padded by so many bytes."""
    rng = random.Random(seed)
    chunks = [
        (b"IHDR", struct.pack(">IIBBBBB", *claims, 8, 2, 0, 0, 0)),
        (b"IDAT", zlib.compress(b"".join(b"\0" + rng.randbytes(9) for _ in range(2)))),
        *([(b"IDAT", bytes(size))] if size else []),
        (b"IEND", b""),
    ]
    return b"\x89PNG\r\n\x1a\n" + _png_chunks(*chunks)


def _png_chunks(*chunks):
    return b"".join(
        struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        for kind, data in chunks
    )


HOME = b"51.5N 0.1W"


def exif(turn, order="<"):
    """With an orientation, and a GPS position that is `HOME`."""
    first = struct.pack(f"{order}HHHIHxxHHIII", 2, 0x0112, 3, 1, turn, 0x8825, 4, 1, 38, 0)
    gps = struct.pack(f"{order}HHHIII", 1, 2, 2, len(HOME), 56, 0)
    start = b"II" if order == "<" else b"MM"
    return start + struct.pack(f"{order}HI", 42, 8) + first + gps + HOME


def photos(turn=1, order="<"):
    """Of each format, a plain picture and the same with `HOME` wherever it can be written."""

    def segment(marker, data):
        return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data

    def chunk(kind, data):
        return kind + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)

    tags, plain = exif(turn, order), {"red.png": png(), **OTHERS}
    jpeg, gif, webp = plain["red.jpg"], plain["red.gif"], plain["clear.webp"]
    notes = b"".join(segment(marker, HOME) for marker in (0xE0, 0xE1, 0xE2, 0xEB, 0xED, 0xFE))
    thumbnail = segment(0xE0, jpeg[6:18] + b"\4\1" + HOME + b"..")
    texts = _png_chunks(*((kind, b"a\0" + HOME) for kind in (b"tEXt", b"iCCP", b"caBX")))
    block = bytes([len(HOME)]) + HOME + b"\0"
    more = chunk(b"EXIF", tags) + chunk(b"XMP ", HOME) + chunk(b"PSAI", HOME)
    tagged = {
        "red.jpg": [jpeg[:2], thumbnail, segment(0xE1, b"Exif\0\0" + tags), notes, jpeg[20:-2]],
        "red.png": [png()[:33], _png_chunks((b"eXIf", tags)), png()[33:-12], texts, png()[-12:]],
        "red.gif": [gif[:25], b"!\xfe", block, gif[25:-1], b"!\xff\x0bXMP DataXMP", block, b";"],
        "clear.webp": [chunk(b"RIFF", webp[8:20] + b"\x1c" + webp[21:] + more)],
    }
    tagged["red.jpg"] += [notes, jpeg[-2:], jpeg]
    return {name: (plain[name], b"".join([*parts, HOME])) for name, parts in tagged.items()}
