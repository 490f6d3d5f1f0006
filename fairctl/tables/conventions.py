"""How columns were read where a value alone does not say. A fitted file keeps this, so that one row is enough."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from fairctl.base.notes import Notes


@dataclass(frozen=True)
class Conventions:
    """What a fit decided. Columns are keyed by their names in lower case."""

    delimiter: str | None = None
    decimals: dict[str, str] | None = None
    """Each column's decimal mark, where it had one. None if the file is too old to say."""
    unknown: dict[str, list[str]] = field(default_factory=dict)
    """Each sensitive column's words for "not known"."""
    float32_as_stored: bool = False
    """Only in old files that were fitted on float32 values, in which 0.7 stands as 0.699999988."""


@dataclass
class Ledger:
    """What is settled about a table's columns as they are read. All its batches and views share one."""

    notes: Notes = field(default_factory=Notes)
    kept: Conventions | None = None
    """Those of the fitted file that the rows are read for."""
    unknown_words: Sequence[str] | None = ()
    """None stands for the default list."""
    unknown: dict[str, list[str]] = field(default_factory=dict)
    decimals: dict[str, str] = field(default_factory=dict)
    forms: dict[tuple[str, str], str] = field(default_factory=dict)
    """By column and aspect, such as currency: how the first batch wrote its numbers. The others must agree."""
