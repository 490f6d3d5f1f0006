"""What a file holds, told from its first bytes."""

import re

from fairctl.base.errors import InputError

PARQUET = b"PAR1"
GZIP = b"\x1f\x8b"
PEEK = 512

_SAVE = "Save it as CSV or Parquet."
_UNPACK = "Unpack it, or pipe it in through `{}`."
_OTHERS = [
    (rb"PK\x03\x04", "an Excel workbook or a zip archive", _SAVE),
    (rb"\xd0\xcf\x11\xe0", "an Excel workbook", _SAVE),
    (rb"BZh[1-9]1AY&SY", "compressed with bzip2 (bz2)", _UNPACK.format("bzcat")),
    (rb"\x28\xb5\x2f\xfd", "compressed with zstd", _UNPACK.format("zstdcat")),
    (rb"\xfd7zXZ", "compressed with xz", _UNPACK.format("xzcat")),
    (rb"\x04\x22\x4d\x18", "compressed with lz4", _UNPACK.format("lz4cat")),
    (rb"7z\xbc\xaf|.{257}ustar[\x00 ]", "an archive", "Unpack it."),
    (rb"ARROW1\x00|FEA1\x00|\xff{4}", "an Arrow or Feather file", _SAVE),
    (rb"ORC.{0,16}[\x00-\x08]", "an ORC file", _SAVE),
    (rb"Obj\x01", "an Avro file", _SAVE),
    (rb"<stata_dta>|[\x6e-\x73][\x01\x02]\x01\x00", "a Stata file", _SAVE),
    (rb"\x00{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}", "a SAS file", _SAVE),
    (rb"\$FL[23]@", "an SPSS file", _SAVE),
    (rb"(RD[XA][23]\n)?X\n\x00\x00\x00[\x02\x03]", "an R data file", _SAVE),
    (rb"SQLite format 3\x00|.{8}DUCK.\x00", "a database", "Export the table as CSV or Parquet."),
    (rb"\x89HDF", "an HDF5 file", _SAVE),
    (rb"\x80[\x02-\x05]", "a Python pickle", _SAVE),
    (rb"PARE.{0,16}[\x00-\x08]", "an encrypted Parquet file", "Decrypt it first."),
    (rb'(\xef\xbb\xbf)?\s*(\[\s*)?\{\s*"[^"]*"\s*:', "JSON or JSON Lines", _SAVE),
    (rb"(?i:(\xef\xbb\xbf)?\s*<(\?xml|!doctype|html))", "an HTML or XML page", _SAVE),
    (rb"version https://git-lfs", "a Git LFS pointer", "Fetch the table with `git lfs pull`."),
]


def refuse_other_formats(start: bytes, name: str) -> None:
    for signature, kind, cure in _OTHERS:
        if re.match(signature, start, re.DOTALL):
            raise InputError(f"{name} is {kind}. {cure}")
