"""The metrics of a review."""

from fairctl.metrics.definition import ANY, POSITIVE, Definition

_GROUPS = "--sensitive"
_DECIDED = "--sensitive, and --threshold"
_AMOUNTS = "--sensitive, and amounts that are not negative"
_PRICED = "--label with amounts"
_SHARE = (-1.0, ANY[1])

# fmt: off
DEFINITIONS = [
    Definition("gini", "performance", "overall", "high", (-1, 1), _PRICED,
               "How well the scores rank the amounts; 0 is chance, 1 is the amounts' own order", headline=True),
    Definition("deviance", "performance", "overall", "low", POSITIVE, _PRICED,
               "Mean deviance under --family, per unit of exposure"),
    Definition("mean_gap", "review", "group", None, ANY, _GROUPS,
               "The group less the reference: in the favourable rate if there are decisions, else in the mean score",
               signed=True, decided=True),
    Definition("adjusted_gap", "review", "group", None, ANY, "--control",
               "mean_gap with the controls held equal", signed=True, decided=True),
    Definition("odds_ratio", "review", "attribute", "high", POSITIVE, _DECIDED,
               "Odds of the favourable decision over the reference's; for an attribute, the lowest",
               ratio=True, directed=True, decided=True),
    Definition("adjusted_odds_ratio", "review", "attribute", "high", POSITIVE, "--control, and --threshold",
               "odds_ratio with the controls held equal", ratio=True, directed=True, decided=True),
    Definition("percent_gap", "review", "group", None, _SHARE, _AMOUNTS,
               "Mean amount over the reference's, less 1; -0.04 is 4% less", signed=True),
    Definition("median_percent_gap", "review", "group", None, _SHARE, _AMOUNTS,
               "The same for the median", signed=True),
    Definition("adjusted_percent_gap", "review", "group", None, _SHARE, "--control, and amounts above 0",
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
