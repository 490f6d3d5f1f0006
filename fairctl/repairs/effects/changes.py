"""Who wins and who loses: how far each group's rows moved, and whose decisions changed."""

from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Literal, TypeAlias

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, rows_by_code
from fairctl.metrics.outcome import Outcome
from fairctl.render.layout import Section
from fairctl.render.text import number
from fairctl.repairs.effects.sample import Sample
from fairctl.repairs.effects.totals import Totals
from fairctl.results.display import Displayed
from fairctl.stats.distribution import RANK_ROUNDING, Distribution
from fairctl.tables.columns.groups import group_label

if TYPE_CHECKING:
    import polars as pl

Unit: TypeAlias = Literal["percent", "points", "amount"]
"""A change as a share of the score, in percentage points of a probability, or in the score's own unit."""

LEVELS = np.array([0.05, 0.25, 0.5, 0.75, 0.95])
LARGE_CHANGE = 0.1
MOST_GROUPS = 20


@dataclass(kw_only=True)
class Change:
    """For one group or, with no attribute, for everyone. Shares are by weight, and 0.04 is 4% or 4 points."""

    attribute: str | None = None
    group: str | None = None
    rows: int
    rose: float | None = None
    fell: float | None = None
    far: float | None = None
    """The share that moved by more than 10%, or 10 points."""
    lowest: float | None = None
    p5: float | None = None
    p25: float | None = None
    median: float | None = None
    p75: float | None = None
    p95: float | None = None
    highest: float | None = None
    gained: float | None = None
    """The share that gets the favourable decision, and did not before."""
    lost: float | None = None

    @property
    def name(self) -> str:
        return "everyone" if self.attribute is None else f"{self.attribute}={self.group}"


@dataclass(repr=False)
class Changes(Displayed):
    unit: Unit | None
    """None for a repair that gives only decisions."""
    outcome: Outcome
    groups: list[Change] = field(default_factory=list)
    """Everyone comes first."""
    assumed_cut_off: float | None = None
    """Where decisions are counted, if nobody said."""

    def shown(self, change: float | None) -> str:
        if change is None:
            return ""
        if self.unit == "amount":
            return ("+" if change > 0 else "") + number(change, beside=self.groups[0].highest or 1.0)
        return ("+" if change > 0 else "") + f"{100 * change:z.1f}" + ("%" if self.unit == "percent" else "")

    def sentences(self) -> list[str]:
        everyone, lines = self.groups[0], []
        if self.unit:
            for verb, share, largest in self._directions():
                better = (verb == "rise") != self.outcome.low_is_favourable
                how = f", and are {'better' if better else 'worse'} off" if self.outcome.favourable else ""
                some = f"{_share(share)} of scores {verb}{how}; the largest {verb} is {self.shown(largest)}"
                lines.append(f"{some}{self._points}." if largest else f"No score {verb}s.")
            if everyone.far:
                lines.append(f"{_share(everyone.far)} move by more than 10{self._points or '%'}.")
        if everyone.gained is not None and everyone.lost is not None:
            what = "the favourable decision" if self.outcome.favourable else "selection"
            lines.append(
                f"{self._decisions(everyone.gained + everyone.lost)}: "
                f"{_share(everyone.gained)} gain {what}, and {_share(everyone.lost)} lose it."
            )
        return lines

    def in_brief(self) -> list[str]:
        """Clauses for a sentence about the repair."""
        everyone = self.groups[0]
        clauses = [
            f"{_share(share)} of scores {verb}, by up to {self.shown(largest).lstrip('+-')}{self._points}"
            for verb, share, largest in self._directions()
            if largest
        ]
        if everyone.gained is not None and everyone.lost is not None:
            clauses.append(self._decisions(everyone.gained + everyone.lost))
        return clauses

    @property
    def _points(self) -> str:
        return " points" if self.unit == "points" else ""

    def _directions(self) -> list[tuple[str, float | None, float]]:
        """Up and then down: the verb, the share that moves so, and the largest such move."""
        everyone = self.groups[0]
        return [
            ("rise", everyone.rose, max(everyone.highest or 0.0, 0.0)),
            ("fall", everyone.fell, min(everyone.lowest or 0.0, 0.0)),
        ]

    def _decisions(self, changed: float) -> str:
        basis = "" if self.assumed_cut_off is None else f" at an assumed cut-off of {self.assumed_cut_off:g}"
        return f"{_share(changed)} of decisions change{basis}"

    def sections(self) -> list[Section]:
        rows = [
            [
                change.name,
                *map(_share, (change.rose, change.fell)),
                *map(self.shown, (change.lowest, change.median, change.highest)),
                *map(_share, (change.gained, change.lost)),
            ]
            for change in self.groups[: MOST_GROUPS + 1]
        ]
        more = len(self.groups) - len(rows)
        if self.unit and not (self.groups[0].lowest or self.groups[0].highest):
            return [Section("Who wins and who loses", lines=["No score moves."])]
        lines = [" ".join(self.sentences()), *([f"And {more:,} more groups."] if more else [])]
        unit = {"percent": " (change in per cent)", "points": " (change in points)"}.get(self.unit or "", "")
        header = ["", "rise", "fall", "lowest", "median", "highest", "gain", "lose"]
        return [Section(f"Who wins and who loses{unit}", header, rows, lines).without_empty_columns()]

    def table(self) -> "pl.DataFrame":
        import polars as pl

        return pl.DataFrame([asdict(change) for change in self.groups], infer_schema_length=None)


