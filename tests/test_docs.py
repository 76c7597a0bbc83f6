"""The manual's Python and the examples run, and its links lead somewhere."""

import re
import subprocess
import sys
from pathlib import Path

import matplotlib
import pytest

from tools import api

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
CODE = {page: re.findall(r"^```python\n(.*?)^```", page.read_text(), re.M | re.S) for page in PAGES}


def name(path):
    return path.name


@pytest.mark.parametrize("page", [page for page in PAGES if CODE[page]], ids=name)
def test_a_pages_code_runs_from_top_to_bottom(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    exec(compile("\n".join(CODE[page]), page.name, "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("page", PAGES, ids=name)
def test_links_lead_to_files(page):
    links = re.findall(r"\]\((?!https?:)([^)#\s]+\.\w+)[)#]", page.read_text())
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_the_api_reference_is_current():
    assert api.PAGE.read_text() == api.page(), "run python -m tools.api"


def test_the_readme_lists_every_page():
    readme = PAGES[0].read_text()
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in readme] == []


@pytest.mark.parametrize("script", sorted(ROOT.glob("examples/*.py")), ids=name)
def test_an_example_runs(script, tmp_path):
    arguments = ["1e6"] if script.stem == "main_job" else []
    assert subprocess.check_output(
        [sys.executable, "-W", "error", script, *arguments], cwd=tmp_path
    )
