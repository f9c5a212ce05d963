"""From the launcher card to the PDF, in real JupyterLab, on the scripted model over loopback HTTP."""

import shutil
from pathlib import Path

import pytest
from jupyter_core.paths import jupyter_path
from playwright.sync_api import expect

from arc_jupyter import Study
from arc_jupyter.journal.history import History
from arc_jupyter.paper.inspection import pdf_text
from tests.support.lab import open_lab
from tests.support.model_server import serve_model
from tests.support.studies import LIBRARY

QUESTION = "Which estimator does best on <b>small</b> samples?"
HYPOTHESIS = "pooling rescues scarce samples."
BASELINE = "Coin toss"

pytestmark = pytest.mark.skipif(
    not any((Path(folder) / "arc-jupyter").is_dir() for folder in jupyter_path("labextensions")),
    reason="the Lab extension is not installed",
)


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()


def fill(within, **values):
    for label, value in values.items():
        within.get_by_label(label, exact=True).fill(value)


def create_study(page):
    page.locator(".jp-LauncherCard", has_text="New study").click()
    dialog = page.locator(".jp-Dialog")
    fill(dialog, Question=QUESTION, Library="missing.bib")
    dialog.get_by_label("Effort").select_option("lite")
    press(dialog, "Create")
    expect(dialog.get_by_role("alert")).to_contain_text("missing.bib")
    fill(dialog, Library=LIBRARY.name)
    page.keyboard.press("Enter")


def run_to_decision(page, sidebar, stage):
    """One click runs on. Returns the controls of the panel at which the study then waits."""
    press(sidebar, "Run in notebook")
    controls = page.locator(".jp-CodeCell", has_text=f'study.step("{stage}")').locator(".arc-controls")
    expect(controls.get_by_role("button", name="Approve", exact=True)).to_be_visible()
    expect(sidebar).to_contain_text("Your decision")
    expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
    return controls


def save_edit(controls):
    press(controls, "Save the edit")
    expect(controls).to_contain_text("Approve it to go on.")


def test_a_copilot_study_goes_from_the_launcher_to_a_paper_that_holds_the_users_changes(tmp_path, model):
    settings = {"ARC_SANDBOX": "none", "ARC_SAVE_NOTEBOOK": "0"}
    with serve_model(model) as models, open_lab(tmp_path, models.env | settings) as lab:
        page, sidebar = lab.page, lab.page.locator("#arc-studies")
        shutil.copy(LIBRARY, lab.root)
        create_study(page)
        expect(sidebar).to_contain_text(QUESTION)

        literature = run_to_decision(page, sidebar, "literature_screen")
        expect(page.locator('[data-id="arc-studies"]')).to_have_attribute("data-arc-waiting", "1")
        press(literature, "Approve")

        ideas = run_to_decision(page, sidebar, "hypothesis_gen")
        press(ideas, "Edit…")
        ideas.get_by_role("button", name="H1").click()
        fill(ideas, Statement=HYPOTHESIS)
        save_edit(ideas)
        press(ideas, "Approve")

        plan = run_to_decision(page, sidebar, "experiment_design")
        press(plan, "Edit…")
        press(plan, "Add to conditions")
        fill(plan, Name="coin", Label=BASELINE)
        plan.get_by_label("Role").select_option(label="baseline")
        save_edit(plan)
        press(plan, "Approve")

        run_to_decision(page, sidebar, "result_analysis")
        sidebar.get_by_role("button", name="Approve").press("Enter")
        expect(sidebar.get_by_role("button", name="Run in notebook")).to_be_focused()

        press(run_to_decision(page, sidebar, "paper_draft"), "Approve")
        press(run_to_decision(page, sidebar, "quality_gate"), "Approve")
        press(sidebar, "Run in background")
        expect(sidebar.get_by_text("Done", exact=True)).to_be_visible()
        press(sidebar, "Open paper")
        expect(page.locator(".lm-DockPanel-tabBar .lm-mod-current")).to_have_text("paper.pdf")

    study = Study(next(lab.root.glob("*/study.toml")).parent)
    answers = History(study.directory).answers.values()
    assert [answer.id[:2] for answer in answers if answer.action == "approve"] == ["05", "08", "09", "14", "17", "20"]
    paper = " ".join(pdf_text(study.status().paper).split())
    assert HYPOTHESIS in paper
    assert BASELINE in paper
    assert "coin" in study.registry.trials.conditions
