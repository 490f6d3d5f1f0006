"""Smoothing any model's scores over similar rows."""

import numpy as np

from fairctl.base.errors import require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.models.engine.laplacian import neighbourhood
from fairctl.repairs.settings import MitigateSettings
from fairctl.repairs.smooth.smoothing import smoothed
from fairctl.repairs.summary import AFTER, BEFORE, Sample
from fairctl.results.rows import Rows, with_columns
from fairctl.similarity.bandwidth import automatic_delta
from fairctl.similarity.points import Points
from fairctl.tables.columns.feature_rows import (
    chosen_features,
    feature_hints,
    model_outputs,
    similarity_encoding,
    weights_or_ones,
)
from fairctl.tables.columns.features import take_rows
from fairctl.tables.columns.groups import parse_attributes
from fairctl.tables.columns.numbers import numbers
from fairctl.tables.io.source import Data, open_table


def smooth(data: Data, settings: MitigateSettings, runner: Runner) -> Rows:
    require(settings.features, "--method smooth needs --features: the columns that say who is similar, or `all`.")
    notes, column, seed = Notes(), settings.score, settings.seed
    table = open_table(data, [column, *feature_hints(settings)], notes)
    scores, weights, sample = (numbers(table, column), weights_or_ones(table, settings.weight), Sample(table, settings))
    roles = [column, settings.label, settings.weight, settings.id, *model_outputs(table)]
    columns = chosen_features(table, settings, roles, parse_attributes(settings.sensitive), notes)
    encoding = similarity_encoding(columns, notes, weights)
    matrix = encoding.matrix(columns, runner)
    # A row of weight 0 should pull no one, and still get a result.
    weights = np.maximum(weights, 1e-9 * weights.mean())
    points = Points.merge(matrix, weights, coded=encoding.coded)
    delta = settings.fixed_delta or automatic_delta(points.coordinates, np.random.default_rng(seed), coded=points.coded)
    strength = settings.strength
    fair = smoothed(scores, points, delta, strength, runner, exact=settings.exact, seed=seed)

    summary = []
    if sample.wanted:
        rows = sample.rows[np.sort(np.random.default_rng(seed).permutation(len(sample.rows))[:50_000])]
        graph = neighbourhood(
            encoding, take_rows(columns, rows), weights[rows], runner, delta=delta, exact=False, seed=seed + 1
        ).graph
        for stage, values in ((BEFORE, scores), (AFTER, fair)):
            summary += sample.metric(stage, "roughness", graph.roughness(values[rows]))
            summary[-1].sampled, summary[-1].rows = graph.sampled or len(rows) < table.rows, len(rows)
            summary += sample.metric(stage, "mean", float(np.average(values[sample.rows], weights=sample.weights)))
            summary += sample.performance(stage, values[sample.rows])
    name = settings.new_name("fair_score")
    result = with_columns(table, [name], lambda batch: [fair[batch.first_row :][: batch.rows]], settings, runner)
    return Rows(result, notes, summary=summary, in_sample=True)
