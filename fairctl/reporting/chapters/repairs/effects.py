"""What both chapters on repairs show: the scores at each step, and who wins and who loses."""

from collections.abc import Mapping, Sequence

import numpy as np

from fairctl.auditing.views.small import LEAST_ROWS
from fairctl.base.arrays import Bools, Floats, Ints, pick, rows_by_code, sample_rows
from fairctl.metrics.curves import DENSITY_BINS, density
from fairctl.metrics.scored import Scored
from fairctl.repairs.effects.changes import Changes, measure_changes
from fairctl.repairs.effects.sample import Sample
from fairctl.repairs.effects.totals import Totals
from fairctl.repairs.repair import Repaired
from fairctl.reporting.chapters.curves import CURVE_ROWS, curve_groups
from fairctl.reporting.charts import Bars, Chart, Lines, Series, Spread
from fairctl.reporting.contents import Examined
from fairctl.stats.distribution import Distribution
from fairctl.tables.columns.groups import group_label

STUDY_ROWS = 200_000
MOST_BOXES = 16
BANDS = 20
LEAST_BINS = 12
UNFAIRNESS = "unfairness (sum of w1)"
FIGURES = {"auc": "AUC", "gini": "the Gini index", "mse": "mean squared error", "accuracy": "accuracy"}


def sample_of(examined: Examined, before: Scored, after: Floats) -> Sample:
    """The rows that have weight, or a sample of them."""
    inputs = examined.inputs
    weighted = np.arange(len(after)) if before.weights is None else np.flatnonzero(before.weights)
    rows = weighted[sample_rows(len(weighted), STUDY_ROWS, np.random.default_rng(examined.audit.seed))]
    return Sample(
        inputs.table.take(rows),
        rows,
        before.take(rows),
        after[rows],
        groups={name: groups.take(rows) for name, groups in inputs.groups.items()},
        partial=len(rows) < len(weighted),
        least_rows=0 if examined.settings.show_small else LEAST_ROWS,
    )


def changes_of(
    examined: Examined, sample: Sample, selected: tuple[Bools, Bools] | None, *, moved: bool = True
) -> Changes:
    # The largest rise of all could be that of a person in a group too small to show.
    shown = np.ones(len(sample.before), dtype=bool)
    for attribute, groups in sample.groups.items():
        shown &= sample.shown(attribute)[groups.codes]
    shown |= not shown.any()
    totals = Totals.of(Repaired(sample.before[shown], sample.after[shown]), pick(sample.weights, shown))
    totals.lowest_score = float(sample.before.min())
    probabilities = sample.scored.kind == "probability"
    changes = measure_changes(sample, totals, probabilities=probabilities, moved=moved, selected=selected)
    if moved and all(column.cut_off == "assumed" for column in examined.inputs.columns.values()):
        changes.assumed_cut_off = sample.scored.threshold
    return changes


def repair_sentence(opening: str, figures: Sequence[str], changes: Changes) -> str:
    """For the first screen: what the repair buys and costs, and who moves."""
    moves = "; ".join(changes.in_brief()) or "no score moves"
    return f"{opening} {', '.join(figures)}: {moves}." if figures else f"Under the repair, {moves}."


def winners_chart(name: str, changes: Changes, score: str) -> list[Chart]:
    groups = [changes.groups[0], *sorted(changes.groups[1:], key=lambda change: -change.rows)[:MOST_BOXES]]
    groups = [change for change in changes.groups if change in groups]
    labels = [change.name for change in groups]
    if changes.unit is None:
        net = [
            change.gained - change.lost for change in groups if change.gained is not None and change.lost is not None
        ]
        caption = "The share of each group that gains, less the share that loses."
        drawing = Bars(labels, net, "net change in decisions", percent=True)
        return [Chart(name, "Who wins and who loses", caption, drawing)] if net else []
    quantiles = np.array([[c.p5, c.p25, c.median, c.p75, c.p95] for c in groups], dtype=float)
    points = changes.unit == "points"
    axis = f"change in {score}" + (", in percentage points" if points else "")
    caption = "A box holds the middle half of a group's changes, and its whiskers the middle 90%."
    spread = Spread(labels, 100 * quantiles if points else quantiles, axis, percent=changes.unit == "percent")
    return [Chart(name, "Who wins and who loses", caption, spread)]


def score_charts(examined: Examined, sample: Sample, stages: Mapping[str, Floats], score: str, tag: str) -> list[Chart]:
    """For each attribute, its groups' scores at each of the `stages`, and where people of each score end up."""
    charts: list[Chart] = []
    low, high = sample.scored.distribution.quantile(np.array([0.005, 0.99]))
    if not high - low > 1e-9 * abs(high):
        return charts
    for attribute, groups in sample.groups.items():
        members = dict(zip(map(group_label, groups.names), rows_by_code(groups.codes, len(groups.names)), strict=True))
        shown, remark = curve_groups(examined.audit, attribute, members)
        if not shown:
            continue
        # In fine bins, each bump of a small group's curve would be one person.
        bins = np.clip(min(map(len, shown.values())) // 3, LEAST_BINS, DENSITY_BINS)
        edges = np.linspace(low, high, bins + 1)
        panels = {stage: _densities(scores, sample.weights, shown, edges) for stage, scores in stages.items()}
        charts += [
            Chart(
                f"densities-{tag}{attribute}",
                f"Scores by {attribute}, at each step",
                f"Curves that lie on one another are treated alike.{remark}",
                Lines(panels, score, "density"),
            ),
            Chart(
                f"map-{tag}{attribute}",
                f"How scores move, by {attribute}",
                "The median result of people with about the same score. Above the grey line they rise. A band holds "
                f"the middle 80% of their moves.{remark}",
                _movement(sample, shown, score),
            ),
        ]
    return charts


def _densities(scores: Floats, weights: Floats | None, members: Mapping[str, Ints], edges: Floats) -> Series:
    middles = (edges[:-1] + edges[1:]) / 2
    return {
        group: (middles, density(Distribution.of(scores[rows], pick(weights, rows)), edges))
        for group, rows in members.items()
    }


def _movement(sample: Sample, members: Mapping[str, Ints], score: str) -> Lines:
    series: Series = {}
    bands = {}
    for group, rows in members.items():
        ordered = rows[np.argsort(sample.before[rows], kind="stable")]
        points = []
        for own in np.array_split(ordered, min(BANDS, len(rows) // CURVE_ROWS)):
            weights = pick(sample.weights, own)
            middle = float(np.average(sample.before[own], weights=weights))
            # Spread in the moves, and not in the scores, is what parts people who started alike.
            moves = Distribution.of(sample.after[own] - sample.before[own], weights).quantile(np.array([0.1, 0.5, 0.9]))
            points.append([middle, *(middle + moves)])
        x, low, median, high = np.array(points).T
        series[group], bands[group] = (x, median), (low, high)
    lone = any(len(x) == 1 for x, _ in series.values())
    return Lines({"": series}, f"{score} before", "after the repair", diagonal=True, markers=lone, bands=bands)
