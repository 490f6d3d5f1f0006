"""Explaining any model's gaps from its scores and features."""

import numpy as np

from fairctl.auditing.individual import described_rows
from fairctl.auditing.inputs import AuditInputs, read_inputs
from fairctl.auditing.settings import AuditSettings
from fairctl.base.arrays import Ints, sample_rows
from fairctl.base.errors import quoted, require
from fairctl.base.runner import Runner
from fairctl.explaining.drivers import Surrogate
from fairctl.explaining.result import Explanation
from fairctl.explaining.settings import MIN_ROWS, ExplainSettings
from fairctl.explaining.sides import Sides, all_groups, favoured_values, sides_of
from fairctl.explaining.subgroups.find import Topic, find_subgroups
from fairctl.explaining.subgroups.question import Question
from fairctl.metrics.record import Metric
from fairctl.tables.columns.features import Columns, take_rows
from fairctl.tables.io.source import Data

MOST_ROWS = 1_000_000
"""Shapes are fitted, and subgroups sought, on a sample of this many. Each part of a gap is measured on all rows."""
MOST_GROUPS = 12


def explain(data: Data, settings: ExplainSettings) -> Explanation:
    require(
        settings.features or settings.model is not None,
        "explain needs the model's inputs. Give --features COLS, --features all or --model.",
    )
    shared = {name: value for name, value in settings.given.items() if name in AuditSettings.options()}
    with settings.running() as runner:
        inputs = read_inputs(data, AuditSettings.of(shared))
        require(inputs.groups or inputs.review.memberships, "explain needs groups. Give --sensitive or --membership.")
        features = described_rows(inputs).columns
        require(features.keys() - inputs.groups.keys(), "explain needs --features other than the sensitive columns.")
        result = explain_inputs(inputs, features, runner, settings.min_rows)
    require(result, "There is no gap to explain: the scores must vary, and an attribute needs two groups of 5 or more.")
    assert result
    return result


def explain_inputs(
    inputs: AuditInputs, features: Columns, runner: Runner, min_rows: int = MIN_ROWS
) -> Explanation | None:
    """None if no score has a gap, or no feature could explain one."""
    settings, weights, groups = inputs.settings, inputs.last.weights, all_groups(inputs)
    rng = np.random.default_rng(settings.seed)
    rows = np.arange(len(inputs.last.scores)) if weights is None else np.flatnonzero(weights)
    rows = rows[sample_rows(len(rows), MOST_ROWS, rng)]
    features = {name: values for name, values in features.items() if name not in inputs.groups}
    if not features:
        return None
    terms = [column for own in groups.values() for column in own.as_columns()]
    metrics: list[Metric] = []
    topics, captured = [], {}
    for name, scored in inputs.scored.items():
        if not np.ptp(scored.scores[rows]):
            inputs.notes.warn(f"{quoted(name)} is constant, so there is nothing to explain.")
        elif sides := [found for item in groups.items() if (found := sides_of(*item, scored, inputs))]:
            parts, captured[name] = Surrogate(scored, features, terms, rows, inputs.notes, runner).drivers(name, sides)
            metrics += parts
            topics += _topics(name, sides, inputs, rows)
    if not metrics:
        return None
    subgroups = find_subgroups(topics, take_rows(features | inputs.groups, rows), min_rows, rng, runner)
    return Explanation(
        rows=inputs.table.rows,
        input=inputs.table.origin.name,
        where=list(settings.where),
        label=inputs.label if any(topic.attribute is None for topic in topics) else None,
        favourable=settings.favourable,
        thresholds={name: inputs.scored[name].threshold for name in captured},
        decisions=[name for name in captured if inputs.scored[name].kind == "decision"],
        selected=list(map(str, settings.selected_values)),
        weights=[column for column in dict.fromkeys([settings.weight, settings.exposure]) if column],
        inferred=[inferred.attribute for inferred in inputs.review.memberships],
        features=list(features),
        captured=captured,
        min_rows=min_rows,
        seed=settings.seed,
        metrics=metrics,
        subgroups=subgroups,
        notes=inputs.notes,
    )


def _topics(score: str, sides: list[Sides], inputs: AuditInputs, rows: Ints) -> list[Topic]:
    scored = inputs.scored[score].take(rows)
    weights, counts = (np.ones(len(rows)) if given is None else given for given in (scored.weights, scored.counts))
    low, topics = scored.threshold is None and scored.low_is_favourable, []
    for own in sides:
        reference = own.codes[own.comparison.reference]
        codes = sorted(own.codes, key=lambda code: (code != reference, -own.groups.people[code]))
        if len(codes) > MOST_GROUPS:
            inputs.notes.note(f"Subgroups are sought for the {MOST_GROUPS} largest groups of {quoted(own.attribute)}.")
        codes = codes[:MOST_GROUPS]
        question = Question(favoured_values(scored), own.groups.members(rows, codes), weights, counts)
        topics.append(Topic(score, question, own.attribute, [own.groups.names[code] for code in codes], low))
    if scored.labels is not None and scored.kind != "decision" and (scored.classes is None or scored.kind != "amount"):
        labelled = np.ones(len(rows)) if scored.labelled is None else scored.labelled * 1.0
        misses = np.where(labelled, scored.outcome_rates - scored.scores, 0)
        topics.append(Topic(score, Question(misses, labelled[:, None], weights, counts)))
    elif scored.labels is not None:
        inputs.notes.note(f"{quoted(score)} is no prediction of the label's value, so its misses are not searched.")
    return topics
