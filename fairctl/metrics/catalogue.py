"""Every metric, declared once. The gate, the renderers and the manual all read this list."""

import math
from dataclasses import KW_ONLY, dataclass
from typing import Literal

Scope = Literal["overall", "attribute", "group"]
UNIT = (0.0, 1.0)
POSITIVE = (0.0, math.inf)
ANY = (-math.inf, math.inf)
_RELATIVE = (-1.0, math.inf)


@dataclass(frozen=True)
class Definition:
    name: str
    section: str
    limit_scope: Scope
    """What a limit applies to when it names no attribute."""
    better: Literal["high", "low"] | None
    range: tuple[float, float]
    needs: str
    meaning: str
    _: KW_ONLY
    headline: bool = False
    """Whether --against watches it."""
    signed: bool = False
    """Whether a group's value has a sign, so that a ceiling holds its size in either direction."""
    ratio: bool = False
    """Whether an attribute's value is the lowest of its groups' ratios, so that a ceiling must look at each group."""
    directed: bool = False
    """Whether a limit on it means nothing until --favourable is given."""
    decided: bool = False
    """Whether it compares groups at the cut-off."""

    @property
    def needs_cut_off(self) -> bool:
        return "--threshold" in self.needs

    @property
    def uses_cut_off(self) -> bool:
        return self.decided or self.needs_cut_off


_DECIDED = "--threshold"
_BOTH = "--label with two classes, and --threshold"
_GROUPS = "--sensitive"
_GROUPS_DECIDED = "--sensitive, and --threshold"
_AMOUNTS = "--sensitive, and amounts that are not negative"
_PRICED = "--label with amounts"
_PAIRS = "--model or --features"

