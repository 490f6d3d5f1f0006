"""The metrics of attributes that are known only as probabilities."""

from fairctl.auditing.groupings import require_reference
from fairctl.auditing.inputs import AuditInputs
from fairctl.auditing.measuring import Measured
from fairctl.auditing.review.adjusted import add_adjusted, add_unadjusted
from fairctl.auditing.review.compared import Figures, comparison_of, raw_figures, spanning
from fairctl.auditing.review.pooled import add_pooled
from fairctl.auditing.review.unmixed import WEAK, InferredGrouping, Unmixed
from fairctl.base.errors import listed, quoted
from fairctl.base.notes import Notes
from fairctl.metrics.disparity import Group
from fairctl.metrics.performance import profile
from fairctl.metrics.record import Metric, placed
from fairctl.metrics.review.comparison import Comparison
from fairctl.metrics.review.design import Term
from fairctl.metrics.scored import Scored
from fairctl.stats.estimate import Estimate, undefined
from fairctl.stats.intervals import Rate
from fairctl.tables.columns.groups import UNKNOWN, joined


class InferredReview:
    def __init__(self, inputs: AuditInputs) -> None:
        self._inputs = inputs
        self.left_out: dict[str, list[str]] = {}
        """The groups under --min-share in the whole table, which every segment leaves out too."""
        self.intersections: list[str] = []

    def metrics(self, measured: Measured, controls: list[Term] | None, notes: Notes) -> list[Metric]:
        known = [split.grouping for split in measured.splits if len(split.grouping.parts) == 1]
        found = []
        for inferred in self._inputs.review.memberships:
            own = inferred if measured.rows is None else inferred.take(measured.rows)
            for grouping in (InferredGrouping(own, beside) for beside in [None, *known]):
                found += self._of(grouping, measured, controls, notes)
                if grouping.beside and grouping.name not in self.intersections:
                    self.intersections.append(grouping.name)
        return found

    def _of(
        self, grouping: InferredGrouping, measured: Measured, controls: list[Term] | None, notes: Notes
    ) -> list[Metric]:
        unmixed = Unmixed.of(grouping, measured.scored)
        present = {name: share for name, size in unmixed.sizes.items() if (share := size["share"].value)}
        if measured.segment is None and (
            small := [name for name, share in present.items() if share < self._inputs.settings.min_share]
        ):
            self.left_out[grouping.name] = small
        left_out = self.left_out.get(grouping.name, [])
        for group in (*unmixed.regression, *unmixed.weighted):
            group.compared = group.name not in left_out
        if measured.segment is None and grouping.beside is None:
            require_reference(self._reference(grouping), grouping.name, present.keys() - left_out)
        figures = self._figures(grouping, unmixed, measured, controls, notes)
        weak = [name for name in present if name not in figures.names]
        # Without such a group, the attribute's figure could pass for fair just because the harmed group is missing.
        if blocking := [name for name in weak if name not in left_out]:
            reason = f"the probabilities say too little about {listed(blocking, 3)}"
            figures.summary = {metric: undefined(reason) for metric in figures.summary}
            notes.warn(
                f"{quoted(grouping.name)} has no gaps or ratios: {reason}. "
                "Use a stronger proxy, merge groups into a +remainder, or leave small ones out with --min-share."
            )
        found = figures.metrics(measured.score, grouping.name, measured.segment)
        for name, sizes in unmixed.sizes.items():
            missing = {metric: undefined(WEAK) for metric in figures.each} if name in weak else {}
            found += placed(missing | sizes, measured.score, grouping.name, name, segment=measured.segment)
        return found if grouping.beside else found + _unknown(grouping, measured)

    def _reference(self, grouping: InferredGrouping) -> str | None:
        references = self._inputs.references
        own = references.get(grouping.inferred.attribute)
        if own is None or grouping.beside is None:
            return own
        return joined([references[grouping.beside.name], own]) if grouping.beside.name in references else None

    def _figures(
        self,
        grouping: InferredGrouping,
        unmixed: Unmixed,
        measured: Measured,
        controls: list[Term] | None,
        notes: Notes,
    ) -> Figures:
        scored, groups, reference = measured.scored, unmixed.regression, self._reference(grouping)
        comparison = comparison_of(groups, reference, scored)
        own, other = (raw_figures(each, comparison, scored, measured.overall) for each in (groups, unmixed.weighted))
        if self._inputs.segments and measured.segment is None and scored.threshold is not None:
            for figures, rates in zip((own, other), self._rates_by_segment(grouping, groups, scored), strict=True):
                add_pooled(figures, groups, comparison, rates)
        figures = unmixed.figures(measured.overall, reference, scored)
        figures.each |= {metric: list(map(spanning, each, other.each[metric])) for metric, each in own.each.items()}
        figures.summary |= {metric: spanning(one, other.summary[metric]) for metric, one in own.summary.items()}
        if controls is not None:
            _add_adjusted(figures, grouping, groups, comparison, scored, controls, notes)
        return figures

    def _rates_by_segment(
        self, grouping: InferredGrouping, groups: list[Group], scored: Scored
    ) -> list[list[list[Rate | None]]]:
        """By regression and by weighting: each group's favourable rate in each segment that can show it."""
        assert self._inputs.segments
        members = self._inputs.segments.rows()
        found: list[dict[tuple[str, int], Rate]] = [{}, {}]
        for segment, rows in enumerate(members):
            for names, own, unmixing in grouping.take(rows).cells(scored.take(rows)):
                assert own.favoured is not None
                for code in unmixing.estimable.nonzero()[0].tolist():
                    for rates, blend in zip(found, (unmixing.regression, unmixing.weighted), strict=True):
                        rates[names[code], segment] = blend.rate(own.favoured, code)
        return [[[rates.get((g.name, s)) for s in range(len(members))] for g in groups] for rates in found]


def _add_adjusted(
    figures: Figures,
    grouping: InferredGrouping,
    groups: list[Group],
    comparison: Comparison | None,
    scored: Scored,
    controls: list[Term],
    notes: Notes,
) -> None:
    """The probabilities take the place of the groups' columns of 0 and 1."""
    if grouping.beside:
        add_unadjusted(figures, scored, "an intersection with inferred groups is not adjusted")
        return
    inferred, codes = grouping.inferred, [group.code for group in groups]
    others = [
        Term(name, inferred.probabilities.T[[code]]) for code, name in enumerate(inferred.groups) if code not in codes
    ]
    members = inferred.probabilities[:, codes], inferred.known * 1.0
    add_adjusted(figures, groups, comparison, scored, members, [*controls, *others], notes)


def _unknown(grouping: InferredGrouping, measured: Measured) -> list[Metric]:
    rows, whole = measured.scored.take((~grouping.inferred.known).nonzero()[0]), measured.scored.distribution
    if not rows.has_weight:
        return []
    share = Estimate(value=rows.distribution.weight / whole.weight, rows=rows.people)
    estimates = profile(rows, whole).estimates | {"share": share}
    return placed(estimates, measured.score, grouping.name, UNKNOWN, segment=measured.segment)
