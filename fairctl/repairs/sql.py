"""What the repairs' queries share: the score, the groups and the cap."""

import math
from collections.abc import Sequence

from fairctl.base.errors import require
from fairctl.repairs.bounds import RANGES
from fairctl.repairs.cap import Cap
from fairctl.repairs.choices import Bounds
from fairctl.repairs.grouping import KnownAttribute
from fairctl.sql.expressions import case, held, without_dust
from fairctl.sql.levels import Levels
from fairctl.sql.numbers import number
from fairctl.sql.query import Query
from fairctl.tables.columns.categories import BLANK
from fairctl.tables.table import name_key


def given_score(query: Query, column: str, bounds: Bounds) -> str:
    score = number(query, column)
    for sign, limit in zip((">=", "<="), RANGES[bounds], strict=True):
        if math.isfinite(limit):
            query.only_if(f"{score} {sign} {limit:g}")
    return score


class CellCodes:
    """A whole number for each combination of levels, the same in Python and in SQL."""

    def __init__(self, query: Query, attributes: Sequence[KnownAttribute]) -> None:
        self._query = query
        self._levels = [_level(query, attribute) for attribute in attributes]
        sizes = [len(attribute.levels) for attribute in attributes]
        self._steps = [math.prod(sizes[:place]) for place in range(len(sizes))]
        self.count = math.prod(sizes)
        require(self.count < 2**50, "There are too many combinations of groups for SQL. Fit on fewer columns.")

    def code(self, among: Sequence[int], levels: Sequence[int]) -> int:
        """`among` lists some of the attributes, by their places."""
        return sum(self._steps[place] * level for place, level in zip(among, levels, strict=True))

    def sql(self, among: Sequence[int], offset: int = 0) -> str:
        product = "CAST({level} AS BIGINT) * {step}"
        terms = [self._query.dialect.sql(product, level=self._levels[k], step=str(self._steps[k])) for k in among]
        return self._query.let("cell", " + ".join([*terms, str(offset)] if offset else terms))


def _level(query: Query, attribute: KnownAttribute) -> str:
    """The place of the row's level among those that the fit saw."""
    column, places = attribute.column, {name: str(place) for place, name in enumerate(attribute.levels)}
    unknown = query.conventions.unknown.get(name_key(column), [])
    if attribute.cuts:
        value = number(query, column, allow_missing=True, unknown=unknown)
        tests = [f"{value} IS NULL", *(f"{value} < {query.dialect.float(cut)}" for cut in attribute.cuts)]
        *results, highest = (places.get(name, "NULL") for name in [BLANK, *attribute.band_names()])
        place = case(zip(tests, results, strict=True), highest)
    else:
        place = Levels(query, column, attribute.levels, unknown if BLANK in places else ()).choose(places)
    level = query.let(f"{column}_level", place)
    query.only_if(f"{level} IS NOT NULL")
    return level


def capped_sql(query: Query, cap: Cap | None, score: str, repaired: str, factor: str | None = None) -> str:
    """`factor` is that of the row's stratum, if there are strata."""
    if cap is None:
        return repaired
    exact, value = query.dialect.float, query.let("uncapped", repaired)
    factor = factor or exact(cap.factors[0])
    room = f"{exact(cap.reach)} * ABS({without_dust(score)})"
    scaled = query.let("scaled", case([(f"{value} >= 0", f"{value} * {factor}")], f"{value} / {factor}"))
    capped = held(scaled, query.let("lowest", f"{score} - {room}"), query.let("highest", f"{score} + {room}"))
    return capped if cap.ceiling is None else held(query.let("capped", capped), high=exact(cap.ceiling))
