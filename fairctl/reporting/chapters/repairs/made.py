"""What the user's own repair did: any kind, of any model, from its file or from the two columns alone."""

from collections.abc import Sequence

from fairctl.auditing.result import Audit
from fairctl.base.errors import counted, listed
from fairctl.metrics.record import Metric
from fairctl.metrics.scored import Scored
from fairctl.render.text import number
from fairctl.repairs.effects.figures import decision_figures, score_figures, stratum_figures
from fairctl.repairs.effects.layout import figure_sections
from fairctl.repairs.effects.sample import AFTER, BEFORE
from fairctl.repairs.effects.summary import cap_lines, largest_strata, stages_of
from fairctl.repairs.repair import Repair, SavedRepair
from fairctl.reporting.chapters.repairs.effects import (
    FIGURES,
    STUDY_ROWS,
    UNFAIRNESS,
    changes_of,
    repair_sentence,
    sample_of,
    score_charts,
    winners_chart,
)
from fairctl.reporting.charts import Chart, Waterfall
from fairctl.reporting.contents import Examined, Part
from fairctl.tables.table import name_key

TITLE = "What the repair did"
_METHODS = {
    "transport": "It moves scores towards one distribution for all groups, and keeps the order of people within each "
    "combination of groups. People of one group who differ in another attribute can change places.",
    "thresholds": "It gives each group a threshold of its own.",
    "adjust": "It corrects each score from the person's other features.",
}


def made_part(examined: Examined) -> Part | None:
    inputs, names = examined.inputs, list(examined.inputs.scored)
    if len(names) < 2 or not (inputs.repair or name_key(names[-1]).startswith("fair_")):
        return None
    before, after = inputs.scored[names[0]], inputs.scored[names[-1]]
    sample, moved = sample_of(examined, before, after.scores), after.kind != "decision"
    repair = _applicable(examined, names[0])
    if repair and repair.cap:
        sample.uncapped = repair.repaired(sample.table).uncapped
    earlier = None if after.threshold is None else _cut_off_before(examined, before, after, names[0])
    ends = {BEFORE: (sample.before, earlier), AFTER: (sample.after, after.threshold)}
    selected = {stage: scores >= cut_off for stage, (scores, cut_off) in ends.items() if cut_off is not None}
    stages = stages_of(repair, sample) if repair else {}
    metrics = (score_figures(sample, stages) if moved else []) + decision_figures(sample, selected)
    metrics += stratum_figures(sample, largest_strata(repair, sample)) if repair and moved else []
    changes = changes_of(
        examined, sample, (selected[BEFORE], selected[AFTER]) if BEFORE in selected else None, moved=moved
    )

    part = Part(TITLE, _intro(inputs.repair, names[0], names[-1]), winners_chart("winners", changes, names[0]))
    # The rest of the page measures the scores at their own cut-off, so another one must be named.
    other_cut_off = earlier is not None and earlier != before.threshold
    opening = f"Against one cut-off of {earlier:.6g} for everyone, the repair" if other_cut_off else "The repair"
    part.sentences = [repair_sentence(f"{opening} takes", _clauses(metrics, examined.audit), changes)]
    part.tables = figure_sections([metric for metric in metrics if metric.group is None], "Before and after")
    if other_cut_off:
        part.tables[0].lines.append(f"Before is one cut-off for everyone, {earlier:.6g}.")
    part.tables += changes.sections()
    if repair:
        part.tables[0].lines += cap_lines(repair, sample)
        part.tables += repair.findings(sample).sections
    if moved:
        steps = {BEFORE: sample.before, **stages, AFTER: sample.after}
        part.charts += _waterfall(repair, metrics, list(steps)) if repair else []
        part.charts += score_charts(examined, sample, steps, names[0], "made-")
    if before.labels is None:
        part.left_out.append("The repair's cost in accuracy needs --label.")
    if BEFORE not in selected:
        part.left_out.append("The decisions that the repair changed need --threshold or --approve.")
    if inputs.repair is None:
        part.left_out.append(
            "What kind of repair it was, and how it treats equal scores, need its file in --transport."
        )
    part.sampled = [f"the repair's effects, on {STUDY_ROWS:,} rows"] if sample.partial else []
    return part


def _applicable(examined: Examined, score: str) -> Repair | None:
    """The saved repair, if the table has all that it reads."""
    repair, table = examined.inputs.repair, examined.inputs.table
    if repair is None or not table.has(score):
        return None
    repair = repair.with_options({"score": score})
    return repair if all(map(table.has, repair.columns())) else None


def _cut_off_before(examined: Examined, before: Scored, after: Scored, score: str) -> float | None:
    """The threshold that gives the decisions with which the repair's are compared."""
    repair = examined.inputs.repair
    if examined.inputs.columns[score].cut_off in (None, "assumed"):
        if after.kind != "decision":
            return after.threshold
        if repair and repair.cut_off_before() is not None:
            return repair.cut_off_before()
    return before.threshold


def _intro(repair: SavedRepair | None, before: str, after: str) -> str:
    sentences = [f"This compares {after} with {before}, row by row."]
    if repair:
        fitted = f"The repair was fitted on {counted(repair.rows, 'row')}, with --method {repair.METHOD}."
        sentences += [fitted, _METHODS[repair.METHOD]]
        if within := repair.stratified_by():
            sentences.append(f"It works within each value of {listed(column.column for column in within)}.")
        sentences.append(
            "It must read each person's sensitive attributes, which some law forbids."
            if repair.READS_GROUPS
            else "It reads no sensitive attribute when it scores."
        )
    return " ".join([*sentences, "If it was fitted on these rows, new rows will keep more unfairness than is shown."])


def _clauses(metrics: Sequence[Metric], audit: Audit) -> list[str]:
    whole = [metric for metric in metrics if metric.group is None and metric.segment is None]
    after = {(metric.metric, metric.attribute): metric.value for metric in whole if metric.score == AFTER}

    def scope(attribute: str | None) -> str:
        # These figures take no account of --reference and --min-share, as the rest of the page does.
        differs = attribute in audit.left_out or attribute in audit.references
        return "" if attribute is None else f" for {attribute}" + (", among all its groups," if differs else "")

    def moves(name: str, words: str) -> list[str]:
        return [
            f"{words}{scope(start.attribute)} from {number(start.value)} to {number(end, beside=start.value)}"
            for start in whole
            if (start.metric, start.score) == (name, BEFORE)
            and start.value is not None
            and (end := after.get((name, start.attribute))) is not None
        ]

    fairness = moves("impact_ratio", "the impact ratio") or moves("w1", "unfairness (w1)")
    price = next(filter(None, (moves(name, words) for name, words in FIGURES.items())), [])
    return [*fairness[:2], *price]


def _waterfall(repair: Repair, metrics: Sequence[Metric], stages: Sequence[str]) -> list[Chart]:
    distances = [metric for metric in metrics if metric.metric == "w1" and metric.segment is None]
    steps = [*(repair.stage_columns or ["the repair"]), *(["the cap"] if repair.cap else [])]
    if not distances or len(steps) < 2:
        return []
    totals = [sum(metric.value or 0.0 for metric in distances if metric.score == stage) for stage in stages]
    caption = "Correcting one attribute can also help or harm another." + " A cap gives some back." * bool(repair.cap)
    return [Chart("waterfall-made", "Unfairness removed by each step", caption, Waterfall(steps, totals, UNFAIRNESS))]
