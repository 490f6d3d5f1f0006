"""Auditing any model's scores, amounts or decisions, and checking them against limits."""

from typing import TYPE_CHECKING

import numpy as np

from fairctl.auditing.findings import ScoreColumn
from fairctl.auditing.gate import Gate
from fairctl.auditing.groupings import Grouping, groupings, references
from fairctl.auditing.inputs import AuditInputs, read_inputs
from fairctl.auditing.policy import with_policy
from fairctl.auditing.result import Audit
from fairctl.auditing.settings import AuditSettings
from fairctl.base.arrays import Ints, pick, rows_by_code
from fairctl.base.errors import listed, quoted, require
from fairctl.base.runner import THREADED_ROWS, Runner
from fairctl.metrics.disparity import Group, compare_groups, measure_group
from fairctl.metrics.distances import Chance
from fairctl.metrics.performance import Profile, Scored, profile
from fairctl.metrics.record import Metric, placed
from fairctl.stats.estimate import Estimate, undefined
from fairctl.tables.io.source import Data

if TYPE_CHECKING:
    from fairctl.auditing.individual import IndividualAudit

MOST_THREADED_ROWS = 20_000_000
"""Above this, two groups at once would strain memory."""


def audit(data: Data, settings: AuditSettings) -> Audit:
    settings = with_policy(settings)
    with settings.running() as runner:
        gate = Gate(settings)
        inputs = read_inputs(data, settings)
        individual = individual_part(inputs, runner)
        result = audited(inputs, individual, gate, runner)
        if individual:
            individual.write_worst_pairs()
        return result


def individual_part(inputs: AuditInputs, runner: Runner) -> "IndividualAudit | None":
    if inputs.model or inputs.settings.features:
        from fairctl.auditing.individual import IndividualAudit

        return IndividualAudit(inputs, runner)
    unused = ("baseline", "worst_pairs", "min_similarity", "tau", "delta", "exact", "ignore", "categorical")
    inputs.settings.refuse("needs --model or --features", *unused)
    return None


def audited(inputs: AuditInputs, individual: "IndividualAudit | None", gate: Gate, runner: Runner) -> Audit:
    settings, notes = inputs.settings, inputs.notes
    splits = groupings(inputs.groups)
    chosen = references(settings.reference, inputs.groups)
    left_out: dict[str, list[str]] = {}
    metrics: list[Metric] = []
    for name, scored in inputs.scored.items():
        if splits:
            scored.prepare_for_groups()
        overall, chance = profile(scored, scored.distribution), Chance(scored.distribution)
        found, each_w1 = [], []
        for split in splits:
            groups, absent = _measure_groups(split, scored, settings.min_share, runner)
            reference = _reference(chosen.get(split.name), split, groups)
            summary = compare_groups(groups, overall, chance, reference)
            found += placed(summary, name, split.name)
            for group in groups:
                found += placed(group.profile.estimates, name, split.name, group.name)
            for label, rows in absent.items():
                found += placed(
                    {"count": Estimate(value=rows, rows=rows, note="no rows with weight")}, name, split.name, label
                )
            if small := [group.name for group in groups if group.known and not group.compared]:
                left_out[split.name] = small
            each_w1 += [summary["w1"]] if len(split.parts) == 1 else []
        metrics += placed(overall.estimates | ({"unfairness": _total(each_w1)} if each_w1 else {}), name) + found
        _remark_on(name, scored, overall, inputs)
        scored.release()
        del chance

    if individual:
        metrics += individual.metrics()
    elif not splits:
        notes.warn("No --sensitive, --model or --features was given, so no fairness metric was computed.")
    for attribute, names in left_out.items():
        notes.note(
            f"Under --min-share, so left out of the gaps, ratios and checks of {quoted(attribute)}: {listed(names)}."
        )
    result = Audit(
        rows=inputs.table.rows,
        people=inputs.last.people,
        columns={name: ScoreColumn(kind=one.kind, cut_off=None) for name, one in inputs.scored.items()},
        input=inputs.table.origin.name,
        label=inputs.label,
        weight=settings.weight,
        thresholds={name: scored.threshold for name, scored in inputs.scored.items()},
        favourable=settings.favourable,
        intersections=[split.name for split in splits if split.parts[1:]],
        left_out=left_out,
        delta=individual.delta if individual else None,
        seed=settings.seed,
        metrics=metrics,
        notes=notes,
    )
    gate.judge(result)
    return result


def _measure_groups(
    split: Grouping, scored: Scored, min_share: float, runner: Runner
) -> tuple[list[Group], dict[str, int]]:
    """The groups that have weight, and the row counts of those that have none."""

    def measure(rows: Ints) -> tuple[int, Profile | None]:
        weights = pick(scored.weights, rows)
        return len(rows), measure_group(rows, scored) if weights is None or weights.any() else None

    members = rows_by_code(split.codes, len(split.labels))
    threaded = THREADED_ROWS * len(members) < len(split.codes) <= MOST_THREADED_ROWS
    groups, absent = [], {}
    for code, (rows, measured) in enumerate(runner.map(measure, members, f"Measuring {split.name}", threaded=threaded)):
        if measured is None:
            absent[split.labels[code]] = rows
            continue
        measured.estimates["count"] = Estimate(value=rows, rows=rows)
        known = code != split.unknown
        large = (measured.estimates["share"].value or 0.0) >= min_share
        groups.append(Group(split.labels[code], measured, compared=known and large, known=known))
    return groups, absent | dict.fromkeys(split.empty, 0)


def _reference(name: str | None, split: Grouping, groups: list[Group]) -> Group | None:
    found = next((group for group in groups if group.name == name and group.compared), None)
    require(
        found or name is None,
        f"The reference group {quoted(name)} of {quoted(split.name)} has no rows, or is under --min-share.",
    )
    return found


def _total(estimates: list[Estimate]) -> Estimate:
    if any(estimate.value is None for estimate in estimates):
        return undefined("an attribute's w1 is undefined")
    value, low, high, chance = np.array([(e.value, e.low, e.high, e.chance) for e in estimates]).sum(axis=0).tolist()
    return Estimate(value=value, low=low, high=high, chance=chance)


def _remark_on(name: str, scored: Scored, overall: Profile, inputs: AuditInputs) -> None:
    decided = overall.rates.get("selection_rate")
    if not overall.mean.deviation:
        inputs.notes.warn(
            f"{quoted(name)} is constant. It treats everyone alike by telling no one apart: that is not a fair model."
        )
    elif decided and decided.value in (0, 1):
        inputs.notes.warn(
            f"Every decision on {quoted(name)} is the same at threshold {scored.threshold:g}, "
            "so gaps and ratios are undefined. Set --threshold."
        )
