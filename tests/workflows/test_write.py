import shutil

import pytest

from arc_jupyter import BadInput, StageFailed, discover_ideas, estimate, run_experiment, write_paper
from arc_jupyter.api.estimate import estimate_line
from arc_jupyter.assurance.reviewer import executors_of
from arc_jupyter.journal.history import History
from tests.support.answers import pipeline, workflows
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, TOPIC, new_study

QUICK = {"effort": "lite", "sandbox": "none", "save_notebook": False}
FALSE_CLAIM = "The mean score of bagged is 0.987."


def results_file(folder, step=0.2):
    rows = [
        f"{name},waves,{seed},score,{0.3 + place * step + seed / 70:.4f}"
        for place, name in enumerate(("plain", "shrunk", "bagged"))
        for seed in range(4)
    ]
    (folder / "results.csv").write_text("\n".join(["condition,dataset,seed,metric,value", *rows]))
    return folder / "results.csv"


def states(study):
    return {stage.name: stage.state for stage in study.status().stages}


def test_the_chain_keeps_its_literature_hypotheses_code_and_provenance(tmp_path):
    ideas = discover_ideas(TOPIC, tmp_path / "ideas", pilots=0, model=ScriptedModel(), library=LIBRARY, **QUICK)
    with pytest.raises(BadInput, match="has no results"):
        write_paper(ideas.directory, tmp_path / "paper")
    measured = run_experiment(ideas.directory, tmp_path / "experiment", model=ScriptedModel(), **QUICK)
    kept = {name: (measured.directory / name).read_bytes() for name in ("results.csv", "code/experiment.py")}
    model = ScriptedModel()
    study = write_paper(measured.directory, tmp_path / "paper", run=False, model=model, **QUICK)
    shutil.rmtree(ideas.directory)
    shutil.rmtree(measured.directory)

    assert executors_of(History(study.directory)) == {"scripted"}
    assert study.run().state == "done"
    assert {name: (study.directory / name).read_bytes() for name in kept} == kept
    assert set(study.registry.to_frame()["provenance"]) == {"self-reported"}
    assert [verdict.hypothesis for verdict in study.show("result_analysis").output.findings.verdicts] == ["H1"]
    assert "## References" in (study.directory / "paper" / "paper.md").read_text()
    assert not model.asked("literature-screen")
    assert study.verify().ok


def test_a_number_from_the_narrative_or_in_a_diagram_never_reaches_the_paper(tmp_path, model):
    (tmp_path / "story.md").write_text(f"# Bagging\n\nWe draw, resample and average.\n\n{FALSE_CLAIM}\n")
    gullible = [FALSE_CLAIM]

    model.answers["paper-section"] = pipeline.sections(
        lambda text: f"{text}\n\n{gullible.pop()}" if gullible else text, "Results"
    )
    sketch = workflows.ANSWERS["method-diagram"]
    model.once("method-diagram", sketch | {"diagram": sketch["diagram"] | {"caption": "It scores 0.987."}})
    study = write_paper(
        results_file(tmp_path), tmp_path / "paper", narrative=tmp_path / "story.md", model=model, **QUICK
    )
    paper = (study.directory / "paper" / "paper.md").read_text()

    assert not gullible
    assert "0.987" not in paper
    assert "figures/method.png" in paper
    assert "line 5 of your narrative" in study.show("research_decision").notes[0]
    assert states(study)["literature_collect"] == "not_applicable"
    assert study.verify().ok


def test_without_results_it_is_a_cited_survey(tmp_path, model):
    study = write_paper(None, tmp_path, topic=TOPIC, model=model, library=LIBRARY, **QUICK)
    skipped = {name for name, state in states(study).items() if state == "not_applicable"}

    assert {"experiment_design", "code_generation", "experiment_run", "result_analysis"} <= skipped
    assert "## References" in (tmp_path / "paper" / "paper.md").read_text()
    assert study.verify().ok


def test_results_in_which_every_condition_ties_are_not_written_up(tmp_path, model):
    with pytest.raises(StageFailed, match="cannot be written up"):
        write_paper(results_file(tmp_path, step=0), tmp_path / "paper", topic=TOPIC, model=model, **QUICK)
    assert not model.asked("paper-outline")


def test_missing_or_useless_inputs_are_refused_before_a_folder_is_made(tmp_path):
    with pytest.raises(BadInput, match="what the paper is about"):
        write_paper(results_file(tmp_path), tmp_path / "paper")
    with pytest.raises(BadInput, match=r"absent\.csv"):
        write_paper(tmp_path / "absent.csv", tmp_path / "paper", topic=TOPIC)
    with pytest.raises(BadInput, match="goes with a results file"):
        write_paper(None, tmp_path / "paper", topic=TOPIC, minimize="loss")
    assert not (tmp_path / "paper").exists()


def test_the_estimate_is_close_to_a_whole_studys_calls(tmp_path, model):
    study = new_study(tmp_path, model)
    line, (least, most) = estimate_line(study), estimate(effort="lite").calls
    study.run()

    assert abs(len(model.calls) - least) <= 2
    assert f"{least} to {most} model calls" in line


def test_the_estimate_has_a_cost_only_when_every_model_has_a_price(arc_home):
    (arc_home / "prices.toml").write_text("[models.cheap]\ninput = 2\noutput = 2\n")
    priced = estimate("ideas", executor="openai:cheap", seeds=9)

    assert priced.cost == pytest.approx([2 * tokens / 1e6 for tokens in priced.tokens])
    assert priced.values["seeds"] == 9
    assert estimate("ideas", executor="openai:cheap", reviewer="anthropic:other").cost is None
