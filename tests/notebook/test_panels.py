import asyncio
import shutil
import threading

import ipywidgets as widgets
import pytest

from arc_jupyter import ReplayStopped, Study
from arc_jupyter.journal.decisions import read_drafts
from arc_jupyter.notebook.forms import editor
from arc_jupyter.pipeline.briefs import brief_of
from tests.notebook.front_end import WIDGET_VIEW, text_of, wait_for
from tests.support.model_server import serve_model
from tests.support.scripted import ScriptedModel
from tests.support.studies import QUICK, TOPIC, new_study


@pytest.fixture
def paused_at(notebook, tmp_path, model):
    def pause(*stages):
        study = new_study(tmp_path / "study", model, pause_after=list(stages))
        return study, notebook.panel(study, stages[0])

    return pause


def test_approve_leads_to_the_next_panel_in_place(paused_at):
    study, panel = paused_at("literature_screen", "hypothesis_gen")

    panel.click("Approve")

    assert study.pending.stage == 8
    assert "Idea Workshop" in panel.text
    assert "Literature review" not in panel.text
    assert "followed the study on from stage 5" in panel.text
    assert {"Approve", "Edit…", "Guide…", "Discuss…", "Reject…", "Roll back…", "Abort…"} < set(panel.buttons)


def test_a_panel_shows_what_was_decided_elsewhere(paused_at, notebook):
    study, panel = paused_at("topic_init", "problem_decompose")
    overview = notebook.show(study)

    study.decide(study.pending.id, "approve")
    study.run()

    wait_for(lambda: "waits at stage 2" in panel.message and "Stage 2 of 23" in overview.text)
    assert "waiting for you" not in panel.text
    assert panel.buttons == []


def test_typing_comes_back_in_a_new_panel_and_approving_over_it_asks(paused_at, notebook):
    study, first = paused_at("literature_screen", "knowledge_extract")
    first.click("Reject")
    first.fill(Reason="Half a thou")
    first.click("Edit", "Add a paper")
    first.widgets(widgets.Checkbox)[0].value = False
    first.fill(Title="My own no")
    wait_for(lambda: "My own no" in str(read_drafts(study.directory, study.pending.id).edits))

    again = notebook.panel(study, "literature_screen")

    assert not again.widgets(widgets.Checkbox)[0].value
    assert "My own no" in [text.value for text in again.widgets(widgets.Text)]
    again.click("Reject")
    assert again.widgets(widgets.Textarea)[0].value == "Half a thou"
    again.click("Approve")
    assert ("not saved" in again.message, study.pending.stage) == (True, 5)
    again.click("Approve without")
    assert study.pending.stage == 6


def test_a_replay_warns_before_an_edit_and_offers_the_way_back(notebook, tmp_path):
    new_study(tmp_path / "recorded").step("problem_decompose")
    study = Study(tmp_path / "study", recording=tmp_path / "recorded", mode="step-by-step")
    panel = notebook.panel(study, "topic_init")
    panel.click("Edit")
    assert any("This is a replay" in each.value for each in panel.widgets(widgets.HTML))
    panel.fill(Goal="Another goal")
    panel.click("Save the edit", "Approve")
    assert "The replay stops here" in panel.message

    panel.click("Back to the recording", "Approve")

    assert study.pending.stage == 2


def test_a_stopped_replay_goes_live_at_a_click_under_the_cap_typed_there(notebook, tmp_path, model):
    new_study(tmp_path / "recorded").step("topic_init")
    study = Study(tmp_path / "study", recording=tmp_path / "recorded", model=model, pause_after="problem_decompose")
    with pytest.raises(ReplayStopped):
        study.run()
    panel = notebook.show(study)
    assert "replayed from a recording" in panel.text

    panel.click("Go on live")
    assert not model.calls
    panel.fill(Token_cap=70_000)
    panel.click("Pay for live calls")

    assert [call.step for call in model.calls] == ["problem_decompose/1/questions"]
    assert study.settings.max_tokens == 70_000
    assert "live model calls" in panel.text
    assert "replayed from a recording" not in panel.text


