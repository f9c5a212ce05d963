"""A person's words and choices outlast whatever runs after them."""

import random
from itertools import count

import pytest
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from arc_jupyter import BadInput, ReplayStopped, Study, review_paper
from arc_jupyter.cli.main import app
from arc_jupyter.paper.source.parts import named_parts
from arc_jupyter.schema.literature import Paper, Screened
from arc_jupyter.schema.manuscript import Authorship, Manuscript, Section
from arc_jupyter.writing.authorship import suggest_for_own_parts, take_note, with_own_parts, with_part
from tests.manuscript.editing import add_section, printed, rewrite, set_section, set_title
from tests.notebook.front_end import front_end
from tests.support.answers.assurance import assessment
from tests.support.answers.pipeline import hypothesis, sections
from tests.support.studies import new_study

PIVOT = {"choice": "pivot", "justification": "Coins cannot answer this.", "next_steps": ["Study real data."]}
HEADINGS = st.sampled_from("ABCDE")
MOVES = st.tuples(HEADINGS, st.booleans()) | st.lists(HEADINGS, unique=True)


def rewording(model):
    """A writer who never gives the same text twice."""
    words = (f" Once {'and again ' * number}more." for number in count())
    model.answers["paper-section"] = sections(lambda text: text + "\n\n" + next(words))


@given(st.lists(MOVES, max_size=12))
def test_no_run_of_drafts_takes_away_an_edit_or_brings_back_what_was_removed(moves):
    def draft(headings, text):
        return Manuscript(title="T", abstract="A", sections=[Section(heading=h, text=h * 9 + text) for h in headings])

    record, mine = Authorship(base=draft("ABC", "")), {}
    for number, move in enumerate(moves):
        if isinstance(move, tuple):
            name, part = f"section:{move[0]}", Section(heading=move[0], text=f"Mine {number}.") if move[1] else None
            if part or name in named_parts(record.base):
                mine[name] = part
                take_note(record, with_part(record.base, name, part))
        else:
            theirs = draft(move, f" {number}")
            offered = suggest_for_own_parts(record, theirs, "model")
            record.base = with_own_parts(record, theirs)
            assert {each.part for each in offered} == {name for name in named_parts(theirs) if mine.get(name)}
            assert all(named_parts(record.base)[n] == part for n, part in named_parts(theirs).items() if n not in mine)
        assert {name: named_parts(record.base).get(name) for name in mine} == mine


def test_edits_between_rejections_polishing_reruns_and_a_pivot_are_all_printed(study, model):
    seeded = random.Random(7)
    study = Study(study.directory, model=model, pause_after=["paper_draft", "quality_gate"])
    rewording(model)

    def through_a_stage():
        draft = study.show("paper_draft").output
        next(each for each in draft.manuscript.sections if each.heading == "Discussion").text = "My discussion."
        study.edit("paper_draft", draft)

    def in_the_design():
        debate, plan = study.show("hypothesis_gen").output, study.show("experiment_design").output
        debate.hypotheses[0].statement = "My hypothesis."
        plan.sweep.conditions[1].label, plan.sweep.seeds = "My estimator", [11, 12, 13]
        study.edit("experiment_design", plan)
        study.edit("hypothesis_gen", debate)

    def at(stage, action, *text):
        while (waiting := study.run().decision).stage_name != stage:
            study.decide(waiting.id, "approve")
        study.decide(waiting.id, action, *text)

    def pivot():
        model.once("research-decision", PIVOT)
        study.rerun("research_decision")

    def sent_back_by_the_gate():
        usual, model.answers["peer-review"] = model.answers["peer-review"], assessment(score=3, readiness="not_ready")
        study.rerun("paper_draft")
        while (waiting := study.run().decision) and "gate" not in [loop.cause for loop in study.status().loops]:
            study.decide(waiting.id, "approve")
        model.answers["peer-review"] = usual

    edits = [
        through_a_stage,
        lambda: set_title(study, "My title"),
        lambda: rewrite(study, r"^## Conclusion\n", "## Conclusion {.locked}\n\nMy conclusion.\n"),
        lambda: set_section(study, "Introduction", ""),
        lambda: rewrite(study, "^Results by condition.", "My caption."),
        lambda: add_section(study, "Funding", "Our grant covered 12.5% of the cost."),
    ]
    upheavals = [
        lambda: at("quality_gate", "reject", "Too long."),
        lambda: at("paper_draft", "guide", "Polish the wording."),
        lambda: study.rerun("paper_outline"),
        pivot,
        sent_back_by_the_gate,
    ]
    seeded.shuffle(edits)
    seeded.shuffle(upheavals)
    in_the_design()
    for number, upheaval in enumerate(upheavals):
        study.run()
        for edit in edits[2 * number : 2 * number + 2]:
            edit()
        upheaval()
    while decision := study.run().decision:
        assert "pause here" in decision.reason
        study.decide(decision.id, "approve")

    mine = ["# My title", "My discussion.", "My conclusion.", "My caption.", "covered 12.5% of", "My estimator"]
    assert [words for words in mine if words not in printed(study)] == []
    assert "Introduction" not in printed(study)
    assert study.show("hypothesis_gen").output.hypotheses[0].statement == "My hypothesis."
    assert study.show("experiment_design").output.sweep.seeds == [11, 12, 13]
    assert {"pivot", "gate"} <= {loop.cause for loop in study.status().loops}
    assert "section:Conclusion" not in [suggestion.part for suggestion in study.manuscript.suggestions]
    assert study.verify().ok


