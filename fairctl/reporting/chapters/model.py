"""The chapter of a report on a fairctl model."""

import numpy as np

from fairctl.models.history import Measurements
from fairctl.models.model import Model
from fairctl.reporting.charts import Chart, Dots, Lines, Part
from fairctl.stats.estimate import Estimate

MOST_TERMS = 12


def model_part(model: Model | None) -> Part:
    part = Part("The model")
    if model is None:
        part.left_out.append("Coefficients and training history need --model.")
        return part
    part.tables = model.sections()
    largest = np.argsort(-np.abs(model.coefficients[1:]), kind="stable")[:MOST_TERMS]
    thetas = {"this model": model.coefficients, "no penalty": model.baseline}
    drawing = Dots(
        [model.encoding.labels[term] for term in largest],
        {name: [Estimate(value=theta[1 + term]) for term in largest] for name, theta in thetas.items()},
        "effect on the log-odds",
        {"": 0.0},
    )
    caption = (
        f"The {len(largest)} largest of {model.encoding.width}. A number's effect is over its whole training range."
    )
    part.charts.append(Chart("coefficients", "What drives the score", caption, drawing))
    step = "epoch" if model.paper else "step"
    for name, run in (("Training", model.training), ("Fine-tuning", model.tuning)):
        if run and run.history[1:]:
            caption = "The objective at each step. It " + (
                "settled." if run.converged else "was still moving at the last."
            )
            part.charts.append(
                Chart(name.lower(), f"{name} history", caption, _curves(run.history, {"": "loss"}, step, "loss"))
            )
    if model.paper and model.training.history[1:]:
        names = {name: name for name in model.training.history[0] if name != "loss"}
        caption = "Error rates, fairness gain and its gain over no penalty, on the training rows."
        part.charts.append(
            Chart(
                "epochs", "The paper's per-epoch curves", caption, _curves(model.training.history, names, step, "share")
            )
        )
    return part


def _curves(history: list[Measurements], names: dict[str, str], x_axis: str, y_axis: str) -> Lines:
    steps = np.arange(len(history), dtype=float)
    series = {
        label: (steps, np.array([line.get(name) for line in history], dtype=float)) for label, name in names.items()
    }
    return Lines({"": series}, x_axis, y_axis)
