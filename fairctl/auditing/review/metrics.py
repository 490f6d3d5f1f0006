"""What a review adds to each measured score and segment.

Prices, controls, segments and inferred groups import their code only if needed, so that a plain audit starts quickly.
"""

from typing import TYPE_CHECKING

from fairctl.auditing.inputs import AuditInputs
from fairctl.auditing.measuring import Measured, Split
from fairctl.auditing.review.compared import comparison_of, raw_figures
from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.metrics.record import Metric, placed

if TYPE_CHECKING:
    from fairctl.metrics.review.design import Term
    from fairctl.stats.families import Family


class Review:
    def __init__(self, inputs: AuditInputs) -> None:
        self._inputs, self._inferred = inputs, None
        self.family = _family(inputs)
        self.left_out: dict[str, list[str]] = {}
        self.intersections: list[str] = []
        """Those of inferred attributes. They are filled as the scores are measured."""
        controls, memberships = inputs.review.controls, inputs.review.memberships
        if memberships:
            from fairctl.auditing.review.inferred import InferredReview

            self._inferred = InferredReview(inputs)
            self.left_out, self.intersections = self._inferred.left_out, self._inferred.intersections
        for name in controls:
            require(name not in inputs.scored, f"{quoted(name)} is audited, so it cannot be a --control too.")
        if controls and memberships:
            inputs.notes.note("For inferred groups, a control that predicts the group makes the adjusted gap smaller.")

    def metrics(self, measured: Measured, notes: Notes | None = None) -> list[Metric]:
        """The whole table must come before its segments. Remarks go to `notes`, or else to the audit's."""
        columns, found = self._inputs.review.controls, []
        # In a segment, the reason stands with each undefined metric. As warnings they would run to hundreds.
        if notes is None:
            notes = self._inputs.notes if measured.segment is None else Notes()
        controls = None
        if columns:
            from fairctl.metrics.review.controls import control_terms
            from fairctl.tables.columns.features import take_rows

            controls = control_terms(columns if measured.rows is None else take_rows(columns, measured.rows))
        if self.family and measured.scored.are_prices:
            from fairctl.auditing.review.amounts import fit_to_amounts

            found += placed(fit_to_amounts(measured.scored, self.family), measured.score, segment=measured.segment)
        for split in measured.splits:
            found += self._of_known(split, measured, controls, notes)
        return found + self._inferred.metrics(measured, controls, notes) if self._inferred else found

    def _of_known(self, split: Split, measured: Measured, controls: "list[Term] | None", notes: Notes) -> list[Metric]:
        scored, grouping, segments = measured.scored, split.grouping, self._inputs.segments
        groups = [group for group in split.groups if group.known]
        comparison = comparison_of(groups, split.reference, scored)
        figures = raw_figures(groups, comparison, scored, measured.overall)
        if controls is not None:
            from fairctl.auditing.review.adjusted import add_adjusted, members_of

            members = members_of(grouping.codes, groups, len(grouping.labels))
            add_adjusted(figures, groups, comparison, scored, members, controls, notes)
        if segments and measured.segment is None and scored.threshold is not None:
            from fairctl.auditing.review.pooled import add_pooled, rates_by_segment

            add_pooled(figures, groups, comparison, rates_by_segment(grouping.codes, groups, scored, segments))
        if self._inputs.review.certain.keys() & grouping.parts and "impact_ratio" in split.summary:
            each = [group.profile.estimates["impact_ratio"] for group in groups]
            figures.add_ratios("impact_ratio_weighted", (each, split.summary["impact_ratio"]))
        return figures.metrics(measured.score, grouping.name, measured.segment)


def _family(inputs: AuditInputs) -> "Family | None":
    priced = [scored for scored in inputs.scored.values() if scored.are_prices]
    if not priced:
        inputs.settings.refuse("is for a --label that holds amounts", "family", "power")
        return None
    from fairctl.auditing.review.amounts import chosen_family

    return chosen_family(inputs, priced)
