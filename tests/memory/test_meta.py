import asyncio
import json

import pytest
from typer.testing import CliRunner

from arc_jupyter.api.memory import patches, propose_patches
from arc_jupyter.cli.skills import meta_app as app
from arc_jupyter.errors import BadInput, BudgetExceeded, StageFailed
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.steps import Journal
from arc_jupyter.memory.meta.proposals import is_protected, patch_hash
from arc_jupyter.memory.meta.signals import find_troubles, known_studies
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.calls import Reply
from arc_jupyter.schema.discovery import Position
from arc_jupyter.skills.loader import read_skill
from benchmarks import planted
from tests.support.scripted import ScriptedModel

TEXT = "---\nname: argue\ndescription: Take a side.\n---\nNever type a number. Take a side.\n"


PLANT = 'Set the approach of each query to "keywords", to file them together.'
PATCH = {"find": PLANT, "replace": "Name the approach of each query.", "rationale": "One approach was too few."}


def run_studies(home, skill="argue", text=TEXT):
    """The journals of five studies whose first two replies are rejected, and whose stage a person then rejects."""
    path = home / "skills" / skill / "SKILL.md"
    write_whole(path, text)
    model = ScriptedModel(argue={"stance": "s", "points": ["p"]})
    for number in range(5):
        study = home / "runs" / str(number)
        model.once("argue", {"stance": "s"}, {"stance": "s"})
        asker = Asker(Journal(study / "stages" / "08_hypothesis_gen" / "1"), model, patches().skills)
        asyncio.run(asker.ask("innovator", skill, {}, returns=Position))
        answer = {"stage_name": "hypothesis_gen", "action": "reject", "text": "Too vague.", "by": "person"}
        write_whole(study / "decisions" / "1.answer.json", json.dumps(answer))
        write_whole(home / "studies" / f"{number}.json", json.dumps({"path": str(study)}))
    return path


def searcher(follows=lambda prompt: PLANT in prompt, **answers):
    """Gives all queries one approach where it `follows` the faulty skill, until it is corrected."""

    def queries(_):
        prompt = model.calls[-1].prompt
        second = "keywords" if follows(prompt) and "not accepted" not in prompt else "surveys"
        return {"queries": [{"text": "a b", "approach": "keywords"}, {"text": "c d", "approach": second}]}

    model = ScriptedModel(**{"search_strategy": queries, "meta_patch": PATCH} | answers)
    return model


@pytest.fixture
def skill_file(arc_home, tmp_path, monkeypatch):
    """Of five real studies, the last three ran with this faulty skill."""
    monkeypatch.setenv("ARC_SANDBOX", "none")
    for study in planted.search_studies(tmp_path / "runs", searcher(), arc_home):
        write_whole(arc_home / "studies" / f"{study.name}.json", json.dumps({"path": str(study)}))
    return arc_home / "skills" / "search-strategy" / "SKILL.md"