@pytest.mark.parametrize("clicks", [["Approve"], ["Change queries", "Save the edit"]])
def test_an_old_panel_cannot_answer_the_next_gate(paused_at, clicks, monkeypatch):
    monkeypatch.setattr("arc_jupyter.notebook.panel.keep_looking", lambda _: None)  # the click comes before its look
    study, old = paused_at("literature_screen", "hypothesis_gen")
    study.decide(study.pending.id, "approve")
    waiting = study.run().decision

    old.click(*clicks)

    assert "already answered" in old.message or "no longer open" in old.message
    assert study.pending == waiting
    assert old.buttons == ["Continue"]


def test_a_rejection_needs_a_reason_which_reaches_the_model(paused_at, model):
    _, panel = paused_at("hypothesis_gen")
    panel.click("Reject", "Send it back")
    assert "say what should change" in panel.message

    panel.fill(Reason="Too timid")
    panel.click("Send it back", "Continue")

    assert "Too timid" in model.asked("innovator")[-1].prompt
    assert "Attempt 2 of 2" in panel.text
    assert "Attempt 1, replaced: sent back by a rejection" in panel.text


def test_an_edit_is_validated_shown_as_a_diff_and_then_approved(paused_at):
    study, panel = paused_at("hypothesis_gen")
    panel.click("Edit", "H1")
    panel.fill(Statement="Bagging halves the error.", Novelty="11")
    panel.click("Save the edit")
    assert "Hypotheses, no. 1, Novelty: give 10 or less." in panel.message

    panel.fill(Novelty="9")
    panel.click("Save the edit")
    assert "+ statement: Bagging halves the error." in panel.message
    assert study.pending.id in panel.text
    Study(study.directory, pause_after="experiment_design")
    panel.click("Approve")

    assert study.pending.stage == 9
    assert study.show(8).output.hypotheses[0].novelty == 9


def test_papers_can_be_dropped_and_added(paused_at):
    study, panel = paused_at("literature_screen")
    panel.click("Edit", "Add a paper")
    dropped = panel.widgets(widgets.Checkbox)[0]
    dropped.value = False
    panel.fill(Title="My own notes on shrinkage", Year="2020")
    panel.click("Save the edit")

    kept = [item.paper.title for item in study.show(5).output.kept]
    assert "My own notes on shrinkage" in kept
    assert dropped.description not in kept


def test_changed_queries_make_the_search_stale(paused_at):
    study, panel = paused_at("literature_screen")
    panel.click("Change queries", "Add to queries")
    panel.fill(Text="stein estimator", Approach="theory")
    panel.click("Save the edit")
    assert study.show(4).state == "stale"

    panel.click("Continue")

    assert "stein estimator" in panel.text


def test_a_baseline_seeds_and_the_budget_can_be_changed(paused_at):
    study, panel = paused_at("experiment_design")
    panel.click("Edit", "Add to conditions")
    panel.fill(Name="median", Label="Median")
    panel.click("Seeds")
    panel.fill(Seeds="1, 2, 3, 4")
    panel.click("Save the edit", "Budget")
    panel.fill(Seconds="90")
    panel.click("Save the budget")

    plan = study.show(9).output.sweep
    assert (plan.conditions[-1].name, plan.conditions[-1].role, plan.seeds) == ("median", "baseline", [1, 2, 3, 4])
    assert study.settings.time_budget == 90


def test_guidance_a_rollback_and_an_abort_are_each_carried_out(paused_at, model):
    study, panel = paused_at("problem_decompose")
    panel.click("Guide")
    panel.fill(Guidance="Ask about noise")
    panel.click("Redo this stage", "Continue")
    assert "Ask about noise" in model.calls[-1].prompt

    panel.click("Roll back")
    panel.fill(Return_to="topic_init")
    panel.click("Return to that stage", "Continue", "Abort…", "Abort the study")

    assert len(model.asked("scope")) == 2
    assert study.status().state == "aborted"
    assert panel.buttons == []


