"""A comparison as sections and sentences."""

from fairctl.base.errors import counted
from fairctl.comparing.findings import ComparisonFindings
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.text import number, p_value, with_interval


def comparison_sections(result: ComparisonFindings) -> list[Section]:
    design = "scored on the target rows" if result.folds == 1 else f"mean ± deviation over {result.folds} folds"
    method = "the paper's procedure" if result.paper else "the default method"
    title = f"{result.input}: {counted(result.rows, 'row')}, {method} at strength {result.strength:g}, {design}"
    places = dict.fromkeys((m.metric, m.attribute) for m in reversed(result.metrics))
    tests = {
        (t.metric, t.attribute, *(t.methods if t.test == "tukey" else [])): p_value(t.p_value) for t in result.tests
    }
    pairs = list(dict.fromkeys(tuple(t.methods) for t in result.tests if t.test == "tukey"))
    means = Section(title, ["", *result.scores], of_metrics=True)
    differences = Section(
        "Do the methods differ? p-values, by ANOVA and by Tukey's HSD for each pair",
        ["", "ANOVA", *map("/".join, pairs)],
    )
    for name, attribute in reversed(places):
        label = name if attribute is None else f"{name} ({attribute})"
        means.rows.append([label, *(_cell(result.get(name, attribute, score=score)) for score in result.scores)])
        if (name, attribute) in tests:
            differences.rows.append(
                [label, tests[name, attribute], *(tests.get((name, attribute, *pair), "") for pair in pairs)]
            )
    means.lines = list(dict.fromkeys(f"{metric.metric}: {metric.note}." for metric in result.metrics if metric.note))
    differences.lines = ["Folds share training rows, so these tests are a guide and not exact."]
    return [section for section in (means, differences) if section.rows]


def _cell(metric: Metric | None) -> str:
    if metric is None or metric.deviation is None:
        return with_interval(metric)
    return f"{number(metric.value)} ±{metric.deviation:.3f}"


def comparison_sentences(result: ComparisonFindings) -> list[str]:
    sentences = []
    for name, words in (
        ("auc", "Ranking accuracy (AUC; higher is better)"),
        ("roughness", "Roughness (how much similar people's scores differ; lower is better)"),
    ):
        values = ", ".join(f"{number(result.value(name, score=score))} for {score}" for score in result.scores)
        p = next((test.p_value for test in result.tests if (test.test, test.metric) == ("anova", name)), None)
        verdict = "" if p is None else f" The methods differ by {'more' if p < 0.05 else 'no more'} than the folds do."
        sentences.append(f"{words} is {values}.{verdict}")
    return sentences
