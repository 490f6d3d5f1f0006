"""Smoothing a table's scores over similar rows."""

import numpy as np

from fairctl.base.arrays import Ints, sample_rows
from fairctl.base.errors import counted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.repairs.adjust.unmeant import unmeant_features
from fairctl.repairs.reading import read_scores, scored_rows
from fairctl.repairs.settings import MitigateSettings
from fairctl.repairs.smooth.fitted import Smoothed
from fairctl.repairs.smooth.following import followed, nearby_means
from fairctl.repairs.smooth.smoothing import smoothed
from fairctl.similarity.bandwidth import automatic_delta
from fairctl.similarity.graph import Graph, similarity_graph
from fairctl.similarity.points import Points
from fairctl.tables.columns.encoding import Encoding
from fairctl.tables.columns.feature_rows import chosen_features, feature_hints, lists_features
from fairctl.tables.columns.features import take_rows
from fairctl.tables.columns.groups import parse_attributes
from fairctl.tables.columns.lookalikes import without_columns
from fairctl.tables.columns.weights import read_weights
from fairctl.tables.table import Table

MEASURED_ROWS = 50_000


def columns(settings: MitigateSettings) -> list[str | None]:
    named = [attribute.column for attribute in parse_attributes(settings.sensitive)]
    return [settings.score, *feature_hints(settings), *named]


def fit(table: Table, settings: MitigateSettings, runner: Runner, notes: Notes) -> Smoothed:
    """Rows that --where leaves out, or that have no weight, pull no one. They follow the others afterwards."""
    require(settings.features, "--method smooth needs --features: the columns that say who is similar, or `all`.")
    whole, attributes, seed = table.whole, parse_attributes(settings.sensitive), settings.seed
    if not attributes:
        settings.refuse("needs --sensitive", "unknown")
    for attribute in attributes:
        # Only the summary uses the groups, and it reads them as the fit did.
        attribute.read(table)
    scores, chosen = read_scores(whole, settings), table.includes(whole)
    scored = scored_rows(table, scores[chosen], read_weights(table, settings), settings, allow_blank=True)
    weights = chosen * 1.0
    if scored.weights is not None:
        weights[chosen] = scored.weights
    members, followers = np.flatnonzero(weights), np.flatnonzero(weights == 0)

    roles = [settings.score, settings.label, *settings.weight_columns, settings.id and whole.resolve(settings.id)]
    features = chosen_features(whole, settings, roles, attributes, notes)
    if not lists_features(whole, settings):
        seen = features if chosen.all() else take_rows(features, np.flatnonzero(chosen))
        features = without_columns(features, dict(unmeant_features(seen, scored)), notes)
    own = take_rows(features, members) if len(followers) else features
    encoding = Encoding.learn(own, notes, weights[members])
    points = Points.merge(encoding.matrix(own, runner), weights[members], coded=encoding.coded)
    delta = settings.fixed_delta or automatic_delta(points.coordinates, np.random.default_rng(seed), coded=points.coded)

    values = np.empty(len(scores))
    values[members] = smoothed(
        scores[members], points, delta, settings.smoothing, runner, exact=settings.exact, seed=seed
    )
    if len(followers):
        places = encoding.matrix(take_rows(features, followers), runner)
        nearby = nearby_means(places, points, values[members], delta, runner, seed)
        values[followers] = followed(scores[followers], nearby, settings.smoothing)
        notes.note(
            f"{counted(len(followers), 'row')} with no part in the fit: drawn toward the others, pulling no one."
        )

    def measuring_graph() -> tuple[Ints, Graph]:
        rng = np.random.default_rng(seed + 1)
        rows = sample_rows(len(members), MEASURED_ROWS, rng)
        some = Points.merge(points.coordinates[points.of_row[rows]], points.row_weights[rows], coded=points.coded)
        graph = similarity_graph(some, delta, runner, rng)
        graph.sampled |= len(rows) < len(members)
        return members[rows], graph

    return Smoothed(
        score=whole.resolve(settings.score),
        attributes=attributes,
        scores=scores,
        values=values,
        probabilities=scored.kind == "probability",
        measuring_graph=measuring_graph,
    )
