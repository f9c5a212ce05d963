"""Journeys by the screens alone, on one real JupyterLab that was told of no model, key or address."""

import json
import os
import re
import shutil
import signal
from pathlib import Path

import pytest
from jupyter_core.paths import jupyter_path
from playwright.sync_api import expect

from arc_jupyter import ReplayStopped, Study, audit, rebut
from arc_jupyter.journal.decisions import read_drafts
from arc_jupyter.journal.history import History
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.schema.review import Change
from arc_jupyter.views.static import record_view, stage_view
from tests.notebook.front_end import wait_for
from tests.support.contrast import faint_text
from tests.support.lab import open_lab, press
from tests.support.model_server import KEY, Refusal, serve_model
from tests.support.observational import fields, observational_model
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, new_study

QUESTION = "Does <b>rain</b> raise the yield?"
HYPOTHESIS = "wetter fields bear more."
SENTENCE = "We thank the farmers who lent us their fields."
DECISIONS = {
    "Reject goes back to stage 8": "Baseline Navigator",
    "Do you accept this reading of the results?": "Results review",
    "Is the paper ready to go on?": "Paper Co-Writer",
    "Is the paper to be exported?": "Final review",
}

REPLY = "We thank the reviewers for their uncompromisingly straightforward characterisations. " * 3
# The words of an element that lie on more than one line.
BROKEN_WORDS = """element => [...element.firstChild.data.matchAll(/\\S+/g)].filter(word => {
  const range = new Range();
  range.setStart(element.firstChild, word.index);
  range.setEnd(element.firstChild, word.index + word[0].length);
  return range.getClientRects().length > 1;
}).map(String)"""

pytestmark = pytest.mark.skipif(
    not any((Path(folder) / "arc-jupyter").is_dir() for folder in jupyter_path("labextensions")),
    reason="the Lab extension is not installed",
)


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    settings = {"ARC_SANDBOX": "none", "ARC_SAVE_NOTEBOOK": "0"}
    with open_lab(folder, settings) as session:
        yield session


def fill(within, **values):
    for label, value in values.items():
        within.get_by_label(label, exact=True).fill(value)


def choose(dialog, field, name):
    group = dialog.get_by_role("group", name=field)
    press(group, "Choose…")
    press(group, name)


def create_study(page, models):
    page.locator(".jp-LauncherCard", has_text="New study").click()
    dialog = page.locator(".jp-Dialog")
    outlook = dialog.get_by_role("region", name="Before you start")
    expect(outlook).to_contain_text("No model is chosen")
    fill(dialog, Question=QUESTION)
    choose(dialog, "Data", "fields.csv")
    expect(dialog.get_by_label("Let the model see rows")).not_to_be_checked()
    choose(dialog, "Library", "fields.csv")
    expect(outlook).to_contain_text("fields.csv is no library")
    press(dialog.get_by_role("group", name="Library"), "Remove fields.csv")
    choose(dialog, "Library", LIBRARY.name)

    dialog.get_by_label("Provider").select_option("openai")
    fill(dialog, Model="gpt-scripted", Key=KEY, Address=models.env["OPENAI_BASE_URL"])
    dialog.get_by_role("button", name="Save and test").press("Enter")
    expect(dialog.get_by_role("status")).to_contain_text("answered in")
    expect(dialog.get_by_label("Key", exact=True)).to_have_value("")
    expect(outlook).to_contain_text("The price of openai:gpt-scripted is not known")
    assert faint_text(page) == {}
    dialog.get_by_label("Effort").select_option("lite")
    fill(dialog, **{"Budget in tokens": "5,000,000"})
    expect(outlook).to_have_text(re.compile("^Estimate at lite effort"))

    size = page.viewport_size
    page.set_viewport_size({"width": 420, "height": 768})
    boxes = [box for each in dialog.locator("input, select, button").all() if (box := each.bounding_box())]
    assert 0 <= min(box["x"] for box in boxes) < max(box["x"] + box["width"] for box in boxes) <= 420
    press(dialog, "Create")
    page.set_viewport_size(size)


