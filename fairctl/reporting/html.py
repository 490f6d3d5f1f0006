"""The report as one page that needs nothing else."""

import os
import re
from importlib import resources
from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from fairctl.auditing.views.terms import INTERVALS, headcount
from fairctl.auditing.views.verdicts import check_finding, check_name, leading_checks, outcome
from fairctl.base.errors import counted
from fairctl.base.runner import Runner
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.render.text import INTERVAL, printable
from fairctl.reporting.charts import Chart
from fairctl.reporting.contents import Contents, Record
from fairctl.reporting.figures import draw
from fairctl.reporting.first_screen import LEADING_CHECKS, first_screen

MOST_BYTES = 1_450_000


def page(title: str, record: Record, contents: Contents, runner: Runner) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["unbroken"] = _unbroken
    template = environment.from_string(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    parts, opening = contents.parts, _opening(record, contents)
    meanings = {name: definition.meaning for name, definition in CATALOGUE.items()}
    figures: dict[int, Markup] = {}

    def rendered() -> str:
        return template.render(
            opening, title=title, parts=parts, meanings=meanings, figure=lambda chart: figures.get(id(chart))
        )

    # Each chapter's first figures get room first, so a crowded page loses only later ones.
    charts = sorted(
        ((rank, chart) for part in parts for rank, chart in enumerate(part.charts)), key=lambda entry: entry[0]
    )
    room = MOST_BYTES - len(rendered().encode())
    for position, (_, chart) in enumerate(charts):
        if room > 0:
            svg = _inline(chart, f"f{position}")
            room -= len(svg.encode())
            figures |= {id(chart): svg} if room > 0 else {}
        runner.report("Drawing figures", position + 1, len(charts))
    return rendered()


def _opening(record: Record, contents: Contents) -> dict[str, Any]:
    """What the template needs for the first screen."""
    audit = contents.audit
    cards, sentences = first_screen(audit) if audit else ([], [])
    checks, more_checks = leading_checks(audit, LEADING_CHECKS, "The appendix") if audit else ([], "")
    people = bool(audit and audit.count)
    size = counted(record.rows, "row") + (f", {headcount(audit, audit.people)}" if audit and audit.count else "")
    return {
        "subtitle": f"{os.path.basename(record.input) or record.input}, {size}. {contents.subtitle}",
        "audit": audit,
        "cards": cards,
        "sentences": [*(line for part in contents.parts for line in part.sentences), *sentences],
        "outcome": outcome(audit) if audit else "",
        "checks": [(check.verdict, check_name(check), check_finding(check, people=people)) for check in checks],
        "more_checks": more_checks,
        "notes": list(dict.fromkeys([*record.notes, *(audit.notes if audit else [])])),
        "intervals": INTERVALS,
    }


def _unbroken(text: str) -> Markup:
    """Escaped text, in which no option or interval is split over two lines."""
    marked = re.sub(r"(?<![^ (])--[a-z][a-z0-9-]*", r"<code>\g<0></code>", str(escape(printable(text))))
    return Markup(INTERVAL.sub(r'<span class="whole">\g<0></span>', marked))


def _inline(chart: Chart, prefix: str) -> Markup:
    """An SVG fit to stand among others. matplotlib has escaped the text, and only tags are changed here."""
    svg = draw(chart, "svg").decode()
    svg = re.sub(r"<style.*?</style>", "", svg[svg.index("<svg") :], count=1, flags=re.DOTALL)

    def tidied(tag: re.Match[str]) -> str:
        text = re.sub(r'^<g id="[^"]*"', "<g", tag[0])
        text = re.sub(r' xmlns(:\w+)?="[^"]*"|font-family: [^;"]*;? ?', "", text)
        text = re.sub(r'( id="|href="#|url\(#)', rf"\g<1>{prefix}", text)
        return re.sub(r"\s+", " ", text if "base64" in text else re.sub(r"(\.\d\d)\d+", r"\1", text))

    return Markup(re.sub(r">\s*\n\s*<", "><", re.sub(r"<[^>]*>", tidied, svg)))
