import shutil

import nbformat
import pytest

from arc_jupyter import BadInput, StageFailed, discover_ideas, estimate, run_experiment, write_paper
from arc_jupyter.api.estimate import estimate_line
from arc_jupyter.assurance.reviewer import executors_of
from arc_jupyter.journal.history import History
from arc_jupyter.paper.source.own_draft import read_own_draft
from arc_jupyter.pipeline.manuscript.store import read_authorship
from tests.support import observational
from tests.support.answers import pipeline, workflows
from tests.support.notebooks import save_notebook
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


@pytest.mark.skipif(not shutil.which("pandoc"), reason="needs pandoc")
def test_a_latex_draft_is_completed_from_a_notebook_and_its_words_and_keys_stay(tmp_path):
    own = "Farmers have watched the sky for XX years"
    (tmp_path / "data").mkdir()
    (tmp_path / "refs.bib").write_text(
        "@article{Doe:2019ab, author={Doe, J.}, title={Rain and yield}, year=2019, ids={old}}"
    )
    (tmp_path / "intro.tex").write_text(r"\habit{} \cite{old}.\todo{Check}")
    (tmp_path / "main.tex").write_text(
        rf"\documentclass{{article}}\newcommand{{\habit}}{{{own}}}\title{{Rain and yield}}\begin{{document}}"
        "\\section{Introduction}\\input{intro}\n\\section{Conclusion}\nTODO\n\\bibliography{refs}\\end{document}"
    )
    code = [observational.CELLS["load"].replace("fields", "data/fields"), observational.CELLS["model"]]
    cells = [nbformat.v4.new_code_cell(source) for source in ["from arc_jupyter import register", *code]]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), tmp_path / "rain.ipynb")
    model = ScriptedModel(findings=observational.findings(None) | {"verdicts": []})
    inputs = {"draft": tmp_path / "main.tex", "data": observational.fields(tmp_path / "data")}
    study = write_paper(tmp_path / "rain.ipynb", tmp_path / "paper", model=model, **inputs, **QUICK)
    text, paper = ((study.directory / name).read_text() for name in ("manuscript.md", "paper/paper.md"))

    assert f"## Introduction\n\n{own} [@Doe:2019ab].<!-- \\todo{{Check}} -->\n\n## " in text
    assert "TODO" not in text
    assert "gaps (XX)" in study.show("take_draft").notes[-2]
    assert study.show("take_draft").notes[-1].endswith("not printed: \\todo.")
    assert paper.startswith("# Rain and yield")
    assert f"Yield rose by {study.registry.format('rain_effect.estimate')}" in paper
    assert [item.part for item in read_authorship(study.directory).suggestions] == ["section:Introduction"]
    assert own in model.asked("paper-section")[0].material["authors_draft"]
    assert study.verify().ok


@pytest.mark.parametrize(
    "text",
    [
        "# Rain\n\n## 1. Aim\n\nIt pours.\n\n### Why\n\nWet.\n\n## Results\n\n## References\n",
        "\ufeff---\r\ntitle: Rain\r\ndate: May\r\n---\r\n"
        "# Aim {#aim}\r\n\r\nIt pours.\r\n\r\n## Why\r\n\r\nWet.\r\n# Results\r\nTBD",
        "Rain\n====\n\nAim\n---\n\nIt pours.\n\n### Why\n\nWet.\n\nResults\n---\n<!-- later -->\n**TODO:** a table",
    ],
)
def test_a_markdown_draft_is_read_however_its_headings_are_written(tmp_path, text):
    (tmp_path / "draft.md").write_bytes(text.encode())
    draft = read_own_draft(tmp_path / "draft.md", "inputs")

    assert (draft.title, draft.to_write) == ("Rain", ["Results"])
    assert "## Aim\n\nIt pours.\n\n### Why\n\nWet.\n\n## Results" in draft.text


def test_a_fault_in_a_drafts_front_matter_names_the_draft(tmp_path):
    (tmp_path / "draft.md").write_text("---\ntitle: [Rain\n---\n# Aim\n\nIt pours.")
    with pytest.raises(BadInput, match=r"draft\.md is not YAML"):
        read_own_draft(tmp_path / "draft.md", "inputs")


def test_without_results_it_is_a_cited_survey_to_which_a_notebook_can_add(tmp_path, model):
    study = write_paper(None, tmp_path, topic=TOPIC, model=model, library=LIBRARY, **QUICK)
    skipped = {name for name, state in states(study).items() if state == "not_applicable"}

    assert {"experiment_design", "code_generation", "experiment_run", "result_analysis"} <= skipped
    assert "## References" in (tmp_path / "paper" / "paper.md").read_text()
    assert study.verify().ok

    study.attach(save_notebook(tmp_path / "count.ipynb", 'register("n_read", len(range(417)))'))
    study.manuscript.write(f"{study.manuscript.text}\n## Outlook\n\nWe read {{{{n_read}}}} abstracts.\n")
    study.rerun("export_publish")
    study.step("export_publish")
    assert "We read 417 abstracts." in (tmp_path / "paper" / "paper.md").read_text()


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
    (tmp_path / "draft.md").write_text("# Rain\n\nIt pours [@nobody].")
    with pytest.raises(BadInput, match="no bibliography holds: nobody"):
        write_paper(None, tmp_path / "paper", draft=tmp_path / "draft.md")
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
