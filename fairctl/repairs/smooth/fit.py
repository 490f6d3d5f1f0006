"""Smoothing a table's scores over similar rows."""

from collections.abc import Callable

import numpy as np

from fairctl.base.arrays import Floats, Ints, sample_rows
from fairctl.base.errors import counted, require
from fairctl.base.notes import Notes
from fairctl.base.runner import Runner
from fairctl.metrics.scored import Scored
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
from fairctl.tables.columns.feature_rows import chosen_features, feature_hints
from fairctl.tables.columns.features import Columns, take_rows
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

    features = _features(table, scored, settings, notes)
    points, places = _placed(features, weights, runner, notes)
    # At a million rows the columns take hundreds of megabytes, which the blocks and the writer can use again.
    del features
    whole.release()
    delta = settings.fixed_delta or automatic_delta(points.coordinates, np.random.default_rng(seed), coded=points.coded)

    values = np.empty(len(scores))
    values[members] = smoothed(
        scores[members], points, delta, settings.smoothing, runner, exact=settings.exact, seed=seed
    )
    if places is not None:
        nearby = nearby_means(places, points, values[members], delta, runner, seed)
        values[followers] = followed(scores[followers], nearby, settings.smoothing)
        notes.note(
            f"{counted(len(followers), 'row')} with no part in the fit: drawn toward the others, pulling no one."
        )
    return Smoothed(
        score=whole.resolve(settings.score),
        attributes=attributes,
        scores=scores,
        values=values,
        probabilities=scored.kind == "probability",
        measuring_graph=_measuring_graph(members, points, delta, runner, seed),
    )


def _features(table: Table, scored: Scored, settings: MitigateSettings, notes: Notes) -> Columns:
    """Of all the rows, with those that --where leaves out."""
    whole = table.whole

    def meant(found: Columns) -> Columns:
        seen = found if table is whole else take_rows(found, np.flatnonzero(table.includes(whole)))
        return without_columns(found, dict(unmeant_features(seen, scored)), notes)

    roles = [settings.score, settings.label, *settings.weight_columns, settings.id and whole.resolve(settings.id)]
    return chosen_features(whole, settings, roles, parse_attributes(settings.sensitive), notes, screen=meant)


def _placed(features: Columns, weights: Floats, runner: Runner, notes: Notes) -> tuple[Points, Floats | None]:
    """The rows that have weight as points, and the coordinates of any others."""
    members, followers = np.flatnonzero(weights), np.flatnonzero(weights == 0)
    own = take_rows(features, members) if len(followers) else features
    encoding = Encoding.learn(own, notes, weights[members], runner)
    points = Points.merge(encoding.matrix(own, runner), weights[members], coded=encoding.coded)
    return points, encoding.matrix(take_rows(features, followers), runner) if len(followers) else None


def _measuring_graph(
    members: Ints, points: Points, delta: float, runner: Runner, seed: int
) -> Callable[[], tuple[Ints, Graph]]:
    """It keeps only a sample of the points, so that the rest are freed."""
    rng = np.random.default_rng(seed + 1)
    rows = sample_rows(len(members), MEASURED_ROWS, rng)
    coordinates, weights, coded = points.coordinates[points.of_row[rows]], points.row_weights[rows], points.coded

    def built() -> tuple[Ints, Graph]:
        graph = similarity_graph(Points.merge(coordinates, weights, coded=coded), delta, runner, rng)
        graph.sampled |= len(rows) < len(members)
        return members[rows], graph

    return built
