"""Training under the parity penalty."""

from fairctl.base.notes import Notes
from fairctl.models.engine.objective import Term
from fairctl.models.engine.regression import Fit, Regression
from fairctl.models.history import ParityRecord
from fairctl.models.parity.cohorts import Cohorts
from fairctl.models.parity.goals import Goal
from fairctl.models.parity.tuning import Tuner
from fairctl.models.plan import Plan
from fairctl.tables.columns.feature_rows import FeatureRows


def evened(
    regression: Regression, penalties: list[Term], rows: FeatureRows, plan: Plan, notes: Notes
) -> tuple[Fit, list[ParityRecord]]:
    """The fit with `penalties`, and with as much of the parity penalty as the plan's ε needs."""
    if not plan.epsilon:
        return regression.penalised(*penalties), []
    deserving = None if plan.constraint == "parity" else plan.outcome.deserving(rows.outcomes > 0)
    cohorts = [
        Cohorts.of(name, rows.groups[name], rows.weights, rows.counts)
        .under(plan.constraint, deserving)
        .large_enough(notes)
        for name in plan.epsilon
    ]
    # ε is a share of what the plain model has, which the summary shows. The Laplacian alone may add to that.
    before = regression.family.mean(regression.predictor.linear(regression.plain.theta))
    tuned = Tuner(regression, cohorts, penalties, before=before).reach([Goal(share) for share in plan.epsilon.values()])
    records = []
    for one in tuned.attained:
        one.remark(notes)
        asked = {"attribute": one.attribute, "constraint": plan.constraint}
        records.append(ParityRecord(**asked, epsilon=one.goal.epsilon, reached=one.kept, weight=one.strength))
    return tuned.fit, records