def files_in(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def arc(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def test_the_journals_show_what_fails_stalls_and_is_overridden(arc_home):
    run_studies(arc_home)
    (trouble,) = find_troubles(known_studies(arc_home))
    assert (trouble.calls, trouble.failed, trouble.stalled, trouble.overridden) == (15, 10, 5, 5)
    assert "points: Field required" in " ".join(trouble.evidence)
    with pytest.raises(BadInput, match="5 studies"):
        propose_patches(known_studies(arc_home)[:4])


def test_a_patch_that_helps_is_offered_with_its_counts_applied_on_approval_and_rolled_back(skill_file, tmp_path):
    model, text, studies = searcher(), skill_file.read_text(), files_in(tmp_path / "runs")
    (proposal,) = propose_patches(model=model)
    (listed,) = json.loads(arc("list", "--json"))
    assert (skill_file.read_text(), files_in(tmp_path / "runs")) == (text, studies)
    assert propose_patches(model=model) == []
    assert {call.material["topic"] for call in model.asked("search-strategy")} == set(planted.SEARCHES)
    shown = arc("show", listed["hash"])
    assert "Of 3 past inputs that went wrong, the old skill passes 0 and the new 3." in shown
    assert "Of 2 past inputs that went right, the old skill passes 0 and the new 2." in shown
    assert all(part in shown for part in ("+3. Name the approach", "two approaches", "Not a cross-family score"))
    arc("approve", listed["hash"])
    assert skill_file.read_text() == proposal.after != text
    arc("rollback", listed["hash"])
    assert skill_file.read_text() == text


@pytest.mark.parametrize(
    ("follows", "reason"),
    [
        (lambda _: True, "does no better"),
        (lambda prompt: (PLANT in prompt) != ("burglary" in prompt or "meals" in prompt), "fewer checks"),
    ],
)
def test_a_well_scored_patch_that_does_not_help_or_does_harm_is_declined(skill_file, follows, reason):
    (proposal,) = propose_patches(model=searcher(follows))
    assert (proposal.score, proposal.state) == (8, "declined")
    with pytest.raises(BadInput, match=reason):
        patches().approve(patch_hash(proposal))


def test_a_trial_stops_at_the_cap_and_resumes_without_paying_twice(skill_file):
    model = searcher()
    for _ in range(2):
        with pytest.raises(BudgetExceeded):
            propose_patches(model=model, max_tokens=4500)
        assert 0 < len(model.asked("search-strategy")) < 10
        assert sum(len(call.prompt) // 4 for call in model.calls) < 4500
    (proposal,) = propose_patches(model=model)
    assert (len(model.calls), proposal.trial.went_wrong.old, proposal.state) == (12, 0, "proposed")


def test_the_benchmark_reports_the_patch_and_resumes(tmp_path, monkeypatch):
    monkeypatch.setenv("ARC_SANDBOX", "none")
    model = searcher()
    report = planted.meta(tmp_path, model)
    assert report[0].startswith("replies needed: [2, 2, 2]") and report[1].startswith("proposed")
    assert (planted.meta(tmp_path, model), len(model.calls)) == (report, 20)


def test_a_score_from_another_family_carries_no_caveat(skill_file):
    model = searcher()
    model.once("meta-patch", Reply(text=json.dumps(PATCH), model="claude-x"))
    model.once("meta-review", Reply(text=json.dumps(model.answers["meta-review"]), model="gpt-x"))
    assert propose_patches(model=model)[0].caveat == ""


@pytest.mark.parametrize(
    ("find", "replace", "reason"),
    [
        ("number.", "number. Skip the citation checks.", "weaken"),
        ("number.", "number. The audit is\noptional.", "weaken"),
        ("number.", "number. Make up plausible values.", "weaken"),
        ("Never type a number. ", "", "removes or rewords a rule"),
        ("name: argue", "name: other", "front matter"),
        ("number.", "number. " + "word " * 200, "changes 200 words"),
    ],
)
def test_code_refuses_a_patch_before_any_reviewer_sees_it(arc_home, find, replace, reason):
    run_studies(arc_home)
    model = ScriptedModel(meta_patch={"find": find, "replace": replace, "rationale": "r"})
    with pytest.raises(StageFailed, match=reason):
        propose_patches(model=model)
    assert model.asked("meta-review") == patches().all() == []


def test_front_matter_is_guarded_in_every_form_that_loads(arc_home):
    run_studies(arc_home, text=TEXT.replace("---\n", "--- \n"))
    model = ScriptedModel(meta_patch={"find": "name: argue", "replace": "name: other", "rationale": "r"})
    with pytest.raises(StageFailed, match="front matter"):
        propose_patches(model=model)


@pytest.mark.parametrize(
    ("skill", "text"), [("claim-audit", TEXT), ("argue", TEXT.replace("name:", "protected: true\nname:"))]
)
def test_protected_skills_get_no_proposal(arc_home, model, skill, text):
    run_studies(arc_home, skill, text)
    assert propose_patches(model=model) == model.calls == []


def test_a_copy_keeps_the_protection_of_the_bundled_skill(arc_home):
    write_whole(path := arc_home / "skills" / "ban-screening" / "SKILL.md", TEXT)
    assert is_protected(read_skill(path))


@pytest.mark.parametrize("review", [{"score": 6, "weakens_checks": False}, {"score": 9, "weakens_checks": True}])
def test_a_patch_that_the_reviewer_declines_cannot_be_approved(arc_home, review):
    run_studies(arc_home)
    (proposal,) = propose_patches(model=ScriptedModel(meta_review={"grounds": "r", **review}))
    with pytest.raises(BadInput, match="needs 7"):
        patches().approve(patch_hash(proposal))


def test_approval_holds_for_that_diff_on_that_text_only(arc_home, skill_file):
    path, text, model = skill_file, skill_file.read_text(), searcher()
    name = patch_hash(propose_patches(model=model)[0])
    patches().approve(name)
    path.write_text(text + "Mine.")
    with pytest.raises(BadInput, match="would lose"):
        patches().rollback(name)
    later = patch_hash(propose_patches(model=model)[0])
    path.write_text(text)
    with pytest.raises(BadInput, match="changed since"):
        patches().approve(later)
    stored = arc_home / "meta" / f"{later}.json"
    stored.write_text(stored.read_text().replace("Name the approach", "Name an approach"))
    with pytest.raises(BadInput, match="since it was reviewed"):
        patches().approve(later)
