"""A picture without its metadata. Only the parts that are known to draw it are copied.

Nothing is decoded, so the pixels stay as they are, and a second pass changes nothing. Of the EXIF
only the orientation is written back. What follows the picture's end, or any damage, is dropped.
"""

import re
import struct
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

_EXIF = b"Exif\0\0"
_ORIENTATION = 0x0112

_JPEG_MARKER = re.compile(rb"\xff[^\0\x01\xd0-\xd7\xff]")
_JPEG_DRAWING = {*range(0xC0, 0xD0), 0xDA, 0xDB, 0xDC, 0xDD} - {0xC8}
_PNG_DRAWING = {
    *(b"IHDR", b"PLTE", b"IDAT", b"tRNS", b"acTL", b"fcTL", b"fdAT"),
    *(b"gAMA", b"cHRM", b"sRGB", b"cICP"),
}
_WEBP_DRAWING = {b"VP8 ", b"VP8L", b"ALPH", b"ANIM"}
_WEBP_HAS_EXIF, _WEBP_HAS_ALPHA_OR_FRAMES = 0x08, 0x12
_GIF_TIMING, _GIF_LOOP = b"!\xf9\x04", b"!\xff\x0bNETSCAPE2.0\x03\x01"

_Step = Callable[[], object]


def without_metadata(content: bytes, media_type: str, most_parts: int | None = None) -> bytes:
    """Raises `ValueError` past `most_parts`: a file of tiny parts would take seconds to walk."""
    steps = islice(iter(int, 1), most_parts)

    def step() -> None:
        if next(steps, None) is None:
            raise ValueError("The picture has too many parts")

    walk = {"image/jpeg": _jpeg, "image/png": _png, "image/webp": _webp, "image/gif": _gif}
    return b"".join(walk[media_type](content, step))


def _orientation_only(exif: bytes) -> bytes:
    """The orientation as EXIF, or nothing if the picture is stored upright."""
    tiff = exif.removeprefix(_EXIF)
    order = "<" if tiff.startswith(b"II") else ">"
    with suppress(struct.error):
        (first,) = struct.unpack_from(f"{order}I", tiff, 4)
        (count,) = struct.unpack_from(f"{order}H", tiff, first)
        for place in range(first + 2, first + 2 + 12 * count, 12):
            tag, kind = struct.unpack_from(f"{order}HH", tiff, place)
            if tag == _ORIENTATION:
                (turn,) = struct.unpack_from(order + ("I" if kind == 4 else "H"), tiff, place + 8)
                entry = struct.pack(">IHHHIH6x", 8, 1, tag, 3, 1, turn & 0xF)
                return b"MM\0*" + entry if 2 <= turn <= 8 else b""
    return b""


def _jpeg(content: bytes, step: _Step) -> Iterator[bytes]:
    def segment(marker: int, data: bytes) -> bytes:
        return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data

    yield content[:2]
    place, in_scan, turned = 2, False, False
    while True:
        step()
        found = _JPEG_MARKER.search(content, place)
        if in_scan:
            yield content[place : found.start() if found else None]
        if found is None or (marker := found[0][1]) in (0xD8, 0xD9):
            break
        start = found.end()
        place = start + max(int.from_bytes(content[start : start + 2]), 2)
        data, in_scan = content[start + 2 : place], marker == 0xDA
        if marker in _JPEG_DRAWING:
            yield segment(marker, data)
        # These two say how the colours are coded. The first may end in a thumbnail.
        elif marker == 0xE0 and data.startswith(b"JFIF\0"):
            yield segment(marker, data[:12].ljust(14, b"\0"))
        elif marker == 0xEE and data.startswith(b"Adobe"):
            yield segment(marker, data[:12])
        elif marker == 0xE1 and data.startswith(_EXIF) and not turned:
            turned = True
            if exif := _orientation_only(data):
                yield segment(marker, _EXIF + exif)
    yield b"\xff\xd9"


def _png(content: bytes, step: _Step) -> Iterator[bytes]:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return len(data).to_bytes(4) + kind + data + zlib.crc32(kind + data).to_bytes(4)

    yield content[:8]
    place, turned = 8, False
    while place + 8 <= len(content) and (kind := content[place + 4 : place + 8]) != b"IEND":
        step()
        start, place = place, place + 12 + int.from_bytes(content[place : place + 4])
        if kind in _PNG_DRAWING:
            yield content[start:place]
        elif kind == b"eXIf" and not turned:
            turned = True
            if exif := _orientation_only(content[start + 8 : place]):
                yield chunk(kind, exif)
        if place > len(content) and kind in _PNG_DRAWING:
            return
    yield chunk(b"IEND", b"")


def _webp(content: bytes, step: _Step) -> Iterator[bytes]:
    def chunks(data: bytes) -> Iterator[tuple[bytes, bytes]]:
        place = 0
        while place + 8 <= len(data):
            step()
            size = int.from_bytes(data[place + 4 : place + 8], "little")
            yield data[place : place + 4], data[place + 8 : place + 8 + size]
            place += 8 + size + size % 2

    def chunk(kind: bytes, data: bytes) -> bytes:
        return kind + len(data).to_bytes(4, "little") + data + b"\0" * (len(data) % 2)

    kept, header, exif = [], b"", b""
    for kind, data in chunks(content[12 : 8 + int.from_bytes(content[4:8], "little")]):
        if kind in _WEBP_DRAWING:
            kept.append(chunk(kind, data))
        elif kind == b"ANMF":
            frame = [chunk(*part) for part in chunks(data[16:]) if part[0] in _WEBP_DRAWING]
            kept.append(chunk(kind, b"".join([data[:16], *frame])))
        elif kind == b"VP8X":
            header = header or data[:10]
        elif kind == b"EXIF":
            exif = exif or data
    if header:
        exif = _orientation_only(exif)
        flags = header[0] & _WEBP_HAS_ALPHA_OR_FRAMES | (_WEBP_HAS_EXIF if exif else 0)
        kept = [chunk(b"VP8X", bytes([flags]) + header[1:]), *kept, exif and chunk(b"EXIF", exif)]
    yield chunk(b"RIFF", b"".join([b"WEBP", *kept]))


def _gif(content: bytes, step: _Step) -> Iterator[bytes]:
    def palette(at: int) -> int:
        flags = int.from_bytes(content[at : at + 1])
        return 6 << (flags & 7) if flags & 0x80 else 0

    place = 13 + palette(10)
    yield content[:place]
    cut_short = place > len(content)
    while (kind := content[place : place + 1]) in (b",", b"!"):
        start, place = place, place + (11 + palette(place + 9) if kind == b"," else 2)
        step()
        while place < len(content) and content[place]:
            step()
            place += 1 + content[place]
        place += 1
        if kind == b",":
            yield content[start:place]
            cut_short = place > len(content)
        for known, more in ((_GIF_TIMING, 4), (_GIF_LOOP, 2)):
            if content.startswith(known, start) and (end := start + len(known) + more) < len(
                content
            ):
                yield content[start:end] + b"\0"
    if not cut_short:
        yield b";"
