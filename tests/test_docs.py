"""The manual's commands run, and what it says of the code is current."""

import re
import runpy
import textwrap
from pathlib import Path

import pytest
from helpers import ROOT, SAMPLES

from fairctl.base import limits
from fairctl.cli.app import COMMANDS, command_named

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    return re.findall(r"^```(sh|python|toml|yaml)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE)


@pytest.fixture
def checkout(sh):
    Path("sample_data").symlink_to(SAMPLES)
    return sh


@pytest.mark.parametrize("page", [page for page in PAGES if blocks(page)], ids=lambda page: page.name)
def test_a_page_runs_from_top_to_bottom(checkout, page):
    script = ["export GITHUB_STEP_SUMMARY=summary.md"]
    for language, code in blocks(page):
        if language == "toml":
            Path(code.splitlines()[0].removeprefix("# ")).write_text(code)
        elif language == "yaml":
            script.append(textwrap.dedent(re.search(r"\|\n(( {6,}.*\n)+)", code)[1]))
        else:
            script.append(code if language == "sh" else f"python - <<'END'\n{code}END")
    checkout("\n".join(script))
    if page.name == "ci.md":
        assert "PASS" in Path("summary.md").read_text() and 'failures="0"' in Path("fairness.xml").read_text()


def test_each_commands_example_runs(checkout):
    # Each example reads what an earlier one wrote.
    for name in dict.fromkeys(["train", "predict", "mitigate", *COMMANDS]):
        example = command_named(name).help.split("Example:")[1].strip()
        assert example.startswith(f"fairctl {name} ")
        checkout(example)
        assert "Example:" in checkout(f"fairctl {name} --help").out


def test_the_reference_is_current():
    assert runpy.run_path(ROOT / "scripts" / "reference.py")["reference"]() == (
        ROOT / "docs" / "reference.md"
    ).read_text("utf-8")


def test_the_limits_page_is_current():
    page = (ROOT / "docs" / "limits.md").read_text("utf-8")
    counts = (
        limits.ATTRIBUTES,
        limits.GROUPS,
        limits.CELLS,
        limits.ENCODED_COLUMNS,
        limits.ENCODED_VALUES,
        limits.EXACT_ROWS,
    )
    for cell in (
        *(f"{count:,}" for count in counts),
        f"{limits.FITTED_FILE_BYTES >> 20} MB",
        f"{limits.ROW_BYTES >> 20} MB",
    ):
        assert f"| {cell} |" in page


def test_links_lead_somewhere_and_every_page_is_listed():
    for page in PAGES:
        for target, anchor in re.findall(r"\]\(([^)#:]+)(?:#([^)]+))?\)", page.read_text("utf-8")):
            assert (page.parent / target).exists(), (page.name, target)
            if anchor:
                headings = re.findall(r"^#+ (.*)", (page.parent / target).read_text("utf-8"), re.MULTILINE)
                assert anchor in [heading.lower().replace(" ", "-") for heading in headings], (page.name, anchor)
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in PAGES[0].read_text("utf-8")] == []
