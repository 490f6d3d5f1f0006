"""What a fit cost and gained, as sections."""

from fairctl.base.errors import counted, listed, quoted
from fairctl.metrics.kinds import EVEN_ODDS
from fairctl.metrics.outcome import End
from fairctl.models.engine.shapes import Shapes
from fairctl.models.engine.terms import Product
from fairctl.models.history import GroupChange, Measurements, ParityRecord, Run
from fairctl.render.layout import Section
from fairctl.render.text import change, number

NOTICEABLE = 0.02
"""A growth of the gap between groups that the summary points out."""


def trade_off_sections(trade_off: list[Measurements], chosen: float) -> list[Section]:
    if not trade_off:
        return []
    names = list(trade_off[0])
    rows = [
        [f"{line['strength']:g}" + " (chosen)" * (line["strength"] == chosen), *(number(line[n], 4) for n in names[1:])]
        for line in trade_off
    ]
    return [Section("The trade-off, with accuracy on held-back rows", names, rows)]


def remarks(shapes: Shapes, exposure: str | None, averaged: list[str], effective_rows: float | None) -> list[str]:
    lines = []
    if products := [term.name for term in shapes.terms if isinstance(term, Product)]:
        lines.append(f"Interactions, strongest first: {listed(products)}.")
    if exposure:
        lines.append(f"The score is a rate per unit of {quoted(exposure)}.")
    if averaged:
        lines.append(
            f"Both fits are discrimination-free: the effect of {listed(averaged)} was fitted, and then averaged out. "
            "Groups still differ as far as their other features do."
        )
    if effective_rows is not None:
        lines.append(f"Weighted toward the target: the effective sample size is {effective_rows:,.0f}.")
    return lines


def training_section(run: Run, kind: str, features: int, delta: float, evened: bool, lines: list[str]) -> Section:
    title = f"{kind}, trained on {counted(run.rows, 'row')} and {counted(features, 'feature')}"
    penalties = "this model" if evened else f"strength {run.strength:g}"
    section = _before_and_after(title, run, delta, ["in-sample", "no penalty", penalties])
    section.lines += lines
    return section


def tuning_section(run: Run, delta: float) -> Section:
    header = ["on these rows", "trained", f"strength {run.strength:g}"]
    section = _before_and_after(f"Fine-tuned on {counted(run.rows, 'row')}", run, delta, header)
    if (changed := run.after.get("decisions_changed")) is not None:
        section.lines.append(f"Decisions changed at threshold {EVEN_ODDS}: {changed:,.0f} ({changed / run.rows:.1%}).")
    if (move := run.after.get("mean_move")) is not None:
        section.lines.append(f"A score moved by {number(move, 4)} on average.")
    return section


def group_sections(run: Run, stages: list[str], favourable: End | None, parity: list[ParityRecord]) -> list[Section]:
    if not run.groups:
        return []
    section = Section("Between groups, on the same rows", ["", *stages, "change"])
    for one in run.groups:
        figures = [number(one.before, 4), number(one.after, 4), change(one.metric, one.before, one.after)]
        section.rows.append([f"{one.metric} ({one.attribute})", *figures])
    section.lines.append(_meaning(run.groups, favourable))
    section.lines += [
        f"{quoted(one.attribute)} keeps {one.reached:.0%} of its unfairness under {one.constraint}; "
        f"epsilon is {one.epsilon:g}."
        for one in parity
        if one.reached is not None
    ]
    if widened := [one.attribute for one in run.groups if _widened(one)]:
        section.lines.append(f"The penalty widened the gap for {listed(widened)}. train --epsilon narrows it.")
    return [section]


def _meaning(groups: list[GroupChange], favourable: End | None) -> str:
    ratios = [one.after for one in groups if one.metric == "impact_ratio"]
    end = f"{favourable} scores are favourable" if favourable else "it takes high as good: see --favourable"
    if not ratios:
        return f"percent_gap is the least favoured group's mean over the most favoured's, less 1, and {end}."
    if all(ratio is None for ratio in ratios):
        return f"There is no impact_ratio where {EVEN_ODDS} treats nearly all alike. Use audit --approve."
    return f"impact_ratio is at threshold {EVEN_ODDS}, and {end}."


def _widened(one: GroupChange) -> bool:
    even = {"impact_ratio": 1.0, "percent_gap": 0.0}.get(one.metric)
    if even is None or one.before is None or one.after is None:
        return False
    return abs(one.after - even) > abs(one.before - even) + NOTICEABLE


def _before_and_after(title: str, run: Run, delta: float, header: list[str]) -> Section:
    section = Section(title, [*header, "change"], of_metrics=True)
    for name, before in run.before.items():
        after = run.after.get(name)
        if name not in ("decisions_changed", "mean_move"):
            section.rows.append([name, number(before, 4), number(after, 4), change(name, before, after)])
    graph = "sampled pairs" if run.sampled else "every pair"
    section.lines = [f"Roughness is how much similar people's scores differ, from {graph} at delta {delta:g}."]
    if run.where:
        section.lines.append(f"Only rows with {listed(run.where)} were used.")
    return section
