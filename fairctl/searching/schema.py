"""The fairctl.search file."""

from typing import Literal

from fairctl.auditing.schema import CheckV2
from fairctl.base.schema import NoteV1, Schema
from fairctl.repairs.adjust.schema import LeaningV1
from fairctl.results.schema import MetricV2


class MeasureV1(Schema):
    metric: str
    attribute: str | None
    value: float
    low: float | None
    high: float | None
    difference: float
    difference_low: float
    difference_high: float


class CandidateV1(Schema):
    name: str
    kind: Literal["given", "adjustment", "eased", "removal"]
    epsilon: dict[str, float]
    feature: str | None
    threshold: float | None
    standing: Literal["clear", "met", "missed"]
    figures: list[MeasureV1]
    checks: list[CheckV2]
    leaning: list[LeaningV1]


class RuleV1(Schema):
    fairness: Literal["impact_ratio", "equal_opportunity_gap", "equalized_odds_gap", "w1"]
    cost: Literal["auc", "gini", "movement"]
    budget: float | None
    min: dict[str, float]
    max: dict[str, float]


class SearchV1(Schema):
    verdict: Literal["found", "already-met", "none-qualifies", "not-better", "not-confirmed"]
    input: str
    sha256: str | None
    holdout: str | None
    where: list[str]
    rows: int
    parts: dict[str, int]
    score: str
    label: str | None
    positive: str | None
    weights: list[str]
    attributes: list[str]
    inferred: list[str]
    features: list[str]
    constraint: Literal["parity", "equal-opportunity", "equalized-odds"]
    favourable: Literal["high", "low"] | None
    approve: float | None
    min_share: float
    max_change: float | None
    strength: float
    rule: RuleV1
    seed: int
    fairctl: str
    candidates: list[CandidateV1]
    chosen: CandidateV1 | None
    rejected: CandidateV1 | None
    metrics: list[MetricV2]
    notes: list[NoteV1]


VERSIONS = (SearchV1,)
