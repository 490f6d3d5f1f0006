"""A metric, as saved in an audit or a comparison."""

from msgspec.structs import asdict

from fairctl.base.schema import Schema

Number = int | float | None
_RATIOS_V1 = ("impact_ratio", "scoring_ratio")
_GAPS_V1 = (
    "parity_gap",
    "equal_opportunity_gap",
    "equalized_odds_gap",
    "predictive_parity_gap",
    "smd",
    "w1",
    "ks",
    "quantile_gap",
)


class MetricV1(Schema):
    score: str
    metric: str
    attribute: str | None
    group: str | None
    value: Number
    low: Number
    high: Number
    rows: int | None
    chance: Number
    p_value: Number
    deviation: Number
    worst: str | None
    versus: str | None
    sampled: bool
    note: str | None


class MetricV2(MetricV1):
    segment: str | None
    feature: str | None
    simultaneous: bool

    @classmethod
    def migrated(cls, old: MetricV1) -> "MetricV2":
        # Version 1 kept a proxy's feature in `group`.
        place = {"group": None, "feature": old.group} if old.metric == "proxy_feature_auc" else {"feature": None}
        compares_groups = old.metric in _RATIOS_V1 or (old.metric in _GAPS_V1 and old.group is None)
        return cls(**asdict(old) | place, segment=None, simultaneous=compares_groups and old.low is not None)
