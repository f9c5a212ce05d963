import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic_core import to_json

import arc_jupyter
from arc_jupyter.api.checks import audit_references
from arc_jupyter.errors import ProviderUnavailable, StageFailed
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.journal.progress import Event, step_label
from arc_jupyter.notebook.progress import Board, readable
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Usage
from arc_jupyter.schema.memory import Lesson
from arc_jupyter.views.static import record_view, stage_view
from arc_jupyter.views.templating import viewed_as
from tests.notebook.conftest import MARKUP
from tests.notebook.front_end import text_of
from tests.support.answers import workflows
from tests.support.scripted import ScriptedModel
from tests.support.studies import LIBRARY, TOPIC, new_study


def test_every_stage_has_a_view_of_its_own_in_which_model_markup_is_text(notebook, finished):
    results = [finished.show(number) for number in range(1, 24)]
    cells = [notebook.show(shown) for shown in (*results, finished, finished.registry, finished.verify())]

    assert all(viewed_as(type(result.output)) is type(result.output) for result in results)
    for result, cell in zip(results, cells, strict=False):
        assert f"Stage {result.number} of 23" in cell.text
        assert "tokens" in cell.text
    assert not any("<script" in cell.html or "<img src=x" in cell.html or "{{" in cell.text for cell in cells)
    assert MARKUP in cells[7].text
    assert results[7].output.hypotheses[0].statement in cells[8].text
    assert cells[12].html.count('colspan="5"') == len(finished.registry.trials.datasets) * len(
        finished.registry.trials.metrics
    )
    assert MARKUP in cells[23].text
    assert "The study verifies" in cells[-1].text
    assert sum(len(cell.html) for cell in cells) < 2_000_000


def test_the_idea_board_shows_each_pilots_own_numbers_and_why_an_idea_was_turned_away(notebook, tmp_path, model):
    ideas = [workflows.idea(1, title=MARKUP), workflows.idea(2, feasibility=2), *map(workflows.idea, (3, 4, 5))]
    model.once("idea-generation", {"ideas": ideas})
    options = {"library": LIBRARY, "effort": "lite", "sandbox": "none", "save_notebook": False}
    study = arc_jupyter.discover_ideas(TOPIC, tmp_path, model=model, **options)

    cells = {stage.name: notebook.show(study.show(stage.name)) for stage in study.status().stages}

    board = cells["idea_critique"].text
    pilot = Trials.load(study.directory, study.show("idea_critique").output.standing[0].pilot.evidence)
    assert pilot.resolve("bagged.waves.score.mean").formatted in board
    assert "feasibility was rated 2 of 10" in board
    assert MARKUP in board
    assert "Round 1" in cells["proposal_refinement"].text
    assert not any("<script" in cell.html or "<img src=x" in cell.html for cell in cells.values())


def test_a_users_type_is_not_taken_for_one_of_ours_with_the_same_name():
    class Idea(Record):
        gist: str

    assert text_of(record_view(Idea(gist="Pool them."))) == "Gist Pool them."


def test_a_record_without_a_template_is_laid_out_and_not_dumped():
    class Pilot(Record):
        idea_name: str
        keys: str
        gain: float

    class Pilots(Record):
        pilots: list[Pilot]
        went_well: bool
        remarks: list[str] = []

    html = record_view(Pilots(pilots=[Pilot(idea_name=MARKUP, keys="k", gain=0.25)], went_well=True))

    assert "<table" in html
    assert text_of(html) == f"Pilots Idea name Keys Gain {MARKUP} k 0.25 Went well yes"


def test_a_failed_stage_says_why_and_an_unreached_one_how_to_run_it(notebook, tmp_path, model):
    model.once("scope", ProviderUnavailable("overloaded"))
    study = new_study(tmp_path, model)
    with pytest.raises(StageFailed):
        study.step()

    assert "overloaded" in notebook.show(study.show(1)).text
    assert "overloaded" in notebook.show(study).text
    assert 'study.step("synthesis")' in notebook.show(study.show(7)).text


