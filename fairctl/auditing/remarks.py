"""What an audit must say, or refuse, once a score is measured."""

import numpy as np

from fairctl.auditing.inputs import AuditInputs
from fairctl.auditing.measuring import Measured
from fairctl.auditing.views.small import is_hidden
from fairctl.base.errors import counted, listed, quoted
from fairctl.base.notes import Notes
from fairctl.metrics.direction import check_direction
from fairctl.tables.columns.groups import UNKNOWN

MOST_NAMED = 8


def note_left_out(attribute: str, groups: list[str], notes: Notes) -> None:
    notes.note(
        f"Under --min-share, so left out of the gaps, ratios and checks of {quoted(attribute)}: {listed(groups)}."
    )


def remark_on(measured: Measured, inputs: AuditInputs) -> None:
    name, overall = measured.score, measured.overall
    _check_direction(measured, inputs)
    decided = overall.rates.get("selection_rate")
    if not overall.mean.deviation:
        inputs.notes.warn(
            f"{quoted(name)} is constant. It treats everyone alike by telling no one apart: that is not a fair model."
        )
    elif decided and decided.value in (0, 1):
        inputs.notes.warn(
            f"Every decision on {quoted(name)} is the same at threshold {measured.scored.threshold:g}, "
            "so gaps and ratios are undefined. Set --threshold or --approve."
        )
    for split in measured.splits:
        if len(split.grouping.parts) == 1 and (weightless := [name for name in split.absent if name != UNKNOWN]):
            inputs.notes.warn(
                f"In {quoted(split.grouping.name)}, {listed(weightless)} has no weight, so no limit covers it."
            )
    _remark_on_labels(measured, inputs)


def _check_direction(measured: Measured, inputs: AuditInputs) -> None:
    settings = inputs.settings
    stated, cure = settings.positive is not None, None
    # --positive turns the label round and leaves a 0/1 prediction as it was.
    if stated and measured.scored.kind == "decision" and settings.selected is None:
        stated, cure = False, f"If its 0 predicts {quoted(inputs.positive)}, give --selected 0. If not, --selected 1."
    auc = measured.overall.estimates.get("auc")
    check_direction(auc, measured.score, inputs.label or "", inputs.notes, stated=stated, cure=cure)


def _remark_on_labels(measured: Measured, inputs: AuditInputs) -> None:
    scored, label = measured.scored, quoted(inputs.label)
    if scored.labels is not None and scored.exposure is not None and not scored.exposure.all():
        lost = int(np.count_nonzero(scored.labels[scored.exposure == 0]))
        if lost:
            inputs.notes.warn(f"{label} is above 0 in {counted(lost, 'row')} with no exposure, which take no part.")
    if scored.labelled is None:
        return
    shares = [
        f"{quoted(group.name)} {group.profile.rates['labelled_share'].value:.0%}"
        for split in measured.splits
        for group in split.groups
        if len(split.grouping.parts) == 1 and group.compared and not is_hidden(group.profile.mean.rows)
    ]
    by_group = f" ({', '.join(shares)})" if 0 < len(shares) <= MOST_NAMED else ""
    inputs.notes.warn(
        f"{label} is known for {measured.overall.rates['labelled_share'].value:.0%}{by_group}. Decision rates use "
        "every row, and label metrics only these. If outcomes are known only for those who were approved, the error "
        "rates miss the deserving people who were turned down, and can look equal when they are not."
    )
