"""The one summary of any repair."""

from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Bools, Floats, Ints, tally
from fairctl.metrics.kinds import EVEN_ODDS
from fairctl.metrics.record import Metric, placed
from fairctl.render.layout import Section
from fairctl.render.text import number
from fairctl.repairs.effects.changes import Changes, measure_changes
from fairctl.repairs.effects.figures import decision_figures, score_figures, stratum_figures
from fairctl.repairs.effects.layout import figure_sections
from fairctl.repairs.effects.sample import AFTER, BEFORE, Sample
from fairctl.repairs.effects.totals import Totals
from fairctl.repairs.repair import Findings, Repair
from fairctl.stats.cells import Cells
from fairctl.stats.estimate import Estimate
from fairctl.tables.columns.groups import group_label, joined

UNCAPPED = "with no cap"
HELD_BACK = "on rows held back from the fit"
MOST_STRATA = 50
MOST_SHARES = 5


@dataclass
class Summary:
    metrics: list[Metric]
    scope: str
    """Which rows the metrics are of."""
    lines: list[str]
    """What the cap and levelling up came to."""
    changes: Changes
    findings: Findings

    def sections(self) -> list[Section]:
        figures = figure_sections(self.metrics, f"Repair ({self.scope})")
        figures[0].lines[:0] = self.lines
        if not any(metric.attribute for metric in self.metrics):
            figures += figure_sections(self.findings.held_out, f"When it was fitted ({HELD_BACK})")[:1]
        return [*figures, *self.changes.sections(), *self.findings.sections]


def summarise(
    repair: Repair, sample: Sample, totals: Totals, cut_offs: tuple[float, float] | None, *, in_sample: bool = False
) -> Summary:
    """`cut_offs` turn the scores before and after into decisions, for a repair that gives scores."""
    findings, selected = repair.findings(sample), _selected(repair, sample, cut_offs)
    if in_sample and findings.held_out:
        scope, metrics = HELD_BACK, list(findings.held_out)
    else:
        scope = "in-sample: these rows were used in the fit" if in_sample else "fitted earlier, or on other rows"
        metrics = ([] if repair.DECIDES else _score_metrics(repair, sample)) + decision_figures(sample, selected)
    if repair.DECIDES:
        common = repair.cut_off_before()
        lines = [] if common is None else [f"Before is one threshold for everyone, {common:.6g}."]
    else:
        lines = cap_lines(repair, sample) + _total_lines(totals, sample)
        for stage, total in ((BEFORE, totals.before), (AFTER, totals.after)):
            metrics += placed({"mean": Estimate(value=total / totals.weight, rows=totals.people)}, stage)
    changes = _changes(repair, sample, totals, selected, findings)
    return Summary(metrics + findings.metrics, scope, lines, changes, findings)


def _changes(repair: Repair, sample: Sample, totals: Totals, selected: dict[str, Bools], findings: Findings) -> Changes:
    probabilities = repair.ceiling() == 1
    # Even odds would describe no one's decisions if the repair was fitted for a cut-off of its own.
    had_cut_off = any(metric.metric in ("favourable_rate", "selection_rate") for metric in findings.held_out)
    assumed = EVEN_ODDS if probabilities and not selected and not had_cut_off else None
    if assumed is not None:
        selected = _selected(repair, sample, (assumed, assumed))
    decisions = (selected[BEFORE], selected[AFTER]) if BEFORE in selected else None
    changes = measure_changes(sample, totals, probabilities=probabilities, moved=not repair.DECIDES, selected=decisions)
    changes.assumed_cut_off = assumed
    return changes


def _selected(repair: Repair, sample: Sample, cut_offs: tuple[float, float] | None) -> dict[str, Bools]:
    if repair.DECIDES:
        common = repair.cut_off_before()
        return ({} if common is None else {BEFORE: sample.before >= common}) | {AFTER: sample.after == 1}
    return {BEFORE: sample.before >= cut_offs[0], AFTER: sample.after >= cut_offs[1]} if cut_offs else {}


def _score_metrics(repair: Repair, sample: Sample) -> list[Metric]:
    return score_figures(sample, stages_of(repair, sample)) + stratum_figures(sample, largest_strata(repair, sample))


def stages_of(repair: Repair, sample: Sample) -> dict[str, Floats]:
    """The scores on the way from before to after."""
    stages = {f"after {column}": scores for column, scores in repair.stages(sample.table).items()}
    return stages | ({} if sample.uncapped is None else {UNCAPPED: sample.uncapped})


def largest_strata(repair: Repair, sample: Sample) -> dict[str, Ints]:
    columns = repair.stratified_by()
    if not columns or not all(sample.table.has(column.column) for column in columns):
        return {}
    found = [column.read(sample.table) for column in columns]
    cells = Cells.of([levels.codes for levels in found])
    sizes, members = tally(cells.codes, len(cells.keys)), cells.rows()
    return {
        joined([group_label(levels.names[k]) for levels, k in zip(found, cells.keys[cell], strict=True)]): members[cell]
        for cell in sorted(range(len(sizes)), key=lambda cell: -sizes[cell])[:MOST_STRATA]
    }


def cap_lines(repair: Repair, sample: Sample) -> list[str]:
    if repair.cap is None:
        return []
    lowest, highest = repair.cap.limits(sample.before)
    held = ((sample.after == lowest) | (sample.after == highest)) & (sample.after != sample.uncapped)
    share = sample.mass @ held / sample.mass.sum()
    return [f"The cap of {100 * repair.cap.share:g}% holds back {share:.1%} of the rows."]


def _total_lines(totals: Totals, sample: Sample) -> list[str]:
    """What it costs, for a repair that moves scores one way only."""
    if totals.differences.lowest < 0 < totals.differences.highest or totals.after == totals.before:
        return []
    added = totals.after - totals.before
    share = f", or {abs(added / totals.before):.2%}" if totals.lowest_score >= 0 and totals.before else ""
    lines = [f"The total {'rises' if added > 0 else 'falls'} by {number(abs(added))}{share}."]
    moves = sample.mass * (sample.after - sample.before)
    for attribute, groups in sample.groups.items() if moves.any() else ():
        shares = tally(groups.codes, len(groups.names), moves) / moves.sum()
        largest = [code for code in np.argsort(-shares, kind="stable")[:MOST_SHARES] if shares[code]]
        parts = (f"{group_label(groups.names[code])} {shares[code]:.0%}" for code in largest)
        lines.append(f"Of that, by {attribute}: {', '.join(parts)}.")
    return lines
