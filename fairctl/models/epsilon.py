"""Training and fine-tuning under the parity penalty."""

from fairctl.base.errors import quoted
from fairctl.base.notes import Notes
from fairctl.metrics.outcome import Outcome
from fairctl.models.anchor import Anchor
from fairctl.models.engine.objective import Term
from fairctl.models.engine.regression import Fit, Regression
from fairctl.models.history import ParityRecord
from fairctl.models.model import Model
from fairctl.models.parity.cohorts import Cohorts
from fairctl.models.parity.goals import Goal
from fairctl.models.parity.tuning import OVERSHOOT, Tuner
from fairctl.models.plan import Plan
from fairctl.tables.columns.feature_rows import FeatureRows

NO_MORE = Goal(0.999)
"""An ε of 1 would ask for nothing."""


def evened(
    regression: Regression, penalties: list[Term], rows: FeatureRows, plan: Plan, notes: Notes
) -> tuple[Fit, list[ParityRecord]]:
    """The fit with `penalties`, and with as much of the parity penalty as the plan's ε needs."""
    if not plan.epsilon:
        return regression.penalised(*penalties), []
    cohorts = [_cohorts(name, plan.constraint, plan.outcome, rows, notes) for name in plan.epsilon]
    # ε is a share of what the plain model has, which the summary shows. The Laplacian alone may add to that.
    before = regression.family.mean(regression.predictor.linear(regression.plain.theta))
    tuned = Tuner(regression, cohorts, penalties, before=before).reach([Goal(share) for share in plan.epsilon.values()])
    records = []
    for one in tuned.attained:
        one.remark(notes)
        asked = {"attribute": one.attribute, "constraint": plan.constraint}
        records.append(ParityRecord(**asked, epsilon=one.goal.epsilon, reached=one.kept, weight=one.strength))
    return tuned.fit, records


def kept_even(model: Model, anchor: Anchor, penalty: Term, rows: FeatureRows, notes: Notes) -> Fit:
    """The fit with `penalty` that is no more unfair on these rows than the trained model. Smoothing alone undoes ε."""
    cohorts = [_cohorts(own.attribute, own.constraint, Outcome(model.favourable), rows, notes) for own in model.parity]
    tuned = Tuner(anchor, cohorts, [penalty], before=anchor.scores).reach([NO_MORE] * len(cohorts))
    for one in tuned.attained:
        if not one.reached and one.kept > 1 + OVERSHOOT:
            notes.warn(
                f"Fine-tuning leaves {one.kept:.2f} times the unfairness that {quoted(one.attribute)} had after "
                "training with --epsilon. Try a lower --strength."
            )
    return tuned.fit


def _cohorts(attribute: str, constraint: str, outcome: Outcome, rows: FeatureRows, notes: Notes) -> Cohorts:
    deserving = None if constraint == "parity" else outcome.deserving(rows.outcomes > 0)
    everyone = Cohorts.of(attribute, rows.groups[attribute], rows.weights, rows.counts)
    return everyone.under(constraint, deserving).large_enough(notes)
