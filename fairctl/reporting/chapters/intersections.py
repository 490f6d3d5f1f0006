"""The chapter on combinations of attributes."""

from itertools import combinations

import numpy as np

from fairctl.auditing.result import Audit
from fairctl.auditing.views.gaps import Compared
from fairctl.auditing.views.summary import summary_table
from fairctl.render.text import Digits
from fairctl.reporting.chapters.attribute import MOST_GROUPS, largest_groups
from fairctl.reporting.charts import Chart, HeatMap
from fairctl.reporting.contents import Part
from fairctl.tables.columns.groups import JOIN, UNKNOWN, joined

HEAT_MAP_ROWS, HEAT_MAP_COLUMNS = 40, 7
MOST_INTERSECTIONS = 7


def intersection_part(audit: Audit) -> Part:
    part = Part("Intersections")
    if not audit.intersections:
        part.left_out.append("The heat map of intersections needs two attributes in --sensitive.")
        return part
    part.intro = (
        "A model can treat each attribute's groups alike and still disfavour a combination. "
        "Small cells are noisy: check their intervals in the tables."
    )
    shown = audit.intersections[:MOST_INTERSECTIONS]
    for pair in combinations(audit.attributes, 2):
        if JOIN.join(pair) in shown:
            for score in audit.scores:
                part.charts += _heat_map(Compared(audit, JOIN.join(pair), score), *pair)
    part.tables = [summary_table(audit, name, MOST_GROUPS, audit.scores[-1:]) for name in shown]
    if len(shown) < len(audit.intersections):
        part.left_out.append(f"Only the first {MOST_INTERSECTIONS} intersections are shown. audit --detail has all.")
    return part


def _heat_map(compared: Compared, first: str, second: str) -> list[Chart]:
    audit = compared.audit
    across, down = sorted([first, second], key=lambda attribute: len(audit.groups[attribute]))
    rows, columns = (
        [group for group in largest_groups(audit, attribute, most) if group != UNKNOWN]
        for attribute, most in ((down, HEAT_MAP_ROWS), (across, HEAT_MAP_COLUMNS))
    )
    cells = [
        [compared.get(compared.level, joined([c, r] if across == first else [r, c])) for c in columns] for r in rows
    ]
    values = np.array([[cell and cell.value for cell in line] for line in cells], dtype=float)
    if np.isnan(values).all():
        return []
    digits = Digits((cell for line in cells for cell in line), percent=compared.decided)
    texts = [["–" if np.isnan(value) else digits.number(value) for value in line] for line in values.tolist()]
    what = "favourable rate" if compared.decided else f"mean {compared.score}"
    caption = f"Each cell's {what}. Darker is less favoured."
    caption += " A dash marks a cell that is empty or hidden." if np.isnan(values).any() else ""
    caption += " Only the largest groups are shown." if values.size < len(audit.groups[compared.attribute]) - 1 else ""
    drawing = HeatMap(rows, columns, values * (1 if compared.decided else audit.outcome.sign), texts)
    name = f"intersection-{first}-{second}-{compared.score}"
    return [Chart(name, f"{first} and {second}: {compared.score}", caption, drawing)]
