import json
import shutil
from datetime import UTC, datetime

import pytest

from arc_jupyter import BadInput, StageFailed, Study, discover_ideas, estimate, run_experiment
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.literature.library import read_library
from arc_jupyter.memory.wiki import Wiki
from arc_jupyter.schema.plan import Sweep
from tests.support import observational
from tests.support.answers import pipeline, workflows
from tests.support.scholarly import serve_scholarly
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, TOPIC

QUICK = {"library": LIBRARY, "effort": "lite", "sandbox": "none", "save_notebook": False}


def opened(directory, model, **options):
    return discover_ideas(TOPIC, directory, run=False, model=model, **(QUICK | options))


def by_id(result):
    return {candidate.idea.id: candidate for candidate in result.output.candidates}


def review(score, drift=False):
    return {"weaknesses": ["Vague."], "drift": drift, "score": score, "readiness": "ready"}


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ideas")
    (folder / "brief.md").write_text(f"\ufeff\r\n# {TOPIC}\r\n\r\nWe own no GPU.\r\n")
    changes = {1: {"title": "<img src=x> | [a](b)"}, 2: {"feasibility": 2}, 3: {"seconds": 9000}}
    model = ScriptedModel(idea_generation={"ideas": [workflows.idea(n, **changes.get(n, {})) for n in range(1, 6)]})
    return discover_ideas(None, folder / "study", brief=folder / "brief.md", model=model, **QUICK), model


def test_the_proposal_holds_the_pilots_own_numbers_and_every_rejections_reason(finished):
    study, _ = finished
    text = (study.directory / "proposal.md").read_text()
    pilot = Trials.load(study.directory, by_id(study.show("idea_pilots"))["I1"].pilot.evidence)

    assert pilot.resolve("bagged.waves.score.mean_std").formatted in text
    assert "feasibility was rated 2 of 10" in text
    assert "estimated at 9000 s" in text
    assert "not an independent review" in text
    assert r"\<img src=x> \| \[a\](b)" in text
    assert Sweep.model_validate_json((study.directory / "plan.json").read_text()).tests
    assert study.verify().ok


def test_the_brief_reaches_the_survey_and_no_model_sees_a_pilots_values(finished):
    study, model = finished
    pilot = Trials.load(study.directory, by_id(study.show("idea_pilots"))["I1"].pilot.evidence)

    assert study.topic == TOPIC
    assert all("We own no GPU." in model.asked(skill)[0].prompt for skill in ("scope", "idea-generation"))
    assert not any(pilot.resolve("bagged.waves.score.mean").formatted in call.prompt for call in model.calls)
    assert (
        model.asked("experiment-plan")[0].material["limits"]["seconds_for_all_trials"] == study.settings.time_budget / 5
    )


def test_novelty_that_no_service_confirmed_stays_unchecked(finished):
    study, _ = finished
    assert {item.novelty.verdict for item in study.show("novelty_check").output.standing} == {"could not check"}


def test_the_estimate_of_a_clean_run_is_its_number_of_calls(finished):
    assert estimate("ideas", effort="lite").calls[0] == len(finished[1].calls)


def test_a_changed_pilot_measurement_fails_verification(finished, tmp_path):
    copy = shutil.copytree(finished[0].directory, tmp_path / "copy")
    next(copy.glob("stages/*idea_pilots/1/I1/results.csv")).write_text("changed")
    assert "results.csv was changed" in Study(copy).verify().problems[0]


def test_a_recording_replays_without_a_model_and_pilots_again(finished, tmp_path):
    finished[0].record(tmp_path / "recording")
    replay = Study(tmp_path / "replay", recording=tmp_path / "recording", sandbox="none", save_notebook=False)

    assert replay.run().state == "done"
    assert (replay.directory / "proposal.md").read_text() == (finished[0].directory / "proposal.md").read_text()
    assert list(replay.directory.glob("trials/*.json"))


def test_an_idea_that_its_pilot_refutes_is_turned_away_in_the_next_study(tmp_path):
    def backwards(material):
        return json.loads(json.dumps(pipeline.plan(material)).replace('"higher"', '"lower"'))

    first = by_id(opened(tmp_path / "first", ScriptedModel(experiment_plan=backwards)).step("idea_pilots"))
    second = by_id(opened(tmp_path / "second", ScriptedModel()).step("idea_filter"))

    assert first["I1"].rejected.startswith("Its pilot was negative")
    assert "repeats an idea whose outcome was negative" in second["I1"].rejected
    assert not second["I2"].rejected


def test_a_pilot_that_cannot_run_neither_rejects_nor_bans_its_idea(tmp_path, arc_home):
    model = ScriptedModel(
        code_file={"text": "def trial(condition, case, seed):\n    raise OSError(condition.name, case.name, seed)"},
        code_repair={"cause": "The disk is gone.", "fix": "None.", "verdict": "cannot_fix"},
    )
    piloted = by_id(opened(tmp_path, model).step("idea_pilots"))["I1"]

    assert (piloted.pilot.signal, piloted.rejected) == ("failed", "")
    assert Wiki(arc_home).bans("") == []


