"""The list of studies."""

import os
import shutil

import pytest

from arc_jupyter import Study
from arc_jupyter.journal.location import DEEPEST, MOST_FOLDERS
from tests.support.studies import TOPIC, new_study


def test_studies_are_found_in_subfolders_with_waiting_ones_first(server, waiting):
    new_study(server.root / "a new one")
    shutil.copytree(waiting, server.root / "runs" / "研究 & more")
    shutil.copytree(waiting, server.root / ".hidden" / "study")

    listed = server.listed(selected="runs/研究 & more")

    assert [(path, study["state"]) for path, study in listed.items()] == [
        ("runs/研究 & more", "awaiting_input"),
        ("a new one", "ready"),
    ]
    study = listed["runs/研究 & more"]
    assert (study["topic"], study["stages_done"], study["decision"]["stage"]) == (TOPIC, 2, 2)
    assert "2 calls" in study["progress"]
    assert len(study["map"]["stages"]) == 23


def test_a_study_below_the_searched_depth_is_listed_once_selected(server, waiting):
    path = "/".join(["deep"] * (DEEPEST + 1))
    shutil.copytree(waiting, server.root / path)
    assert server.listed() == {}
    assert list(server.listed(selected=path)) == [path]


def test_a_search_that_meets_its_limit_says_so(server):
    assert server.http.get("studies").json()["complete"]
    for number in range(MOST_FOLDERS):
        (server.root / str(number)).mkdir()
    assert not server.http.get("studies").json()["complete"]


@pytest.mark.parametrize("damaged", ["study.toml", "stages/01_topic_init/1/done.json"])
def test_a_damaged_study_is_named_and_hides_no_other(server, waiting, damaged):
    shutil.copytree(waiting, server.root / "sound")
    (shutil.copytree(waiting, server.root / "broken") / damaged).write_bytes(b"\xff{")

    listed = server.listed()

    assert (listed["sound"]["state"], listed["broken"]["state"]) == ("awaiting_input", "damaged")
    assert damaged in listed["broken"]["problem"]
    assert server.act("resume", "broken").status_code == 400


def test_an_answer_given_elsewhere_shows_in_a_study_that_had_long_been_still(server, waiting):
    study = Study(shutil.copytree(waiting, server.root / "study"))
    for path in [study.directory, *study.directory.iterdir()]:
        os.utime(path, (0, 0))
    assert server.listed()["study"]["state"] == "awaiting_input"
    study.decide(study.pending.id, "approve")
    assert server.listed()["study"]["state"] == "ready"
