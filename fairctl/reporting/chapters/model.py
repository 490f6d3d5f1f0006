"""The chapter of a report on a fairctl model."""

from dataclasses import replace

import numpy as np

from fairctl.base.arrays import Floats
from fairctl.metrics.outcome import Outcome
from fairctl.models.engine.terms import Curve, Line, Product, Steps
from fairctl.models.history import Measurements
from fairctl.models.model import Model
from fairctl.reporting.charts import Chart, Lines, Shape
from fairctl.reporting.contents import Part

MOST_FEATURES = 24
MOST_PRODUCTS = 4
MOST_LEVELS = 12
_AXES = {"logit": "effect on the log-odds", "log": "factor on the score", "identity": "effect on the score"}


def model_part(model: Model, outcome: Outcome) -> Part:
    part = Part("The model")
    combined = "multiply" if model.family.link_name == "log" else "add up"
    part.intro = f"Each chart shows one feature's effect, with all else held fixed. A person's effects {combined}."
    part.tables, part.in_sample = model.sections(), ["the model's training figures"]
    effects = {
        term.name: _effects(model, term, span)
        for term, span in zip(model.shapes.terms, model.shapes.spans, strict=True)
    }
    features = sorted(model.shapes.features, key=lambda term: -np.ptp(effects[term.name]))
    shown = np.concatenate([effects[term.name] for term in features])
    span = float(shown.min()), float(shown.max())
    for place, term in enumerate(features[:MOST_FEATURES], 1):
        caption, drawing = _shape(model, term, effects[term.name])
        part.charts.append(Chart(f"shape-{place}", term.name, caption, replace(drawing, span=span, sign=outcome.sign)))
    products = [term for term in model.shapes.terms if isinstance(term, Product)]
    for place, product in enumerate(products[:MOST_PRODUCTS], 1):
        part.charts.append(_product_chart(model, place, product, effects[product.name]))
    if rest := len(features[MOST_FEATURES:]) + len(products[MOST_PRODUCTS:]):
        part.left_out.append(f"The {rest:,} weakest terms are not drawn. train --table lists every term.")
    part.charts += _history_charts(model)
    return part


def _effects(model: Model, term: Line | Curve | Steps | Product, span: slice) -> Floats:
    effects = term.effects(model.coefficients[span])
    return np.exp(effects) if model.family.link_name == "log" else effects


def _no_effect(model: Model) -> float:
    return 1.0 if model.family.link_name == "log" else 0.0


def _shape(model: Model, term: Line | Curve | Steps, effects: Floats) -> tuple[str, Shape]:
    """A caption, and what is drawn."""
    level = _no_effect(model)
    x: Floats | list[str]
    if isinstance(term, Steps):
        count = len(term.levels) + term.pooled
        order = np.argsort(-effects[:count], kind="stable")
        caption = "One bar for each level."
        if count > MOST_LEVELS:
            order = np.append(order[: MOST_LEVELS // 2], order[-MOST_LEVELS // 2 :])
            caption = f"The {MOST_LEVELS // 2} highest and lowest of {count:,} levels."
        x, drawn = [str(term.cells[cell]) for cell in order], effects[order]
    else:
        x, drawn = np.array(term.cells[:-1]), effects[:-1]
        caption = "Flat beyond both ends."
        if isinstance(term, Line):
            x = np.linspace(term.low, term.high, 20)
            drawn = np.geomspace(drawn[0], drawn[1], len(x)) if level else np.linspace(drawn[0], drawn[1], len(x))
            caption = "Over the training range. It goes on beyond both ends."
        if term.indicator:
            caption += f" A missing value has {effects[-1]:.3g}."
    return caption, Shape(x, drawn, term.name, _AXES[model.family.link_name], level)


def _product_chart(model: Model, place: int, term: Product, effects: Floats) -> Chart:
    across, series = _seen_cells(term.first), _seen_cells(term.second)
    steps = np.arange(len(across), dtype=float)
    lines = {f"{term.second.column} {cell}": (steps, effects[: len(across), k]) for k, cell in enumerate(series)}
    axis = _AXES[model.family.link_name]
    drawing = Lines({"": lines}, term.first.column, axis, level=_no_effect(model), markers=True, x_labels=across)
    return Chart(f"product-{place}", term.name, "What the two do together, beyond each one's own effect.", drawing)


def _seen_cells(term: Curve | Steps) -> list[str]:
    """Without the last, for missing values or other levels, if training had none."""
    names = [cell if isinstance(cell, str) else f"{cell:.4g}" for cell in term.cells]
    return names if (term.pooled if isinstance(term, Steps) else term.indicator) else names[:-1]


def _history_charts(model: Model) -> list[Chart]:
    charts, step = [], "epoch" if model.paper else "step"
    for name, run in (("Training", model.training), ("Fine-tuning", model.tuning)):
        if run and run.history[1:]:
            caption = (
                f"The objective at each step. It {'settled' if run.converged else 'was still moving at the last'}."
            )
            charts.append(
                Chart(name.lower(), f"{name} history", caption, _curves(run.history, {"": "loss"}, step, "loss"))
            )
    if model.paper and model.training.history[1:]:
        names = {name: name for name in model.training.history[0] if name != "loss"}
        caption = "Error rates, fairness gain and its gain over no penalty, on the training rows."
        drawing = _curves(model.training.history, names, step, "share")
        charts.append(Chart("epochs", "The paper's per-epoch curves", caption, drawing))
    return charts


def _curves(history: list[Measurements], names: dict[str, str], x_axis: str, y_axis: str) -> Lines:
    steps = np.arange(len(history), dtype=float)
    series = {
        label: (steps, np.array([line.get(name) for line in history], dtype=float)) for label, name in names.items()
    }
    return Lines({"": series}, x_axis, y_axis)
