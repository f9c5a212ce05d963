import asyncio
import shutil

import pytest

from arc_jupyter import StageFailed, Study
from arc_jupyter.errors import ProviderUnavailable
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.stages.review import paper_revision, peer_review, quality_gate
from arc_jupyter.schema.base import GoBack
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Draft
from arc_jupyter.settings import load_settings
from tests.support.answers import assurance, pipeline
from tests.support.scripted import make_asker
from tests.support.studies import new_study

OVERCLAIM = "This settles the matter for medicine."


@pytest.fixture(scope="module")
def outlined(tmp_path_factory):
    study = new_study(tmp_path_factory.mktemp("outlined"), memory=False)
    study.step("paper_outline")
    return study.directory


@pytest.fixture
def folder(outlined, tmp_path):
    return shutil.copytree(outlined, tmp_path / "study")


def test_an_overclaim_is_removed_and_the_ledger_is_exported(folder, model):
    def audit(material):
        sentences = assurance.sentences(material)
        doubt = {"quote": "settles the matter", "explanation": "Untested.", "material": True, "kind": "no_evidence"}
        problems = [{"sentence": number, **doubt} for number, text in sentences.items() if text == OVERCLAIM]
        return {"problems": problems, "sound": list(sentences)}

    model.answers["paper-section"] = pipeline.sections(lambda text: f"{text}\n\n{OVERCLAIM}")
    model.answers["paper-audit"] = audit

    Study(folder, model=model).step("export_publish")

    paper = (folder / "paper/paper.md").read_text()
    assert OVERCLAIM not in paper
    assert "Claim ledger" not in paper
    assert "**H1** (" in (folder / "paper/claims.md").read_text()
    assert "Claim ledger" not in model.asked("peer-review")[-1].prompt


def test_a_caption_that_keeps_failing_its_audit_is_not_printed(folder, model):
    def audit(material):
        sentences, captions = assurance.sentences(material), material["sentences"].partition("## Caption of")[2]
        doubt = {"explanation": "It shows otherwise.", "material": True, "kind": "contradicted"}
        faulty = [number for number in sentences if f"[{number}] " in captions][:1]
        return {"problems": [{"sentence": n, "quote": sentences[n], **doubt} for n in faulty], "sound": list(sentences)}

    def rewording(material):
        reply, sentences = assurance.revision(material), assurance.sentences(material)
        edits = [edit | {"text": f"Again, {sentences[edit['sentence']].lower()}"} for edit in reply["edits"]]
        return reply | {"edits": edits}

    model.answers |= {"paper-audit": audit, "paper-revision": rewording}
    study = Study(folder, model=model)
    for _ in ("paper_revision", "quality_gate"):
        study.run()
        assert "Edit that caption" in study.pending.reason
        study.decide(study.pending.id, "approve")

    with pytest.raises(StageFailed, match="shows otherwise"):
        study.run()
    with pytest.raises(StageFailed, match="shows otherwise"):
        study.export()
    assert not (folder / "paper/paper.pdf").exists()


def test_a_paper_is_not_reviewed_if_the_reviewer_fails(folder, model):
    model.answers["peer-review"] = ProviderUnavailable("The endpoint answered 500.")
    study = Study(folder, model=model)
    with pytest.raises(StageFailed, match="500"):
        study.step("peer_review")
    assert study.next_stage == "peer_review"


def test_a_submission_needs_a_reviewer_of_another_family(folder, model):
    study = Study(folder, model=model, assurance="submission")
    study.step("quality_gate")

    report = next(folder.rglob("readiness.md")).read_text()
    assert study.pending.stage
    assert "Not ready for submission" in report
    assert "not cross-family" in report
    assert "| visual | PASS |" in report


@pytest.mark.parametrize(("rejections", "goes_back"), [(1, True), (2, False)])
def test_a_weak_survey_is_sent_back_twice_and_then_waits_for_a_person(folder, model, rejections, goes_back):
    model.answers["peer-review"] = assurance.assessment(score=3, readiness="not_ready")
    sections = [Section(heading="Themes", text="The field is young.")]
    draft = Draft(manuscript=Manuscript(title="A survey", abstract="We survey the field.", sections=sections))
    returns = [GoBack(to="paper_outline", cause="gate", reason="Weak.")] * rejections
    ctx = StageContext(folder, "id", "A field", load_settings(), make_asker(folder / "survey", model), returns=returns)
    nothing = dict.fromkeys(("cards", "debate", "evidence", "analysis"))

    reviewed = asyncio.run(peer_review.run(ctx, draft, **nothing))
    revision = asyncio.run(paper_revision.run(ctx, draft, reviewed, **nothing))
    report = asyncio.run(quality_gate.run(ctx, revision, **nothing))

    assert not report.passed
    assert (bool(ctx.going_back), bool(ctx.needs_person)) == (goes_back, not goes_back)
