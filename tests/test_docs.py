"""The README and the pages under docs/: their examples run and their links lead somewhere."""

import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.any_isa

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PYTHON_BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)
CODE = re.compile(r"```.*?```|`[^`]*`", re.DOTALL)
LOCAL_LINK = re.compile(r"\]\((?!https?:)([^)#]+)")


def text_of(page):
    return page.read_text("utf-8")


def links_of(page):
    targets = LOCAL_LINK.findall(CODE.sub("", text_of(page)))
    return {(page.parent / target).resolve() for target in targets}


@pytest.mark.parametrize(
    "page", [page for page in PAGES if PYTHON_BLOCK.search(text_of(page))], ids=lambda p: p.name
)
def test_examples_run_in_order(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "Agg")
    text, namespace = text_of(page), {"__name__": "__main__"}
    for block in PYTHON_BLOCK.finditer(text):
        lines_above = "\n" * text.count("\n", 0, block.start(1))  # tracebacks cite the page's line
        exec(compile(lines_above + block[1], page, "exec"), namespace)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    assert [target for target in links_of(page) if not target.exists()] == []


def test_the_readme_lists_every_page():
    assert {page.resolve() for page in PAGES[1:]} - links_of(PAGES[0]) == set()
