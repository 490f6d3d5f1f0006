"""The fit with no fairness penalty, from which every other starts."""

import numpy as np

from fairctl.base.arrays import tally
from fairctl.base.errors import counted, listed, quoted
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.models.engine.design import Design
from fairctl.models.engine.interactions import strongest_products
from fairctl.models.engine.parts import part_of
from fairctl.models.engine.regression import Regression, effective_rows
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.terms import Steps
from fairctl.models.plan import Plan
from fairctl.models.structure import Structure
from fairctl.stats.families import LOGISTIC, Family
from fairctl.tables.columns.categories import Categories
from fairctl.tables.columns.feature_rows import FeatureRows

SLACK = 1e-6
"""The stiffness of a term that is meant to have none. This much picks one answer where columns are collinear."""


def plain_regression(structure: Structure, rows: FeatureRows, plan: Plan, runner: Runner, notes: Notes) -> Regression:
    """Its shapes are the model's: interactions are added, and any sensitive terms that are averaged out are gone."""
    shapes, averaged, family = structure.shapes, structure.averaged, plan.family
    parts = shapes.design(rows.columns, runner).parts
    usual = usual_stiffness(family, rows, linear=plan.linear)
    # Any restraint on a sensitive term would leave some of its effect for a proxy to take.
    extra, slack = [part_of(term, rows.columns) for term in averaged], [SLACK] * len(averaged)

    def regression(shapes: Shapes) -> Regression:
        design, stiffness = Design([*parts, *extra], runner), np.array([usual] * len(parts) + slack)
        whole = Shapes([*shapes.terms, *averaged])
        return Regression(whole, design, family, rows.outcomes, rows.weights, counts=rows.counts, stiffness=stiffness)

    if plan.linear and family.link_name == "log":
        _warn_of_empty_levels(shapes, rows, notes)
    full = regression(shapes)
    if plan.interactions:
        columns = {name: rows.columns[name] for name in shapes.columns}
        products = strongest_products(full, columns, plan.interactions)
        if len(products) < plan.interactions:
            notes.note(f"The features make {counted(len(products), 'pair')}, fewer than --interactions asks for.")
        shapes, parts = Shapes([*shapes.terms, *products]), [*parts, *(part_of(term, columns) for term in products)]
        full = regression(shapes)
    if not averaged:
        return full
    controls = Design(extra, runner).times(np.append(0, full.plain.theta[shapes.size :]))
    return Regression(
        shapes,
        Design(parts, runner),
        family,
        rows.outcomes,
        rows.weights,
        controls=controls - np.average(controls, weights=rows.weights),
        counts=rows.counts,
        stiffness=full.wiggle.stiffness[: len(parts)],
    )


def usual_stiffness(family: Family, rows: FeatureRows, *, linear: bool) -> float:
    """NaN leaves it to the data. Straight lines get scikit-learn's ridge for classes, and none for amounts."""
    if not linear:
        return np.nan
    if family != LOGISTIC:
        return SLACK
    rate = float(np.average(rows.outcomes, weights=rows.weights))
    # Weights count as rows. Those that average under 1 are shares, and are scaled up to average 1.
    counted_rows = max(float(rows.weights.sum()), len(rows.weights))
    return effective_rows(rows.weights, rows.counts) / counted_rows / (rate * (1 - rate))


def _warn_of_empty_levels(shapes: Shapes, rows: FeatureRows, notes: Notes) -> None:
    for term in shapes.features:
        if isinstance(term, Steps) and isinstance(values := rows.columns[term.column], Categories):
            totals = tally(term.places(values), len(term.cells), rows.outcomes)[: len(term.levels) + term.pooled]
            if empty := [term.cells[place] for place in np.flatnonzero(totals == 0)]:
                notes.warn(
                    f"The label is always 0 where {quoted(term.column)} is {listed(empty)}, so such rows score next to "
                    "nothing. Merge those levels, or use --shape additive, which draws them toward the rest."
                )
