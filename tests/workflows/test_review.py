import pytest

from arc_jupyter import Study, estimate, review_paper
from arc_jupyter.assurance.tokens import added_numbers
from arc_jupyter.errors import BadInput, BudgetExceeded
from arc_jupyter.paper.reading.blocks import Traced
from arc_jupyter.paper.reading.files import read_document
from arc_jupyter.views.static import stage_view
from tests.paper.samples import needs_tex
from tests.support.answers.assurance import assessment, revision, sentences
from tests.support.observational import DONE, fields, turn
from tests.support.studies import finished_study

QUICK = {"effort": "lite", "sandbox": "none", "save_notebook": False}
TRIAL = """import numpy as np

def trial(condition, case, seed):
    spread = {"ridge": 1, "lasso": 2}[condition.name]
    return {"mse": float(np.mean((spread * np.random.default_rng(seed).normal(size=5000)) ** 2))}
"""
PAPER = "\\begin{document}\n\\section{Results}\n\nRidge is best on any data.\n\n\\end{document}\n"


def asking_for(experiment):
    given = assessment(3, "not_ready", "critical")
    given["weaknesses"][0]["experiment"] = experiment
    return given


def rewriting(text):
    def answer(material):
        number = next(n for n, sentence in sentences(material).items() if "any data" in sentence)
        return revision(material) | {"edits": [{"sentence": number, "text": text}]}

    return answer


def test_a_requested_baseline_is_run_and_filled_into_a_copy_and_replays(tmp_path, model):
    rows = [f"{name},toy,{s},mse,{mse + s / 20 - 0.05}" for name, mse in (("ridge", 1), ("lasso", 4)) for s in range(3)]
    (tmp_path / "results.csv").write_text("\n".join(["condition,dataset,seed,metric,value", *rows]))
    (tmp_path / "trial.py").write_text(TRIAL)
    (tmp_path / "paper.tex").write_text(PAPER)
    model.once("peer-review", asking_for("Add OLS."))
    change = {
        "summary": "Adds OLS.",
        "files": [{"path": "experiment.py", "text": TRIAL.replace("2}", '2, "ols": 3}')}],
        "amendment": {"conditions": [{"name": "ols", "label": "OLS"}]},
    }
    model.once("experiment-refine", change)
    model.once("paper-revision", rewriting("It gains 37.5."), rewriting("OLS has an MSE of {{ols.toy.mse.mean_std}}."))
    own = {"results": tmp_path / "results.csv", "code": tmp_path / "trial.py"}
    study = review_paper(tmp_path / "paper.tex", tmp_path / "run", model=model, **own, **QUICK)

    revised = (study.directory / "paper/paper.tex").read_text()
    assert r"OLS has an MSE of \arcvalue{ols.toy.mse.mean_std}." in revised
    printed = " ".join(
        getattr(block, "text", Traced()).text for block in read_document(study.directory / "paper/paper.tex").blocks
    )
    assert f"OLS has an MSE of {study.registry.format('ols.toy.mse.mean_std')}." in " ".join(printed.split())
    assert "37.5 is not tied" in model.asked("paper-revision")[1].prompt
    assert (tmp_path / "paper.tex").read_text() == PAPER
    assert "-Ridge is best on any data." in stage_view(study.show("review_loop"))
    assert study.verify(rerun=True).problems == []
    with pytest.raises(BadInput, match="This kind of study has no manuscript"):
        study.export()
    study.record(tmp_path / "recording")
    Study(tmp_path / "again", recording=tmp_path / "recording", **QUICK).run()
    assert (tmp_path / "again/paper/paper.tex").read_text() == revised


SCRIPT = """import json, sys
given = dict(word.split("=") for word in sys.argv[1:])
json.dump({"mse": {"ridge": 1, "lasso": 4}[given["--model"]] + int(given["--seed"]) / 20}, open("out.json", "w"))
"""


def test_a_plain_script_gives_the_seeds_that_a_reviewer_asks_for(tmp_path, model):
    rows = [f"{name},toy,{s},mse,{mse + s / 20}" for name, mse in (("ridge", 1), ("lasso", 4)) for s in range(3)]
    (tmp_path / "results.csv").write_text("\n".join(["condition,dataset,seed,metric,value", *rows]))
    (tmp_path / "train.py").write_text(SCRIPT)
    (tmp_path / "paper.tex").write_text(PAPER)
    model.once("peer-review", asking_for("More seeds."))
    own = {"results": tmp_path / "results.csv", "code": f"{tmp_path / 'train.py'} --model ridge --seed 0"}
    study = review_paper(tmp_path / "paper.tex", tmp_path / "run", model=model, **own, **QUICK)
    assert study.registry.trials.values("lasso", "toy", "mse")[4] == pytest.approx(4.2)


def test_without_code_it_says_that_no_experiment_ran(tmp_path, model):
    (tmp_path / "paper.tex").write_text(PAPER)
    model.once("peer-review", asking_for("Add OLS."))
    loop = review_paper(tmp_path / "paper.tex", tmp_path / "run", model=model, **QUICK).show("review_loop").output
    assert "was not run" in loop.rounds[0].experiment
    assert (loop.accepted, loop.cross_family, loop.blockers) == (False, False, ["Discussion: The study is small."])


