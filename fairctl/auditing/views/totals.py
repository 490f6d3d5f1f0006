"""Which figures must give way so that no total, less its other parts, gives a small group away."""

from collections import defaultdict
from dataclasses import dataclass, field
from itertools import product

from fairctl.auditing.findings import AuditFindings
from fairctl.auditing.groupings import attribute_sets
from fairctl.tables.columns.groups import JOIN, UNKNOWN, joined

Who = tuple[str | None, str | None, str | None]
"""A set of people: their segment, attribute and group. None stands for all."""
Conditions = dict[str | None, str]
"""The same, as a group for each single attribute, and the segment under None."""
SLIGHT = 0.01
"""Rounding by up to this share costs a reader less than hiding one more cell."""


@dataclass
class Cover:
    sizes: dict[Who, float]
    hidden: dict[Who, float]
    """Each with the number of people whom it protects."""
    rounded: dict[Who, float] = field(default_factory=dict)
    """Each with those people's share of it."""

    def protects(self, who: Who) -> float:
        return self.hidden.get(who) or self.rounded.get(who, 0.0) * self.sizes[who]


def cover(audit: AuditFindings, least: int) -> Cover:
    sizes = _sizes(audit)
    found = Cover(sizes, {who: size for who, size in sizes.items() if size < least})
    if found.hidden:
        sums = _sums(audit, sizes)
        while sum(_guard(found, total, parts, least) for total, parts in sums):
            pass
    return found


def _guard(cover: Cover, total: Who, parts: list[Who], least: int) -> bool:
    """Make one more term of a sum inexact, if subtraction would give away the rest. Returns whether it did."""
    sizes = cover.sizes
    # The sizes of inferred groups are rounded, and can sum to more than their total.
    unlisted = max(0, sizes[total] - sum(sizes[part] for part in parts))
    inexact = [who for who in [total, *parts] if cover.protects(who)]
    exact = [who for who in [total, *parts] if not cover.protects(who)]
    people = sum(sizes[who] for who in inexact) + unlisted
    alone = len(inexact) == 1 and unlisted < 0.5
    if not exact or not (alone or 0.5 < people < least):
        return False
    protected = min(least - 1, sum(map(cover.protects, inexact)) + unlisted)
    largest = max(exact, key=sizes.__getitem__)
    cells = [who for who in exact if who != total and total != (None, None, None)]
    if cells and protected > SLIGHT * sizes[largest]:
        cover.hidden[min(cells, key=sizes.__getitem__)] = protected
    else:
        cover.rounded[largest] = protected / sizes[largest]
    return True


def _sizes(audit: AuditFindings) -> dict[Who, float]:
    counts = (metric for metric in audit.metrics if metric.metric == "count")
    return {(None, None, None): audit.people} | {(m.segment, m.attribute, m.group): m.value for m in counts if m.value}


def _sums(audit: AuditFindings, sizes: dict[Who, float]) -> list[tuple[Who, list[Who]]]:
    """Each total, with the parts that one way of splitting it gives. The finest come first."""
    splits = {JOIN.join(parts): parts for parts in attribute_sets(audit.attributes)}
    described: dict[Who, Conditions] = {}
    for who in sizes:
        segment, attribute, group = who
        conditions: Conditions = {} if segment is None else {None: segment}
        if attribute is None or group is None:
            described[who] = conditions
        elif attribute in splits and not (group == UNKNOWN and attribute in audit.intersections):
            described[who] = conditions | _groups_in(audit, splits[attribute], group)
    by_conditions = {frozenset(conditions.items()): who for who, conditions in described.items()}
    shapes = {frozenset(conditions) for conditions in described.values()}
    sums: dict[tuple[Who, frozenset[str | None]], list[Who]] = defaultdict(list)
    for who, conditions in described.items():
        own = frozenset(conditions)
        for shape in shapes:
            if shape < own and (total := by_conditions.get(frozenset((key, conditions[key]) for key in shape))):
                sums[total, own].append(who)
    return sorted(((total, parts) for (total, _), parts in sums.items()), key=lambda one: (sizes[one[0]], repr(one)))


def _groups_in(audit: AuditFindings, attributes: list[str], cell: str) -> Conditions:
    names = cell.split(JOIN) if attributes[1:] else [cell]
    if len(names) > len(attributes):
        choices = product(*([group for group in audit.groups[a] if group in cell] for a in attributes))
        names = list(next(choice for choice in choices if joined(choice) == cell))
    return dict(zip(attributes, names, strict=True))
