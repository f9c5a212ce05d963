"""The manual's examples run, its commands exist, and its links lead somewhere."""

import re
import shlex
import shutil
from pathlib import Path

import pytest
import typer

from arc_jupyter import Study
from arc_jupyter.cli.main import app
from arc_jupyter.evidence.readers.results.importing import import_results
from arc_jupyter.settings import Settings
from tests.pipeline.test_own_results import FRAME
from tests.support.model_server import serve_model
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, finished_study

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    found = (
        (page, code) for page in PAGES for code in re.findall(rf"(?sm)^```{language}\n(.*?)^```", page.read_text())
    )
    return [pytest.param(code, id=page.stem) for page, code in found if "SLURMCluster" not in code]


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    """The files that the examples name."""
    folder = tmp_path_factory.mktemp("reader")
    paper = finished_study(folder / "finished").directory / "paper"
    for name, source in {"paper.md": "paper.md", "paper.tex": "paper.tex", "submission.pdf": "paper.pdf"}.items():
        shutil.copy(paper / source, folder / name)
    for name in ("papers", "scans"):
        (folder / name).mkdir()
    for name in ("refs.bib", "references.bib", "papers/refs.bib"):
        shutil.copy(LIBRARY, folder / name)
    for name in ("results.csv", "churn.csv", "scans/first.csv"):
        shutil.copy(paper.parent / "results.csv", folder / name)
    (folder / "story.md").write_text("Bagging steadies the estimate.")
    return folder


@pytest.mark.parametrize("code", blocks("python"))
def test_a_python_example_runs(code, workspace, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(workspace, tmp_path / "copy"))
    results = FRAME.replace({"lasso": "ols"}).rename(columns={"accuracy": "rmse"}).assign(dataset="diabetes")
    given = {"ARC_LIBRARY": "refs.bib", "ARC_SANDBOX": "none", "ARC_EFFORT": "lite", "ARC_SAVE_NOTEBOOK": "0"}
    with serve_model(ScriptedModel()) as server:
        for name, value in ({"ARC_SAVE_NOTEBOOK": "0"} if "recording=" in code else server.env | given).items():
            monkeypatch.setenv(name, value)
        exec(code, {"Study": Study, "study": Study("finished"), "registry": import_results(results)})


def test_every_command_and_option_in_the_manual_exists():
    root, unknown = typer.main.get_command(app), []
    texts = [page.read_text().replace("\\\n", " ") for page in PAGES]
    lines = [line for text in texts for line in re.findall(r"(?m)(?:^|`)arc ([a-z][^`\n#>|]*)", text)]
    assert lines
    for line in lines:
        words = shlex.split(line)
        if words[0] not in root.commands:
            unknown.append(line)
            continue
        command = root.resolve_command(typer.Context(root), words)[1]
        commands = [command, *getattr(command, "commands", {}).values()]
        options = {name for each in commands for parameter in each.params for name in parameter.opts} | {"--help"}
        unknown += [line for word in words if word.startswith("--") and word.partition("=")[0] not in options]
    assert unknown == []


def test_every_link_leads_to_a_file_and_the_readme_lists_every_page():
    prose = {page: re.sub(r"(?s)(`+).*?\1", "", page.read_text()) for page in PAGES}
    links = {page: re.findall(r"\]\((?!http)([^)#]+)", text) for page, text in prose.items()}
    assert [link for page, found in links.items() for link in found if not (page.parent / link).exists()] == []
    assert [page.name for page in PAGES[1:] if f"docs/{page.name}" not in links[PAGES[0]]] == []


def test_every_link_to_a_section_finds_its_heading():
    def anchors(page):
        headings = re.findall(r"(?m)^#+ (.*)", re.sub(r"(?sm)^(`{3,}).*?^\1", "", page.read_text()))
        return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}

    links = [
        (page.parent / file if file else page, anchor)
        for page in PAGES
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#([^)]+)\)", page.read_text())
    ]
    assert links
    assert [(target.name, anchor) for target, anchor in links if anchor not in anchors(target)] == []


def test_the_api_page_names_every_public_call_and_setting():
    import arc_jupyter

    page = (ROOT / "docs" / "api.md").read_text()
    assert [name for name in (*arc_jupyter.__all__, *Settings.model_fields) if f"`{name}" not in page] == []