def test_edited_hypotheses_and_plans_outlast_any_order_of_reruns_and_rejections(tmp_path, model):
    seeded, rounds = random.Random(3), count()
    plain = model.answers["experiment-plan"]
    model.answers["experiment-plan"] = lambda material: plain(material) | {"summary": f"Plan {next(rounds)}."}
    study = new_study(tmp_path, model, pause_after=["experiment_design"])
    statements, labels = {}, {}

    def edit_a_hypothesis(words):
        debate = study.show("hypothesis_gen").output
        chosen = seeded.choice(debate.hypotheses)
        chosen.statement = statements[chosen.id] = words
        study.edit("hypothesis_gen", debate)

    def edit_the_plan(words):
        plan = study.show("experiment_design").output
        chosen = seeded.choice(plan.sweep.conditions)
        chosen.label = labels[chosen.name] = words
        study.edit("experiment_design", plan)

    def reject(words):
        study.decide(study.run().decision.id, "reject", words)

    moves = [edit_a_hypothesis, edit_the_plan, reject, lambda _: study.rerun("synthesis")] * 2
    seeded.shuffle(moves)
    study.run()
    for number, move in enumerate([*moves, reject]):
        move(f"My words {number}")
        study.run()
        hypotheses, plan = study.show("hypothesis_gen").output.hypotheses, study.show("experiment_design").output
        assert statements.items() <= {each.id: each.statement for each in hypotheses}.items()
        assert labels.items() <= {each.name: each.label for each in plan.sweep.conditions}.items()
    assert plan.summary == f"Plan {next(rounds) - 1}."


def test_a_new_direction_joins_a_persons_hypothesis_and_a_plan_that_cannot_fit_asks(study, model):
    debate, plan = study.show("hypothesis_gen").output, study.show("experiment_design").output
    debate.hypotheses[0].statement += " So I think."
    del plan.sweep.conditions[2]
    for test in plan.sweep.tests:
        test.condition = "shrunk"
    study.edit("experiment_design", plan)
    study.edit("hypothesis_gen", debate)
    model.once("hypotheses", {"hypotheses": [hypothesis(1, "Rain lifts yield."), hypothesis(2, "Frost cuts it.")]})
    study.rerun("hypothesis_gen")

    decision = study.run().decision

    statements = [each.statement for each in study.show("hypothesis_gen").output.hypotheses]
    assert sorted(statements) == sorted([debate.hypotheses[0].statement, "Rain lifts yield.", "Frost cuts it."])
    assert "does not fit your edits" in decision.reason
    assert study.show("experiment_design").output == plan
    assert any("The researcher fixed" in str(call) and "So I think." in str(call) for call in model.calls)
    suggested = next(study.directory.glob("**/*experiment_design/*/suggested.yaml"))
    assert CliRunner().invoke(app, ["edit", str(study.directory), "experiment_design", str(suggested)]).exit_code == 0
    assert len(study.show("experiment_design").output.sweep.conditions) == 3


