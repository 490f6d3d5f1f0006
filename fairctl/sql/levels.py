"""A column as levels. Spellings that the commands take for one level are one level here too."""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence

from fairctl.base.arrays import blocks
from fairctl.sql.dialects import SPACES, Dialect
from fairctl.sql.expressions import case
from fairctl.sql.query import Query
from fairctl.tables.columns.categories import BLANK, level_key
from fairctl.tables.columns.numbers import truth_values
from fairctl.tables.columns.unknown import unknown_key
from fairctl.tables.table import name_key

REPLACEMENTS = 16
"""SQLite cannot parse calls that are nested much deeper."""
_NUMERIC = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]*[1-9])?")


class Levels:
    """`names` are all the levels that will be asked for. The words in `unknown` join the blank level."""

    def __init__(self, query: Query, column: str, names: Sequence[str], unknown: Sequence[str] = ()) -> None:
        self._query, self._dialect, self._name = query, query.dialect, column
        self._column = query.column(column)
        self._own = list(dict.fromkeys(map(_key, names)))
        unknown = list(dict.fromkeys(_key(unknown_key(word)) for word in unknown))
        self._keys = [*self._own, *unknown]
        text = self._tidy(_other_forms([*names, *unknown]))
        spellings = [*self._full_stops(text), *self._decimals(text), *self._flags(text), *self._nan(text)]
        self._key = query.let(column, case(spellings, text))
        if unknown:
            is_unknown = self._dialect.among(as_words(self._dialect, self._key), unknown)
            self._key = query.let(column, case([(is_unknown, "''")], self._key))

    def choose(self, results: Mapping[str, str], otherwise: str | None = None) -> str:
        """The result for the row's level."""
        branches = ((self._dialect.literal(_key(name)), result) for name, result in results.items())
        return case(branches, otherwise, of=self._key)

    def _tidy(self, forms: Mapping[str, str]) -> str:
        """In lower case, with single spaces between words, and blank for NULL."""
        dialect = self._dialect
        text = raw = f"COALESCE({dialect.as_text(self._column)}, '')"
        if dialect.one_space:
            text, changes = dialect.one_space.format(text=text), []
        else:
            changes = [(space, " ") for space in SPACES] + [(" ", " \1"), ("\1 ", ""), ("\1", "")]
        changes += forms.items()
        for chunk in blocks(len(changes), REPLACEMENTS):
            changed = text
            for old, new in changes[chunk]:
                changed = f"REPLACE({changed}, {dialect.literal(old)}, {dialect.literal(new)})"
            shortcut = [(dialect.is_plain.format(text=raw), raw)] if dialect.is_plain else []
            text = self._query.let(f"{self._name}_text", case(shortcut, changed))
        return self._query.let(f"{self._name}_text", f"LOWER(TRIM({text}))")

    def _full_stops(self, text: str) -> list[tuple[str, str]]:
        endings = sorted({f"{key[-1]}." for key in self._keys if key[-1:].isalpha()})
        if not endings:
            return []
        ends = " OR ".join(f"{text} LIKE {self._dialect.literal('%' + ending)}" for ending in endings)
        return [(f"{text} LIKE '%.' AND ({ends})", self._dialect.sql("RTRIM({text}, '.')", text=text))]

    def _decimals(self, text: str) -> list[tuple[str, str]]:
        """1.50 and 1,5 are 1.5, and 2.00 is 2."""
        numeric = [key for key in self._keys if _NUMERIC.fullmatch(key)]
        if not numeric:
            return []
        pointed = f"REPLACE({text}, ',', '.')"
        short = self._dialect.sql("RTRIM(RTRIM({pointed}, '0'), '.')", pointed=pointed)
        has_decimals = f"({text} LIKE '%._%' OR {text} LIKE '%,_' OR {text} LIKE '%,__')"
        # Some engines ignore a space that the trimming leaves at the end.
        is_one_number = f"{pointed} NOT LIKE '%.%.%' AND {text} NOT LIKE '% %'"
        return [(f"{has_decimals} AND {is_one_number} AND {self._dialect.among(short, numeric)}", short)]

    def _flags(self, text: str) -> list[tuple[str, str]]:
        """Loaders turn yes and no into booleans, and some engines keep those as 1 and 0."""
        words = [key for key in self._own if key != BLANK]
        truths = truth_values(words) or []
        is_flag = self._dialect.has_type(self._column, "boolean")
        spellings = {True: ("true", "1"), False: ("false", "0")}
        return [
            (f"{is_flag} AND {self._dialect.among(text, spellings[truth])}", self._dialect.literal(word))
            for word, truth in zip(words, truths, strict=False)
            if truths.count(truth) == 1
        ]

    def _nan(self, text: str) -> list[tuple[str, str]]:
        if BLANK not in self._keys or "nan" in self._keys:
            return []
        is_float = self._dialect.has_type(self._column, "double", "double precision", "float", "real")
        return [(f"{text} = 'nan' AND {is_float}", "''")]


def as_words(dialect: Dialect, text: str) -> str:
    """Lower-case text, ready to be compared with the words for "not known"."""
    curly, straight = dialect.literal("’"), dialect.literal("'")
    return f"REPLACE(REPLACE({text}, '_', ' '), {curly}, {straight})"


def _key(name: str) -> str:
    # Engines disagree on when a sigma is final.
    return level_key(name).replace("ς", "σ")


def _other_forms(names: Iterable[str]) -> dict[str, str]:
    """Capitals and decomposed forms of the levels' letters. Not every engine can fold them by itself."""
    letters = {letter for name in names for letter in name + _key(name) if not letter.isascii()}
    letters |= {other for letter in letters for other in (letter.upper(), letter.upper().lower()) if len(other) == 1}
    forms = (
        letters | {unicodedata.normalize("NFD", letter) for letter in letters} | ({"ς"} if "σ" in letters else set())
    )
    folded = {form: name_key(form).replace("ς", "σ") for form in sorted(forms, key=lambda form: (-len(form), form))}
    return {form: plain for form, plain in folded.items() if plain not in (form, "") and not form.isascii()}