def test_an_idea_that_a_retrieved_paper_has_tried_is_rejected_by_that_papers_name_and_on_a_later_day_too(
    tmp_path, monkeypatch
):
    def compare(material):
        reply = workflows.novelty(material)
        reply["comparisons"][0] |= {"verdict": "already done", "closest": [material["ideas"][0]["works"][1]["key"]]}
        return reply

    papers = [paper.model_copy(update={"abstract": paper.note, "sources": []}) for paper in read_library([LIBRARY])]
    ideas = {"ideas": [workflows.idea(n, query=papers[n].title) for n in range(1, 6)]}
    model = ScriptedModel(idea_novelty=compare, idea_generation=ideas)
    study = opened(tmp_path / "study", model, pilots=0)
    study.step("idea_filter")
    monkeypatch.setattr("arc_jupyter.literature.search.now", lambda: datetime(2026, 9, 1, tzinfo=UTC))
    with serve_scholarly(papers) as services:
        new = {"title": "A study of last week", "publication_year": 2026}
        services.canned["openalex"] = lambda asked: (200, {"results": [new]}) if "filter" in asked.params else None
        checked = by_id(study.step("novelty_check"))
        asked = [value for request in services.asked for value in request.params.items()]
        monkeypatch.setattr("arc_jupyter.literature.search.now", lambda: datetime(2027, 5, 1, tzinfo=UTC))
        replay = Study(tmp_path / "replay", recording=study.directory, sandbox="none", save_notebook=False)
        replay.step("idea_filter")
        services.asked.clear()
        assert by_id(replay.step("novelty_check")) == checked
        assert not services.asked

    assert ("filter", "from_publication_date:2026-03-01,to_publication_date:2026-09-01") in asked
    assert ("publicationDateOrYear", "2026-03-01:2026-09-01") in asked
    assert any(value.endswith(" AND submittedDate:[202603010000 TO 202609012359]") for _, value in asked)
    works = model.asked("idea-novelty")[0].material["ideas"][0]["works"]
    assert {work["title"]: work["recent"] for work in works}[new["title"]]
    assert model.asked("idea-novelty")[0].material["ideas"][0]["works"][1]["title"] in checked["I1"].rejected
    assert checked["I2"].novelty.verdict == "novel"


def test_an_idea_about_a_table_is_piloted_in_a_notebook_and_its_plan_is_carried_out_with_no_trials(tmp_path):
    cells = observational.turn(**{name: observational.CELLS[name] for name in ("load", "model")})
    analyses = [observational.PLAN["analyses"][0] | {"also_registers": []}]
    model = ScriptedModel(experiment_plan=observational.PLAN | {"analyses": analyses})
    model.answers["analysis-notebook"] = observational.DONE
    model.once("analysis-notebook", cells)
    ideas = opened(tmp_path / "ideas", model, data=observational.fields(tmp_path))
    ideas.run()
    model.once("analysis-notebook", cells)
    study = run_experiment(ideas.directory, tmp_path / "study", model=model, **QUICK)

    assert by_id(ideas.show("idea_pilots"))["I1"].pilot.signal == "positive"
    assert study.registry.format("rain_effect.estimate") in (ideas.directory / "proposal.md").read_text()
    assert study.registry.results["rain_effect"].standing == "planned"
    assert "after a pilot analysis of the same data" in study.show("iterative_refine").output.summary
    assert model.asked("analysis-notebook")[-1].material["hypotheses"][0]["id"] == "H1"
    assert [(study.directory / name).exists() for name in ("analysis.ipynb", "runs.csv")] == [True, False]
    assert study.verify().ok


def test_refinement_keeps_the_best_round_that_did_not_drift(tmp_path, model):
    model.once("proposal-review", review(7), review(10, drift=True), review(5))
    proposal = opened(tmp_path, model, pilots=0).step("proposal_refinement").output

    assert (proposal.kept, len(proposal.rounds)) == (1, 3)
    assert {call.material["frozen_problem"] for call in model.asked("proposal-method")} == {proposal.problem}
    assert ["Vague." in call.prompt for call in model.asked("proposal-review")] == [False] * 3


def test_at_the_gate_a_person_chooses_ideas_but_cannot_rewrite_them(tmp_path, model):
    study = opened(tmp_path, model, pilots=0, mode="gate-only")
    assert study.run().decision.stage_name == "idea_filter"
    board = study.show("idea_filter").output.model_dump()
    for candidate in board["candidates"]:
        candidate["rejected"] = "Not for us."
    forged = {"candidates": [board["candidates"][0] | {"pilot": {"signal": "positive", "reason": "Trust me."}}]}

    with pytest.raises(BadInput, match="Only the order"):
        study.decide(study.pending.id, "edit", edited=forged)
    study.decide(study.pending.id, "edit", edited=board)
    study.decide(study.pending.id, "approve")
    with pytest.raises(StageFailed, match=r"Every idea was turned away\. I1: Not for us"):
        study.run()