def edit_the_paper(page, sidebar):
    press(sidebar, "Edit paper")
    preview = page.locator(".arclab-preview")
    sheet = preview.frame_locator("iframe").locator("body")
    expect(sheet.locator("[data-key]").first).to_contain_text(re.compile(r"\d"))
    page.locator(".jp-FileEditor .cm-content").click()
    page.keyboard.press("Control+End")
    page.keyboard.insert_text(f"\n\n## Acknowledgements\n\n{SENTENCE} Yields rose by 12.5 percent.\n")
    page.keyboard.press("Control+s")
    expect(sheet).to_contain_text(SENTENCE)
    press(preview, "Build the PDF")
    expect(page.locator(".lm-DockPanel-tabBar .lm-mod-current", has_text="paper.pdf")).to_be_visible()
    caveats = preview.get_by_role("region", name="To check in the last PDF")
    expect(caveats).to_be_visible()
    expect(caveats).to_contain_text(re.compile(rf"line \d+: 12\.5.*{SENTENCE}.*arc export \S+ --read"))


def branch_and_compare(page, sidebar):
    press(sidebar, "Branch")
    dialog = page.locator(".jp-Dialog")
    dialog.get_by_label("Branch after").select_option("hypothesis_gen")
    fill(dialog, Name="Drier", **{"New direction": "Ask about drought."})
    press(dialog, "Branch")
    expect(sidebar.get_by_role("button", expanded=True)).to_contain_text(re.compile("8/23.*drier"))
    press(sidebar, "Compare")
    comparison = page.locator(".arclab-comparison")
    expect(comparison.get_by_role("row", name="as the first up to")).to_contain_text("synthesis")
    expect(comparison).to_contain_text(HYPOTHESIS)


def read_views(lab, study, folder):
    """A revision, a rebuttal and an audit, under the styles of Lab's notebook."""
    revision = study.show("paper_revision")
    revision.output.changes = [Change(section=name, before="Old.", after="New.") for name in ("Data", "Data", "Method")]
    (paper := folder / "paper.md").write_text("# Ridge\n\nRidge scores {{ridge.iris.accuracy.mean}}.\n")
    (results := folder / "results.csv").write_text("condition,dataset,metric,value\nridge,iris,accuracy,0.81\n")
    (reviews := folder / "reviews.txt").write_text("> There is no lasso.\n")
    options = {"limit": 300, "effort": "lite", "save_notebook": False, "model": ScriptedModel()}
    rebuttal = rebut(paper, reviews, folder / "rebuttal", **options).show("rebuttal_reply")
    rebuttal.output.letters[0].text = REPLY + "1,234,567.891 " * 20
    audited = audit(paper, results)
    (folder / "views.html").write_text(stage_view(revision) + stage_view(rebuttal) + record_view(audited))

    lab.open(f"{study.directory.name}.ipynb")
    views = lab.run_new_cell(f"from IPython.display import HTML\nHTML(filename={str(folder / 'views.html')!r})")

    expect(views.locator(".arc-tile", has_text="sections changed").locator(".arc-figure")).to_have_text("2")
    assert views.get_by_text(REPLY).evaluate(BROKEN_WORDS) == []
    views.get_by_text("1 supported claim").click()
    expect(views.locator(".arc-card", has_text="0.810")).to_contain_text("supported")
    expect(views.locator(".arc-card", has_text="no results")).to_have_count(0)


