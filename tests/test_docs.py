"""The manual's commands run, and what it says of the code is current."""

import re
import runpy
import textwrap
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLES

from fairctl.base import limits
from fairctl.cli.app import COMMANDS, command_named

README = ROOT / "README.md"
DOCS = ROOT / "docs"
PAGES = [README, *sorted(DOCS.glob("*.md"))]
SOURCES = sorted((ROOT / "fairctl").rglob("*.py"))
FENCED = re.compile(r"^```(\w+)\n(.*?)^```", re.DOTALL | re.MULTILINE)


def text_of(path):
    return path.read_text("utf-8")


def on_one_line(text):
    return " ".join(text.split())


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", FENCED.sub("", text_of(page)), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


@pytest.fixture
def checkout(sh):
    Path("sample_data").symlink_to(SAMPLES)
    return sh


@pytest.mark.parametrize("page", [page for page in PAGES if FENCED.search(text_of(page))], ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom_and_prints_what_it_quotes(checkout, page):
    script, quoted = ["export GITHUB_STEP_SUMMARY=summary.md"], []
    for language, code in FENCED.findall(text_of(page)):
        if language == "sh":
            script.append(code)
        elif language == "python":
            script.append(f"python - <<'END'\n{code}END")
        elif language == "yaml":
            script.append(textwrap.dedent(re.search(r"\|\n(( {6,}.*\n)+)", code)[1]))
        elif language == "toml":
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code)
        elif language == "text":
            quoted.append(on_one_line(code))
    printed = on_one_line(checkout("\n".join(script)).out)
    for quotation in quoted:
        assert quotation in printed
    if page.name == "gate.md":
        assert "PASS" in Path("summary.md").read_text() and 'failures="0"' in Path("fairness.xml").read_text()


def test_each_commands_example_runs(checkout):
    # Each example reads what an earlier one wrote.
    for name in dict.fromkeys(["train", "predict", "mitigate", *COMMANDS]):
        example = command_named(name).help.split("Example:")[1].strip()
        assert example.startswith(f"fairctl {name} ")
        checkout(example)
        assert "Example:" in checkout(f"fairctl {name} --help").out


def test_the_reference_is_current():
    assert runpy.run_path(ROOT / "scripts" / "reference.py")["reference"]() == text_of(DOCS / "reference.md")


def test_every_option_that_the_manual_names_exists():
    flags = {flag for name in COMMANDS for parameter in command_named(name).params for flag in parameter.opts}
    flags |= {"--help", "--install-completion"}
    for page in PAGES:
        assert set(re.findall(r"(?<![\w-])--[a-z][\w-]*", text_of(page))) - flags == set(), page.name


def test_the_messages_in_troubleshooting_are_the_programs():
    messages = re.findall(r'^\| "([^"]+)"', text_of(DOCS / "troubleshooting.md"), re.MULTILINE)
    code = "\n".join(map(text_of, SOURCES))
    assert messages and [message for message in messages if message not in code] == []


def test_the_size_limits_are_current():
    counts = (
        limits.ATTRIBUTES,
        limits.GROUPS,
        limits.CELLS,
        limits.ENCODED_COLUMNS,
        limits.ENCODED_VALUES,
        limits.EXACT_ROWS,
    )
    sizes = (limits.FITTED_FILE_BYTES, limits.ROW_BYTES)
    for cell in (*(f"{count:,}" for count in counts), *(f"{size >> 20} MB" for size in sizes)):
        assert f"| {cell} |" in text_of(DOCS / "troubleshooting.md")


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", text_of(page)):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            assert anchors_of(target).count(anchor) == 1, f"{path}#{anchor}"


def test_the_code_names_only_pages_that_exist():
    for source in SOURCES:
        for path in re.findall(r"docs/\w+\.md", text_of(source)):
            assert (ROOT / path).exists(), source


def test_the_readme_lists_every_page():
    assert [page.name for page in DOCS.glob("*.md") if f"docs/{page.name}" not in text_of(README)] == []
