"""Cells: the combinations of groups that occur in a table."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairctl.base import limits
from fairctl.base.arrays import Ints, code_type, relabelled, rows_by_code, tally
from fairctl.base.errors import require


@dataclass
class Cells:
    keys: list[tuple[int, ...]]
    """Each cell's level of each attribute, in sorted order."""
    codes: Ints

    @classmethod
    def of(cls, attributes: Sequence[Ints]) -> "Cells":
        cells = cls([()], np.zeros(len(attributes[0]), dtype=np.uint8))
        for levels in attributes:
            cells = cells._split_by(levels)
        return cells

    def rows(self) -> list[Ints]:
        return rows_by_code(self.codes, len(self.keys))

    def _split_by(self, levels: Ints) -> "Cells":
        count = int(levels.max()) + 1
        possible = len(self.keys) * count
        combined = self.codes.astype(code_type(possible))
        combined *= count
        combined += levels.astype(combined.dtype, copy=False)
        present = np.flatnonzero(tally(combined, possible))
        require(
            len(present) <= limits.CELLS,
            f"The sensitive attributes combine into {len(present):,} cells, "
            f"and the limit is {limits.CELLS:,}. "
            "Use fewer attributes, or cut numbers into bands, as in age:25:60.",
        )
        keys = [(*self.keys[code // count], code % count) for code in present.tolist()]
        if len(present) == possible:
            return Cells(keys, combined)
        lookup = np.zeros(possible, dtype=code_type(len(present)))
        lookup[present] = np.arange(len(present))
        return Cells(keys, relabelled(combined, lookup))
