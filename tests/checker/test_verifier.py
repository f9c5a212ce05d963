import pytest

from arc_jupyter.assurance.verifier import verify_export, verify_manuscript, verify_section
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.export import export_paper
from arc_jupyter.schema.figures import SweepTableSpec
from arc_jupyter.schema.literature import Card, Paper
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.settings import load_settings

FOREST, LOGREG = "{{random_forest.wine.accuracy.mean_pct}}", "{{logreg.wine.accuracy.mean_pct}}"
PAIR = "random_forest.vs.logreg.wine.accuracy"
ACCEPTED = [
    f"On Wine the forest reaches {FOREST} accuracy, and logistic regression {LOGREG}.",
    f"On Wine the forest reaches {FOREST}, while the simplest model stays at {LOGREG}.",
    f"What {FOREST} means in practice is unclear.",
    f"On Wine the forest beats logistic regression by {{{{{PAIR}.abs_diff}}}} in accuracy "
    f"(95% CI {{{{{PAIR}.ci}}}}, {{{{{PAIR}.p_adjusted}}}}), in {{{{{PAIR}.wins}}}} of {{{{{PAIR}.n}}}} seeds.",
    "We ran 3 conditions on 2 datasets with 5 seeds, at a significance level of 0.05, to test H1 (Section 2).",
    "We expected that logistic regression is more accurate than the forest on Wine.",
]
REJECTED = {
    "We reach an accuracy of 97.31%.": "97.31",
    "The SVM reaches 91.2% accuracy on Wine.": "{{svm_rbf.wine.accuracy.mean}}",
    f"The SVM reaches {FOREST} accuracy on Wine.": "belongs to random_forest",
    f"On Adult the forest reaches {FOREST} accuracy.": "belongs to wine",
    f"On Wine the forest and logistic regression reach {LOGREG} and {FOREST}, respectively.": "belongs to logreg",
    f"On Wine the forest trails logistic regression by {{{{{PAIR}.abs_diff}}}} in accuracy.": "wrong direction",
    "On Wine the SVM has the highest accuracy.": "0.9120 for random_forest",
    "The forest reaches {{forest.wine.accuracy.mean}}.": "random_forest",
}


@pytest.fixture
def registry(registry):
    return Registry(registry)


@pytest.mark.parametrize("text", ACCEPTED)
def test_true_text_passes_unchanged(text, registry):
    verified = verify_section("Results", text, registry)
    assert (verified.text, verified.problems) == (text, [])


@pytest.mark.parametrize(("text", "hint"), REJECTED.items())
def test_a_rejection_says_what_to_change(text, hint, registry):
    assert hint in verify_section("Abstract", text, registry).problems[0]


def test_outside_strict_sections_an_unmatched_number_becomes_a_placeholder(registry):
    verified = verify_section("Discussion", f"We reach {FOREST}, and **97.31%** is within reach.", registry)
    assert (verified.text, verified.problems) == (f"We reach {FOREST}, and **[unverified]** is within reach.", [])


def test_a_cited_figure_must_stand_in_the_papers_card():
    notes = dict.fromkeys(("problem", "method", "data", "limits"), "")
    card = Card(paper=Paper(key="lee", title="Trees"), findings=["Error fell by 12.5%."], basis="full text", **notes)
    text = "@lee report a drop of 12.5%, and a gain of 40%."
    assert verify_section("Introduction", text, None, [card]).text == text.replace("40%", "[unverified]")


def test_an_export_passes_until_a_number_in_it_is_changed(tmp_path, registry):
    kinds = ("results", "comparisons", "ranking")
    tables = [
        SweepTableSpec(id=kind, kind=kind, caption="Outcomes.", metrics=registry.trials.metrics) for kind in kinds
    ]
    text = "\n\n".join([*ACCEPTED, *(f"{{{{table:{kind}}}}}" for kind in kinds)])
    manuscript = Manuscript(
        title="Forests", abstract=ACCEPTED[0], sections=[Section(heading="Results", text=text)], tables=tables
    )
    draft, problems = verify_manuscript(manuscript, registry)
    assert problems == []
    export_paper(draft.manuscript, registry, tmp_path, tmp_path / "paper", load_settings())
    for path in (tmp_path / "paper" / "paper.md", tmp_path / "paper" / "paper.tex"):
        assert verify_export(path, registry) == []
        path.write_text(path.read_text().replace("91.2", "97.31", 1))
        assert "97.31" in verify_export(path, registry)[0]