def _share(share: float | None) -> str:
    return "" if share is None else "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def measure_changes(
    sample: Sample, totals: Totals, *, probabilities: bool, moved: bool, selected: tuple[Bools, Bools] | None
) -> Changes:
    """`moved` says that the repair gave scores. `selected` holds the decisions before and after, if there are any."""
    unit: Unit = "points" if probabilities else "percent" if totals.lowest_score > 0 else "amount"
    moves = sample.after / sample.before - 1 if unit == "percent" and moved else sample.after - sample.before
    outcome, people = sample.scored.outcome, sample.scored.counts
    favoured = selected and (outcome.favoured(selected[0]), outcome.favoured(selected[1]))

    def measured(rows: Ints | slice, attribute: str | None = None, group: str | None = None) -> Change:
        mass = sample.mass[rows] / sample.mass[rows].sum()
        change = Change(
            attribute=attribute, group=group, rows=len(mass) if people is None else round(people[rows].sum())
        )
        if moved:
            _add_spread(change, moves[rows], mass, weighted=sample.weights is not None, relative=unit != "amount")
        if favoured:
            before, after = favoured[0][rows], favoured[1][rows]
            change.gained, change.lost = float(mass @ (after & ~before)), float(mass @ (before & ~after))
        return change

    everyone = measured(slice(None))
    if moved:
        everyone.lowest, everyone.highest = (r - 1 for r in totals.ratios) if unit == "percent" else totals.differences
    groups = [
        measured(rows, attribute, group_label(name))
        for attribute, found in sample.groups.items()
        for name, rows, shown in zip(
            found.names, rows_by_code(found.codes, len(found.names)), sample.shown(attribute), strict=True
        )
        if shown and sample.mass[rows].any()
    ]
    return Changes(unit if moved else None, outcome, [everyone, *groups])


def _add_spread(change: Change, moves: Floats, mass: Floats, *, weighted: bool, relative: bool) -> None:
    spread = Distribution.of(moves, mass if weighted else None)
    change.rose, change.fell = float(mass @ (moves > 0)), float(mass @ (moves < 0))
    change.far = float(mass @ (np.abs(moves) > LARGE_CHANGE)) if relative else None
    change.lowest, change.highest = spread.values[[0, -1]].tolist()
    change.p5, change.p25, change.median, change.p75, change.p95 = spread.quantile(LEVELS - RANK_ROUNDING).tolist()
