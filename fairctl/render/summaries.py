"""What a fit or a repair cost and gained, as sections."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from fairctl.errors import counted
from fairctl.render.layout import Section
from fairctl.render.text import number

if TYPE_CHECKING:
    from fairctl.fitted.model import Model, Run
    from fairctl.results import Metric

MOST_GROUPS = 30


def training_sections(model: "Model") -> list[Section]:
    run, sections = model.training, []
    if model.trade_off:
        names = list(model.trade_off[0])
        rows = [
            [
                f"{line['strength']:g}" + " (chosen)" * (line["strength"] == run.strength),
                *(number(line[n], 4) for n in names[1:]),
            ]
            for line in model.trade_off
        ]
        sections.append(Section("The trade-off, with auc, log_loss and recall on held-back rows", names, rows))
    title = f"Trained on {counted(run.rows, 'row')} and {counted(len(model.encoding.features), 'feature')}"
    section = _before_and_after(title, run, model, ["in-sample", "no penalty", f"strength {run.strength:g}"])
    if model.effective_rows is not None:
        section.lines.append(f"Weighted toward the target: the effective sample size is {model.effective_rows:,.0f}.")
    return [*sections, section]


def tuning_sections(model: "Model") -> list[Section]:
    run = model.tuning
    assert run is not None
    section = _before_and_after(
        f"Fine-tuned on {counted(run.rows, 'row')}",
        run,
        model,
        ["on these rows", "trained", f"strength {run.strength:g}"],
    )
    changed = int(run.after.get("decisions_changed") or 0)
    section.lines.append(f"Decisions changed at threshold 0.5: {changed:,} ({changed / run.rows:.1%}).")
    return [section]


def _before_and_after(title: str, run: "Run", model: "Model", header: list[str]) -> Section:
    section = Section(title, [*header, "change"], of_metrics=True)
    for name, before in run.before.items():
        after = run.after.get(name)
        if name != "decisions_changed":
            section.rows.append([name, number(before, 4), number(after, 4), _change(name, before, after)])
    graph = "sampled pairs" if run.sampled else "every pair"
    section.lines = [f"Roughness is how much similar people's scores differ, from {graph} at delta {model.delta:g}."]
    return section


def _change(name: str, before: float | None, after: float | None) -> str:
    if before is None or after is None:
        return ""
    if name == "roughness":
        return f"{after / before - 1:+.0%}" if before else ""
    change = after - before if abs(after - before) > 1e-9 * abs(before) else 0.0
    return ("+" if change > 0 else "") + number(change, 4, before)


def repair_sections(summary: Sequence["Metric"], *, in_sample: bool) -> list[Section]:
    if not summary:
        return []
    stages = sorted(dict.fromkeys(metric.score for metric in summary), key=lambda stage: stage == "after")
    values = {(m.metric, m.attribute, m.group, m.score): m.value for m in summary}
    places = list(dict.fromkeys(key[:3] for key in values))
    scope = "in-sample: these rows were used in the fit" if in_sample else "with a map fitted earlier or on other rows"
    overall = Section(f"Repair ({scope})", ["", *stages, "change"])
    groups = Section("How far each group moved", ["", *(s for s in stages if s in ("before", "after")), "change"])
    for name, attribute, group in sorted(places, key=lambda place: (place[0] != "w1", place[0])):
        section = overall if group is None else groups
        own = {stage: values.get((name, attribute, group, stage)) for stage in section.header[1:-1]}
        detail = attribute if group is None else group if "=" in group and name != "mean" else f"{attribute}={group}"
        cells = ["" if value is None else number(value, 4, own.get("before") or 0) for value in own.values()]
        section.rows.append([f"{name} {detail or ''}".strip(), *cells, _change(name, own.get("before"), own["after"])])
    if len(groups.rows) > MOST_GROUPS:
        groups.lines = [f"And {len(groups.rows) - MOST_GROUPS:,} more. `fairctl audit` shows every group."]
        del groups.rows[MOST_GROUPS:]
    if sampled := [metric for metric in summary if metric.sampled]:
        names = ", ".join(dict.fromkeys(m.metric if m.group is None else "groups" for m in sampled))
        overall.lines = [f"From a sample, so with some noise: {names}."]
    return [section.without_empty_columns() for section in (overall, groups) if section.rows]
