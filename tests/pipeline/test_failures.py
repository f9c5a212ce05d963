"""A stage that cannot do its job stops and says why."""

import asyncio
import threading

import pytest

from arc_jupyter import ArcError, BadInput, BudgetExceeded, StageFailed, Study, StudyBusy
from arc_jupyter.errors import ProviderUnavailable
from arc_jupyter.schema.calls import Reply
from tests.support.answers.assurance import revision
from tests.support.answers.pipeline import sections
from tests.support.scholarly import serve_scholarly
from tests.support.scripted import ScriptedModel
from tests.support.studies import TOPIC, new_study


@pytest.mark.parametrize(
    ("reply", "cause"), [("lorem ipsum", "no JSON"), ("", "empty"), ('{"aim": "x"}', "does not match the schema")]
)
def test_junk_is_retried_twice_then_the_stage_and_cause_are_named(tmp_path, reply, cause):
    model = ScriptedModel(scope=reply)
    study = new_study(tmp_path, model)
    with pytest.raises(StageFailed, match=f"topic_init.*{cause}"):
        study.run()

    assert len(model.calls) == 3
    assert study.status().state == "failed"
    assert "done" not in {stage.state for stage in study.status().stages}
    assert Study(tmp_path, model=ScriptedModel()).step().state == "done"


def test_resuming_a_debate_pays_only_for_the_missing_reply(tmp_path, model):
    model.once("contrarian", ProviderUnavailable("overloaded"))
    with pytest.raises(StageFailed, match="overloaded"):
        new_study(tmp_path, model).step("hypothesis_gen")
    model.calls.clear()

    Study(tmp_path, model=model).step("hypothesis_gen")

    assert [call.skill for call in model.calls] == ["contrarian", "hypotheses"]


def test_with_no_literature_the_study_stops_early_and_goes_on_once_given_a_library(tmp_path, model):
    study = new_study(tmp_path, model, library=[])
    with serve_scholarly(), pytest.raises(StageFailed, match="library") as failure:
        study.run()

    assert study.show("search_strategy").output.queries[0].text in str(failure.value)
    assert new_study(tmp_path, model).step("literature_collect").output.papers


def test_a_section_that_is_cut_off_is_asked_for_again(measured, model):
    model.once("paper-section", Reply(text='{"sections": [{"text": "We first', model="scripted", stop="length"))

    written = measured.step("paper_draft").output.manuscript.sections

    assert "We run Plain" in next(item.text for item in written if item.heading == "Method")
    assert len({item.text for item in written}) == len(written)


def test_the_results_are_written_first_and_the_rest_with_them_in_view(measured, model):
    written = measured.step("paper_draft").output.manuscript.sections

    first, second = (call.material for call in model.asked("paper-section"))
    assert [planned["heading"] for planned in first["write"]] == ["Method", "Results"]
    assert second["written"]["Results"] == next(item.text for item in written if item.heading == "Results")


def test_an_invented_number_goes_back_to_the_writer(measured, model):
    model.answers["paper-section"] = sections(lambda text: f"{text} We reach 97.31% accuracy.", "Abstract")

    draft = measured.step("paper_draft").output

    assert "No result holds 97.31%" in model.asked("paper-revision")[0].prompt
    assert "97.31" not in draft.manuscript.abstract
    assert draft.readings


def test_a_claim_that_stays_false_pauses_the_study_and_is_exported_nowhere(measured, model):
    def insist(material):
        reply = revision(material)
        words = f"{'Indeed ' * len(model.asked('paper-revision'))}Plain has a higher Score than Bagged"
        return reply | {"edits": [edit | {"text": f"{words}, {len(words) * 'o'}h."} for edit in reply["edits"]]}

    model.answers["paper-section"] = sections(lambda text: f"{text} Plain has a higher Score than Bagged.", "Abstract")
    model.answers["paper-revision"] = insist

    assert measured.run().state == "awaiting_input"
    assert "Plain has a higher Score than Bagged" in measured.pending.reason
    assert not (measured.directory / "paper").exists()


@pytest.mark.parametrize(
    ("text", "complaint"),
    [("Much has been written on this. " * 12, "cites nothing"), ("See [@zzyzx2031]. " * 30, "zzyzx")],
)
def test_related_work_without_a_real_citation_is_sent_back(measured, model, text, complaint):
    bad = [text]
    model.answers["paper-section"] = sections(lambda whole: bad.pop() if bad else whole, "Related work")

    related = measured.step("paper_draft").output.manuscript.sections[1]

    assert complaint in next(call for call in model.calls if call.step.endswith("framing.2")).prompt
    assert "Earlier work bears" in related.text


def test_a_verdict_against_the_measurements_is_refused(measured, model):
    honest = model.answers["findings"]
    model.answers["findings"] = lambda material: (
        honest(material) | {"verdicts": [verdict | {"verdict": "refuted"} for verdict in honest(material)["verdicts"]]}
    )
    with pytest.raises(StageFailed, match="H1 cannot be refuted"):
        measured.step("result_analysis")


def test_a_cap_stops_the_study_before_it_is_passed_and_can_be_raised(tmp_path, model):
    study = new_study(tmp_path, model, max_tokens=20_000)
    with pytest.raises(BudgetExceeded):
        study.run()
    assert 0 < study.status().usage.tokens <= 20_000

    assert Study(tmp_path, model=model, max_tokens=2_000_000).run().state == "done"
    steps = [call.step for call in model.calls]
    assert len(steps) == len(set(steps))


def test_a_truncated_journal_file_costs_one_call_and_is_reported(tmp_path, model):
    model.once("hypotheses", ProviderUnavailable("overloaded"))
    study = new_study(tmp_path, model)
    with pytest.raises(StageFailed):
        study.step("hypothesis_gen")
    step = tmp_path / "stages/08_hypothesis_gen/1/steps/innovator.json"
    step.write_bytes(step.read_bytes()[:50])
    model.calls.clear()

    result = study.step("hypothesis_gen")

    assert [call.skill for call in model.calls] == ["innovator", "hypotheses"]
    assert "damaged" in result.notes[0]


def test_a_second_runner_is_turned_away_and_a_stop_request_ends_the_first(tmp_path):
    asked, errors = threading.Event(), []

    class Slow:
        async def complete(self, request, on_text):
            asked.set()
            await asyncio.sleep(60)

    def run():
        with pytest.raises(ArcError, match="stopped on request") as stopped:
            study.run()
        errors.append(stopped.value)

    study = new_study(tmp_path, Slow())
    first = threading.Thread(target=run)
    first.start()
    assert asked.wait(60)

    assert study.status().state == "running"
    with pytest.raises(StudyBusy):
        Study(tmp_path, model=ScriptedModel()).run()
    assert study.stop()
    first.join(30)
    assert errors
    assert study.status().state == "ready"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"mode": "autopilot"}, "mode cannot be 'autopilot'"),
        ({"efort": "lite"}, "Did you mean 'effort'"),
        ({"library": "missing.bib"}, "missing.bib does not exist"),
        ({"topic": "  "}, "topic has 0 characters"),
        ({"profile": "alchemy"}, "no profile named"),
        ({"pause_after": "hypothesis_jen"}, "Did you mean 'hypothesis_gen'"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(tmp_path, options, message):
    with pytest.raises(BadInput, match=message):
        Study(tmp_path / "study", **{"topic": TOPIC} | options)
    assert not (tmp_path / "study").exists()


def test_a_folder_with_the_users_own_results_is_not_taken_over(tmp_path):
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(BadInput, match="would replace"):
        Study(tmp_path, TOPIC)
