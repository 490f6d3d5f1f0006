"""The parts of a table that is kept as a folder. A folder is read whole, or refused."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from fairctl.base.errors import InputError, require
from fairctl.base.files import PathLike, same_file
from fairctl.tables.io.signatures import PARQUET

# Their logs say which files count. The folder also holds rows that were deleted or replaced.
_LOGGED_TABLES = {
    "_delta_log": ("a Delta Lake table", "polars.scan_delta"),
    "metadata/*.metadata.json*": ("an Iceberg table", "polars.scan_iceberg"),
    ".hoodie": ("a Hudi table", "Spark"),
    "_spark_metadata": ("a Spark streaming table", "Spark"),
    "snapshot/snapshot-*": ("a Paimon table", "Spark"),
}
_BOOKKEEPING = re.compile(r"_SUCCESS|_(common_)?metadata|_(started|committed)_.*|\..*\.crc|\.DS_Store|\._.*")
_NAMED_AS_PART = re.compile(r"\.(parquet|parq|pq)(\.(gz|gzip|snappy|zst|zstd|lz4|br))?$", re.IGNORECASE)


@dataclass
class Listing:
    parts: list[Path] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)
    """Each name, with the reason."""

    def skipped_in_words(self) -> str:
        shown = [f"'{name}' ({reason})" for name, reason in self.skipped.items()]
        return ", ".join(shown[:10]) + (f" and {len(shown) - 10:,} more" if shown[10:] else "")


def list_folder(folder: Path) -> Listing:
    """Parts are known by their content, and come in natural order: part.2 before part.10."""
    for above in folder.resolve().parents:
        _refuse_logged_table(above, f"{folder} is part of")
    listing = Listing()
    for path, reason in _entries(folder, {folder.resolve()}):
        if reason:
            listing.skipped[str(path.relative_to(folder))] = reason
        else:
            listing.parts.append(path)
    found = f" It holds {listing.skipped_in_words()}. Name one file." if listing.skipped else ""
    require(listing.parts, f"{folder} is a folder with no Parquet files in it.{found}")
    return listing


def refuse_part(output: PathLike, parts: list[Path], folder: str) -> None:
    require(
        not any(same_file(part, output) for part in parts),
        f"Writing {output} would destroy a part of the folder {folder}. Choose a name outside it.",
    )


def partitions(path: Path) -> dict[str, str | None]:
    """The columns that a part's folders name, as in `region=north/part-0.parquet`."""
    pairs = (map(unquote, step.split("=", 1)) for step in path.parts[:-1] if "=" in step)
    return {key: None if value == "__HIVE_DEFAULT_PARTITION__" else value for key, value in pairs}


def _entries(folder: Path, seen: set[Path]) -> Iterator[tuple[Path, str | None]]:
    """Everything in a folder, with the reason if it is not a part."""
    _refuse_logged_table(folder, f"{folder} is")
    for path in sorted(folder.iterdir(), key=lambda path: (_natural(path.name), path.name)):
        if _BOOKKEEPING.fullmatch(path.name):
            continue
        if path.name.startswith(".") or (path.name.startswith("_") and "=" not in path.name):
            yield path, "hidden"
            continue
        require(path.exists(), f"{path} is a link that leads nowhere, so {folder} cannot be read whole.")
        if path.resolve() in seen:
            yield path, "the same as another, through a link"
            continue
        seen.add(path.resolve())
        if path.is_dir():
            yield from _entries(path, seen)
        elif _is_parquet(path):
            yield path, None
        else:
            require(not _NAMED_AS_PART.search(path.name), f"{path} is named as a Parquet file, and is not one.")
            yield path, "not Parquet"


def _refuse_logged_table(folder: Path, subject: str) -> None:
    for marker, (kind, reader) in _LOGGED_TABLES.items():
        try:
            marked = any(folder.glob(marker))
        except PermissionError:
            continue
        if marked:
            raise InputError(
                f"{subject} {kind}, whose files also hold deleted and replaced rows. "
                f"Export its current rows as Parquet, as with {reader}, and name that file."
            )


def _is_parquet(path: Path) -> bool:
    if not path.is_file():
        return False
    with open(path, "rb") as file:
        return file.read(len(PARQUET)) == PARQUET


def _natural(name: str) -> str:
    return re.sub(r"\d+", lambda digits: digits[0].zfill(24), name)
