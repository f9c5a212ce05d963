import asyncio
import json

import pytest
from typer.testing import CliRunner

from arc_jupyter.api.meta import patches, propose_patches
from arc_jupyter.cli.meta import app
from arc_jupyter.errors import BadInput, StageFailed
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.steps import Journal
from arc_jupyter.memory.meta.guard import is_protected
from arc_jupyter.memory.meta.proposals import patch_hash
from arc_jupyter.memory.meta.signals import find_troubles, known_studies
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.calls import Reply
from arc_jupyter.schema.discovery import Position
from arc_jupyter.skills.loader import read_skill
from tests.support.scripted import ScriptedModel

TEXT = "---\nname: argue\ndescription: Take a side.\n---\nNever type a number. Take a side.\n"


def run_studies(home, skill="argue", text=TEXT):
    """Five studies whose first two replies are rejected, and whose stage a person then rejects."""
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


def arc(*words):
    return CliRunner().invoke(app, words, catch_exceptions=False).stdout


def test_the_journals_show_what_fails_stalls_and_is_overridden(arc_home):
    run_studies(arc_home)
    (trouble,) = find_troubles(known_studies(arc_home))
    assert (trouble.calls, trouble.failed, trouble.stalled, trouble.overridden) == (15, 10, 5, 5)
    assert "points: Field required" in " ".join(trouble.evidence)
    with pytest.raises(BadInput, match="5 studies"):
        propose_patches(known_studies(arc_home)[:4])


def test_a_good_patch_is_applied_only_after_approval_and_rolls_back(arc_home, model):
    path = run_studies(arc_home)
    (proposal,) = propose_patches(model=model)
    (listed,) = json.loads(arc("list", "--json"))
    assert path.read_text() == TEXT
    assert propose_patches(model=model) == []
    shown = arc("show", listed["hash"])
    assert all(part in shown for part in ("+Fill in each field", "Too vague.", "Not a cross-family score"))
    arc("approve", listed["hash"])
    assert path.read_text() == proposal.after != TEXT
    arc("rollback", listed["hash"])
    assert path.read_text() == TEXT


def test_a_score_from_another_family_carries_no_caveat(arc_home, model):
    run_studies(arc_home)
    patch = {"find": "number.", "replace": "number. List points.", "rationale": "r"}
    model.once("meta-patch", Reply(text=json.dumps(patch), model="claude-x"))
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


def test_approval_holds_for_that_diff_on_that_text_only(arc_home, model):
    path = run_studies(arc_home)
    name = patch_hash(propose_patches(model=model)[0])
    patches().approve(name)
    path.write_text(TEXT + "Mine.")
    with pytest.raises(BadInput, match="would lose"):
        patches().rollback(name)
    later = patch_hash(propose_patches(model=model)[0])
    path.write_text(TEXT)
    with pytest.raises(BadInput, match="changed since"):
        patches().approve(later)
    stored = arc_home / "meta" / f"{later}.json"
    stored.write_text(stored.read_text().replace("each field", "one field"))
    with pytest.raises(BadInput, match="since it was reviewed"):
        patches().approve(later)
