"""Candidates measured on one part of the rows: by the audit, and against the given model with paired intervals."""

from dataclasses import replace
from functools import reduce
from operator import add

import numpy as np

from fairctl.auditing.result import Audit
from fairctl.base.arrays import Floats
from fairctl.base.errors import InputError, quoted, require
from fairctl.base.runner import Runner
from fairctl.metrics.paired import accuracy, fairness
from fairctl.metrics.paired.figure import Decisions, Figure, shares_of
from fairctl.metrics.scored import Scored
from fairctl.repairs.adjust.fitted import Adjustment
from fairctl.repairs.adjust.population import Population
from fairctl.searching.auditor import SCORE, Auditor
from fairctl.searching.inputs import SearchInputs
from fairctl.searching.record import DISPARITY, MOVEMENT, Candidate, Measure
from fairctl.searching.rule import margin_for, standing_of
from fairctl.stats.families import family_named

RANKED_ROWS = 30
"""A smaller group's rate is mostly noise, so it has no say in which candidate is the fairest."""
Figures = dict[tuple[str, str | None], Figure]


class Judge:
    def __init__(self, rows: Population, inputs: SearchInputs, runner: Runner) -> None:
        self._rows, self._rule, self._decided = rows, inputs.rule, inputs.approve is not None
        self._auditor, settings = Auditor(rows, inputs, runner), inputs.settings
        self.margin = margin_for(dealt_alike=settings.holdout is None and not inputs.inferred)
        ranked = max(settings.min_share, RANKED_ROWS / len(rows))
        self._compared = {
            name: fairness.Shares.of(g, rows.scored, settings.min_share) for name, g in rows.groups.items()
        }
        self._ranked = {name: fairness.Shares.of(g, rows.scored, ranked) for name, g in rows.groups.items()}
        self.given = self._auditor.audit(rows.scores)
        self._before = self._figures(rows.scores, self.given)

    def judged(self, candidate: Candidate, adjustment: Adjustment | None) -> tuple[Candidate, Audit]:
        rows = self._rows
        scores = rows.scores if adjustment is None else adjustment.fair_scores(rows.scores, rows.columns)
        audit = self.given if adjustment is None else self._auditor.audit(scores)
        figures = self._before if adjustment is None else self._figures(scores, audit)
        measures = [self._measure(*place, figures[place], audit) for place in self._before if place in figures]
        checks = [replace(check, score=candidate.name) for check in audit.checks]
        threshold = audit.thresholds[SCORE] if self._decided else None
        judged = replace(candidate, figures=list(filter(None, measures)), checks=checks, threshold=threshold)
        judged.standing = standing_of(self._rule, judged.figure(self._rule.cost), checks, self.margin)
        return judged, audit

    def is_fairer(self, candidate: Candidate) -> bool:
        """Beyond chance."""
        # Noise alone gives alike groups some w1, which any blurring of the scores would surely lower.
        rows = self._rows
        unfair = self._decided or any(own.distances(rows.scores).clear.any() for own in rows.cohorts)
        return unfair and candidate.figure(DISPARITY).difference_high < 0

    def _measure(self, metric: str, attribute: str | None, figure: Figure, audit: Audit) -> Measure | None:
        own = metric in (DISPARITY, MOVEMENT) or (metric == self._rule.cost and not audit.get(metric))
        estimate = figure.estimate() if own else audit.get(metric, attribute)
        if estimate is None or estimate.value is None:
            return None
        paired = figure - self._before[metric, attribute]
        low, high = paired.bounds()
        return Measure(
            metric=metric,
            attribute=attribute,
            value=estimate.value,
            low=estimate.low,
            high=estimate.high,
            difference=paired.value,
            difference_low=low,
            difference_high=high,
        )

    def _figures(self, scores: Floats, audit: Audit) -> Figures:
        scored = replace(self._rows.scored, scores=scores, threshold=audit.thresholds[SCORE])
        decisions = Decisions(scored, found=True) if self._decided else None
        figures: dict[tuple[str, str | None], Figure | None] = {(DISPARITY, None): self._disparity(scored, decisions)}
        for attribute, shares in self._compared.items():
            gaps = fairness.decision_gaps(scored, decisions, shares) if decisions else {}
            figures |= {(name, attribute): gap for name, gap in gaps.items()}
            figures["w1", attribute] = fairness.w1(scored, shares)
        if scored.classes is not None:
            figures["auc", None] = accuracy.auc(scored)
            figures["accuracy", None] = accuracy.accuracy(scored, decisions) if decisions else None
        if scored.labels is not None and (scored.classes is None or self._rule.cost == "gini"):
            figures["gini", None] = accuracy.gini(scored)
        if audit.family:
            figures["deviance", None] = accuracy.deviance(scored, family_named(audit.family))
        figures[MOVEMENT, None] = Figure.mean(np.abs(scores - self._rows.scores), shares_of(scored))
        require(figures[self._rule.cost, None], "Too few rows have each outcome for accuracy to be judged.")
        return {place: figure for place, figure in figures.items() if figure}

    def _disparity(self, scored: Scored, decisions: Decisions | None) -> Figure:
        """One figure for all the attributes: their mean. It is 0 where groups fare alike."""
        each = []
        for attribute, shares in self._ranked.items():
            found = self._disparity_of(scored, decisions, shares)
            if found is None:
                raise InputError(
                    f"A part of {len(self._rows):,} rows cannot show {self._rule.fairness} for {quoted(attribute)}: "
                    f"it needs two groups that are each as well known as {RANKED_ROWS} rows would make them. "
                    "Use more rows."
                )
            each.append(found)
        return reduce(add, each).scaled(1 / len(each))

    def _disparity_of(self, scored: Scored, decisions: Decisions | None, shares: fairness.Shares) -> Figure | None:
        if decisions is None:
            distance = fairness.w1(scored, shares)
            return distance and distance / fairness.deviation(scored)
        gap = fairness.decision_gaps(scored, decisions, shares).get(self._rule.fairness)
        return gap.scaled(-1, plus=1) if gap and self._rule.fairness == "impact_ratio" else gap
