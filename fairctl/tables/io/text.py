"""A stream of bytes as UTF-8."""

import codecs
from collections.abc import Iterator
from typing import IO

from fairctl.base.errors import InputError, require


def utf8_pieces(file: IO[bytes], name: str, encoding: str | None, size: int) -> Iterator[bytes]:
    """ASCII is the same in UTF-8 and cp1252, so the first piece that holds anything else settles the encoding."""
    decoder, first = None, True
    try:
        while piece := file.read(size):
            if decoder is None and (encoding or not piece.isascii() or b"\0" in piece):
                piece += file.readline(size)
                decoder = _decoder(encoding or _encoding_of(piece))
            if decoder:
                piece = decoder.decode(piece).encode()
            if first:
                piece, first = piece.removeprefix(codecs.BOM_UTF8).removeprefix(codecs.BOM_UTF8), False
            require(
                b"\0" not in piece,
                f"{name} holds zero bytes, so it is neither CSV nor Parquet. If it is text, give --encoding.",
            )
            yield piece
        if decoder:
            yield decoder.decode(b"", True).encode()
    except LookupError as error:
        raise InputError(f"--encoding {encoding} is not a known text encoding.") from error
    except UnicodeError as error:
        expected = encoding or "UTF-8, UTF-16 or cp1252"
        raise InputError(f"{name} is not {expected} text throughout. Name its encoding with --encoding.") from error


def _decoder(encoding: str) -> codecs.IncrementalDecoder:
    "".encode(encoding)  # Refuses codecs that are not for text, such as zlib.
    return codecs.getincrementaldecoder(encoding)()


def _encoding_of(piece: bytes) -> str:
    from charset_normalizer import from_bytes

    # In UTF-16, the piece ends in the middle of a line end.
    whole = piece + b"\0" * (len(piece) % 2)
    readings = from_bytes(whole, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1e9, preemptive_behaviour=False)
    # The library ranks by how natural text looks, and so can prefer cp1252 for valid UTF-8.
    return min((reading.encoding for reading in readings), key=lambda found: found == "cp1252", default="utf_8")
