"""Words that stand where a person's group is not known. They count as blanks, and never as a group."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from functools import lru_cache

import numpy as np

from fairctl.base.arrays import Floats, code_type
from fairctl.base.errors import counted, listed, quoted
from fairctl.tables.columns.categories import BLANK, Categories, categories, level_key
from fairctl.tables.columns.numbers import checked, read_numbers, stray_error
from fairctl.tables.table import Table, name_key

# "None" and "Other" are not here: they are real answers about a religion or a disability.
UNKNOWN_WORDS = (
    *("unknown", "(unknown)", "unk", "not known", "missing", "unspecified", "undisclosed", "unreported"),
    *("na", "n/a", "n.a.", "#n/a", "<na>", "nan", "null", "\\n", "?", "-", "--", "."),
    *("not available", "not applicable", "not provided", "not specified", "not stated", "not disclosed"),
    *("not reported", "not recorded", "not given", "no answer", "no response", "refused", "declined"),
    *("prefer not to say", "prefer not to answer", "prefer not to disclose", "rather not say"),
    *("decline to state", "declined to state", "decline to answer", "declined to answer"),
    *("decline to self-identify", "i do not wish to answer", "i don't wish to answer"),
    *("information not provided", "sex not available", "race not available", "ethnicity not available"),
)
_COUNTRY = re.compile("[A-Z]{2}")
_REGIONS = {"EMEA", "APAC", "LATAM"}


def without_unknown(table: Table, name: str, levels: Categories) -> Categories:
    """The same levels, with those that mean "not known" merged into the blank one."""
    keys = _unknown_keys(table, name, levels.names)
    taken = np.array([level != BLANK and unknown_key(level) in keys for level in levels.names], dtype=bool)
    if not taken.any():
        return levels
    _say_taken(table, name, np.array(levels.names)[taken].tolist(), int(levels.counts[taken].sum()))
    known = ~taken & (np.array(levels.names) != BLANK)
    lookup = np.where(known, np.cumsum(known) - 1, known.sum()).astype(code_type(len(known)))
    return Categories([*np.array(levels.names)[known].tolist(), BLANK], lookup[levels.codes])


def known_numbers(table: Table, name: str) -> Floats:
    """A sensitive number, such as an age, with NaN where it is not known."""
    column = table.column(name)
    reading = read_numbers(table, name, column)
    keys = _unknown_keys(table, name, [])
    unknown = np.isin(reading.values, unknown_codes(keys))
    words = [f"{code:g}" for code in np.unique(reading.values[unknown])]
    if reading.strays is not None:
        strays = categories(table.take(np.flatnonzero(reading.strays)), name)
        unknown[reading.strays] = np.array([unknown_key(level) in keys for level in strays.names])[strays.codes]
        if (reading.strays & ~unknown).any():
            raise stray_error(table, name, column, reading.strays & ~unknown)
        words += strays.names
    if words:
        _say_taken(table, name, words, int(unknown.sum()))
    return checked(table, name, np.where(unknown, np.nan, reading.values), allow_missing=True)


def unknown_codes(words: Iterable[str]) -> list[float]:
    """Those of the words that are numbers, such as -1 or 999."""
    codes = []
    for word in words:
        with suppress(ValueError):
            codes.append(float(word))
    return [code for code in codes if np.isfinite(code)]


@lru_cache(maxsize=4096)
def unknown_key(level: str) -> str:
    return level_key(level.replace("_", " ").replace("’", "'")) or level


def _unknown_keys(table: Table, name: str, levels: Sequence[str]) -> set[str]:
    ledger, words = table.ledger, table.ledger.unknown_words
    if ledger.kept is not None:
        words = ledger.kept.unknown.get(name_key(name), [])
    elif words is None:
        words = UNKNOWN_WORDS
        if _are_places(levels):
            words = [word for word in words if word != "na"]
            if "NA" in levels:
                ledger.notes.note(
                    f"'NA' is a group of {quoted(name)}, as the others look like codes of places. "
                    "If it means not known, give --unknown NA."
                )
    ledger.unknown[name_key(name)] = list(words)
    return set(map(unknown_key, words))


def _are_places(levels: Sequence[str]) -> bool:
    """Whether NA would be Namibia or North America."""
    not_places = {BLANK, *map(unknown_key, UNKNOWN_WORDS)}
    others = [level for level in levels if unknown_key(level) not in not_places]
    return sum(bool(_COUNTRY.fullmatch(level)) for level in others) > len(others) / 2 or bool(_REGIONS & {*others})


def _say_taken(table: Table, name: str, words: Sequence[str], rows: int) -> None:
    if table.ledger.kept is None:
        cure = " --unknown chooses other values." if table.ledger.unknown_words is None else ""
        table.ledger.notes.note(f"Taken as unknown in {quoted(name)}, {counted(rows, 'row')}: {listed(words)}.{cure}")
