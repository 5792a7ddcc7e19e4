"""The icon of an FMU."""

import struct
import zlib


def icon() -> bytes:
    """A PNG of a step and its delayed copy. An imaging library would take longer to import than a build takes."""

    def shade(x: int, y: int) -> int:
        for colour, edge, low, high in ((2, 40, 50, 18), (1, 20, 46, 14)):
            on_riser = abs(x - edge) < 2 and high - 1 <= y <= low + 1
            if on_riser or (6 <= x < 58 and abs(y - (low if x < edge else high)) < 2):
                return colour
        return 0

    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    pixels = b"".join(bytes([0, *(shade(x, y) for x in range(64))]) for y in range(64))
    header = chunk(b"IHDR", struct.pack(">IIBBBBB", 64, 64, 8, 3, 0, 0, 0))
    palette = chunk(b"PLTE", bytes.fromhex("ffffff a0a8b0 1f6fb2"))
    return b"\x89PNG\r\n\x1a\n" + header + palette + chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b"")
