"""Loading a saved repair of any kind."""

import os
from collections.abc import Iterator

from fairctl.base.document import load_one_of
from fairctl.base.errors import require
from fairctl.base.files import PathLike
from fairctl.repairs.repair import SavedRepair


def saved_kinds() -> Iterator[type[SavedRepair]]:
    """Each is imported only if the file is none of those before it."""
    from fairctl.repairs.transport.fitted import Transport

    yield Transport
    from fairctl.repairs.thresholds.fitted import Thresholds

    yield Thresholds
    from fairctl.repairs.adjust.fitted import Adjustment

    yield Adjustment


def load_repair(repair: SavedRepair | PathLike) -> SavedRepair:
    """The repair itself, or the one saved at this path."""
    if isinstance(repair, str | os.PathLike):
        return load_one_of(repair, saved_kinds())
    require(isinstance(repair, SavedRepair), f"--transport needs a repair or its path, not a {type(repair).__name__}.")
    return repair
