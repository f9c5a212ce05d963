import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_jupyter import BadInput, copy_skill, list_skills, run_skill, show_skill, validate_skills
from arc_jupyter.skills.signatures import SkillParameter
from tests.support.studies import arc

OUTPUT = "output: {answer: {type: text}}"


def entry(name):
    return next(item for item in list_skills() if item.name == name)


def test_every_bundled_skill_is_valid():
    assert validate_skills() == []


def test_the_command_lists_every_skill_as_an_array_with_its_source():
    copy_skill("poster")
    listed = {item["name"]: item for item in json.loads(arc("skills", "--json").stdout)}

    assert (listed["poster"]["source"], listed["poster"]["overrides"]) == ("project", ["bundled"])
    assert (listed["scope"]["source"], listed["scope"]["signature"]) == ("bundled", None)
    assert listed["derivation"]["signature"]["parameters"]["notes"]["type"] == "file"


def test_a_project_copy_wins_over_the_users_and_reaches_the_model(model):
    for place in ("user", "project"):
        path = copy_skill("derivation", place)
        path.write_text(f"{path.read_text()}\nWritten for the {place}.")

    run_skill("derivation", "run", {"goal": "The variance of a mean"}, model=model, save_notebook=False)

    assert entry("derivation").overrides == ["user", "bundled"]
    assert "Written for the project." in model.calls[0].prompt


def test_copying_never_replaces_an_edited_copy():
    path = copy_skill("scope")
    path.write_text(edited := f"{path.read_text()}\nMine.")

    with pytest.raises(BadInput, match="exists already"):
        copy_skill("scope")
    assert path.read_text() == edited


@pytest.mark.parametrize(
    ("name", "said"), [("derivaton", "Did you mean 'derivation'"), ("../bundled/scope", "no skill")]
)
def test_an_unknown_name_is_refused(name, said):
    with pytest.raises(BadInput, match=said):
        show_skill(name)


@pytest.mark.parametrize(
    ("front", "said"),
    [
        (f"allowed-tools: [shell]\n{OUTPUT}", "'study', 'literature' or 'wiki'"),
        ("argument-hint: TEXT", "either `output` or `pdf`"),
        ("pdf: slides", "needs the tool study"),
        ("output: {score: {type: float}}", "output.score"),
        ("output: {verdict: {type: choice}}", "`choices` goes with"),
        ("output: {items: {type: list, min: 5, max: 2}}", "`min` is above"),
        (f"parameters: {{n: {{type: number, default: many}}}}\n{OUTPUT}", "'many' is not a number"),
        ("note: a: b", "not YAML"),
    ],
)
def test_a_faulty_skill_is_named_with_its_fault_and_hides_no_other(write_skill, front, said):
    write_skill("mine", front)

    [problem] = validate_skills("mine")

    assert said in problem and "SKILL.md" in problem
    assert entry("mine").problem and not entry("slides").problem


def test_a_skill_saved_on_windows_reads_the_same(write_skill):
    path = write_skill("mine", f"allowed-tools: study, wiki\n{OUTPUT}")
    clean = entry("mine")
    path.write_bytes(path.read_text().replace("\n", "\r\n").encode("utf-8-sig"))

    assert entry("mine") == clean and clean.signature.allowed_tools == ["study", "wiki"]


def test_validate_exits_with_1_for_a_skill_that_is_not_utf8(write_skill):
    path = write_skill("mine", OUTPUT)
    path.write_bytes(path.read_text().encode("utf-16"))

    done = arc("skills", "validate")

    assert done.returncode == 1 and "not UTF-8" in done.stderr


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_a_number_typed_on_the_command_line_keeps_its_value(number):
    assert SkillParameter(type="number").read(f" {number} ", None) == number
