"""Fit candidates on one part of the rows, choose on a second, and confirm on a third."""

from dataclasses import replace

from fairctl.auditing.remarks import note_left_out
from fairctl.auditing.result import Audit
from fairctl.auditing.views.small import is_hidden
from fairctl.base.errors import require
from fairctl.base.files import together
from fairctl.base.runner import Runner
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.metrics.record import Metric
from fairctl.repairs.adjust.adjuster import Adjuster
from fairctl.repairs.adjust.features import warn_of_telling_levels
from fairctl.repairs.adjust.fitted import Adjustment
from fairctl.repairs.adjust.held_out import with_figures
from fairctl.repairs.adjust.population import Population
from fairctl.searching.auditor import Auditor
from fairctl.searching.frontier import Frontier
from fairctl.searching.inputs import SearchInputs, read_holdout, read_inputs
from fairctl.searching.judging import Judge
from fairctl.searching.parts import split
from fairctl.searching.record import DISPARITY, GIVEN, MOVEMENT, Candidate, Verdict
from fairctl.searching.result import Search
from fairctl.searching.rule import pick
from fairctl.searching.settings import SearchSettings
from fairctl.tables.io.source import Data

GROUP_METRICS = ("count", "favourable_rate", "mean")


def search(data: Data, settings: SearchSettings) -> Search:
    with settings.running() as runner:
        result = _searched(read_inputs(data, settings), runner)
    if result.adjustment is not None:
        with together():
            result.adjustment.write_files(settings.given)
    return result


def _searched(inputs: SearchInputs, runner: Runner) -> Search:
    settings, rule, notes = inputs.settings, inputs.rule, inputs.notes
    parts = split(inputs.everyone, settings.seed, confirming=settings.holdout is None)
    adjuster = Adjuster(parts.fitting, [], inputs.adjusting, runner, notes)
    holdout, confirming = (None, parts.confirming) if parts.confirming else read_holdout(inputs, adjuster.shapes)
    chooser, confirmer = (Judge(rows, inputs, runner) for rows in (parts.choosing, confirming))
    for check in chooser.given.checks:
        measured = any(metric.metric == check.metric for metric in chooser.given.metrics)
        require(measured, f"A search of these columns does not measure {check.metric}, so it cannot be a limit.")
    _remark_on_parts(chooser.given, confirmer.given, inputs)

    frontier = Frontier(adjuster, inputs.least, chooser, rule, runner)
    frontier.explore()
    already_met = _already_met(inputs, confirmer, runner)
    best = frontier.candidates[0] if already_met else pick(rule, frontier.candidates)
    picked, metrics = None, _recorded(confirmer.given, GIVEN, inputs)
    if best is not None:
        picked, audit = confirmer.judged(best, None if already_met else frontier.adjustments[best.name])
        metrics += [] if already_met else _recorded(audit, picked.name, inputs)
        warn_of_telling_levels(picked.leaning, parts.fitting.columns, parts.fitting.groups, None, notes)
    verdict = "already-met" if already_met else _verdict(picked, frontier.candidates, confirmer)
    chosen = picked if verdict in ("found", "already-met") else None

    result = Search(
        **inputs.description(),
        verdict=verdict,
        holdout=holdout,
        parts={"fitting": len(parts.fitting), "choosing": len(parts.choosing), "confirming": len(confirming)},
        features=adjuster.shapes.columns,
        candidates=frontier.candidates,
        chosen=chosen,
        rejected=None if chosen else picked,
        metrics=metrics,
        notes=notes,
    )
    if chosen:
        result.adjustment = _deployable(frontier.adjustments[chosen.name], chosen, parts.fitting, confirming, inputs)
    return result


def _already_met(inputs: SearchInputs, confirmer: Judge, runner: Runner) -> bool:
    """Nothing is fitted or picked to judge the given model, so every row can."""
    if not inputs.rule.has_limits or (inputs.settings.holdout is not None and not confirmer.given.passed):
        return False
    return Auditor(inputs.everyone, inputs, runner).audit(inputs.everyone.scores).passed


def _verdict(picked: Candidate | None, candidates: list[Candidate], confirmer: Judge) -> Verdict:
    if picked is None:
        fairer = any(own.figure(DISPARITY).difference_high < 0 for own in candidates)
        return "none-qualifies" if fairer or candidates[0].checks else "not-better"
    if not confirmer.is_fairer(picked):
        return "not-better"
    return "not-confirmed" if picked.standing == "missed" else "found"


def _deployable(
    adjustment: Adjustment, chosen: Candidate, fitting: Population, confirming: Population, inputs: SearchInputs
) -> Adjustment:
    """The very adjustment that was confirmed, with the figures that its file keeps."""
    adjustment = replace(adjustment, conventions=inputs.table.conventions())
    fair = adjustment.fair_scores(confirming.scores, confirming.columns)
    asked = [chosen.epsilon.get(name) for name in fitting.groups]
    deciding = replace(inputs.adjusting, approve=inputs.approve, threshold=None)
    return with_figures(adjustment, inputs.table, fitting, confirming, fair, asked, deciding)


def _remark_on_parts(choosing: Audit, confirming: Audit, inputs: SearchInputs) -> None:
    notes = inputs.notes
    for attribute, names in confirming.left_out.items():
        if attribute not in confirming.intersections:
            note_left_out(attribute, names, notes)
    cost = inputs.rule.cost
    if cost == MOVEMENT or inputs.settings.holdout is None:
        return
    inside, outside = choosing.get(cost), confirming.get(cost)
    if inside and outside and inside.low and outside.high and inside.low > outside.high:
        notes.warn(
            f"The given model's {cost} is {inside.value:.3f} on the input and {outside.value:.3f} on --holdout. If the "
            "input trained it, the candidates look cheaper there than they are. Search on rows that it has not seen."
        )


def _recorded(audit: Audit, name: str, inputs: SearchInputs) -> list[Metric]:
    """An audit's figures for everyone and for each attribute, and a few for each group that is not tiny."""
    return [
        replace(metric, score=name)
        for metric in audit.metrics
        if metric.attribute not in audit.intersections
        and (inputs.approve or not CATALOGUE[metric.metric].uses_cut_off)
        and (metric.group is None or (metric.metric in GROUP_METRICS and not is_hidden(metric.rows or 0)))
    ]
