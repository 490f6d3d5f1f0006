"""The page for a search: what was tried, what each cost, what was chosen and by what rule."""

from fairctl.base.errors import counted
from fairctl.render.layout import Section
from fairctl.reporting.charts import Bars, Chart, Dots, Frontier
from fairctl.reporting.contents import Contents, Part
from fairctl.searching import layout
from fairctl.searching.record import GIVEN, MOVEMENT, Candidate, Measure
from fairctl.searching.result import Search
from fairctl.stats.estimate import Estimate

MOST_FEATURES = 12
_SERIES = {
    "given": "the given model",
    "adjustment": "adjustments",
    "eased": "eased by attribute",
    "removal": "one feature taken out",
}


def search_contents(search: Search) -> Contents:
    parts = [_method(search), _candidates(search), _confirmation(search), _leaning(search)]
    parts[0].sentences = [layout.headline(search), *layout.verdict_sentences(search)]
    return Contents(
        parts,
        subtitle=f"A search for a less discriminatory alternative to {search.score}.",
        in_sample="no candidate is measured on the rows that fitted it; "
        "whether these rows also trained the given model is not recorded",
    )


def _method(search: Search) -> Part:
    sizes = search.parts
    attributes = [name + " (inferred)" * (name in search.inferred) for name in search.attributes]
    entries = {
        "Rule": layout.rule_sentence(search),
        "Protected attributes": ", ".join(attributes),
        "Features on offer": ", ".join(search.features),
        "Label": search.label and search.label + (f", with {search.positive} as 1" if search.positive else ""),
        "Weighted by": ", ".join(search.weights),
        "Least share of a group": search.min_share and f"{search.min_share:.1%}",
        "Favourable end": search.favourable,
        "Share favoured": search.approve and f"{search.approve:.1%}, under every candidate",
        "Constraint": search.constraint,
        "Largest change allowed": None if search.max_change is None else f"{100 * search.max_change:g}% of a score",
        "Smoothing strength": search.strength and f"{search.strength:g}",
        "Rows used": " and ".join(search.where),
        "Rows for fitting": f"{sizes['fitting']:,}",
        "Rows for choosing": f"{sizes['choosing']:,}",
        "Rows for confirming": f"{sizes['confirming']:,}" + (f", from {search.holdout}" if search.holdout else ""),
        "SHA-256 of the table": search.sha256,
    }
    intro = (
        "Candidates were fitted on one part of the rows and compared on a second. The pick was then measured once on "
        "a third. Each candidate is fitted with the protected attributes, and reads none of them when it scores. "
        "The search covers these candidates only, and makes no finding of law."
    )
    rows = [[name, str(entry)] for name, entry in entries.items() if entry]
    return Part("How the search was made", intro, tables=[Section("", ["", ""], rows, prose=True)])


def _candidates(search: Search) -> Part:
    intro = (
        f"{counted(len(search.candidates) - 1, 'candidate')}. An adjustment adds points for each feature, to keep "
        "the share epsilon of the unfairness. The others take one feature's effect out of the score. A change is from "
        "the given model, with its paired 95% margin."
    )
    part = Part("What was tried", intro, tables=[layout.candidates_section(search)])
    part.charts = [_frontier(search, column) for column in layout.fairness_of(search, search.candidates[0])]
    part.appendix = [layout.figures_section(search)]
    return part


def _frontier(search: Search, fairness: Measure) -> Chart:
    rule = search.rule

    def point(candidate: Candidate) -> list[tuple[Estimate, Estimate]]:
        x, y = candidate.get(fairness.metric, fairness.attribute), candidate.figure(rule.cost)
        change = Estimate(value=y.difference, low=y.difference_low, high=y.difference_high)
        return [] if x is None else [(Estimate(value=x.value, low=x.low, high=x.high), change)]

    series = {
        name: [found for own in search.candidates if own.kind == kind for found in point(own)]
        for kind, name in _SERIES.items()
    }
    if search.picked and search.picked.kind != GIVEN:
        series["the pick"] = point(next(own for own in search.candidates if own.name == search.picked.name))
    limits = [
        c.limit for c in search.candidates[0].checks if (c.metric, c.attribute) == (fairness.metric, fairness.attribute)
    ]
    drawing = Frontier(
        {name: points for name, points in series.items() if points},
        layout.label(fairness),
        layout.COSTS[rule.cost] if rule.cost == MOVEMENT else f"change in {layout.COSTS[rule.cost]}",
        joined=[_SERIES["adjustment"]],
        x_guides={"limit": limits[0]} if limits else {},
        y_guides={} if rule.budget is None else {"budget": -rule.budget},
    )
    caption = "Each candidate on the rows for choosing, with 95% intervals."
    return Chart(
        f"frontier-{layout.label(fairness)}", f"What fairness costs: {layout.label(fairness)}", caption, drawing
    )


def _confirmation(search: Search) -> Part:
    part = Part("The pick, on untouched rows", tables=layout.confirmation_sections(search))
    if not part.tables:
        part.left_out.append("No alternative was picked, so there is none to confirm.")
        return part
    part.tables.append(layout.groups_section(search))
    metric = layout.group_metric(search)
    caption = "Under the given model and the pick, with 95% intervals."
    for attribute, groups in search.groups.items():
        if groups:
            series = {score: [search.get(metric, attribute, g, score=score) for g in groups] for score in search.scores}
            drawing = Dots(groups, series, metric.replace("_", " "), percent=bool(search.approve))
            part.charts.append(Chart(f"groups-{attribute}", f"How each group fares: {attribute}", caption, drawing))
    return part


def _leaning(search: Search) -> Part:
    part = Part("What the pick leans on")
    if search.picked and (shown := search.picked.leaning[:MOST_FEATURES]):
        part.intro = (
            "A feature that an adjustment leans on is one that goes with a protected attribute. "
            "Whether it may be used so is a question for counsel."
        )
        drawing = Bars([own.feature for own in shown], [own.share for own in shown], "share", percent=True)
        caption = "Each feature's share of the variance of the points."
        part.charts.append(Chart("leaning", "The features that it leans on", caption, drawing))
    return part
