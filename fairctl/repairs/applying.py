"""The one path by which any repair is applied: batch by batch, with its summary gathered on the way."""

from collections import Counter
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from fairctl.base.files import together
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.metrics.direction import check_direction
from fairctl.metrics.outcome import Outcome
from fairctl.metrics.ranking import auc_estimate
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.repairs.effects.changes import Changes
from fairctl.repairs.effects.gathering import Gathering
from fairctl.repairs.effects.summary import summarise
from fairctl.repairs.repair import Repair, SavedRepair
from fairctl.repairs.settings import MitigateSettings
from fairctl.results.extending import with_columns
from fairctl.results.rows import Rows
from fairctl.stats.distribution import Distribution
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.table import Table


@dataclass(repr=False)
class RepairedRows(Rows):
    fitted: Any = None
    """The repair, which can be saved and applied to other rows."""
    summary: list[Metric] = field(default_factory=list)
    """Figures before, at each stage, and after."""
    in_sample: bool = False
    summary_sections: list[Section] = field(default_factory=list)
    changes: Changes | None = None
    """Who wins and who loses, for everyone and by group."""
    same_score_gap: float | None = None
    """For a repair that reads the groups: how far apart it can put two people who had the same score."""

    def sections(self) -> list[Section]:
        return [*super().sections(), *self.summary_sections]


def apply_repair(
    table: Table, repair: Repair, settings: MitigateSettings, runner: Runner, notes: Notes, *, in_sample: bool
) -> RepairedRows:
    table = table.read_as(repair.conventions)
    name = settings.new_name(repair.new_column())
    names = [*(f"{name}_{column}" for column in repair.stage_columns if settings.stages), name]
    cut_offs = _cut_offs(table, repair, settings, runner, notes)
    gathering = Gathering(table, repair, settings) if settings.summary else None
    counts: list[dict[str, int]] = []

    def compute(batch: Table) -> list[np.ndarray]:
        rows = repair.repaired(batch)
        counts.append(rows.counts)
        if gathering:
            gathering.add(batch, rows)
        if not settings.stages:
            return [rows.values]
        earlier = [repair.capped(rows.scores, values, rows.strata) for values in repair.stages(batch).values()]
        return [*earlier, rows.values, rows.values]

    # A bad label shows only in the summary, and must leave nothing written.
    with together():
        deciding = replace(settings, threshold=cut_offs[1] if cut_offs else None)
        result = RepairedRows(with_columns(table, names, compute, deciding, runner), notes, in_sample=in_sample)
        repair.remark(sum(map(Counter, counts), Counter()), notes)
        if gathering:
            sample = gathering.sample()
            if settings.label and sample.scored.classes is not None and not repair.DECIDES:
                check_direction(auc_estimate(sample.scored), repair.score, settings.label, notes, stated=True)
            summary = summarise(repair, sample, gathering.totals(), cut_offs, in_sample=in_sample)
            result.summary, result.summary_sections = summary.metrics, summary.sections()
            result.changes, result.same_score_gap = summary.changes, summary.findings.same_score_gap
        if isinstance(repair, SavedRepair):
            result.fitted = repair
            repair.write_files(settings.given)
    return result


def _cut_offs(
    table: Table, repair: Repair, settings: MitigateSettings, runner: Runner, notes: Notes
) -> tuple[float, float] | None:
    """The thresholds for the scores before and after. --approve needs every score first, and so a pass of its own."""
    if repair.DECIDES or settings.approve is None:
        return None if settings.threshold is None else (settings.threshold, settings.threshold)

    def chosen(batch: Table) -> list[np.ndarray]:
        rows, weights = repair.repaired(batch), read_weights(batch, settings, optional=True, batch=True).mass
        arrays = [rows.scores, rows.values, *([] if weights is None else [weights])]
        return [values[table.includes(batch)] for values in arrays]

    batches = runner.map(chosen, table.whole.batches(), "Finding the cut-off")
    scores, fair, *weights = map(np.concatenate, zip(*batches, strict=True))
    outcome, mass = Outcome(repair.favourable), weights[0] if weights else None
    before, after = (outcome.cut_off(Distribution.of(own, mass), settings.approve) for own in (scores, fair))
    notes.note(
        f"--approve {settings.approve:g} is a cut-off of {after.threshold!r} on the fair scores, which favours "
        f"{after.share:.1%} of these rows. Give it as --threshold to decide later rows alike."
    )
    if settings.summary and before.misses(after.share):
        notes.warn(
            f"Equal scores are not parted, so the summary sets {before.share:.1%} approved before the repair against "
            f"{after.share:.1%} after. Some of the change in its decisions comes from that."
        )
    return before.threshold, after.threshold
