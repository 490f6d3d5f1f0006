"""How well prices and other amounts fit their outcomes."""

from dataclasses import replace

import numpy as np

from fairctl.auditing.inputs import AuditInputs
from fairctl.base.arrays import Floats
from fairctl.metrics.rates import NO_LABELS
from fairctl.metrics.review.gini import gini_estimate
from fairctl.metrics.scored import Scored
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.families import GAMMA, GAUSSIAN, POISSON, Family, family_named
from fairctl.stats.intervals import Mean


def chosen_family(inputs: AuditInputs, priced: list[Scored]) -> Family:
    """The family for `deviance`: the one asked for, the model's, or the one that the labels suggest."""
    settings = inputs.settings
    known = priced[0].with_labels()
    assert known.labels is not None
    labels = known.labels * 1.0
    if settings.family:
        family = family_named(settings.family, settings.power)
        if (impossible := family.impossible(labels)).any():
            rows = np.arange(len(labels)) if priced[0].labelled is None else np.flatnonzero(priced[0].labelled)
            problem = f"for --family {family.name} it must be {family.domain}, not {labels[impossible][0]:g}."
            raise inputs.table.error(inputs.label or "", int(rows[impossible][0]), problem)
        return family
    settings.refuse("needs --family tweedie", "power")
    if inputs.model and inputs.model.family.power is not None and not inputs.model.family.impossible(labels).any():
        return inputs.model.family
    if not len(labels) or labels.min() < 0 or any(scored.scores.min() <= 0 for scored in priced):
        return GAUSSIAN
    if labels.min() > 0:
        return GAMMA
    counts = (labels == labels.round()).all() and 1 in labels
    return POISSON if counts else family_named("tweedie")


def fit_to_amounts(scored: Scored, family: Family) -> dict[str, Estimate]:
    known = scored.with_labels()
    if not known.has_weight:
        return {name: undefined(NO_LABELS, 0) for name in ("gini", "deviance")}
    if known.weights is not None and not known.weights.all():
        known = known.take(np.flatnonzero(known.weights))
    rates = known.outcome_rates
    return {
        "gini": gini_estimate(known.scores, rates, known.weights, known.counts),
        "deviance": _deviance(known, rates, family),
    }


def _deviance(known: Scored, rates: Floats, family: Family) -> Estimate:
    with np.errstate(over="ignore", invalid="ignore"):
        losses = family.deviance(rates, known.scores)
        if np.isinf(losses).any():
            return undefined(f"the {family.name} family needs scores above 0", known.people)
        estimate = Mean.of(losses.__getitem__, len(rates), known.weights, known.counts).estimate(least=0.0)
    power = f" with power {family.power:g}" if family.name == "tweedie" else ""
    return replace(estimate, note=f"that of the {family.name} family{power}")
