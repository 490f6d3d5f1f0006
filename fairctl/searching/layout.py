"""A search in words and tables: what was tried, what each cost, what was chosen and by what rule."""

from fairctl.auditing.findings import Check
from fairctl.auditing.views.verdicts import check_line
from fairctl.base.errors import counted
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.render.layout import Section
from fairctl.render.text import number, with_interval
from fairctl.searching.record import DISPARITY, GIVEN, MOVEMENT, Candidate, Measure, SearchFindings

MOST_LEANING = 5
LEAST_LEANING = 0.01
COSTS = {"auc": "AUC", "gini": "Gini", MOVEMENT: "mean change in a score"}
_STANDINGS = {"clear": "yes", "met": "barely", "missed": "no"}
_HEADLINES = {
    "found": "A less discriminatory alternative was found",
    "already-met": "The given model already meets the limits",
    "none-qualifies": "No candidate qualifies",
    "not-better": "No alternative is better beyond chance",
    "not-confirmed": "The best candidate was not confirmed",
}


def search_sections(search: SearchFindings) -> list[Section]:
    verdict = Section(_HEADLINES[search.verdict], lines=verdict_sentences(search))
    candidates = candidates_section(search)
    candidates.lines.append(rule_sentence(search))
    return [verdict, *confirmation_sections(search), candidates]


def headline(search: SearchFindings) -> str:
    return f"{_HEADLINES[search.verdict]}."


def verdict_sentences(search: SearchFindings) -> list[str]:
    picked, tried = search.picked, counted(len(search.candidates) - 1, "candidate")
    if search.verdict == "already-met":
        return ["It meets them on all the rows, so the cheapest choice is to change nothing."]
    if picked is None:
        if search.verdict == "not-better":
            return [f"Of {tried}, none is fairer than the given model by more than chance could explain."]
        limits = ["meets the limits"] if search.rule.has_limits else []
        wanted = " and ".join(limits + _budget(search, "costs at most"))
        return [f"Of {tried}, none that is fairer than the given model {wanted}.", *_nearest(search)]
    changes = [_change(own) for own in fairness_of(search, picked)] + [_change(picked.figure(search.rule.cost))]
    untouched = f"{search.parts['confirming']:,} rows that played no part in the fit or the choice"
    sentences = [f"Of {tried}, {picked.name} was picked. On {untouched}, {', '.join(changes[:-1])}, and {changes[-1]}."]
    if search.verdict == "not-better":
        return [*sentences, "That is no fairer than chance could explain."]
    if search.verdict == "not-confirmed":
        return [*sentences, *(_missed(picked) or [f"That is over the budget of {search.rule.budget:g}."])]
    watched = (search.rule.fairness, "impact_ratio", "equal_opportunity_gap")
    worse = [own for own in picked.figures if own.metric in watched and _is_worse(own)]
    sentences += [f"By one measure it is less fair, beyond chance: {_change(own)}." for own in worse]
    main = [own for own in picked.leaning[:MOST_LEANING] if own.share >= LEAST_LEANING]
    leaning = ", ".join(f"{own.feature} ({own.share:.0%})" for own in main)
    return [*sentences, f"It reads no sensitive column. It leans on {leaning or 'no feature'}."]


def rule_sentence(search: SearchFindings) -> str:
    rule = search.rule
    limits = [f"{name} at least {value:g}" for name, value in rule.min.items()]
    limits += [f"{name} at most {value:g}" for name, value in rule.max.items()]
    conditions = " and ".join(limits + _budget(search, "a loss of at most"))
    best = f"cheapest in {COSTS[rule.cost]}" if limits else f"fairest by {fairness_words(search)}"
    return (
        f"The pick is the candidate that is {best}, with {conditions}. One that qualifies with a margin for "
        "chance comes before one that barely does. It must then hold up on the rows kept for confirming."
    )


def fairness_words(search: SearchFindings) -> str:
    name = "w1 over the scores' standard deviation" if search.rule.fairness == "w1" else search.rule.fairness
    return name + (", averaged over the attributes" if search.attributes[1:] else "")


def fairness_of(search: SearchFindings, candidate: Candidate) -> list[Measure]:
    """The figure for each attribute. Inferred groups have no w1, and the one figure for all stands in."""
    found = [candidate.get(search.rule.fairness, attribute) for attribute in search.attributes]
    return [own for own in found if own] + ([] if all(found) else [candidate.figure(DISPARITY)])


