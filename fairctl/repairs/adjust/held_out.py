"""An adjustment's figures, from rows that it was not fitted on."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from fairctl.base.arrays import Floats, Ints
from fairctl.metrics.paired.fairness import Shares, decision_gaps
from fairctl.metrics.paired.figure import Decisions
from fairctl.metrics.record import Metric
from fairctl.metrics.scored import Scored
from fairctl.models.parity.cohorts import Groups
from fairctl.repairs.adjust.fitted import Adjustment
from fairctl.repairs.adjust.layout import Kept
from fairctl.repairs.adjust.population import Population
from fairctl.repairs.effects.figures import decision_figures, score_figures, stratum_figures
from fairctl.repairs.effects.sample import AFTER, BEFORE, Sample
from fairctl.repairs.effects.summary import MOST_STRATA
from fairctl.repairs.settings import MitigateSettings
from fairctl.tables.columns.categories import Categories
from fairctl.tables.table import Table

FOLDS = 4
ONE_FOLD_ROWS = 20_000
GAP_OF = {"equal-opportunity": "equal_opportunity_gap", "equalized-odds": "equalized_odds_gap"}


def held_back(population: Population, fit: Callable[[Population], Adjustment], seed: int) -> tuple[Population, Floats]:
    """Some rows, and the fair score that each gets from a fit on the other three quarters."""
    population, folds = _dealt(population, np.random.default_rng(seed))
    # A quarter of a small table is too noisy to judge by, so each quarter takes a turn.
    turns = 1 if population.scored.people >= ONE_FOLD_ROWS else FOLDS
    fair = np.zeros(len(population))
    for fold in range(turns):
        adjustment, held = fit(population.take(np.flatnonzero(folds != fold))), np.flatnonzero(folds == fold)
        rows = population.take(held)
        fair[held] = adjustment.fair_scores(rows.scores, rows.columns)
    return population.take(np.flatnonzero(folds < turns)), fair[folds < turns]


def _dealt(population: Population, rng: np.random.Generator) -> tuple[Population, Ints]:
    """Rows, and the fold of each. With --count a row is split, since it may hold all the people of one kind."""
    folds, counts = rng.permutation(len(population)) % FOLDS, population.scored.counts
    if counts is None:
        return population, folds
    people = rng.multinomial(counts.astype(np.int64) - 1, np.full(FOLDS, 1 / FOLDS))
    people[np.arange(len(folds)), folds] += 1
    rows, folds = np.nonzero(people)
    return population.portions(rows, people[rows, folds] * 1.0), folds


def with_figures(
    adjustment: Adjustment,
    table: Table,
    fitting: Population,
    held: Population,
    fair: Floats,
    asked: Sequence[float | None],
    settings: MitigateSettings,
) -> Adjustment:
    """`fair` holds the scores of the `held` rows, and `asked` each attribute's ε."""

    def shares_kept(rows: Population, scores: Floats) -> list[float]:
        return [own.distances(scores).kept_of(own.distances(rows.scores)) for own in rows.cohorts]

    fitted = shares_kept(fitting, adjustment.fair_scores(fitting.scores, fitting.columns))
    kept = list(map(Kept, fitting.groups, asked, fitted, shares_kept(held, fair)))
    return replace(adjustment, kept=kept, held_out=_figures(table, held, fair, settings))


def _figures(table: Table, held: Population, fair: Floats, settings: MitigateSettings) -> list[Metric]:
    """Unfairness and accuracy, before and after. No group's own mean is among them, since they go into a file."""
    known = {name: groups for name, groups in held.groups.items() if isinstance(groups, Categories)}
    sample = Sample(table, np.arange(len(held)), held.scored, fair, groups=known)
    metrics = [metric for metric in score_figures(sample, {}) if metric.group is None]
    if held.strata:
        strata = sorted(zip(held.strata.labels, held.strata.rows(), strict=True), key=lambda own: -len(own[1]))
        metrics += stratum_figures(sample, dict(strata[:MOST_STRATA]))
    if settings.threshold is None and settings.approve is None:
        return metrics
    selected = {}
    for stage, scores in ((BEFORE, held.scores), (AFTER, fair)):
        scored = replace(held.scored, scores=scores, threshold=settings.threshold)
        if settings.approve is not None:
            scored.threshold = scored.outcome.cut_off(scored.distribution, settings.approve).threshold
        assert scored.decisions is not None
        selected[stage] = scored.decisions
        for attribute, groups in held.groups.items():
            for name, gap in _further_gaps(scored, groups, settings).items():
                metrics += sample.metric(stage, name, gap, attribute)
    return metrics + decision_figures(sample, selected)


def _further_gaps(scored: Scored, groups: Groups, settings: MitigateSettings) -> dict[str, float]:
    """What the figures of any repair lack: the gap that --constraint names, and the ratio of inferred groups."""
    wanted = [GAP_OF.get(settings.constraint or "parity")]
    if settings.favourable and not isinstance(groups, Categories):
        wanted.append("impact_ratio")
    gaps = decision_gaps(scored, Decisions(scored, found=False), Shares.of(groups, scored))
    return {name: gap.value for name, gap in gaps.items() if name in wanted}
