"""The three review stages, called directly on a short survey, with both SDKs over loopback HTTP."""

import asyncio
from contextlib import aclosing

import pytest

from arc_jupyter.api.starting import start_workflow
from arc_jupyter.errors import ProviderUnavailable
from arc_jupyter.literature.library import read_library
from arc_jupyter.models.faults import Retries
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.stages.review import paper_revision, peer_review, quality_gate
from arc_jupyter.schema.calls import Usage
from arc_jupyter.schema.literature import Card, Cards, Paper
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Draft
from arc_jupyter.settings import load_settings
from tests.support.answers.assurance import assessment, sentences
from tests.support.answers.assurance import revision as revision_of
from tests.support.model_server import Refusal, serve_model
from tests.support.scholarly import serve_scholarly
from tests.support.scripted import make_asker
from tests.support.studies import LIBRARY

INVENTED = Paper(key="llamas", kind="article", title="Quantum Llamas Tame Noise", authors=["Nobody, A."], year=2021)
CITING = "Forests vote [@breiman2001random]. Llamas help [@llamas]."


class Survey:
    def __init__(self, root, server):
        self.root, self.server = root, server
        self.written_by = "claude-scripted"
        self.sections = [Section(heading="Themes", text="The field is young.")]
        self.abstract = "We survey the field."
        self.papers = []

    def run(self, stage, *inputs, **settings):
        start_workflow("write", self.root, "A field", inputs={"executors": [self.written_by]})
        chosen = load_settings(**{"effort": "lite"} | settings)
        notes = dict.fromkeys(("problem", "method", "data", "limits"), "")
        cards = Cards(cards=[Card(paper=paper, findings=[], basis="title only", **notes) for paper in self.papers])

        async def attempt():
            async with aclosing(ModelPool(chosen, Usage(), None, retries=Retries(first_wait=0.001))) as pool:
                self.ctx = StageContext(self.root, "id", "A field", chosen, make_asker(self.root / stage.name, pool))
                return await stage.run(self.ctx, *inputs, cards, None, None, None)

        return asyncio.run(attempt())

    @property
    def draft(self):
        words = {"title": "A survey", "abstract": self.abstract, "sections": self.sections}
        return Draft(manuscript=Manuscript(**words, bibliography=self.papers))

    def revised(self, **settings):
        return self.run(paper_revision, self.draft, self.run(peer_review, self.draft, **settings), **settings)

    def submitted(self):
        return self.run(quality_gate, self.revised(), assurance="submission")


@pytest.fixture
def survey(tmp_path, model, monkeypatch):
    with serve_model(model) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        yield Survey(tmp_path / "study", server)


@pytest.fixture
def citing(survey):
    real = [paper for paper in read_library([LIBRARY]) if paper.key == "breiman2001random"]
    survey.papers = [*real, INVENTED]
    survey.sections = [Section(heading="Themes", text=CITING)]
    with serve_scholarly(real):
        yield survey


def test_an_invented_citation_goes_with_its_sentence(citing):
    revision = citing.revised()

    assert revision.manuscript.sections[0].text == "Forests vote [@breiman2001random]."
    assert [paper.key for paper in revision.manuscript.bibliography] == ["breiman2001random"]
    assert "were removed: llamas" in citing.ctx.journal.notes[-1]
    assert not citing.ctx.needs_person


def test_a_locked_section_keeps_its_invented_citation_and_waits_for_a_person(citing):
    citing.sections.append(Section(heading="Outlook", text="Llamas will prevail [@llamas].", locked=True))

    revision = citing.revised()

    assert "llamas" not in revision.manuscript.sections[0].text
    assert revision.manuscript.sections[1] == citing.sections[1]
    assert "A locked section cites llamas" in citing.ctx.needs_person
    assert citing.run(quality_gate, revision).audits.get("citation").state == "FAIL"


def test_at_hard_difficulty_a_weakness_that_the_reviewer_gives_up_needs_no_answer(survey, model):
    model.answers["peer-review"] = assessment(severity="major")
    model.once("review-challenge", {"challenges": [{"weakness": 1, "argument": "It is a survey."}]})

    revision = survey.revised(review_difficulty="hard")

    assert len(revision.comments) == 1
    assert revision.scores == [7]


