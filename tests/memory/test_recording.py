import asyncio

import pandas as pd
import pytest

from arc_jupyter.api.memory import lessons, wiki
from arc_jupyter.memory.bans import screen_ideas
from arc_jupyter.memory.lessons import Learner
from arc_jupyter.memory.wiki_entries import Recorder
from arc_jupyter.privacy.memory import MemoryFilter
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.base import GoBack
from arc_jupyter.schema.discovery import HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.memory import IdeaNote
from arc_jupyter.settings import load_settings
from tests.support.scripted import make_asker

REFUTED = "Ridge regression predicts better than lasso"
CARD = {"problem": "p", "method": "m", "data": "d", "findings": ["f"], "limits": "l", "basis": "abstract only"}
CARDS = Cards(cards=[{"paper": {"key": "k", "title": "Shrinkage"}, **CARD}])
COLLAPSE = {"check": "identical", "effect": "block_comparison", "message": "Equal values.", "conditions": ["ridge"]}


def evidence(**fields):
    plan = {
        "conditions": [{"name": name, "label": name} for name in ("ridge", "lasso", "tree")],
        "datasets": [{"name": "d", "label": "D"}],
        "metrics": [{"name": "rmse", "label": "RMSE", "direction": "minimize"}],
        "primary_metric": "rmse",
        "seeds": [0],
        "tests": [{"hypothesis": "H1", "metric": "rmse", "condition": "ridge", "against": "lasso", "expect": "lower"}],
    }
    return Evidence(plan=plan, results={"path": "r.csv", "sha256": ""}, isolation="docker", **fields)


def record(verdict="refuted", study="first", mixed=(), **fields):
    hypothesis = {"id": "H1", "statement": REFUTED, "rationale": "r", "prediction": "p", "refutation": "x"}
    debate = HypothesisDebate(voices=[], hypotheses=[hypothesis])
    gaps = [{"gap": gap, "why_it_matters": "w", "papers": ["k"]} for gap in ("Small data", "Noise")]
    findings = {
        "verdicts": [{"hypothesis": "H1", "verdict": verdict, "reasoning": "Its error was {{x}}."}],
        "supported_claims": ["Lasso reaches {{x}}."],
        "limitations": ["l"],
        "evidence_rating": 5,
        "recommendation": "proceed",
    }
    recorder = Recorder(wiki(), study, MemoryFilter(load_settings()))
    recorder.synthesis(Synthesis(themes=[{"name": "Penalties", "summary": "s", "papers": ["k"]}], gaps=gaps), CARDS)
    recorder.hypotheses(debate)
    analysis = Analysis(voices=[], findings=findings, tables=[], figures=[])
    recorder.analysis(analysis, evidence(**fields), debate, lambda text: text.replace("{{x}}", "0.5"), mixed)


def crash(condition):
    return {"failures": [{"key": "k", "condition": condition, "dataset": "d", "seed": 0, "status": "crashed"}]}


def screen(folder, model, ideas, **options):
    return asyncio.run(screen_ideas(make_asker(folder, model), wiki(), ideas, **options))


def test_a_study_is_recorded_once_however_often_it_is_resumed():
    record()
    files = {path: path.read_text() for path in wiki().folder.rglob("*.md")}
    record()
    assert {path: path.read_text() for path in wiki().folder.rglob("*.md")} == files
    assert {edge.relation for edge in wiki().edges()} == {"addresses_gap", "tested_by", "supports", "invalidates"}
    assert wiki().pages("claim")[0].title == "Lasso reaches 0.5."
    assert "Penalties (1): Shrinkage" in wiki().query_pack()


@pytest.mark.parametrize(
    ("outcome", "banned"),
    [
        ({}, True),
        ({"verdict": "inconclusive", "mixed": ["H1"]}, True),
        (crash("tree"), True),
        ({"verdict": "supported"}, False),
        ({"verdict": "inconclusive"}, False),
        (crash("ridge"), False),
        ({"flags": [COLLAPSE]}, False),
    ],
)
def test_only_a_sound_measurement_bans_an_idea(outcome, banned):
    record(**outcome)
    assert bool(wiki().bans()) == banned


def test_a_ban_outlasts_opinions_and_a_lifted_ban_stays_lifted():
    record()
    Recorder(wiki(), "second", MemoryFilter(load_settings())).ideas(
        [IdeaNote(statement=REFUTED, status="rejected", papers=["k"], gaps=["Noise"])], CARDS
    )
    (page,) = wiki().bans()
    assert set(page.links) == {"tested_by", "inspired_by", "addresses_gap"}
    wiki().lift(page.id)
    record()
    assert wiki().bans() == []


def test_a_damaged_page_is_left_alone_and_the_rest_is_recorded():
    path = wiki().path(wiki().page(wiki().write("paper", "Shrinkage")))
    path.write_text("---\n: [\n---\nMine")
    record()
    assert wiki().bans()
    assert path.read_text().endswith("Mine")
    assert path.name in wiki().problems()[0]


