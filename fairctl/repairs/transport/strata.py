"""The strata of --within: the combinations of some columns' values, each repaired apart."""

from collections.abc import Sequence

import numpy as np

from fairctl.base.arrays import Ints, code_type, relabelled
from fairctl.base.errors import require
from fairctl.repairs.grouping import KnownAttribute, cell_name, learn_groups
from fairctl.stats.cells import Cells
from fairctl.tables.columns.groups import Attribute
from fairctl.tables.table import Table


def learn_strata(
    table: Table, columns: Sequence[Attribute]
) -> tuple[list[KnownAttribute], list[list[int]], Ints | None]:
    """The columns with their levels, each stratum's level of each, and each row's stratum."""
    if not columns:
        return [], [[]], None
    within, levels = learn_groups(table, columns)
    cells = Cells.of(levels)
    return within, [list(key) for key in cells.keys], cells.codes


def match_strata(table: Table, within: Sequence[KnownAttribute], strata: Sequence[Sequence[int]]) -> Ints | None:
    """Each row's stratum. One that the fit never saw is an error."""
    if not within:
        return None
    places = {tuple(levels): place for place, levels in enumerate(strata)}
    cells = Cells.of([column.match(table) for column in within])
    for code, key in enumerate(cells.keys):
        if key not in places:
            problem = f"no calibration row had {cell_name(within, key)}. Fit again on rows that include it."
            raise table.error(within[-1].column, int((cells.codes == code).argmax()), problem)
    return relabelled(cells.codes, np.array([places[key] for key in cells.keys], dtype=code_type(len(strata))))


def require_strata(within: Sequence[KnownAttribute], strata: Sequence[Sequence[int]]) -> None:
    """Check the strata of a loaded file."""
    for levels in strata:
        fits = len(levels) == len(within) and all(0 <= k < len(c.levels) for c, k in zip(within, levels, strict=True))
        require(fits, "a stratum names a level that its column does not have")
    require(len(set(map(tuple, strata))) == len(strata) > 0, "each stratum must be listed once")
