"""Each score's cut-off: stated, found for a share, read from decisions that were written, or assumed."""

from fairctl.auditing.findings import ScoreColumn
from fairctl.auditing.settings import AuditSettings
from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.metrics.kinds import EVEN_ODDS, kind_of, usual_threshold
from fairctl.metrics.outcome import threshold_behind
from fairctl.metrics.scored import Scored
from fairctl.results.settings import decision_name
from fairctl.tables.columns.numbers import is_numeric, read_numbers, value_type
from fairctl.tables.table import Table, is_text, name_key


def set_cut_offs(
    table: Table, scored: dict[str, Scored], settings: AuditSettings, notes: Notes
) -> dict[str, ScoreColumn]:
    """Give each score its threshold, and say where that came from."""
    stated = settings.threshold
    if all(one.kind == "decision" for one in scored.values()):
        settings.refuse("needs scores, and these are decisions already", "approve")
        require(stated is None or 0 < stated <= 1, "--threshold needs scores, and these are decisions already.")
    columns = {}
    for name, one in scored.items():
        columns[name] = column = ScoreColumn(kind=one.kind, cut_off=None)
        if one.kind == "decision":
            one.threshold = stated if stated is not None and 0 < stated <= 1 else EVEN_ODDS
        elif settings.approve is not None:
            column.cut_off, one.threshold = "approve", _approving(name, one, settings.approve, notes)
        elif stated is not None:
            column.cut_off, one.threshold = "stated", stated
        elif (written := _written(table, name, one, list(scored), notes)) is not None:
            column.cut_off, column.decisions, one.threshold = "written", decision_name(name), written
    _fill_in(scored, columns)
    return columns


def _approving(name: str, scored: Scored, share: float, notes: Notes) -> float:
    found = scored.outcome.cut_off(scored.distribution, share)
    if found.misses(share):
        notes.warn(
            f"No cut-off on {quoted(name)} approves {share:.1%}, since equal scores are not parted. "
            f"The nearest, {found.threshold!r}, approves {found.share:.1%}."
        )
    return found.threshold


def _written(table: Table, name: str, scored: Scored, audited: list[str], notes: Notes) -> float | None:
    """The cut-off behind the decisions that `predict` or `mitigate` wrote beside a score."""
    column = decision_name(name)
    if not table.has(column):
        return None
    cells = table.column(column)
    if not is_numeric(value_type(cells)) and not is_text(value_type(cells)):
        return None
    values = read_numbers(table, column, cells).values
    threshold = threshold_behind(scored.scores, values == 1) if kind_of(values) == "decision" else None
    if threshold is None and name_key(column) not in map(name_key, audited):
        notes.warn(
            f"{quoted(column)} does not follow from a cut-off on {quoted(name)}. To audit it, name it with --score."
        )
    return threshold


def _fill_in(scored: dict[str, Scored], columns: dict[str, ScoreColumn]) -> None:
    """A score with no decisions of its own is cut where its repaired or unrepaired form is, and else as is usual."""
    written = [name for name, column in columns.items() if column.cut_off == "written"]
    for name, one in scored.items():
        if one.threshold is not None:
            continue
        if twin := next((other for other in written if other == f"fair_{name}" or name == f"fair_{other}"), None):
            columns[name].cut_off, one.threshold = "assumed", scored[twin].threshold
        elif (usual := usual_threshold(one.kind)) is not None:
            columns[name].cut_off, one.threshold = "assumed", usual
