"""What a fit cost and gained, as sections."""

from fairctl.base.errors import counted
from fairctl.models.history import Measurements, Run
from fairctl.render.layout import Section
from fairctl.render.text import change, number


def training_sections(
    run: Run, features: int, delta: float, trade_off: list[Measurements], effective_rows: float | None
) -> list[Section]:
    sections = []
    if trade_off:
        names = list(trade_off[0])
        rows = [
            [
                f"{line['strength']:g}" + " (chosen)" * (line["strength"] == run.strength),
                *(number(line[n], 4) for n in names[1:]),
            ]
            for line in trade_off
        ]
        sections.append(Section("The trade-off, with auc, log_loss and recall on held-back rows", names, rows))
    title = f"Trained on {counted(run.rows, 'row')} and {counted(features, 'feature')}"
    section = _before_and_after(title, run, delta, ["in-sample", "no penalty", f"strength {run.strength:g}"])
    if effective_rows is not None:
        section.lines.append(f"Weighted toward the target: the effective sample size is {effective_rows:,.0f}.")
    return [*sections, section]


def tuning_sections(run: Run, delta: float) -> list[Section]:
    section = _before_and_after(
        f"Fine-tuned on {counted(run.rows, 'row')}",
        run,
        delta,
        ["on these rows", "trained", f"strength {run.strength:g}"],
    )
    changed = int(run.after.get("decisions_changed") or 0)
    section.lines.append(f"Decisions changed at threshold 0.5: {changed:,} ({changed / run.rows:.1%}).")
    return [section]


def _before_and_after(title: str, run: Run, delta: float, header: list[str]) -> Section:
    section = Section(title, [*header, "change"], of_metrics=True)
    for name, before in run.before.items():
        after = run.after.get(name)
        if name != "decisions_changed":
            section.rows.append([name, number(before, 4), number(after, 4), change(name, before, after)])
    graph = "sampled pairs" if run.sampled else "every pair"
    section.lines = [f"Roughness is how much similar people's scores differ, from {graph} at delta {delta:g}."]
    return section