def test_a_view_names_the_lessons_used_and_says_when_replies_are_replayed(notebook, tmp_path):
    arc_jupyter.lessons().add(Lesson(problem="Scopes sprawl", mitigation="Keep to one question"))
    study = new_study(tmp_path / "live")
    live = notebook.show(study.step()).text
    study.record(tmp_path / "recording")

    replayed = notebook.show(arc_jupyter.Study(tmp_path / "again", recording=tmp_path / "recording").step()).text

    assert "Keep to one question" in live
    assert "replayed" not in live
    assert "replayed" in replayed
    assert "Scopes sprawl" in notebook.show(arc_jupyter.lessons()).text


def test_the_wiki_is_drawn_and_can_be_searched(notebook, finished):
    cell = notebook.show(arc_jupyter.wiki(home=finished.settings.home))
    title = finished.show("literature_screen").output.kept[0].paper.title

    cell.fill(Search_the_wiki=title)

    assert "data:image/svg+xml" in cell.html
    assert title in cell.message


def test_an_audit_marks_the_lines_of_the_paper(notebook, tmp_path):
    (tmp_path / "paper.md").write_text("# Results\n\nRidge reaches an accuracy of 0.95.\n")
    results = pd.DataFrame(
        {"condition": ["ridge", "lasso"], "dataset": "iris", "metric": "accuracy", "value": [0.81, 0.7]}
    )

    text = notebook.show(arc_jupyter.audit(tmp_path / "paper.md", results, model=ScriptedModel())).text

    assert "1 unsupported claim" in text
    assert "Ridge reaches an accuracy of 0.95 ✗" in text


def test_a_citation_audit_lists_each_reference(notebook):
    audit = audit_references(LIBRARY)
    text = notebook.show(audit).text

    assert audit.citations
    assert all(citation.key in text for citation in audit.citations)


def test_debaters_stream_as_prose_beside_what_has_been_spent(tmp_path):
    board = Board(new_study(tmp_path).status())
    board(Event("stage_started", stage="hypothesis_gen"))
    for role in ("innovator", "contrarian"):
        board(Event("step_started", step=f"hypothesis_gen/1/{role}"))
        board(Event("text", step=f"hypothesis_gen/1/{role}", text=f'{{"stance": "The {role} \\"says\\" <b>'))
    board(Event("step_done", step="hypothesis_gen/1/innovator", usage=Usage(calls=1, output_tokens=40, cost=0.5)))
    board(Event("trials", done=3, total=9))

    text = text_of(board.html())

    assert text.endswith('Innovator · done The innovator "says" <b> Contrarian · writing… The contrarian "says" <b>')
    assert "3 of 9 trials" in text
    assert "40 tokens, $0.50" in text


@given(st.lists(st.text(max_size=30).map(lambda text: f"a {text}"), max_size=5), st.integers(1, 200))
def test_a_reply_cut_anywhere_reads_as_the_start_of_its_sentences(points, cut):
    reply = to_json({"points": points}).decode()

    assert readable(reply) == points
    assert all(point.startswith(passage) for point, passage in zip(points, readable(reply[:cut]), strict=False))


def test_the_gate_and_its_report_explain_their_flags(finished):
    gate = finished.show("quality_gate")
    report = (finished.directory / gate.output.report.path).read_text()

    assert sum("not cross-family" in line for line in gate.output.blockers) > 1
    for text in (text_of(stage_view(gate)), report):
        assert text.count("is not cross-family") == 1
        assert all(part in text for part in ("another maker", "The study is offline", "candidate claims"))


@pytest.mark.parametrize(
    ("step", "label"),
    [
        ("paper_draft/1/claims_1/read-2", "checking claims (part 2)"),
        ("paper_revision/1/round_1/claims_1/read-again-1", "rechecking claims (part 1)"),
        ("paper_revision/2/round_1/analysis/cell/9-632c97f41265", "round 1 analysis cell 9"),
    ],
)
def test_a_step_is_named_in_words(step, label):
    assert step_label(step) == label
