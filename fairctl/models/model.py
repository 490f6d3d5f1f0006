"""A trained model, as saved in a fairctl.model file."""

from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ClassVar, Literal, Self

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.base.document import Document, built
from fairctl.base.errors import require
from fairctl.base.files import PathLike
from fairctl.base.notes import Note
from fairctl.metrics.kinds import Kind
from fairctl.metrics.outcome import End
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.terms import Steps
from fairctl.models.history import Measurements, ParityRecord, Run
from fairctl.results.display import Displayed
from fairctl.sql.export import Exportable
from fairctl.stats.families import LOGISTIC, Family, family_named
from fairctl.tables.appending import AnyFrame, apply_to_frame
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.feature_kinds import CategoryFeature, CodedFeature
from fairctl.tables.columns.features import Columns
from fairctl.tables.columns.groups import Attribute
from fairctl.tables.conventions import Conventions
from fairctl.tables.table import Table

if TYPE_CHECKING:
    import polars as pl

    from fairctl.render.layout import Section
    from fairctl.sql.query import Query


@dataclass(frozen=True)
class TrainedState:
    """What fine-tuning starts from. It never changes after training."""

    coefficients: Floats
    optimum: Floats
    """The coefficients before recalibration."""
    curvature: bytes
    """The upper triangle of the training objective's Gauss-Newton matrix, line by line, in little-endian float64."""
    unit: float
    """What scores were divided by in the penalties."""

    def __post_init__(self) -> None:
        size = len(self.optimum)
        require(len(self.curvature) == 4 * size * (size + 1), "the curvature and the coefficients do not match")
        require(self.unit > 0, "the unit must be above 0")

    @classmethod
    def of(cls, coefficients: Floats, optimum: Floats, hessian: Floats, unit: float) -> Self:
        return cls(coefficients, optimum, hessian[np.triu_indices(len(hessian))].astype("<f8").tobytes(), unit)

    def hessian(self) -> Floats:
        matrix = np.zeros((len(self.optimum),) * 2)
        matrix[np.triu_indices(len(self.optimum))] = np.frombuffer(self.curvature, "<f8")
        require(np.isfinite(matrix).all(), "The model is damaged: its curvature is not finite.")
        return matrix + np.triu(matrix, 1).T


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Model(Document, Displayed, Exportable):
    FORMAT: ClassVar[str] = "fairctl.model"
    SCHEMA: ClassVar[str] = "fairctl.models.schema"

    label: str
    positive: str | None
    family: Family
    exposure: str | None
    """If it is set, the score is a rate per unit of this column."""
    favourable: End | None
    sensitive: list[Attribute]
    averaged: list[str]
    """The sensitive columns that a discrimination-free model was fitted with, and does not read."""
    conventions: Conventions
    method: Literal["ifrt", "ifda"]
    paper: bool
    delta: float
    shapes: Shapes
    coordinates: Encoding
    coefficients: Floats
    """The intercept, then each term's."""
    baseline: Floats
    """The same fit with no fairness penalty."""
    trained: TrainedState
    parity: list[ParityRecord]
    training: Run
    effective_rows: float | None = None
    """With covariate-shift weights, the effective sample size."""
    trade_off: list[Measurements] = field(default_factory=list)
    tuning: Run | None = None
    notes: list[Note] = field(default_factory=list)

    def __post_init__(self) -> None:
        vectors = (self.coefficients, self.baseline, self.trained.coefficients, self.trained.optimum)
        require(all(len(vector) == self.shapes.size for vector in vectors), "the coefficients do not match the terms")
        require(np.abs(vectors).max() < 1e150, "a coefficient is out of range")
        require(self.delta > 0 and self.coordinates.features, "the distance is not defined")
        is_category = {feature.column: isinstance(feature, Steps) for feature in self.shapes.features}
        require(
            all(
                is_category.get(f.column) == isinstance(f, CategoryFeature | CodedFeature)
                for f in self.coordinates.features
            ),
            "the distance does not match the terms",
        )

    @classmethod
    def from_content(cls, content: dict[str, Any]) -> Self:
        parts = {
            "family": family_named(content["family"]["name"], content["family"]["power"]),
            "sensitive": built(list[Attribute], content["sensitive"]),
            "conventions": built(Conventions, content["conventions"]),
            "shapes": Shapes.from_content(content["shapes"]),
            "coordinates": Encoding.from_content(content["coordinates"]),
            "coefficients": np.array(content["coefficients"]),
            "baseline": np.array(content["baseline"]),
            "trained": built(TrainedState, content["trained"]),
            "parity": built(list[ParityRecord], content["parity"]),
            "training": built(Run, content["training"]),
            "tuning": built(Run | None, content["tuning"]),
        }
        return cls(**content | parts)

    def content(self) -> dict[str, Any]:
        power = self.family.power if self.family.name == "tweedie" else None
        return super().content() | {"family": {"name": self.family.name, "power": power}}

    @property
    def columns(self) -> list[str]:
        """All that scoring reads."""
        return self.shapes.columns

    @property
    def kind(self) -> Kind:
        return "probability" if self.family == LOGISTIC else "rate" if self.exposure else "amount"

    def with_terms(self, shapes: Shapes, coefficients: Floats) -> Self:
        """A model like this one that scores otherwise, and has no penalty or curvature of its own."""
        state = TrainedState.of(coefficients, coefficients, np.zeros((shapes.size,) * 2), self.trained.unit)
        return replace(self, shapes=shapes, coefficients=coefficients, baseline=coefficients, trained=state, parity=[])

    def scores(self, columns: Columns, coefficients: Floats | None = None) -> Floats:
        return self.family.mean(
            self.shapes.linear(columns, self.coefficients if coefficients is None else coefficients)
        )

    def scores_of(self, table: Table) -> Floats:
        return self.scores(self.shapes.read(table.read_as(self.conventions)))

    def new_column(self) -> str:
        return "score"

    def sql_result(self, query: "Query") -> str:
        from fairctl.models.engine.sql import score_sql

        return score_sql(query, self.family, self.shapes, self.coefficients)

    def apply(self, frame: AnyFrame, name: str = "score") -> AnyFrame:
        """A polars, pandas or pyarrow batch, with its scores added."""
        return apply_to_frame(frame, {name: np.empty(0)}, lambda table: [self.scores_of(table)])

    def training_sections(self) -> "list[Section]":
        from fairctl.models import layout

        kind = f"{'A linear' if self.shapes.is_linear else 'An additive'} {self.family.name} model"
        remarks = layout.remarks(self.shapes, self.exposure, self.averaged, self.effective_rows)
        return [
            *layout.trade_off_sections(self.trade_off, self.training.strength),
            layout.training_section(self.training, kind, len(self.columns), self.delta, bool(self.parity), remarks),
            *layout.group_sections(self.training, ["no penalty", "this model"], self.favourable, self.parity),
        ]

    def tuning_sections(self) -> "list[Section]":
        from fairctl.models import layout

        if not self.tuning:
            return []
        groups = layout.group_sections(self.tuning, ["trained", "tuned"], self.favourable, [])
        return [layout.tuning_section(self.tuning, self.delta), *groups]

    def sections(self) -> "list[Section]":
        return self.training_sections() + self.tuning_sections()

    def table(self) -> "pl.DataFrame":
        """The coefficients, beside those of the fit with no penalty."""
        import polars as pl

        terms = ["(intercept)", *(label for term in self.shapes.terms for label in term.labels)]
        return pl.DataFrame({"term": terms, "coefficient": self.coefficients, "baseline": self.baseline})

    def scorecard(self) -> "pl.DataFrame":
        """The points or relativities of each feature's values, as `--table` writes them."""
        import polars as pl

        from fairctl.models.engine.scorecard import scorecard

        return pl.DataFrame(scorecard(self.shapes, self.coefficients, self.family))

    def save_scorecard(self, path: PathLike) -> None:
        from fairctl.models.engine.scorecard import scorecard, write_scorecard

        write_scorecard(scorecard(self.shapes, self.coefficients, self.family), path)
