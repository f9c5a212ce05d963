import json
from datetime import timedelta

import pytest
from typer.testing import CliRunner

from arc_jupyter.api.memory import lessons
from arc_jupyter.cli.memory import lessons_app as app
from arc_jupyter.errors import BadInput
from arc_jupyter.memory.lessons import Learner
from arc_jupyter.privacy.memory import MemoryFilter
from arc_jupyter.schema.base import GoBack, now
from arc_jupyter.schema.memory import Lesson
from arc_jupyter.settings import load_settings


def lesson(problem="The scaler leaked.", days=0, **fields):
    fields = {"stages": ["code_generation"], "studies": ["a"], "learned": now() - timedelta(days=days), **fields}
    return Lesson(problem=problem, mitigation="Split first.", **fields)


@pytest.mark.parametrize(
    ("days", "half_life", "stage", "weight"),
    [(0, 30, "", 0.6), (30, 30, "", 0.3), (30, 30, "code_generation", 0.6), (30, 15, "", 0.15), (91, 300, "", 0)],
)
def test_weight_halves_with_age_doubles_in_its_stage_and_ends(days, half_life, stage, weight):
    assert lessons(lesson_half_life=half_life).weight(lesson(days=days), stage) == pytest.approx(weight, abs=1e-4)


def test_a_stage_gets_its_own_lessons_and_those_on_its_topic():
    lessons().add(
        lesson("own"),
        lesson("expired", days=100),
        lesson("unrelated", stages=["paper_draft"], topics=["protein folding"]),
        lesson("on topic", stages=["paper_draft"], topics=["小样本交叉验证"], severity=0.3),
        lesson("pinned", days=400, pinned=True, severity=0.1),
    )
    assert [found.problem for found in lessons().relevant("code_generation", "交叉验证")] == [
        "pinned",
        "own",
        "on topic",
    ]
    assert lessons().relevant("code_generation", "交叉验证", exclude_study="a") == []


def test_only_another_study_renews_a_lesson_and_edits_stand():
    (stored,) = lessons().add(lesson(days=50))
    edited = lessons().edit(stored.id, problem="In my words", mitigation="Use a Pipeline.")
    assert lessons().add(lesson("the scaler  LEAKED")) == []
    assert lessons().list() == [edited]
    lessons().add(lesson(studies=["b"]))
    (renewed,) = lessons().list()
    assert (renewed.studies, renewed.mitigation) == (["a", "b"], "Use a Pipeline.")
    assert renewed.learned > edited.learned


def test_a_deleted_lesson_returns_only_from_another_study():
    lessons().delete(lessons().add(lesson())[0].id)
    assert lessons().add(lesson()) == lessons().list() == []
    assert lessons().add(lesson(studies=["b"]))


def test_a_file_edited_by_hand_is_read_again_and_damage_stays_local():
    store = lessons()
    first, second = store.add(lesson("first"), lesson("second"))
    store.list()
    (store.folder / f"{first.id}.toml").write_text("problem = ")
    (store.folder / f"{second.id}.toml").write_bytes(
        b'\xef\xbb\xbfproblem = "mine"\r\nmitigation = "x"\r\nlearned = 2026-01-02\r\n'
    )
    assert store.add(lesson("first", studies=["b"])) == []
    assert [found.problem for found in store.list()] == ["mine"]
    assert first.id in store.problems()[0]


def test_what_happened_becomes_a_lesson_for_the_stage_that_can_prevent_it():
    learner = Learner("a", "ridge", MemoryFilter(load_settings()))
    lessons().add(
        *learner.from_failure("literature_collect", "Traceback " + "frame " * 500 + "No paper matched."),
        *learner.from_going_back(GoBack(to="hypothesis_gen", cause="pivot", reason="No effect.")),
        *learner.from_feedback("paper_draft", "reject", "Too long."),
        *learner.from_feedback("paper_draft", "approve", " "),
        *learner.from_rejection("paper_outline", "A number was typed."),
    )
    for stage, words, category in [
        ("literature_collect", "No paper matched.", "literature"),
        ("hypothesis_gen", "No effect.", "analysis"),
        ("paper_draft", "Too long.", "writing"),
        ("paper_outline", "A number was typed.", "writing"),
    ]:
        (found,) = lessons().relevant(stage, "galaxies")
        assert words in found.advice
        assert found.category == category
        assert len(found.advice) < 450


def test_lessons_are_tended_from_the_command_line():
    def arc(*words):
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    assert "No lessons" in arc()
    name = arc("add", "Plots were tiny.", "Use 9 pt.", "--stage", "paper_draft").split()[1].rstrip(".")
    arc("pin", name)
    arc("edit", name, "--severity", "1")
    assert "weight 1.00 (pinned)" in arc()
    with pytest.raises(BadInput, match="severity"):
        arc("edit", name, "--severity", "2")
    arc("delete", name)
    assert json.loads(arc("list", "--json")) == []
    with pytest.raises(BadInput, match="no lesson"):
        arc("delete", name)