def test_rows_that_one_study_shared_reach_neither_the_wiki_nor_a_lesson(tmp_path):
    notes = ["slept well and went home after the long night on zolpidextrine", *["no remark"] * 5]
    names = [f"{first} Quibblesworth" for first in ("Ottoline", "Barnaby", "Zebedee", "Perpetua", "Lysander", "Ansel")]
    table = pd.DataFrame({"patient": names, "ward": "cardiology", "wage": range(51230, 51236), "note": notes})
    table.to_csv(tmp_path / "rows.csv", index=False)
    (tmp_path / "train.py").write_text("API_KEY = 'hunter2-canary-key'")
    private = MemoryFilter(load_settings(data=[tmp_path / "rows.csv"], code=tmp_path / "train.py", share_data=True))
    row = "Wage in cardiology: Ottoline Quibblesworth, 51230, on zolpidextrine, hunter2-canary-key."
    seen = evidence(history=[row], flags=[COLLAPSE | {"message": row}])
    seen.plan.summary = row
    hypothesis = {"id": "H1", **dict.fromkeys(("statement", "rationale", "prediction", "refutation"), row)}
    findings = {
        "verdicts": [{"hypothesis": "H1", "verdict": "refuted", "reasoning": row}],
        **{name: [row] for name in ("supported_claims", "unsupported_claims", "limitations")},
        "evidence_rating": 5,
        "recommendation": "proceed",
    }
    learner, recorder = Learner("first", "wages", private), Recorder(wiki(), "first", private)

    analysis = Analysis(voices=[], findings=findings, tables=[], figures=[])
    recorder.analysis(analysis, seen, HypothesisDebate(voices=[], hypotheses=[hypothesis]), str)
    recorder.experiment(Evidence(summary=row, history=[row], isolation="docker"))
    recorder.ideas([IdeaNote(statement=f"Piloted. {row}", detail=row, status="negative", reason=row)])
    stored = lessons().add(
        *learner.from_failure("iterative_refine", f"The cell failed. KeyError: {row}"),
        *learner.from_rejection("paper_draft", row),
        *learner.from_evidence(seen),
        *learner.from_going_back(GoBack(to="hypothesis_gen", cause="pivot", reason=row)),
        *learner.from_feedback("paper_draft", "reject", row),
    )

    files = [path for path in wiki().folder.parent.rglob("*") if path.is_file()]
    written = " ".join(f"{path.name} {path.read_text()}" for path in files).lower()
    assert len(stored) == 6
    assert [word for word in ("ottoline", "quibbles", "5123", "zolpidex", "hunter2") if word in written] == []
    assert wiki().pages("claim")[0].title.startswith("Wage in cardiology: …")


def test_a_failure_that_only_the_user_saw_is_remembered_without_its_row(tmp_path):
    (tmp_path / "rows.csv").write_text("patient,wage\nOttoline Quibblesworth,51230\n")
    learner = Learner("first", "wages", MemoryFilter(load_settings(data=[tmp_path / "rows.csv"])))
    (lesson,) = learner.from_failure("experiment_run", "ValueError: could not convert 'Ottoline Quibblesworth,51230'")
    assert lesson.problem == "experiment_run failed: ValueError: could not convert …"


def test_repairs_and_collapse_reach_the_stages_that_can_prevent_them():
    lessons().add(
        *Learner("first", "ridge", MemoryFilter(load_settings())).from_evidence(
            evidence(history=["Fixed an import."], flags=[COLLAPSE])
        )
    )
    counts = [
        len(lessons().relevant(stage, "stars")) for stage in ("code_generation", "experiment_design", "synthesis")
    ]
    assert counts == [2, 2, 0]


@pytest.mark.parametrize(
    ("others", "rewording"), [(3, "An L2 penalty outperforms an L1 one"), (60, "L2 regressors give good predictions")]
)
def test_a_rewording_is_turned_away_with_the_reason(tmp_path, model, others, rewording):
    record()
    name = wiki().bans()[0].id
    for number in range(others):
        wiki().write("idea", f"Dropout rate {number} helps", status="negative")
    model.once("ban-screening", *({"repeats": [{"idea": "H1", "banned": banned}]} for banned in ("unknown", name)))
    reasons = screen(tmp_path, model, {"H1": rewording, "H2": "Dropout hurts"})
    assert list(reasons) == ["H1"]
    assert "Its error was 0.5." in reasons["H1"]
    assert len(model.calls[0].material["banned"]) <= 24


def test_no_model_is_asked_where_code_can_tell(tmp_path, model):
    assert screen(tmp_path, model, {"H1": REFUTED}) == {}
    record()
    assert screen(tmp_path, model, {"H1": REFUTED}, exclude_study="first") == {}
    assert "H1" in screen(tmp_path, model, {"H1": REFUTED.upper()})
    assert model.calls == []