def test_from_no_model_through_a_table_and_a_library_to_an_edited_pdf(lab, tmp_path):
    page, sidebar = lab.page, lab.page.locator("#arc-studies")
    model = observational_model()
    model.once("doctor", {"ready": True})
    shutil.copy(LIBRARY, lab.root)
    fields(lab.root)
    with serve_model(model) as models:
        create_study(page, models)
        expect(sidebar).to_contain_text(QUESTION)

        press(sidebar, "Run in notebook")
        expect(page.locator('[data-id="arc-studies"]')).to_have_attribute("data-arc-waiting", "1")
        expect(page.locator(".jp-OutputArea").get_by_text("a decision was waiting")).to_be_attached()
        expect(page.locator(".jp-InputPrompt", has_text="*")).to_have_count(0)
        expect(page.locator("[data-mime-type='application/vnd.jupyter.stderr']")).to_have_count(0)
        panel = page.locator(".arc-controls").first
        press(panel, "Approve")

        expect(panel).to_contain_text("Idea Workshop")
        press(panel, "Edit…")
        panel.get_by_role("button", name="H1").click()
        fill(panel, Statement=HYPOTHESIS, Novelty="11")
        press(panel, "Save the edit")
        expect(panel).to_contain_text("Hypotheses, no. 1, Novelty: give 10 or less.")
        fill(panel, Novelty="9")
        press(panel, "Save the edit")
        expect(panel.get_by_role("button", name="Approve", exact=True)).to_be_in_viewport()
        expect(sidebar).to_contain_text(HYPOTHESIS)

        press(panel, "Approve")
        for question, title in DECISIONS.items():
            expect(sidebar).to_contain_text(question)
            expect(panel.get_by_role("heading", name=title)).to_be_visible()
            assert faint_text(page) == {}
            if title == "Final review":
                expect(sidebar).to_contain_text("Citation: blocked. The study is offline")
                press(sidebar, "Read it")
                expect(page.locator(".jp-CodeCell", has_text='step("quality_gate")')).to_contain_text("Approve")
                expect(page.get_by_role("heading", name=title)).to_have_count(1)
                expect(page.get_by_text("a decision was waiting")).to_have_count(0)
            press(sidebar if title == "Final review" else panel, "Approve")
        expect(sidebar.get_by_text("Done", exact=True)).to_be_visible()
        expect(page.get_by_text("waiting for you").locator("visible=true")).to_have_count(0)
        assert {entry.headers["authorization"] for entry in models.log} == {f"Bearer {KEY}"}

    edit_the_paper(page, sidebar)

    study = Study(lab.root / "does-b-rain-b-raise-the")
    answers = History(study.directory).answers.values()
    assert [answer.id[:2] for answer in answers if answer.action == "approve"] == ["05", "08", "09", "14", "17", "20"]
    paper = " ".join(pdf_text(study.status().paper).split())
    assert HYPOTHESIS in paper
    assert SENTENCE in paper
    assert not any(KEY.encode() in path.read_bytes() for path in lab.root.rglob("*") if path.is_file())

    branch_and_compare(page, sidebar)
    assert Study(lab.root / "drier").show(8).attempt.opening.reason == "Ask about drought."
    read_views(lab, study, tmp_path)
    assert faint_text(page) == {}
    lab.set_theme("Dark")  # and so it stays, for the journeys below
    assert faint_text(page) == {}


def test_typing_survives_another_study_a_restart_a_reload_and_a_renamed_folder(lab, tmp_path):
    page, sidebar = lab.page, lab.page.locator("#arc-studies")
    new_study(tmp_path / "recorded", topic="Is it kept?").step("problem_decompose")
    study = Study(lab.root / "first", recording=tmp_path / "recorded", mode="step-by-step")
    decision = study.run().decision
    new_study(lab.root / "second", topic="Another one?")
    lab.visit()
    row, reason = sidebar.get_by_role("button", name="Is it kept?"), sidebar.get_by_label("Reason or guidance")
    lab.command("arc:show-studies")
    row.click()
    reason.fill("Looks good")
    sidebar.get_by_role("button", name="Another one?").click()
    row.click()
    expect(reason).to_have_value("Looks good")

    press(sidebar, "Read it")
    panel = page.locator(".arc-controls")
    press(panel, "Edit…")
    fill(panel, Goal="Half a goa")
    wait_for(lambda: read_drafts(study.directory, decision.id).edits)
    lab.save()
    page.evaluate("async () => { await window.jupyterapp.shell.currentWidget.sessionContext.restartKernel() }")
    expect(page.get_by_text("bring back the controls")).to_be_visible()
    lab.save()
    moved = study.directory.rename(lab.root / "renamed")
    lab.visit()
    lab.command("arc:show-studies")
    row.click()
    expect(reason).to_have_value("Looks good")
    press(sidebar, "Read it")
    expect(panel.get_by_label("Goal", exact=True)).to_have_value("Half a goa")
    expect(page.get_by_text("model not found")).to_have_count(0)
    expect(page.locator(".jupyter-widgets-disconnected, .jupyter-widgets-error-widget")).to_have_count(0)

    press(sidebar, "Approve")
    expect(sidebar.get_by_role("alert")).to_contain_text("have not saved it")
    press(sidebar, "Approve without it")

    expect(sidebar).to_contain_text("Are these the questions to ask?")
    expect(panel).to_contain_text("The study now waits at stage 2")
    assert Study(moved).show(1).answers[0].text == "Looks good"
    assert not study.directory.exists()

    expect(sidebar).to_contain_text("its recording has no replies for a change of yours")
    assert faint_text(page) == {}
    Study(moved).decide(Study(moved).pending.id, "reject", "Too broad.")
    with pytest.raises(ReplayStopped):
        Study(moved).run()
    press(sidebar, "Back to the recording")
    expect(sidebar).to_contain_text("Are these the questions to ask?")

    new_study(tmp_path / "planned", pause_after="experiment_design").run()
    plan = lab.run_new_cell(f"Study({str(tmp_path / 'planned')!r}).show(9)")
    press(plan, "Edit…")
    press(plan, "Add to conditions")
    expect(plan.get_by_label("Role")).to_have_value("baseline")
    assert faint_text(page) == {}


