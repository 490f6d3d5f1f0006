"""Loading a saved repair of any kind."""

import os

from fairctl.base.document import load_one_of
from fairctl.base.errors import require
from fairctl.base.files import PathLike
from fairctl.repairs.adjust.fitted import Adjustment
from fairctl.repairs.repair import SavedRepair
from fairctl.repairs.thresholds.fitted import Thresholds
from fairctl.repairs.transport.fitted import Transport

KINDS: tuple[type[SavedRepair], ...] = (Transport, Thresholds, Adjustment)


def load_repair(repair: SavedRepair | PathLike) -> SavedRepair:
    """The repair itself, or the one saved at this path."""
    if isinstance(repair, str | os.PathLike):
        return load_one_of(repair, *KINDS)
    require(isinstance(repair, SavedRepair), f"--transport needs a repair or its path, not a {type(repair).__name__}.")
    return repair
