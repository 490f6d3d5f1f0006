"""The options of `train`, `finetune` and `predict`."""

from typing import TYPE_CHECKING, Annotated, Literal

from fairctl.base.files import PathLike
from fairctl.base.limits import STRENGTHS
from fairctl.base.options import COLUMNS, OUTPUT, Numbers, Option
from fairctl.base.settings import Seeded, Threaded
from fairctl.metrics.settings import Approve, Favourable
from fairctl.results.settings import RowSettings
from fairctl.tables.settings import Exact, Positive, Sensitive, SimilaritySettings, TableSettings, WeightSettings

if TYPE_CHECKING:
    from fairctl.models.model import Model
    from fairctl.tables.io.source import Data

MODEL = "Model"
PENALTY = "Similar people"
GROUPS = "Groups"
SHIFT = "Covariate shift"

ModelFile = Annotated["Model | PathLike", Option(MODEL, "A model saved by train or finetune.", "FILE", path="input")]
TableFile = Annotated[
    PathLike | None,
    Option(OUTPUT, "Also write the model as a table of points or relativities, such as a CSV.", "FILE", path="output"),
]


class PenaltySettings(TableSettings, WeightSettings, Seeded):
    sensitive: Sensitive = ()
    favourable: Favourable = None
    strength: Annotated[
        float,
        Option(PENALTY, "The weight of the penalty on gaps between similar rows; 0 is none.", "X", range=STRENGTHS),
    ] = 1.0
    paper: Annotated[
        bool, Option(PENALTY, "Run the IFRT paper's algorithm as printed. Training strength defaults to 10.")
    ] = False


class TrainingSettings(PenaltySettings, SimilaritySettings):
    """What `train` and `compare` share."""

    label: Annotated[str, Option(COLUMNS, "The true outcome: two classes, or with --family a count or amount.", "COL")]
    positive: Positive = None
    use_sensitive: Annotated[bool, Option(GROUPS, "Make the sensitive columns inputs of the model.")] = False
    family: Annotated[
        Literal["logistic", "gaussian", "poisson", "gamma", "tweedie"],
        Option(MODEL, "logistic for classes, poisson for counts; gaussian, gamma or tweedie for amounts.", "NAME"),
    ] = "logistic"
    power: Annotated[
        float | None, Option(MODEL, "Tweedie's variance power, between 1 and 2. Default: 1.5.", "X", range=(1, 2))
    ] = None
    shape: Annotated[
        Literal["additive", "linear"],
        Option(MODEL, "additive gives each number a curve; linear, a straight line.", "NAME"),
    ] = "additive"
    interactions: Annotated[
        int, Option(MODEL, "Add the strongest pairs of features as terms of their own.", "N", range=(0, 50))
    ] = 0
    epsilon: Annotated[
        float | Numbers,
        Option(GROUPS, "The share of group unfairness to keep, from 0 to 1: one number, or NAME=X.", "X", range=(0, 1)),
    ] = 1.0
    constraint: Annotated[
        Literal["parity", "equal-opportunity", "equalized-odds"],
        Option(GROUPS, "What --epsilon evens: parity, equal-opportunity or equalized-odds.", "NAME"),
    ] = "parity"
    discrimination_free: Annotated[
        bool,
        Option(GROUPS, "Fit with the sensitive columns, so that nothing stands in for them; then average them out."),
    ] = False


class TrainSettings(TrainingSettings):
    max_auc_loss: Annotated[
        float | None,
        Option(
            PENALTY,
            "Take the greatest strength, up to 30, that costs no more AUC than this on held-back rows.",
            "X",
            range=(0, 0.5),
        ),
    ] = None
    max_gini_loss: Annotated[
        float | None, Option(PENALTY, "Likewise for counts and amounts, by the Gini index.", "X", range=(0, 1))
    ] = None
    target: Annotated[
        "Data | None",
        Option(
            SHIFT, "Unlabelled rows like those to be scored. Training is weighted toward them.", "FILE", path="table"
        ),
    ] = None
    method: Annotated[
        Literal["ifrt", "ifda"], Option(SHIFT, "ifrt links source rows only; ifda links source and target.", "NAME")
    ] = "ifrt"
    table: TableFile = None


class FinetuneSettings(PenaltySettings):
    model: ModelFile
    exact: Exact = False
    table: TableFile = None


class PredictSettings(RowSettings, TableSettings, WeightSettings, Threaded):
    model: ModelFile
    favourable: Favourable = None
    approve: Approve = None
