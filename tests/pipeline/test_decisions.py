"""Pauses, and every way to answer one."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import pytest

from arc_jupyter import ArcError, AwaitingDecision, BadInput, DecisionClosed, Study, lessons
from arc_jupyter.journal.history import History
from arc_jupyter.pipeline.pauses import assess, paused_stages
from arc_jupyter.pipeline.research import process
from tests.support.scripted import ScriptedModel
from tests.support.studies import new_study


@pytest.fixture
def waiting(tmp_path, model):
    """A CoPilot study that waits at the hypotheses."""
    study = new_study(tmp_path, model, mode="copilot")
    study.decide(study.run().decision.id, "approve")
    assert study.run().decision.stage == 8
    model.calls.clear()
    return study


@pytest.mark.parametrize(
    ("mode", "numbers"),
    [
        ("full-auto", []),
        ("gate-only", [5, 9, 20]),
        ("copilot", [5, 8, 9, 14, 17, 20]),
        ("thorough", [2, 6, 8, 11, 13, 15, 19, 23]),
        ("step-by-step", list(range(1, 24))),
        ("pre-experiment", [5, 8, 9]),
        ("post-experiment", [14, 17, 20]),
    ],
)
def test_each_mode_pauses_where_its_table_says(tmp_path, mode, numbers):
    settings, history = new_study(tmp_path, mode=mode).settings, History(tmp_path)
    assert sorted(history[name].number for name in paused_stages(process(settings, {}), history, settings)) == numbers


def test_gate_only_stops_three_times_and_then_finishes(tmp_path):
    study, stops = new_study(tmp_path, mode="gate-only"), []
    while decision := study.run().decision:
        stops.append(decision.stage)
        Study(tmp_path).decide(decision.id, "approve")
    assert (stops, study.status().state) == ([5, 9, 20], "done")


def test_waiting_is_never_approval(waiting, model):
    assert waiting.step("hypothesis_gen").decision == waiting.pending
    with pytest.raises(AwaitingDecision) as waits:
        waiting.step("experiment_design")

    assert Study(waiting.directory, model=model, mode="full-auto").run().state == "awaiting_input"
    assert model.calls == []
    assert str(pickle.loads(pickle.dumps(waits.value))) == str(waits.value)


def test_the_first_answer_wins_and_an_old_id_cannot_answer_the_next_gate(waiting):
    first = waiting.pending.id

    def answer(_):
        try:
            return Study(waiting.directory).decide(first, "approve")
        except DecisionClosed:
            return None

    with ThreadPoolExecutor(6) as pool:
        assert len(list(filter(None, pool.map(answer, range(6))))) == 1
    assert waiting.run().decision.stage == 9
    with pytest.raises(DecisionClosed, match="already answered"):
        waiting.decide(first, "approve")


def test_a_rejected_plan_returns_to_the_hypotheses_and_both_stages_hear_why(waiting, model):
    waiting.decide(waiting.pending.id, "approve")
    waiting.decide(waiting.run().decision.id, "reject", "Add a ridge baseline.")
    again = waiting.run().decision
    waiting.decide(again.id, "approve")
    waiting.run()

    assert (again.stage, again.attempt) == (8, 2)
    for skill in ("innovator", "experiment-plan"):
        assert model.asked(skill)[-1].material["guidance"] == ["Add a ridge baseline."]
    assert any("ridge baseline" in lesson.problem for lesson in lessons().list())


def test_guidance_redoes_one_stage_and_words_with_an_approval_reach_later_ones(waiting, model):
    waiting.decide(waiting.pending.id, "guide", "Be bolder.")
    waiting.decide(waiting.run().decision.id, "approve", "Keep it cheap.")
    waiting.run()

    assert model.asked("hypotheses")[0].material["guidance"] == ["Be bolder."]
    assert model.asked("experiment-plan")[0].material["guidance"] == ["Keep it cheap."]


def test_an_edit_is_checked_shown_as_a_diff_and_waits_for_approval(waiting, model):
    first, debate = waiting.pending.id, waiting.show(8).output
    with pytest.raises(BadInput, match="Statement: fill it in"):
        waiting.decide(first, "edit", edited=debate.model_dump() | {"hypotheses": [{"id": "H1"}]})
    debate.hypotheses[0].statement = "shrinkage wins."

    answer = waiting.decide(first, "edit", edited=debate)

    assert "+  statement: shrinkage wins." in answer.diff
    assert waiting.pending.id != first
    waiting.decide(waiting.pending.id, "approve")
    waiting.run()
    assert [call.skill for call in model.calls] == ["experiment-plan"]
    assert "shrinkage wins." in model.calls[0].prompt


def test_rollback_abort_and_taking_up_again(waiting):
    with pytest.raises(BadInput, match="stage to return to"):
        waiting.decide(waiting.pending.id, "rollback", to=12)
    waiting.decide(waiting.pending.id, "rollback", to="synthesis")
    assert waiting.next_stage == "synthesis"

    waiting.decide(waiting.run().decision.id, "abort")
    assert waiting.status().state == "aborted"
    with pytest.raises(ArcError, match="aborted"):
        waiting.run()

    waiting.rerun("hypothesis_gen")
    assert waiting.run().decision.attempt == 3


def test_a_question_to_one_role_is_paid_for_and_leaves_the_decision_open(waiting, model):
    before, decision = waiting.status().usage.calls, waiting.pending

    assert "contrarian" in waiting.discuss(8, "Why that control?", role="contrarian")
    waiting.discuss(8, "And then?")

    assert "Why that control?" in model.calls[-1].prompt
    assert (waiting.status().usage.calls, waiting.pending) == (before + 2, decision)


def test_a_locked_section_survives_guidance_and_a_false_edit_is_refused(measured, model):
    study = Study(measured.directory, model=model, pause_after=["17"])
    draft = study.step("paper_draft").output
    draft.manuscript.abstract += " The Score of Plain is 0.9731."
    with pytest.raises(BadInput, match=r"0\.9731"):
        study.decide(study.pending.id, "edit", edited=draft)
    draft = study.show(17).output
    draft.manuscript.sections[0].text, draft.manuscript.sections[0].locked = "My own opening.", True

    study.decide(study.pending.id, "edit", edited=draft)
    study.decide(study.pending.id, "guide", "Polish it.")

    assert study.step().output.manuscript.sections[0].text == "My own opening."


def test_smart_pause_follows_its_formula_and_leaves_out_missing_signals(tmp_path):
    assert assess("hypothesis_gen", {"novelty_risk": 0.9}, tmp_path) is None
    confidence = assess("hypothesis_gen", {"quality": 0.8, "self_confidence": 0.6}, tmp_path).confidence
    assert confidence == pytest.approx((0.30 * 0.8 + 0.25 * 0.6 + 0.20 * 0.1) / 0.75)


def test_smart_pause_is_opt_in_says_why_and_only_logs_in_full_auto(tmp_path):
    assert new_study(tmp_path / "off", mode="post-experiment").step(8).decision is None
    assert (
        "confidence is" in new_study(tmp_path / "on", mode="post-experiment", smart_pause=True).step(8).decision.reason
    )
    result = new_study(tmp_path / "auto", smart_pause=True).step(8)
    assert (result.decision, result.notes[-1][:10]) == (None, "SmartPause")


def test_smart_pause_learns_from_overrides_in_other_studies(waiting, tmp_path_factory):
    rated = ScriptedModel().answers["hypotheses"]
    ratings = {"novelty": 9, "feasibility": 9, "impact": 9}
    confident = rated | {"hypotheses": [item | ratings for item in rated["hypotheses"]], "confidence": 0.95}

    def pauses():
        study = new_study(
            tmp_path_factory.mktemp("s"),
            ScriptedModel(hypotheses=confident),
            pause_after="23",
            mode="copilot",
            smart_pause=True,
        )
        while (result := study.step(8)).number < 8:
            study.decide(result.decision.id, "approve")
        return result.decision

    assert pauses() is None
    waiting.decide(waiting.pending.id, "reject", "Too timid.")
    assert "rejection rate 1.00" in pauses().reason