def candidates_section(search: SearchFindings) -> Section:
    cost, columns = search.rule.cost, fairness_of(search, search.candidates[0])
    shown = {(cost, None), *((column.metric, column.attribute) for column in columns)}

    def other_limits(candidate: Candidate) -> dict[str, float | None]:
        return {label(own): own.value for own in candidate.checks if (own.metric, own.attribute) not in shown}

    limited = list(other_limits(search.candidates[0]))
    rows = [
        [
            candidate.name + (" *" if search.picked and candidate.name == search.picked.name else ""),
            *(_value(candidate.get(column.metric, column.attribute)) for column in columns),
            *(number(other_limits(candidate).get(name)) for name in limited),
            _value(candidate.figure(cost)),
            "" if candidate.kind == GIVEN or cost == MOVEMENT else _difference(candidate.figure(cost)),
            _STANDINGS[candidate.standing],
        ]
        for candidate in search.candidates
    ]
    lines = [f"Each favours {search.approve:.1%} of the rows."] if search.approve else []
    lines += ["* The pick."] if search.picked else []
    title = (
        f"Candidates, fitted on {search.parts['fitting']:,} rows and measured on {search.parts['choosing']:,} others"
    )
    header = ["", *map(label, columns), *limited, cost, "change", "qualifies"]
    return Section(title, header, rows, [" ".join(lines)] if lines else []).without_empty_columns()


def confirmation_sections(search: SearchFindings) -> list[Section]:
    picked = search.picked
    if picked is None or picked.kind == GIVEN:
        return []
    rows = [
        [label(own), number(own.value - own.difference), with_interval(own.estimate), _difference(own)]
        for own in picked.figures
        if own.metric in CATALOGUE
    ]
    lines = ["Intervals are 95%. A change is paired: both models score the same rows."]
    if picked.threshold is not None:
        lines.append(f"Its cut-off on these rows is {picked.threshold!r}.")
    title = f"Confirmation on {search.parts['confirming']:,} untouched rows"
    limits = [check_line(check) for check in picked.checks if not picked.get(check.metric, check.attribute)]
    return [Section(title, ["", GIVEN, "the pick", "change"], rows, [*limits, " ".join(lines)])]


def figures_section(search: SearchFindings) -> Section:
    rows = [
        [candidate.name, label(own), with_interval(own.estimate), "" if candidate.kind == GIVEN else _difference(own)]
        for candidate in search.candidates
        for own in candidate.figures
        if own.metric in CATALOGUE
    ]
    return Section("Every figure of every candidate, on the rows for choosing", ["", "", "value", "change"], rows)


def group_metric(search: SearchFindings) -> str:
    return "favourable_rate" if search.approve else "mean"


def groups_section(search: SearchFindings) -> Section:
    metric = group_metric(search)
    rows = [
        [f"{attribute}={group}", *(with_interval(search.get(metric, attribute, group, score=s)) for s in search.scores)]
        for attribute, groups in search.groups.items()
        for group in groups
    ]
    return Section(f"Each group's {metric}, on the rows for confirming", ["", *search.scores], rows)


def label(measure: Measure | Check) -> str:
    return f"{measure.metric} {measure.attribute or ''}".strip()


def _budget(search: SearchFindings, verb: str) -> list[str]:
    return [] if search.rule.budget is None else [f"{verb} {search.rule.budget:g} of {COSTS[search.rule.cost]}"]


def _nearest(search: SearchFindings) -> list[str]:
    fairest = min(search.candidates, key=lambda own: own.figure(DISPARITY).value)
    return [f"Under the fairest, {fairest.name}, {_change(fairest.figure(search.rule.cost))}.", *_missed(fairest)]


def _missed(candidate: Candidate) -> list[str]:
    return [check_line(check) for check in candidate.checks if check.verdict != "pass"]


def _is_worse(measure: Measure) -> bool:
    return measure.difference_high < 0 if measure.metric == "impact_ratio" else measure.difference_low > 0


def _value(measure: Measure | None) -> str:
    return "" if measure is None else number(measure.value)


def _difference(measure: Measure) -> str:
    margin = measure.difference_high - measure.difference
    value, reach = (number(own, 4, abs(measure.value)) for own in (measure.difference, margin))
    return f"{'+' if measure.difference > 0 else ''}{value} ±{reach}"


def _change(measure: Measure) -> str:
    if measure.metric == MOVEMENT:
        return f"a score moves by {_value(measure)} on average"
    name = COSTS.get(measure.metric, measure.metric) + (f" for {measure.attribute}" if measure.attribute else "")
    return f"{name} goes from {number(measure.value - measure.difference)} to {_value(measure)}"