def create_in_a_folder(lab, models):
    dialog = lab.page.locator(".jp-Dialog")
    lab.command("arc:new-study", cwd="project")
    fill(dialog, Question="Помогает ли сон памяти?", **{"Budget in US dollars": "$5"})
    choose(dialog, "Library", LIBRARY.name)
    dialog.get_by_label("Provider").select_option("openai")
    fill(dialog, Model="gpt-4o", Key=KEY, Address=models.env["OPENAI_BASE_URL"])
    dialog.get_by_label("Effort").select_option("lite")
    expect(dialog).to_contain_text("Estimate at lite effort")
    assert faint_text(lab.page) == {}
    press(dialog, "Create")
    expect(lab.page.locator(".jp-Notebook:visible")).to_contain_text("помогает-ли-сон-памяти")
    return Study(lab.root / "project" / "помогает-ли-сон-памяти")


def test_a_background_study_is_stopped_killed_held_up_and_moved_and_keeps_its_settings_in_its_folder(lab, model):
    page, sidebar = lab.page, lab.page.locator("#arc-studies")
    dialog, row = page.locator(".jp-Dialog"), sidebar.get_by_role("button", name="Помогает ли сон памяти?")
    new_study(project := lab.root / "project", topic="The outer one?")
    shutil.copy(LIBRARY, project)
    fields(project)
    with serve_model(model) as models:
        study = create_in_a_folder(lab, models)
        assert study.settings.max_cost == 5

        page.evaluate("""() => {
          const { sharedModel } = window.jupyterapp.shell.currentWidget.content.model.cells.get(1);
          sharedModel.setSource(sharedModel.getSource().replace(/\\)$/, 'max_tokens=900000)'));
        }""")
        lab.save()
        press(sidebar, "Run in background")
        expect(sidebar.get_by_role("alert")).to_contain_text("sets max_tokens")
        press(sidebar, "Settings")
        fill(dialog, **{"Budget in tokens": "900,000"})
        press(dialog, "Save")

        models.queued = [Refusal(429, headers={"Retry-After": "200"})] * 2
        press(sidebar, "Run in background")
        press(sidebar, "Stop")
        expect(row).to_contain_text("Stopped")
        press(sidebar, "Run in background")
        expect(row.get_by_role("timer")).to_contain_text(re.compile(r"Rate limit: waiting 1\d\d s for openai"))
        assert faint_text(page) == {}
        os.kill(json.loads((study.directory / ".background.json").read_text())["pid"], signal.SIGKILL)
        expect(row).to_contain_text("Crashed")

        models.queued = ["hang"]
        press(sidebar, "Run in background")
        wait_for(lambda: not models.queued)
        project.rename(lab.root / "moved")
        expect(row).to_contain_text(re.compile("Your decision.*5/23.*moved/"))

    row.click()
    press(sidebar, "Settings")
    choose(dialog, "Data", "fields.csv")
    press(dialog, "Save")
    expect(sidebar.get_by_role("button", name="Literature screening: stale")).to_be_visible()