@pytest.mark.parametrize(("later", "scores"), [([7], [4, 7]), ([5, 5, 5], [4, 5, 5, 5]), ([4, 3], [4, 4, 3])])
def test_revision_goes_on_until_the_paper_is_accepted_or_stops_improving(survey, model, later, scores):
    model.once("peer-review", *map(assessment, [4, 4, 4, *later]))

    assert survey.revised(effort="beast").scores == scores
    assert "rebutted" not in model.asked("peer-review")[-1].prompt


def test_a_reviewer_that_answers_500_leaves_no_review_and_the_executor_does_not_step_in(survey):
    survey.server.refuse = lambda body: Refusal(500) if body["model"] == "gpt-scripted" else None

    with pytest.raises(ProviderUnavailable, match="500"):
        survey.run(peer_review, survey.draft)

    assert {entry.body["model"] for entry in survey.server.log} == {"gpt-scripted"}


def test_a_clean_submission_reviewed_by_another_family_is_ready(survey):
    report = survey.submitted()

    assert (report.ready, report.blockers, survey.ctx.needs_person) == (True, [], "")
    assert "Ready for submission." in (survey.root / report.report.path).read_text()


def test_work_taken_over_from_the_reviewers_family_is_not_ready(survey):
    survey.written_by = "gpt-4o"

    assert "The review is not cross-family." in survey.submitted().blockers


def test_a_reviewer_without_vision_blocks_a_submission(survey):
    survey.server.refuse = lambda body: Refusal(400, "No image input.") if "image_url" in str(body) else None

    report = survey.submitted()

    assert (report.audits.get("visual").state, report.audits.get("visual").reason) == ("BLOCKED", "no_vision")
    assert not report.ready
    assert "visual audit is BLOCKED" in survey.ctx.needs_person


@pytest.mark.parametrize(("status", "state"), [("unresolved", "FAIL"), ("partly", "WARN"), ("answered", "PASS")])
def test_a_broad_claim_faces_the_rejection_test(survey, model, status, state):
    survey.abstract = "Forests always win."
    model.once("rejection-case", {"points": [{"objection": "Nothing shows it.", "severity": "critical"}]})
    model.once("rejection-ruling", {"rulings": [{"point": 1, "status": status, "reason": "See Themes."}]})

    report = survey.submitted()

    assert report.audits.get("rejection").state == state
    assert (report.ready, bool(survey.ctx.going_back)) == (state != "FAIL", state == "FAIL")


@pytest.mark.parametrize(("faulty_readings", "state"), [(3, "PASS"), (4, "FAIL")])
def test_a_proof_is_repaired_and_read_afresh_up_to_three_times(survey, model, faulty_readings, state):
    def repair(material):
        number, text = next(item for item in sentences(material).items() if "by induction" in item[1])
        return revision_of(material) | {"edits": [{"sentence": number, "text": f"{text} One more step follows."}]}

    survey.sections = [Section(heading="Theory", text="**Lemma 1.** Sums grow.\n\nProof. It holds by induction.")]
    issue = {"statement": "Lemma 1", "quote": "by induction", "status": "unproved", "main_result": True}
    faulty = {"issues": [issue | {"explanation": "No base case.", "repair": "Assume n > 0."}], "searches": []}
    model.once("proof-check", *[faulty] * faulty_readings)
    model.once("paper-revision", revision_of, repair, repair, repair)

    revised = survey.revised()

    assert revised.audits.get("proof").state == state
    assert revised.manuscript.sections[0].text.count("One more step") == 3
    assert "No base case" not in model.asked("proof-check")[-1].prompt
    assert ("Assume n > 0." in " ".join(survey.ctx.journal.notes)) == (state == "FAIL")


def test_a_passage_is_rewritten_whole_but_not_across_sections(survey, model):
    def rewriting(first, last):
        return lambda material: (
            revision_of(material) | {"edits": [{"sentence": first, "through": last, "text": "New."}]}
        )

    survey.sections = [Section(heading="Themes", text="It is young. It grows.\n\nIt is wide. It is open.")]
    model.once("paper-revision", rewriting(2, 4), rewriting(4, 5))

    assert survey.revised().manuscript.sections[0].text == "It is young. New. It is open."
    assert "not a passage of one section" in model.asked("paper-revision")[1].prompt
