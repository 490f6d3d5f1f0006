"""Which columns an audit takes as its scores, and how it reads them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from fairctl.auditing.settings import AuditSettings
from fairctl.base.arrays import Floats
from fairctl.base.errors import listed, quoted, require
from fairctl.base.notes import Notes
from fairctl.tables.columns.categories import categories
from fairctl.tables.columns.labels import selected_rows
from fairctl.tables.columns.numbers import checked, read_numbers, stray_error, truth_values
from fairctl.tables.table import Table, name_key

if TYPE_CHECKING:
    from fairctl.models.model import Model
    from fairctl.repairs.repair import SavedRepair

USUAL_SCORES = ("score", "fair_score", "fair_decision")


def read_scores(
    table: Table, settings: AuditSettings, model: "Model | None", repair: "SavedRepair | None", notes: Notes
) -> dict[str, Floats]:
    names = [table.resolve(name).strip() for name in settings.score or _usual_names(table, repair)]
    require(len(set(names)) == len(names), "--score names a column twice.")
    if model and not settings.score and (own := _model_scores(table, names, model, notes)):
        settings.refuse("needs a column of decisions, named with --score", "selected")
        require(
            repair is None,
            f"--transport needs the model's scores as a column, and {table.origin.name} does not hold them. "
            "Run predict first, and audit its output.",
        )
        return own
    require(names, f"{table.origin.name} has no column 'score' or 'fair_score'. Name the scores with --score.")
    selected = settings.selected_values
    chosen = names if len(names) == 1 else [name for name in names if _holds_decisions(table, name, selected)]
    require(chosen or not selected, f"No column of {listed(names)} holds the --selected value {listed(selected)}.")
    scores = {name: _read(table, name, selected if name in chosen else ()) for name in names}
    return scores | _repaired(table, scores, repair, notes, optional=bool(model)) if repair else scores


def read_score(table: Table, name: str, selected: Sequence[object]) -> Floats:
    """One more column beside the audited ones: numbers, or decisions if it holds the values of --selected."""
    return _read(table, name, selected if _holds_decisions(table, name, selected) else ())


def alike(scores: Floats, others: Floats) -> bool:
    """Whether two columns are the same scores, allowing for a file that was saved with few digits."""
    return bool(np.allclose(scores, others, rtol=1e-4, atol=1e-4))


def _usual_names(table: Table, repair: "SavedRepair | None") -> list[str]:
    first = repair.score if repair and table.has(repair.score) else "score"
    names = [name for name in dict.fromkeys((first, *USUAL_SCORES[1:])) if table.has(name)]
    # Beside fair_score, fair_decision gives the cut-off.
    return [name for name in names if name != "fair_decision" or "fair_score" not in names]


def _model_scores(table: Table, names: list[str], model: "Model", notes: Notes) -> dict[str, Floats]:
    """The model's own scores, unless the table holds them already."""
    inputs = set(map(name_key, model.columns))
    if names and name_key(names[0]) != "score" and name_key(names[0]) not in inputs:
        return {}
    own = model.scores_of(table)
    if not names:
        return {"score": own}
    if name_key(names[0]) in inputs:
        notes.note(f"{quoted(names[0])} is an input of the model, so its own scores are audited, as 'model_score'.")
        return {"model_score": own}
    require(
        alike(_read(table, names[0], ()), own),
        f"The column {quoted(names[0])} of {table.origin.name} does not hold the scores of --model. To audit it all "
        f"the same, name it with --score. To audit the model, run predict --as NAME, and give --score NAME.",
    )
    return {}


def _repaired(
    table: Table, scores: dict[str, Floats], repair: "SavedRepair", notes: Notes, *, optional: bool
) -> dict[str, Floats]:
    """The repair's result, unless it is among the scores already."""
    first, new = next(iter(scores)), repair.new_column()
    source = repair.score if table.has(repair.score) else None if name_key(first) == new else first
    if source is None:
        require(optional, f"--transport repairs {quoted(repair.score)}, which {table.origin.name} does not have.")
        return {}
    values = repair.with_options({"score": source}).repaired(table).values.astype(float)
    results = [name for name in scores if name_key(name) != name_key(source)]
    if not results:
        notes.note(f"{quoted(new)} is {quoted(source)} after the repair in --transport.")
        return {new: values}
    require(
        any(alike(scores[name], values) for name in results),
        f"{listed(results)} is not what --transport makes of {quoted(source)}. Give the repair that made it, "
        f"or audit this repair's own result with --score {source}.",
    )
    return {}


def _holds_decisions(table: Table, name: str, selected: Sequence[object]) -> bool:
    """Among several columns, --selected is for those of words, and those of whole numbers that include its own."""
    if not selected:
        return False
    reading = read_numbers(table, name, table.column(name))
    if reading.strays is not None:
        return True
    distinct = np.unique(reading.values)
    codes = {f"{value:g}" for value in distinct[:20]} if len(distinct) <= 20 and (distinct % 1 == 0).all() else set()
    wanted = {name_key(str(value)) for value in selected}
    if codes and codes <= {"0", "1"}:
        return truth_values([*wanted]) is not None
    return bool(codes & wanted)


def _read(table: Table, name: str, selected: Sequence[object]) -> Floats:
    if selected:
        return selected_rows(table, name, selected) * 1.0
    column = table.column(name)
    reading = read_numbers(table, name, column)
    if reading.strays is None:
        return checked(table, name, reading.values, allow_missing=False)
    if not np.isnan(reading.values).all():
        raise stray_error(table, name, column, reading.strays)
    words = categories(table, name).names
    raise table.error(name, None, f"it holds {listed(words)}. Say which count as selected with --selected.")