def test_a_question_to_one_debater_does_not_hold_up_the_click(notebook, tmp_path):
    may_answer = threading.Event()
    model = ScriptedModel(discuss=lambda asked: may_answer.wait() and {"answer": f"I am the {asked['your_role']}."})
    debate = notebook.panel(new_study(tmp_path, model), "hypothesis_gen")
    debate.click("Ask a debater")
    debate.fill(Ask="contrarian", Question="Why?")

    debate.widgets(widgets.Button)[-1].click()
    assert debate.message == "Working on it…"
    may_answer.set()

    wait_for(lambda: "I am the contrarian." in debate.text)


def test_stop_ends_a_slow_call_and_no_later_one_starts(notebook, tmp_path):
    class Slow(ScriptedModel):
        async def complete(self, request, on_text):
            reply = await super().complete(request, on_text)
            await asyncio.sleep(1000 if len(self.calls) > 1 else 0)
            return reply

    model = Slow()
    study = new_study(tmp_path, model, mode="step-by-step")
    panel = notebook.panel(study, 1)
    panel.press("Approve")
    wait_for(lambda: any("writing…" in text_of(html.value) for html in panel.widgets(widgets.HTML)))

    panel.click("Stop")

    assert "stopped on request" in panel.message
    assert (len(model.calls), study.status().state, panel.buttons) == (2, "ready", ["Continue"])


def test_an_untouched_form_gives_back_the_same_output(finished):
    results = [finished.show(number) for number in range(1, 24) if number != 5]
    outputs = [result.output for result in results if result.process[result.name].accept_edit]

    assert len(outputs) > 8
    assert all(type(output).model_validate(editor(output).read()) == output for output in outputs)


def test_a_verdict_can_be_edited_and_a_half_written_manuscript_outlives_its_panel(notebook, finished, tmp_path):
    shutil.copytree(finished.directory, tmp_path / "study")
    study = Study(tmp_path / "study", model=ScriptedModel(), mode="post-experiment", home=tmp_path / "home")
    study.rerun("result_analysis")
    panel = notebook.panel(study, "result_analysis")
    panel.click("Edit", "H1")
    panel.fill(Verdict="inconclusive", Reasoning="Too few seeds.")
    panel.click("Save the edit", "Approve", "Edit")
    typed = study.manuscript.text.replace("## Results\n", "## Results\n\nWe looked twice.\n")
    panel.fill(Manuscript=typed)
    panel.click("Approve")
    assert "not saved" in panel.message

    again = notebook.panel(study, "paper_draft")
    again.click("Save the manuscript")

    assert study.show(14).output.findings.verdicts[0].reasoning == "Too few seeds."
    assert "We looked twice." in study.manuscript.text


def test_a_brief_names_the_audit_that_was_blocked(finished):
    result = finished.show("paper_revision")
    audit = result.output.audits.records[0]
    audit.state, audit.summary = "BLOCKED", "The reviewer may not read the code."

    assert any(line.endswith(": blocked. The reviewer may not read the code.") for line in brief_of(result).blockers)


def test_without_widgets_the_fallback_is_python_that_answers(paused_at):
    study, panel = paused_at("topic_init")
    [controls] = [output for output in panel.outputs if WIDGET_VIEW in output]

    answer = eval(controls["text/plain"].partition(": ")[2], {"study": study})

    assert answer.action == "approve"
    assert study.pending is None


def test_a_changed_model_address_takes_effect_without_a_restart(notebook, tmp_path, monkeypatch):
    study = Study(tmp_path, TOPIC, **QUICK | {"mode": "step-by-step", "executor": "openai:gpt-scripted"})
    with serve_model(ScriptedModel()) as first, serve_model(ScriptedModel()) as second:
        monkeypatch.setenv("OPENAI_API_KEY", first.env["OPENAI_API_KEY"])
        monkeypatch.setenv("OPENAI_BASE_URL", first.env["OPENAI_BASE_URL"])
        panel = notebook.panel(study, 1)

        monkeypatch.setenv("OPENAI_BASE_URL", second.env["OPENAI_BASE_URL"])
        panel.click("Approve")

    assert (len(first.log), len(second.log)) == (1, 1)
