"""The README and the docs, followed as a new user would, after the demo with its real models."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from cfdata.editors import _BUILT_IN, settings_class
from cfdata.recipe import Recipe
from tests.helpers import ROOT, corpus_rows

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"(?<!<!-- not run -->\n)^```(sh|python)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def run(language, code, folder, home):
    own = {"CFDATA_CACHE": str(home / "cache"), "HF_MODULES_CACHE": str(home / "modules"), "HF_EVALUATE_OFFLINE": "1"}
    own["PATH"] = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    command = ["bash", "-ec", code] if language == "sh" else [sys.executable, "-c", code]
    done = subprocess.run(command, cwd=folder, env=os.environ | own, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{code}\n{done.stderr}"
    return done.stdout


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    home = tmp_path_factory.mktemp("demo")
    (home / "output").write_text(run("sh", "cfdata metrics install; cfdata build demo --limit 8 --steps 2", home, home))
    return home


def test_the_demo_makes_verified_edits_and_shows_them(demo):
    edits = [row for row in corpus_rows(demo / "corpus") if row["step"] == 1]
    assert all(row["status"] == "flipped" for row in edits)
    assert sum(row["label"] not in (None, row["source_label"]) for row in edits) >= 5
    assert all(part in (demo / "output").read_text() for part in ("{+", "inc@n", 'load_dataset("corpus")'))


@pytest.mark.parametrize("page", [p for p in PAGES if EXAMPLE.search(p.read_text())], ids=lambda page: page.name)
def test_the_examples_run(page, demo, tmp_path):
    shutil.copytree(demo / "corpus", tmp_path / "corpus")
    for language, code in EXAMPLE.findall(page.read_text()):
        run(language, code, tmp_path, demo)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.+)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def test_every_setting_is_documented():
    pages = {name: f"editors/{name.partition('-')[0]}.md" for name in _BUILT_IN}
    keys = {page: set(settings_class(name).model_fields) - {"name", "max_queries"} for name, page in pages.items()}
    for page, names in (keys | {"recipes.md": set(Recipe.model_fields)}).items():
        assert not [name for name in names if f"`{name}`" not in (ROOT / "docs" / page).read_text()]
