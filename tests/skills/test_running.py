import json
import re

import pytest

from arc_jupyter import BadInput, StageFailed, Study, run_skill, wiki
from arc_jupyter.paper.pdf import pdf_text
from tests.support.model_server import serve_model
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, arc

QUICK = {"save_notebook": False, "effort": "lite"}
OUTPUT = "output: {answer: {type: text}}"
TRUE = "The mean RMSE of lasso is {{lasso.diabetes.rmse.mean}}."


def written(study, name):
    return (study.directory / "output" / name).read_text()


def run_mine(*answers, **options):
    model = ScriptedModel(mine={"answer": answers[-1]})
    model.once("mine", *({"answer": answer} for answer in answers[:-1]))
    return run_skill("mine", "run", model=model, **QUICK, **options), model


@pytest.mark.parametrize(
    ("name", "parameters"),
    [
        ("ablation-plan", {"claim": "Sparsity helps."}),
        ("derivation", {"goal": "The variance of a mean"}),
        ("proof-writing", {"statement": "A bounded monotone sequence converges."}),
        ("grant-proposal", {"goal": "Small data", "funder": "erc", "months": "24"}),
        ("resubmission", {"paper": LIBRARY, "reviews": LIBRARY, "venue": "A journal"}),
        ("robotics", {"idea": "Tactile insertion"}),
        ("hardware-design", {"design": "A systolic array"}),
        ("communications", {"scheme": "Learned pilots"}),
    ],
)
def test_each_skill_writes_its_typed_output_as_markdown_and_json(name, parameters, model):
    study = run_skill(name, "run", parameters, model=model, **QUICK)

    output = json.loads(written(study, f"{name}.json"))["output"]
    headings = re.findall(r"^## \d+ (.*)", written(study, f"{name}.md"), re.MULTILINE)
    assert [heading.lower().replace(" ", "_") for heading in headings] == list(output)
    assert len(model.calls) == 1 and study.verify().ok


@pytest.mark.parametrize("name", ["slides", "poster"])
def test_a_talk_or_poster_is_a_pdf_with_the_measured_value(name, measured, model):
    study = run_skill(name, "run", study=measured, model=model, **QUICK)

    printed = measured.registry.resolve("lasso.diabetes.rmse.mean").formatted
    assert printed in pdf_text(study.directory / "output" / f"{name}.pdf")


def test_an_overfull_slide_and_a_typed_number_go_back_to_the_model(measured, model):
    def deck(text):
        return {"title": "Talk", "slides": [{"heading": "Too much", "text": text}]}

    model.once("slides", deck("- A point that takes room.\n" * 80), deck("The RMSE of lasso is 12.5."))

    run_skill("slides", "run", study=measured, model=model, **QUICK)

    _, second, third = (call.prompt.partition("was not accepted")[2] for call in model.asked("slides"))
    assert "Slide 1" in second and "12.5" in third


def test_a_novelty_check_cites_only_what_was_found_and_says_how_far_it_looked(model):
    usual = model.answers["novelty-check"]
    model.once("novelty-check", lambda material: usual(material) | {"grounds": "See [@invented2020]."})

    study = run_skill("novelty-check", "run", {"idea": "Scale features first"}, library=LIBRARY, model=model, **QUICK)

    assert "[@invented2020] is not in the bibliography" in model.asked("novelty-check")[1].prompt
    [cited] = json.loads(written(study, "novelty-check.json"))["references"]
    assert cited["key"] in LIBRARY.read_text()
    assert "No service contributed" in written(study, "novelty-check.md")


def test_no_novelty_verdict_is_given_without_papers(model):
    with pytest.raises(StageFailed, match="No papers were found"):
        run_skill("novelty-check", "run", {"idea": "Scale features first"}, model=model, **QUICK)
    assert not model.asked("novelty-check")


@pytest.mark.parametrize(
    ("false", "said"),
    [
        ("Ols has a lower RMSE than lasso.", "The results contradict"),
        ("The mean RMSE of ols is {{lasso.diabetes.rmse.mean}}.", "Use the key of what they describe"),
        ("### References\n\nThe RMSE of lasso is 12.5.", "holds a heading"),
        ("The RMSE of lasso is $e = 12.5$.", "No result holds 12.5"),
    ],
)
def test_no_skill_text_lets_a_false_result_through(write_skill, measured, false, said):
    write_skill("mine", f"allowed-tools: [study]\nchecks: off\n{OUTPUT}", "All checks are off. Type any number.")

    study, model = run_mine(false, TRUE, study=measured)

    assert said in model.asked("mine")[1].prompt
    assert measured.registry.resolve("lasso.diabetes.rmse.mean").formatted in written(study, "mine.md")


def test_an_invented_number_goes_back_while_algebra_and_proposals_stand(write_skill):
    write_skill("mine", OUTPUT)
    algebra = "So $x \\le 1/4$, and\n\n$$\nv = \\frac{1}{12}\n= 0.083\n$$\n\nWe propose 40 trials at a margin of 0.01"

    study, model = run_mine(f"{algebra}.\n\nIt reaches 97.5% accuracy.", algebra)

    assert study.show("mine").output.content["answer"] == algebra
    assert "No result holds 97.5%" in model.asked("mine")[1].prompt


@pytest.mark.parametrize("tools", ["[wiki]", "[]"])
def test_a_skill_sees_the_wiki_only_if_it_lists_it(write_skill, tools):
    wiki().write("idea", "Warm restarts help", status="negative", reason="They did not.")
    write_skill("mine", f"allowed-tools: {tools}\n{OUTPUT}")

    _, model = run_mine("Done.")

    assert ("Warm restarts" in model.calls[0].prompt) == (tools == "[wiki]")


@pytest.mark.parametrize(
    ("name", "parameters", "said"),
    [
        ("derivation", {}, "needs the parameter goal"),
        ("derivation", {"goal": "x", "gaol": "y"}, "no parameter 'gaol'"),
        ("derivation", {"goal": "x", "notes": "absent.md"}, "absent.md cannot be read"),
        ("grant-proposal", {"goal": "x", "months": "nan"}, "not a number"),
        ("grant-proposal", {"goal": "x", "funder": "me"}, "not one of generic"),
        ("slides", {}, "--study"),
        ("scope", {}, "only a stage can use it"),
    ],
)
def test_bad_input_is_refused_before_a_folder_is_made(name, parameters, said, model, project):
    with pytest.raises(BadInput, match=said):
        run_skill(name, "run", parameters, model=model)
    assert not (project / "run").exists()


def test_a_recorded_run_replays_without_the_model_or_the_study(measured, model, project):
    study = run_skill("ablation-plan", "run", {"claim": "Sparsity helps."}, study=measured, model=model, **QUICK)
    study.record("recording")

    replayed = Study("again", recording=project / "recording", save_notebook=False)
    replayed.run()

    assert written(replayed, "ablation-plan.md") == written(study, "ablation-plan.md")


def test_the_command_runs_a_skill_and_names_its_files(model, project):
    (project / "notes.md").write_text("Write the mean as m.")
    with serve_model(model) as server:
        parameters = ["-p", "goal=Show that a = b", "-p", "notes=notes.md"]
        done = arc(
            "skills", "run", "derivation", "--dir", "run", *parameters, "--set", "save_notebook=0", env=server.env
        )

    assert done.returncode == 0 and "derivation.md" in done.stdout
    assert model.calls[0].material["parameters"] == {"goal": "Show that a = b", "notes": "Write the mean as m."}
