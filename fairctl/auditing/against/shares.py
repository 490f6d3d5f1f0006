"""--against watches the groups themselves: every gap closes once the harmed group is gone from the file."""

from dataclasses import replace

from fairctl.auditing.against.baseline import now_unknown
from fairctl.auditing.checks import Checker, same_attribute
from fairctl.auditing.findings import AuditFindings, Check
from fairctl.base.errors import listed, quoted
from fairctl.base.notes import Notes
from fairctl.stats.intervals import Rate, fisher_p_value
from fairctl.tables.columns.categories import level_key
from fairctl.tables.columns.groups import UNKNOWN

LEAST_KEPT = 0.5
"""A group may shrink to this part of its share: the mix of applicants does drift."""
MOST_MORE_UNKNOWN = 0.05


def group_checks(
    earlier: AuditFindings, checker: Checker, attributes: list[str], comparisons: int, notes: Notes
) -> list[Check]:
    """A failed check for each group that vanished or shrank, and each unknown share that grew, beyond chance."""
    audit, checks = checker.audit, []
    for name in attributes:
        attribute = same_attribute(name, list(audit.groups))
        if attribute is None:
            continue
        groups = earlier.compared_groups(name)
        unknown = [UNKNOWN, *(group for group in groups if now_unknown(group, name, earlier, audit))]
        people_before, people_now = _people(earlier, name), _people(audit, attribute)
        missing = []
        for group in [*(group for group in groups if group not in unknown), UNKNOWN]:
            before = _share(people_before, unknown if group == UNKNOWN else [group], earlier.people)
            now = _share(people_now, [group], audit.people)
            check = _changed(before, now, group, audit.scores[-1], attribute)
            if check and fisher_p_value(before, now) < 0.025 / (comparisons * len(groups)):
                checks.append(check)
            elif not now.hits and group != UNKNOWN:
                missing.append(group)
        if missing:
            notes.warn(f"{quoted(attribute)} now has no rows of {listed(missing)}. With so few, that could be chance.")
    return checks


def _people(audit: AuditFindings, attribute: str) -> dict[str, float]:
    return {level_key(group): audit.value("count", attribute, group) or 0 for group in audit.groups[attribute]}


def _share(people: dict[str, float], groups: list[str], everyone: int) -> Rate:
    own = sum(people.get(key, 0) for key in set(map(level_key, groups)))
    return Rate(own, everyone, everyone, round(own))


def _changed(before: Rate, now: Rate, group: str, score: str, attribute: str) -> Check | None:
    low, high = now.own_bounds()
    check = Check(
        score=score,
        metric="share",
        attribute=attribute,
        group=group,
        bound="min",
        limit=before.value * LEAST_KEPT,
        verdict="fail",
        value=now.value,
        low=low,
        high=high,
        rows=now.rows,
        regression=True,
        earlier=before.value,
        note="a group that has shrunk by more than half" if now.hits else "a group that has vanished",
    )
    if group != UNKNOWN:
        return check if now.value < check.limit else None
    check = replace(check, bound="max", limit=before.value + MOST_MORE_UNKNOWN, note="a rise in rows of unknown group")
    return check if now.value > check.limit else None