# fmt: off
_DEFINITIONS = [
    Definition("auc", "performance", "overall", "high", UNIT, "--label with two classes",
               "Chance that a positive row scores above a negative one", headline=True),
    Definition("accuracy", "performance", "overall", "high", UNIT, _BOTH, "Share of decisions that match the label"),
    Definition("f1", "performance", "overall", "high", UNIT, _BOTH, "Harmonic mean of precision and recall"),
    Definition("log_loss", "performance", "overall", "low", POSITIVE, "--label, and scores in [0, 1]",
               "Mean cross-entropy"),
    Definition("mse", "performance", "overall", "low", POSITIVE, "--label",
               "Mean squared error; for two classes, the Brier score", headline=True),
    Definition("mae", "performance", "overall", "low", POSITIVE, "--label", "Mean absolute error"),
    Definition("count", "groups", "group", None, POSITIVE, _GROUPS, "Rows, or with --count, people"),
    Definition("share", "groups", "group", None, UNIT, _GROUPS, "Share of all rows, by weight"),
    Definition("labelled_share", "groups", "group", None, UNIT, "--label with some blanks",
               "Share whose label is known"),
    Definition("mean", "groups", "group", None, ANY, _GROUPS, "Mean score"),
    Definition("median", "groups", "group", None, ANY, _GROUPS, "Median score"),
    Definition("selection_rate", "groups", "group", None, UNIT, _DECIDED,
               "Share with a score at or above the threshold"),
    Definition("favourable_rate", "groups", "group", None, UNIT, _DECIDED,
               "Share with the favourable decision: the selection rate, or 1 less it if low is favourable",
               directed=True),
    Definition("scoring_rate", "groups", "group", None, UNIT, _GROUPS,
               "Share strictly on the favourable side of the whole sample's median", directed=True),
    Definition("tpr", "errors", "group", "high", UNIT, _BOTH, "Share of positives selected (recall)"),
    Definition("fpr", "errors", "group", "low", UNIT, _BOTH, "Share of negatives selected"),
    Definition("fnr", "errors", "group", "low", UNIT, _BOTH, "Share of positives not selected"),
    Definition("precision", "errors", "group", "high", UNIT, _BOTH, "Share of the selected that are positive"),
    Definition("opportunity_rate", "errors", "group", "high", UNIT, _BOTH,
               "Of those whose true outcome is the favourable one, the share with the favourable decision",
               directed=True),
    Definition("undeserved_rate", "errors", "group", None, UNIT, _BOTH,
               "Of those whose true outcome is the unfavourable one, the share with the favourable decision",
               directed=True),
    Definition("favourable_precision", "errors", "group", "high", UNIT, _BOTH,
               "Of those with the favourable decision, the share whose true outcome is the favourable one",
               directed=True),
    Definition("actual_to_expected", "errors", "group", None, ANY, "--label",
               "Label total over score total; 1 is calibrated"),
    Definition("calibration_error", "errors", "group", "low", UNIT, "--label, and scores in [0, 1]",
               "Mean gap between score and outcome rate, within the whole sample's score deciles"),
    Definition("impact_ratio", "disparity", "attribute", "high", POSITIVE, _DECIDED,
               "Favourable rate over the highest group's, or the reference's; for an attribute, the lowest",
               headline=True, ratio=True, directed=True, decided=True),
    Definition("scoring_ratio", "disparity", "attribute", "high", POSITIVE, _GROUPS,
               "Like impact_ratio, for the share on the favourable side of the median", ratio=True,
               directed=True),
    Definition("parity_gap", "disparity", "attribute", "low", UNIT, _DECIDED,
               "Highest less lowest favourable rate", headline=True, decided=True),
    Definition("equal_opportunity_gap", "disparity", "attribute", "low", UNIT, _BOTH,
               "Highest less lowest opportunity_rate", headline=True, directed=True, decided=True),
    Definition("equalized_odds_gap", "disparity", "attribute", "low", UNIT, _BOTH,
               "The larger of the gaps in opportunity_rate and in undeserved_rate", headline=True, decided=True),
    Definition("predictive_parity_gap", "disparity", "attribute", "low", UNIT, _BOTH,
               "Highest less lowest favourable_precision", directed=True, decided=True),
    Definition("smd", "disparity", "attribute", "low", POSITIVE, _GROUPS,
               "Highest less lowest mean score, over the whole sample's standard deviation; for a group, signed, "
               "against the reference", signed=True),
    Definition("w1", "disparity", "attribute", "low", POSITIVE, _GROUPS,
               "Wasserstein-1 distance from a group's scores to all scores; for an attribute, the largest",
               headline=True),
    Definition("ks", "disparity", "attribute", "low", UNIT, _GROUPS,
               "Kolmogorov-Smirnov distance from a group's scores to all scores; for an attribute, the largest"),
    Definition("quantile_gap", "disparity", "attribute", "low", POSITIVE, _GROUPS,
               "Largest gap between a group's quantiles and all scores', at 100 levels from 0.01 to 0.99"),
    Definition("unfairness", "disparity", "overall", "low", POSITIVE, _GROUPS, "Sum of w1 over the attributes"),
    Definition("roughness", "individual", "overall", "low", POSITIVE, _PAIRS,
               "Squared score gap between similar people, over that between any two; 0 is smooth, 1 is noise",
               headline=True),
    Definition("flip_rate", "individual", "overall", "low", UNIT, f"{_PAIRS}, and --threshold",
               "Share of similar pairs with different decisions"),
    Definition("consistency", "individual", "overall", "high", UNIT, f"{_PAIRS}, and --threshold",
               "Agreement of a decision with those of the 5 nearest other rows"),
    Definition("lipschitz", "individual", "overall", "low", POSITIVE, _PAIRS,
               "Largest score gap per unit of distance"),
    Definition("lipschitz_p99", "individual", "overall", "low", POSITIVE, _PAIRS,
               "The 99th percentile of that ratio over pairs"),
    Definition("lipschitz_p95", "individual", "overall", "low", POSITIVE, _PAIRS,
               "The 95th percentile of that ratio over pairs"),
    Definition("lipschitz_violations", "individual", "overall", "low", UNIT, _PAIRS,
               "Share of pairs whose ratio is above --tau"),
    Definition("identical_conflicts", "individual", "overall", "low", POSITIVE, _PAIRS,
               "Pairs of rows with identical features and different scores"),
    Definition("fairness_gain", "individual", "overall", "high", UNIT, f"{_PAIRS}, and --label",
               "Of similar pairs with different labels, the share with the same decision"),
    Definition("fairness_gain_all_pairs", "individual", "overall", "high", UNIT, f"{_PAIRS}, and --label",
               "The same count, over all similar pairs"),
    Definition("nfg", "individual", "overall", "high", (-1, 1), "--label, and --model or --baseline",
               "fairness_gain less that of the same fit with no penalty"),
    Definition("nfg_all_pairs", "individual", "overall", "high", (-1, 1), "--label, and --model or --baseline",
               "fairness_gain_all_pairs less that of the same fit with no penalty"),
    Definition("prediction_consistency", "individual", "attribute", "high", UNIT,
               "--model, and for fair_score --transport",
               "Share of decisions that survive every change of the sensitive value"),
    Definition("proxy_auc", "proxies", "attribute", "low", UNIT, _PAIRS,
               "How well all features predict the attribute on held-back rows; 0.5 is not at all"),
    Definition("proxy_feature_auc", "proxies", "attribute", "low", UNIT, _PAIRS,
               "The same for one feature; the strongest five"),
    Definition("gini", "performance", "overall", "high", (-1, 1), _PRICED,
               "How well the scores rank the amounts; 0 is chance, 1 is the amounts' own order", headline=True),
    Definition("deviance", "performance", "overall", "low", POSITIVE, _PRICED,
               "Mean deviance under --family, per unit of exposure"),
    Definition("mean_gap", "review", "group", None, ANY, _GROUPS,
               "The group less the reference: in the favourable rate if there are decisions, else in the mean score",
               signed=True, decided=True),
    Definition("adjusted_gap", "review", "group", None, ANY, "--control",
               "mean_gap with the controls held equal", signed=True, decided=True),
    Definition("odds_ratio", "review", "attribute", "high", POSITIVE, _GROUPS_DECIDED,
               "Odds of the favourable decision over the reference's; for an attribute, the lowest",
               ratio=True, directed=True, decided=True),
    Definition("adjusted_odds_ratio", "review", "attribute", "high", POSITIVE, "--control, and --threshold",
               "odds_ratio with the controls held equal", ratio=True, directed=True, decided=True),
    Definition("percent_gap", "review", "group", None, _RELATIVE, _AMOUNTS,
               "Mean amount over the reference's, less 1; -0.04 is 4% less", signed=True),
    Definition("median_percent_gap", "review", "group", None, _RELATIVE, _AMOUNTS,
               "The same for the median", signed=True),
    Definition("adjusted_percent_gap", "review", "group", None, _RELATIVE, "--control, and amounts above 0",
               "percent_gap with the controls held equal, from a regression of the logarithm", signed=True),
    Definition("within_impact_ratio", "review", "attribute", "high", POSITIVE, "--by, and --threshold",
               "impact_ratio within the segments, pooled by Mantel and Haenszel's method",
               ratio=True, directed=True, decided=True),
    Definition("impact_ratio_weighted", "review", "attribute", "high", POSITIVE, "--membership, and --threshold",
               "impact_ratio with the probabilities as weights: the usual estimate, which understates gaps",
               ratio=True, directed=True, decided=True),
    Definition("gap_contribution", "drivers", "group", None, ANY, "the explain command",
               "One feature's part of the gap in mean score between the group and the reference", signed=True),
]
# fmt: on

CATALOGUE = {definition.name: definition for definition in _DEFINITIONS}
