"""What is learned of the features before any label is seen."""

from dataclasses import dataclass, field

from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.terms import Shape
from fairctl.models.plan import Plan
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.feature_rows import FeatureRows


@dataclass(frozen=True)
class Structure:
    shapes: Shapes
    """What the model reads."""
    coordinates: Encoding
    """What says who is similar."""
    averaged: list[Shape] = field(default_factory=list)
    """For a discrimination-free model, the sensitive terms. They are fitted, and never read again."""

    @classmethod
    def learn(cls, rows: FeatureRows, plan: Plan, runner: Runner, notes: Notes) -> "Structure":
        shapes = Shapes.learn(rows.columns, rows.weights, notes, linear=plan.linear, runner=runner)
        traits = [term for term in shapes.terms if term.name not in plan.sensitive_columns]
        require(traits, "No feature is left beside the sensitive columns, so nothing says who is similar.")
        coordinates = Encoding.learn(
            {term.name: rows.columns[term.name] for term in traits}, notes, rows.weights, runner
        )
        if not plan.discrimination_free:
            return cls(shapes, coordinates)
        return cls(Shapes(traits), coordinates, [term for term in shapes.terms if term not in traits])