def test_a_models_change_is_a_suggestion_that_the_panel_accepts_or_refuses(study, model):
    study = Study(study.directory, model=model, pause_after=["paper_draft"])
    set_section(study, "Discussion", "My discussion.")
    set_section(study, "Conclusion", "My conclusion.")
    rewording(model)
    study.rerun("paper_draft")

    with front_end() as notebook:
        panel = notebook.panel(study, "paper_draft")
        first, second = study.manuscript.suggestions
        assert (first.part, second.part) == ("section:Discussion", "section:Conclusion")
        assert "\n-My discussion.\n+This part" in first.diff
        study.manuscript.refuse(second.id)
        panel.click("Edit")
        panel.fill(Manuscript=study.manuscript.text.replace("title: ", "title: Typed here, "))
        panel.click("Accept")

        assert "Typed here" in panel.text
        assert "My conclusion." in notebook.show(study.manuscript).text
    assert "My discussion." not in study.manuscript.text
    assert "My conclusion." in study.manuscript.text
    assert study.manuscript.suggestions == []


def test_a_co_authors_copy_suggests_only_what_they_changed_and_never_over_a_newer_edit(study):
    sent = study.manuscript.text
    set_title(study, "Mine since")
    returned = sent.replace("## Conclusion\n", "## Thanks\n\nTo Bob.\n\n## Conclusion\n\nBob's opening.\n")

    thanks, conclusion = study.manuscript.suggest(returned, by="Bob", sent=sent)
    set_section(study, "Conclusion", "Newer words.")

    with pytest.raises(BadInput, match="You have changed Conclusion"):
        study.manuscript.accept(conclusion.id)
    listed = CliRunner().invoke(app, ["suggestions", str(study.directory), "--accept", str(thanks.id)]).output
    assert "Bob would change Conclusion" in listed
    assert "-Newer words." in listed
    assert "## Thanks\n\nTo Bob.\n\n## Conclusion\n\nNewer words." in study.manuscript.text
    assert "title: Mine since" in study.manuscript.text


def test_new_queries_keep_the_papers_that_a_person_added_and_dropped_and_their_questions(tmp_path, model):
    study = new_study(tmp_path, model)
    shortlist = study.step("literature_screen").output
    study.discuss("literature_screen", "Why these?")
    dropped = shortlist.kept.pop(0).paper
    shortlist.kept.append(Screened(paper=Paper(key="", title="My own find"), relevance=1, quality=1, reason="Mine."))
    study.edit("literature_screen", shortlist)
    strategy = study.show("search_strategy").output
    strategy.queries[0].text = "my own query"
    study.edit("search_strategy", strategy)
    study.rerun("problem_decompose")

    again = study.step("literature_screen").output

    titles = [item.paper.title for item in again.kept]
    assert "My own find" in titles
    assert dropped.title not in titles
    assert dropped in [item.paper for item in again.dropped]
    assert "my own query" in study.show("literature_collect").output.queries
    with front_end() as notebook:
        assert "Why these?" in notebook.show(study.show("literature_screen")).text


def test_a_recorded_review_is_not_replayed_for_a_text_that_it_never_saw(study, tmp_path):
    replay = Study(tmp_path / "replay", recording=study.directory, sandbox="none")
    replay.step("paper_draft")
    set_section(replay, "Conclusion", "My conclusion.")

    with pytest.raises(ReplayStopped, match="another version of manuscript"):
        replay.run()


def test_a_section_whose_result_is_gone_stays_and_the_study_asks(study, model):
    set_section(study, "Conclusion", "It is {{dropped.waves.score.mean}}.")
    study.rerun("paper_draft")

    decision = study.run().decision

    assert (decision.stage_name, "manuscript.md, line" in decision.reason) == ("paper_draft", True)
    assert "{{dropped.waves.score.mean}}" in study.manuscript.text


def test_a_later_review_starts_from_the_authors_version(study, model, tmp_path):
    set_section(study, "Conclusion", "My conclusion.")

    review_paper(study.directory, tmp_path / "review", model=model, run=False)

    assert any("My conclusion." in file.read_text() for file in (tmp_path / "review/inputs").glob("*.json"))