def test_a_finished_study_gets_more_seeds_and_still_verifies(tmp_path, model):
    earlier = finished_study(tmp_path / "study")
    model.once("peer-review", asking_for("More seeds."))
    study = review_paper(earlier.directory, tmp_path / "run", model=model, **QUICK)
    assert study.registry.trials.seed_count == earlier.registry.trials.seed_count + 2
    assert study.verify().ok


def test_a_paper_in_several_files_is_revised_in_the_right_one_and_keeps_its_assets(tmp_path, model):
    main = "\\begin{document}\n\\input{parts/found}\n\\bibliography{refs}\n\\end{document}\n"
    files = {
        "paper.tex": main,
        "parts/found.tex": "\\section{Results}\n\nRidge is best on any data.\n",
        "refs.bib": "%",
    }
    (tmp_path / "parts").mkdir()
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    model.once("peer-review", asking_for(""))
    model.once("paper-revision", rewriting("Ridge did well here."))

    study = review_paper(tmp_path / "paper.tex", tmp_path / "run", model=model, **QUICK)

    files["parts/found.tex"] = "\\section{Results}\n\nRidge did well here.\n"
    assert {name: (study.directory / "paper" / name).read_text() for name in files} == files
    least, most = estimate("review", effort="lite").calls
    assert least < len(model.calls) <= most


@pytest.mark.parametrize(("skill", "exported"), [("paper-revision", "any data"), ("peer-review", "did well")])
def test_a_spending_cap_ends_the_loop_and_the_finished_work_is_exported(tmp_path, model, skill, exported):
    (tmp_path / "paper.tex").write_text(PAPER)
    model.once("peer-review", asking_for(""))
    model.answers |= {"paper-revision": rewriting("Ridge did well."), skill: BudgetExceeded("It could pass the cap.")}

    study = review_paper(tmp_path / "paper.tex", tmp_path / "run", model=model, **QUICK)

    summary = (study.directory / "review/summary.md").read_text()
    assert "The spending cap ended the loop." in summary
    assert ("No reviewer has read" in summary) == (skill == "peer-review")
    assert exported in (study.directory / "paper/paper.tex").read_text()


def test_a_cap_too_low_for_one_review_is_an_error(tmp_path, model):
    (tmp_path / "paper.tex").write_text(PAPER)
    with pytest.raises(BudgetExceeded):
        review_paper(tmp_path / "paper.tex", tmp_path / "run", model=model, max_tokens=100, **QUICK)


@needs_tex
def test_a_revision_that_breaks_the_latex_is_sent_back(tmp_path, model):
    (tmp_path / "paper.tex").write_text(f"\\documentclass{{article}}\n{PAPER}")
    model.once("peer-review", asking_for(""))
    model.once("paper-revision", rewriting("Ridge did \\splendidly here."), rewriting("Ridge did \\emph{well} here."))

    study = review_paper(tmp_path / "paper.tex", tmp_path / "run", model=model, **QUICK)

    assert "Undefined control sequence. l.5 Ridge did \\splendidly" in model.asked("paper-revision")[1].prompt
    assert "\\emph{well}" in (study.directory / "paper/paper.tex").read_text()
    assert "compiles with pdflatex" in (study.directory / "review/summary.md").read_text()


def test_the_author_of_your_paper_can_have_your_data_analysed(tmp_path, model):
    (tmp_path / "paper.md").write_text("# Results\n\nRain helps on any data.\n")
    model.once("peer-review", asking_for(""))
    model.once("paper-revision", {"further_analysis": "Count them."}, rewriting("We had {{n_fields}} fields."))
    model.once(
        "analysis-notebook", turn(count='import pandas\nregister("n_fields", len(pandas.read_csv("fields.csv")))'), DONE
    )

    study = review_paper(tmp_path / "paper.md", tmp_path / "run", model=model, data=[fields(tmp_path)], **QUICK)

    assert "We had 80 fields." in (study.directory / "paper/paper.md").read_text()
    assert "can_run" not in model.asked("paper-revision")[1].material
    assert study.registry.format("n_fields") == "80"
    assert (study.directory / "analysis.ipynb").is_file()


@pytest.mark.parametrize(
    ("text", "refused"),
    [
        ("It rose (95% CI in the table).", []),
        (r"We give $95\%$ bootstrap intervals and a 90\,\% credible band.", []),
        ("Accuracy was 95%.", ["95%"]),
        ("The truth lay in 95% of intervals.", ["95%"]),
    ],
)
def test_a_revision_may_type_the_level_of_an_interval_but_no_result(text, refused):
    assert added_numbers("It rose.", text) == refused


def test_a_revision_may_type_a_constant_of_its_analysis():
    text = "At the 0.9 quantile, over 2,000 resamples, it rose by 0.7, or 0.9%."

    assert added_numbers("It rose.", text, {0.9, 2000}) == ["0.7", "0.9%"]
