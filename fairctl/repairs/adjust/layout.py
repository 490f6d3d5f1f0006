"""What an adjustment says of itself: how much unfairness it kept, and which features it leans on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.errors import counted
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.terms import Curve, Steps
from fairctl.render.layout import Section
from fairctl.render.text import number
from fairctl.stats.families import Family

MOST_FEATURES = 8
_AMONG = {
    "parity": "",
    "equal-opportunity": ", among those whose true outcome is the favourable one",
    "equalized-odds": ", among those with each true outcome",
}
_EFFECTS = {"logit": "A factor multiplies the odds.", "log": "A factor multiplies the score.", "identity": ""}


@dataclass(frozen=True)
class Kept:
    """The share of one attribute's unfairness that an adjustment leaves."""

    attribute: str
    epsilon: float | None
    """What was asked, unless a `w1` was."""
    fitted: float
    held_out: float | None = None


@dataclass(frozen=True)
class Leaning:
    feature: str
    share: float
    """Its part of the variance of all the points. The shares sum to 1."""


def kept_section(kept: Sequence[Kept], constraint: str, within: Sequence[str]) -> Section:
    rows = [
        [own.attribute, *("" if share is None else f"{share:.0%}" for share in (own.epsilon, own.fitted, own.held_out))]
        for own in kept
    ]
    inside = f", inside each {' and '.join(within)}" if within else ""
    meaning = f"It is w1 over the scores' standard deviation{_AMONG[constraint]}{inside}."
    header = ["", "asked", "fitting rows", "held-back rows"]
    return Section("Unfairness kept", header, rows, [meaning]).without_empty_columns()


def leaning_section(leaning: Sequence[Leaning], shapes: Shapes, theta: Floats, family: Family) -> Section:
    title = "The features that it leans on"
    if not leaning:
        return Section(title, lines=["None: it leaves every score as it was."])
    terms = {term.name: (term, span) for term, span in zip(shapes.terms, shapes.spans, strict=True)}
    rows = []
    for own in leaning[:MOST_FEATURES]:
        term, span = terms[own.feature]
        assert isinstance(term, Curve | Steps)
        rows.append([own.feature, f"{own.share:z.0%}", *_extremes(term, term.effects(theta[span]), family)])
    more = f"And {counted(len(leaning) - len(rows), 'more feature')}. " if leaning[len(rows) :] else ""
    lines = [f"{more}{_EFFECTS[family.link_name]} --table writes every value.".strip()]
    return Section(title, ["", "share", "lowest", "highest"], rows, lines)


def _extremes(term: Curve | Steps, effects: Floats, family: Family) -> list[str]:
    # The last cell is for missing values or other levels, which the fit may never have seen.
    seen = effects if (term.indicator if isinstance(term, Curve) else term.pooled) else effects[:-1]

    def shown(place: np.intp) -> str:
        cell, points = term.cells[place], float(seen[place])
        effect = f"{points:+.3g}" if family.link_name == "identity" else f"×{number(float(np.exp(points)), 2)}"
        return f"{effect} at {cell if isinstance(cell, str) else format(cell, '.6g')}"

    return [shown(seen.argmin()), shown(seen.argmax())]
