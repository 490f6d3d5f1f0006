"""`mitigate --method adjust`: a fit on all the rows, and a trial of it on rows held back."""

from dataclasses import replace

from fairctl.base.errors import quoted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.models.parity.goals import Goal, epsilons_for
from fairctl.models.parity.tuning import OVERSHOOT, Attained
from fairctl.repairs.adjust.adjuster import Adjuster
from fairctl.repairs.adjust.features import strata_columns, warn_of_telling_levels
from fairctl.repairs.adjust.fitted import Adjustment
from fairctl.repairs.adjust.held_out import held_back, with_figures
from fairctl.repairs.adjust.population import Population, read_population, wanted_columns
from fairctl.repairs.settings import MitigateSettings
from fairctl.tables.table import Table

USUAL_EPSILON = 0.5

columns = wanted_columns


def fit(table: Table, settings: MitigateSettings, runner: Runner, notes: Notes) -> Adjustment:
    check_options(settings)
    population, strata = read_population(table, settings, notes), strata_columns(table, settings)
    goals = _goals(list(population.groups), settings)
    adjuster = Adjuster(population, strata, settings, runner, notes)
    adjustment, attained = adjuster.reach(goals)
    if settings.target_unfairness is not None and settings.max_change is None and adjuster.sampled:
        adjustment, attained = _aimed_again(adjuster, adjustment, attained, population, settings.target_unfairness)
    for own in attained:
        own.remark(notes)
    if adjustment.cap is not None:
        _warn_of_cap(adjustment, attained, population, notes)
    warn_of_telling_levels(adjustment.leaning, population.columns, population.groups, population.scored.counts, notes)

    def trial(rows: Population) -> Adjustment:
        return Adjuster(rows, strata, settings, runner, Notes()).reach(list(map(_as_far_as, attained)))[0]

    held, fair = held_back(population, trial, settings.seed)
    asked = [goal.epsilon if goal.w1 is None else None for goal in goals]
    return with_figures(adjustment, table, population, held, fair, asked, settings)


def _as_far_as(fitted: Attained) -> Goal:
    """The trial stands for the saved fit, so it must not go further where that one stopped short."""
    if fitted.reached:
        return fitted.goal
    return Goal(min(fitted.kept, 1.0)) if fitted.goal.w1 is None else Goal(w1=fitted.w1)


def _aimed_again(
    adjuster: Adjuster, adjustment: Adjustment, attained: list[Attained], population: Population, target: float
) -> tuple[Adjustment, list[Attained]]:
    """The target is for all the rows, and the fit saw a sample. So aim off by as much as the sample erred."""

    def on_all_rows(fitted: Adjustment) -> list[float]:
        fair = fitted.fair_scores(population.scores, population.columns)
        return [float(own.distances(fair).w1.max()) for own in population.cohorts]

    errors = [w1 - own.w1 for w1, own in zip(on_all_rows(adjustment), attained, strict=True)]
    adjustment, attained = adjuster.reach([Goal(w1=max(0.0, (1 - OVERSHOOT) * target - error)) for error in errors])
    pairs = zip(attained, on_all_rows(adjustment), strict=True)
    return adjustment, [replace(own, goal=Goal(w1=target), w1=w1, reached=w1 <= target) for own, w1 in pairs]


def _warn_of_cap(adjustment: Adjustment, attained: list[Attained], population: Population, notes: Notes) -> None:
    """The cap comes after the fit, and can give back what the fit reached."""
    assert adjustment.cap is not None
    fair = adjustment.fair_scores(population.scores, population.columns)
    for own, cohorts in zip(attained, population.cohorts, strict=True):
        now, goal, name = cohorts.distances(fair), own.goal, quoted(own.attribute)
        why = f"The cap of --max-change {adjustment.cap.share:g} is why"
        if goal.w1 is not None:
            if (w1 := float(now.w1.max())) > max(goal.w1, own.w1):
                notes.warn(f"{why} w1 for {name} is {w1:.3g}, where {goal.w1:g} was asked. Without it: {own.w1:.3g}.")
        elif (kept := now.kept_of(cohorts.distances(population.scores))) > max(goal.epsilon, own.kept) + OVERSHOOT:
            notes.warn(
                f"{why} {name} keeps {kept:.0%} of its unfairness, where {goal.epsilon:.0%} was asked. "
                f"Without it: {own.kept:.0%}."
            )


def check_options(settings: MitigateSettings) -> None:
    if not settings.smoothing:
        settings.refuse("needs --strength above 0", "delta", "exact")
    if not settings.sensitive and not settings.membership:
        settings.refuse("needs --sensitive or --membership", "epsilon", "target_unfairness", "constraint", "within")
    if settings.target_unfairness is not None:
        plain = not settings.membership and settings.constraint in (None, "parity")
        require(plain, "--target-unfairness is a w1 between known groups, under --constraint parity. Use --epsilon.")


def _goals(attributes: list[str], settings: MitigateSettings) -> list[Goal]:
    if settings.target_unfairness is not None:
        return [Goal(w1=settings.target_unfairness)] * len(attributes)
    return list(map(Goal, epsilons_for(attributes, settings.epsilon, [USUAL_EPSILON] * len(attributes))))
