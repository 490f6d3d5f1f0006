"""Fit candidates on one part of the rows, choose on a second, and confirm on a third."""

from dataclasses import replace

from fairctl.auditing.limits import limits_of
from fairctl.auditing.result import Audit
from fairctl.auditing.settings import AuditSettings
from fairctl.auditing.views.small import is_hidden
from fairctl.base.errors import require
from fairctl.base.files import together
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.record import Metric
from fairctl.models.parity.goals import epsilons_for
from fairctl.repairs.adjust.adjuster import Adjuster
from fairctl.repairs.adjust.fit import check_options, with_figures
from fairctl.repairs.adjust.population import read_population, wanted_columns
from fairctl.repairs.mitigate import same_rows
from fairctl.searching.frontier import Frontier
from fairctl.searching.judging import Auditor, Judge
from fairctl.searching.parts import one_row_each, split
from fairctl.searching.record import DISPARITY, GIVEN, MOVEMENT, Candidate, Verdict
from fairctl.searching.result import Search
from fairctl.searching.rule import pick, rule_for, share_approved
from fairctl.searching.settings import SearchSettings
from fairctl.tables.columns.categories import Categories
from fairctl.tables.io.source import Data, Source, as_source, open_table

GROUP_METRICS = ("count", "favourable_rate", "mean")


def search(data: Data, settings: SearchSettings) -> Search:
    with settings.running() as runner:
        result = _searched(data, settings, runner)
    if result.adjustment is not None:
        with together():
            result.adjustment.write_files(settings.given)
    return result


def _searched(data: Data, settings: SearchSettings, runner: Runner) -> Search:
    notes, adjusting = Notes(), settings.adjusting()
    check_options(adjusting)
    limits = limits_of(AuditSettings.of({name: getattr(settings, name) for name in ("min", "max", "favourable")}))
    require(
        settings.holdout is None or not same_rows(data, settings.holdout),
        "--holdout is the input itself. It must hold rows that play no part in the search.",
    )
    source = as_source(data)
    table = open_table(source, wanted_columns(adjusting), notes, settings)
    everyone = one_row_each(read_population(table, adjusting, notes))
    approve = share_approved(everyone.scored, limits, settings, notes)
    rule, attributes = rule_for(everyone.scored, approve, settings), list(everyone.groups)
    least = epsilons_for(attributes, settings.epsilon, [0.0] * len(attributes))

    parts = split(everyone, settings.seed, confirming=settings.holdout is None)
    adjuster = Adjuster(parts.fitting, [], adjusting, runner, notes)
    confirming, holdout = parts.confirming, None
    if confirming is None:
        assert settings.holdout is not None
        wanted = [*wanted_columns(adjusting), *adjuster.shapes.columns]
        holdout = open_table(settings.holdout, wanted, notes, settings)
        fixed = replace(adjusting, bounds=everyone.bounds)
        confirming = one_row_each(read_population(holdout, fixed, notes, adjuster.shapes))

    chooser = Judge(parts.choosing, rule, approve, settings, runner)
    frontier = Frontier(adjuster, dict(zip(attributes, least, strict=True)), chooser, rule, runner)
    frontier.explore()
    candidates, confirmer = frontier.candidates, Judge(confirming, rule, approve, settings, runner)
    if holdout:
        _warn_of_a_memorised_input(chooser.given, confirmer.given, rule.cost, notes)
    # Nothing is fitted or picked to judge the given model, so every row can.
    already_met = rule.has_limits and (
        Auditor(everyone, approve, settings, runner).audit(everyone.scores).passed
        and (holdout is None or confirmer.given.passed)
    )
    picked = candidates[0] if already_met else pick(rule, candidates)
    metrics, adjustment = _recorded(confirmer.given, GIVEN, approve), None
    if picked is not None:
        adjustment = replace(frontier.adjustments[picked.name], conventions=table.conventions())
        picked, audit = confirmer.judged(picked, None if already_met else adjustment)
        metrics += [] if already_met else _recorded(audit, picked.name, approve)
    verdict = "already-met" if already_met else _verdict(picked, candidates, confirmer)
    chosen = verdict in ("found", "already-met")
    result = Search(
        verdict=verdict,
        input=table.origin.name,
        sha256=source.sha256() if isinstance(source, Source) else None,
        holdout=holdout.origin.name if holdout else None,
        where=list(settings.where),
        rows=len(everyone),
        parts={"fitting": len(parts.fitting), "choosing": len(parts.choosing), "confirming": len(confirming)},
        score=settings.score,
        label=settings.label,
        attributes=attributes,
        inferred=[name for name, groups in everyone.groups.items() if not isinstance(groups, Categories)],
        features=adjuster.shapes.columns,
        constraint=settings.constraint,
        favourable=settings.favourable,
        approve=approve,
        max_change=settings.max_change,
        strength=settings.strength,
        rule=rule,
        seed=settings.seed,
        candidates=candidates,
        chosen=picked if chosen else None,
        rejected=None if chosen else picked,
        metrics=metrics,
        notes=notes,
    )
    if chosen and picked and adjustment:
        epsilons = [picked.epsilon.get(name) for name in attributes]
        deciding = replace(adjusting, approve=approve, threshold=None)
        fair = adjustment.fair_scores(confirming.scores, confirming.columns)
        result.adjustment = with_figures(adjustment, table, parts.fitting, confirming, fair, epsilons, deciding)
    return result


def _warn_of_a_memorised_input(choosing: Audit, confirming: Audit, cost: str, notes: Notes) -> None:
    inside, outside = (None if cost == MOVEMENT else audit.get(cost) for audit in (choosing, confirming))
    if inside and outside and inside.low and outside.high and inside.low > outside.high:
        notes.warn(
            f"The given model's {cost} is {inside.value:.3f} on the input and {outside.value:.3f} on --holdout. If the "
            "input trained it, the candidates look cheaper there than they are. Search on rows that it has not seen."
        )


def _verdict(picked: Candidate | None, candidates: list[Candidate], confirmer: Judge) -> Verdict:
    if picked is None:
        fairer = any(own.figure(DISPARITY).difference_high < 0 for own in candidates)
        return "none-qualifies" if fairer or candidates[0].checks else "not-better"
    if not confirmer.is_fairer(picked):
        return "not-better"
    return "not-confirmed" if picked.standing == "missed" else "found"


def _recorded(audit: Audit, name: str, approve: float | None) -> list[Metric]:
    """An audit's figures for everyone and for each attribute, and a few for each group that is not tiny."""
    return [
        replace(metric, score=name)
        for metric in audit.metrics
        if metric.attribute not in audit.intersections
        and (approve or not CATALOGUE[metric.metric].uses_cut_off)
        and (metric.group is None or (metric.metric in GROUP_METRICS and not is_hidden(metric.rows or 0)))
    ]
