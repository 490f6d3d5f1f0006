"""What in an earlier audit can be compared with this one."""

from collections import defaultdict

from fairctl.auditing.checks import same_attribute
from fairctl.auditing.findings import AuditFindings
from fairctl.base.errors import listed, require
from fairctl.base.notes import Notes
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.record import Metric
from fairctl.tables.columns.categories import level_key
from fairctl.tables.columns.groups import JOIN, UNKNOWN
from fairctl.tables.columns.unknown import UNKNOWN_WORDS

_NEEDS_TOLERANCE = "it depends on the number of rows, and has no interval for a new sample. Give --tolerance"


def require_same_question(earlier: AuditFindings, audit: AuditFindings) -> None:
    """Options that change what is measured are the user's to set right, so a difference in one is refused."""
    old, new = _question(earlier), _question(audit)
    for option in old.keys() & new.keys():
        require(
            old[option] == new[option],
            f"The --against audit used {option} {old[option] or 'not at all'}, and this one "
            f"{new[option] or 'does not use it'}. Give the same, or make a new baseline.",
        )


def _question(audit: AuditFindings) -> dict[str, str]:
    score = audit.scores[-1]
    threshold, column = audit.thresholds[score], audit.columns[score]
    question = {"--favourable": audit.favourable or "high", "--approve": f"{audit.approve:g}" if audit.approve else ""}
    # Decisions that were written down stand as they are, wherever between two scores their cut-off lay.
    if threshold is not None and column.kind != "decision" and column.cut_off not in ("written", "approve"):
        question["--threshold"] = f"{threshold:.12g}"
    if audit.definitions > 1:
        question |= {
            "--reference": listed(sorted(level_key(group) for group in audit.references.values())),
            "--selected": listed(sorted(map(level_key, audit.selected))),
            "--control": listed(sorted(map(level_key, audit.controls))),
            "--exposure": "for rates" if audit.exposure else "",
        }
        question |= {"--positive": level_key(audit.positive)} if audit.positive else {}
    return question


def comparable(
    metrics: list[Metric], earlier: AuditFindings, audit: AuditFindings, notes: Notes, *, tolerance: bool
) -> list[Metric]:
    """Those of the earlier metrics that still mean the same. The notes name the others."""
    kept, dropped = [], defaultdict(list)
    for old in metrics:
        if change := _change_in(old, earlier, audit):
            dropped[f"{change}. Make a new baseline"].append(old.metric)
        elif CATALOGUE[old.metric].section == "individual" and not tolerance:
            dropped[_NEEDS_TOLERANCE].append(old.metric)
        else:
            kept.append(old)
    for reason, names in dropped.items():
        notes.warn(f"Not compared with --against: {', '.join(dict.fromkeys(names))}, since {reason}.")
    return kept


def now_unknown(group: str, attribute: str, earlier: AuditFindings, audit: AuditFindings) -> bool:
    """Whether an audit by the first definitions took a word for "not known" as this group."""
    if earlier.definitions > 1 or group == UNKNOWN:
        return False
    present = audit.groups.get(same_attribute(attribute, list(audit.groups)) or "", [])
    return group not in present and bool(set(map(level_key, group.split(JOIN))) & set(map(level_key, UNKNOWN_WORDS)))


def _change_in(old: Metric, earlier: AuditFindings, audit: AuditFindings) -> str | None:
    before, now = earlier.columns[earlier.scores[-1]], audit.columns[audit.scores[-1]]
    decided, threshold = CATALOGUE[old.metric].decided, audit.thresholds[audit.scores[-1]]
    if earlier.definitions > 1:
        changed = not decided and (before.kind == "decision") != (now.kind == "decision")
        return "one audit is of scores and the other of decisions" if changed else None
    if old.metric == "equal_opportunity_gap" and audit.outcome.low_is_favourable:
        return "its meaning has changed: it is now about those whose true outcome is the favourable one"
    if old.metric == "roughness":
        return "its meaning has changed: similarity is now measured on ranks"
    if audit.exposure and old.metric != "mse":
        return "the meaning has changed: exposure now weights every figure"
    if decided and threshold is None:
        return "the meaning has changed: rates and amounts no longer get a cut-off of 0.5"
    if decided and now.cut_off == "written":
        return "the meaning has changed: the decisions that were written are now the ones audited"
    if old.attribute and any(now_unknown(g, old.attribute, earlier, audit) for g in earlier.groups[old.attribute]):
        return f"the meaning has changed for {listed([old.attribute])}: a word for not known is no longer a group"
    return None
