"""fairctl places the marks on a figure's axes itself, so each is checked against where matplotlib drew the data."""

import numpy as np
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure

from fairctl.reporting import figures
from fairctl.reporting.charts import Bars, Chart, HeatMap, Lines

LONG = "Native Hawaiian or Other Pacific Islander, alone"


@pytest.fixture
def drawn(monkeypatch):
    """A drawing's panel, and the box of each text around it."""

    def drawn(drawing):
        figure = Figure()
        monkeypatch.setattr(figures, "Figure", lambda: figure)
        figures.draw(Chart("name", "A title", "", drawing), "svg", titled=True)
        renderer = FigureCanvasAgg(figure).get_renderer()
        boxes = {text.get_text(): text.get_window_extent(renderer) for text in figure.texts}
        assert all(figure.bbox.contains(*corner) for box in boxes.values() for corner in box.corners())
        return figure.axes[0], boxes

    return drawn


def middle(box):
    return box.corners().mean(axis=0)


def test_numbers_stand_at_their_values(drawn):
    axes, boxes = drawn(Lines({"": {"a": (np.array([2e4, 9e4]), np.array([-0.03, 0.21]))}}, "pay", "gap", percent=True))
    x, y = axes.transData.transform((4e4, 0.1))
    assert (middle(boxes["40k"])[0], middle(boxes["10%"])[1]) == pytest.approx((x, y), abs=3)


def test_names_stand_beside_their_bars(drawn):
    axes, boxes = drawn(Bars(["first", LONG, "last"], [1, -2, 3], "part"))
    names = [box for text, box in boxes.items() if text.startswith(("first", "Native", "last"))]
    for name, bar in zip(names, axes.patches, strict=True):
        assert middle(name)[1] == pytest.approx(middle(bar.get_window_extent())[1], abs=8) and name.x1 < axes.bbox.x0


def test_a_heat_maps_names_meet_at_their_cell(drawn):
    texts = [["a", "b"], ["c", "d"]]
    axes, boxes = drawn(HeatMap(["north", "south"], [LONG, "other"], np.arange(4.0).reshape(2, 2), texts))
    cell = axes.transData.transform(next(text for text in axes.texts if text.get_text() == "d").get_position())
    assert (middle(boxes["other"])[0], middle(boxes["south"])[1]) == pytest.approx(tuple(cell), abs=3)
