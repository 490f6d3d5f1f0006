"""A comparison as sections and sentences."""

from fairctl.base.errors import counted, quoted
from fairctl.comparing.findings import ComparisonFindings, Test
from fairctl.metrics.record import Metric
from fairctl.render.layout import Section
from fairctl.render.text import number, p_value, with_interval


def comparison_sections(result: ComparisonFindings) -> list[Section]:
    design = "scored on the target rows" if result.folds == 1 else f"mean ± deviation over {result.folds} folds"
    method = "the paper's procedure" if result.paper else f"{result.shape} {result.family} models"
    title = f"{result.input}: {counted(result.rows, 'row')}, {method} at strength {result.strength:g}, {design}"
    means = Section(title, ["", *result.scores], of_metrics=True)
    for name, attribute in reversed(dict.fromkeys((m.metric, m.attribute) for m in reversed(result.metrics))):
        cells = [_cell(result.get(name, attribute, score=score)) for score in result.scores]
        means.rows.append([_label(name, attribute), *cells])
    means.lines = ["lr has no fairness penalty."]
    if result.epsilon:
        shares = ", ".join(f"{share:g} for {quoted(name)}" for name, share in result.epsilon.items())
        means.lines.append(f"ifda and ifrt have epsilon {shares}.")
    if result.favourable is None and any(metric.metric == "impact_ratio" for metric in result.metrics):
        means.lines.append("impact_ratio takes high scores as good: see --favourable.")
    means.lines += dict.fromkeys(f"{metric.metric}: {metric.note}." for metric in result.metrics if metric.note)
    return [means, _differences(result.tests)] if result.tests else [means]


def _differences(tests: list[Test]) -> Section:
    def heading(test: Test) -> str:
        return {"anova": "ANOVA", "tukey": "/".join(test.methods), "paired": " − ".join(test.methods[::-1])}[test.test]

    def cell(test: Test) -> str:
        if test.difference is None:
            return p_value(test.p_value)
        return f"{'+' * (test.difference > 0)}{number(test.difference, 4)} ({p_value(test.p_value)})"

    cells = {(_label(test.metric, test.attribute), heading(test)): cell(test) for test in tests}
    labels, headings = (list(dict.fromkeys(side)) for side in zip(*cells, strict=True))
    rows = [[label, *(cells.get((label, column), "") for column in headings)] for label in labels]
    if tests[0].test == "paired":
        title = "Do the methods differ? Mean differences within folds, with p-values"
        remark = "Each is a paired t-test, widened because folds share training rows, and not for the number of tests."
    else:
        title = "Do the methods differ? p-values, by ANOVA and by Tukey's HSD for each pair"
        remark = "Folds share training rows, so these tests are a guide and not exact."
    return Section(title, ["", *headings], rows, [remark])


def _label(metric: str, attribute: str | None) -> str:
    return metric if attribute is None else f"{metric} ({attribute})"


def _cell(metric: Metric | None) -> str:
    if metric is None or metric.deviation is None:
        return with_interval(metric)
    return f"{number(metric.value)} ±{number(metric.deviation)}"


def comparison_sentences(result: ComparisonFindings) -> list[str]:
    ranking, shown = ("auc", "AUC") if result.family == "logistic" else ("gini", "Gini")
    sentences = []
    for name, words in (
        (ranking, f"Ranking accuracy ({shown}; higher is better)"),
        ("roughness", "Roughness (how much similar people's scores differ; lower is better)"),
    ):
        values = ", ".join(f"{number(result.value(name, score=score))} for {score}" for score in result.scores)
        tests = [test.p_value for test in result.tests if test.metric == name and test.test != "tukey"]
        sentences.append(f"{words} is {values}.{_verdict([p for p in tests if p is not None])}")
    return sentences


def _verdict(p_values: list[float]) -> str:
    if not p_values:
        return ""
    # The least of several p-values is held to Bonferroni's bar.
    if min(p_values) * len(p_values) < 0.05:
        return " The methods differ by more than chance explains."
    return " Chance could explain the differences."
