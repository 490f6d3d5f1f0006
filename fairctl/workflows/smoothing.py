"""Smoothing any model's scores over similar rows."""

import numpy as np

from fairctl.errors import require
from fairctl.individual.bandwidth import automatic_delta
from fairctl.individual.fitting import neighbourhood
from fairctl.individual.points import Points
from fairctl.individual.smoothing import smoothed
from fairctl.notes import Notes
from fairctl.runner import Runner
from fairctl.tables.groups import parse_attributes
from fairctl.tables.numbers import numbers
from fairctl.tables.source import Data, open_table
from fairctl.workflows.mitigate_options import MitigateOptions
from fairctl.workflows.options import given
from fairctl.workflows.people import chosen_features, feature_hints, model_outputs, similarity_encoding, weights_or_ones
from fairctl.workflows.repair_summary import AFTER, BEFORE, Sample
from fairctl.workflows.rows import Rows, with_columns

STRENGTH = 0.5


def smooth(data: Data, options: MitigateOptions, runner: Runner) -> Rows:
    require(options.get("features"), "--method smooth needs --features: the columns that say who is similar, or `all`.")
    notes, column, seed = Notes(), options.get("score") or "score", options.get("seed") or 0
    table = open_table(data, [column, *feature_hints(options)], notes)
    scores, weights, sample = (
        numbers(table, column),
        weights_or_ones(table, options.get("weight")),
        Sample(table, options),
    )
    roles = [column, options.get("label"), options.get("weight"), options.get("id"), *model_outputs(table)]
    columns = chosen_features(table, options, roles, parse_attributes(options.get("sensitive")), notes)
    encoding = similarity_encoding(columns, notes)
    matrix = encoding.matrix(columns, runner)
    # A row of weight 0 should pull no one, and still get a result.
    weights = np.maximum(weights, 1e-9 * weights.mean())
    points = Points.merge(matrix, weights)
    delta = options.get("delta") or automatic_delta(points.coordinates, np.random.default_rng(seed))
    strength = given(options.get("strength"), STRENGTH)
    fair = smoothed(scores, points, delta, strength, runner, exact=bool(options.get("exact")), seed=seed)

    summary = []
    if sample.wanted:
        rows = sample.rows[np.sort(np.random.default_rng(seed).permutation(len(sample.rows))[:50_000])]
        graph = neighbourhood(
            matrix[rows], weights[rows], runner, distance_width=encoding.width, delta=delta, exact=False, seed=seed + 1
        ).graph
        for stage, values in ((BEFORE, scores), (AFTER, fair)):
            summary += sample.metric(stage, "roughness", graph.roughness(values[rows]))
            summary[-1].sampled, summary[-1].rows = graph.sampled or len(rows) < table.rows, len(rows)
            summary += sample.metric(stage, "mean", float(np.average(values[sample.rows], weights=sample.weights)))
            summary += sample.performance(stage, values[sample.rows])
    name = given(options.get("name"), "fair_score")
    result = with_columns(table, [name], lambda batch: [fair[batch.first_row :][: batch.rows]], options, runner)
    return Rows(result, notes, summary=summary, in_sample=True)
