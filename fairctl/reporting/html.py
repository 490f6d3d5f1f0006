"""The report as one page that needs nothing else."""

import os
import re
from importlib import resources

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup, escape

from fairctl.auditing.views.sentences import audit_sentences
from fairctl.auditing.views.verdicts import check_finding, check_name, outcome
from fairctl.base.errors import counted
from fairctl.base.runner import Runner
from fairctl.metrics.catalogue import CATALOGUE
from fairctl.render.text import printable
from fairctl.reporting.charts import Chart
from fairctl.reporting.contents import Contents, Record
from fairctl.reporting.figures import draw

MOST_BYTES = 1_450_000
MOST_CHECKS = 100


def page(title: str, record: Record, contents: Contents, runner: Runner) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["options"] = _with_options_unbroken
    template = environment.from_string(resources.files(__package__).joinpath("report.html").read_text("utf-8"))
    audit, parts = contents.audit, contents.parts
    subtitle = f"{os.path.basename(record.input) or record.input}, {counted(record.rows, 'row')}. {contents.subtitle}"
    sentences = [*(audit_sentences(audit) if audit else []), *(line for part in parts for line in part.sentences)]
    checks = sorted(audit.checks, key=lambda check: check.verdict == "pass")[:MOST_CHECKS] if audit else []
    figures: dict[int, Markup] = {}

    def rendered() -> str:
        return template.render(
            title=title,
            subtitle=subtitle,
            sentences=sentences,
            audit=audit,
            outcome=outcome(audit) if audit else "",
            checks=[(check.verdict, check_name(check), check_finding(check)) for check in checks],
            warnings=[note.text for note in record.notes if note.level == "warning"],
            parts=parts,
            meanings={name: definition.meaning for name, definition in CATALOGUE.items()},
            figure=lambda chart: figures.get(id(chart)),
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


def _with_options_unbroken(text: str) -> Markup:
    return Markup(re.sub(r"(?<= )--[a-z-]+", r"<code>\g<0></code>", str(escape(printable(text)))))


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
