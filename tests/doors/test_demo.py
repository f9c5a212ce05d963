"""The bundled demo, and a study stored in format version 1."""

import shutil
from pathlib import Path

import pandas as pd
import pytest

from arc_jupyter import ReplayStopped, Study
from arc_jupyter.paper.pdf import pdf_text
from tests.support.studies import arc

STORED = Path(__file__).parents[1] / "fixtures" / "v1"


def test_the_demo_needs_no_model_says_that_it_replays_and_prints_what_it_measured(tmp_path):
    folder = tmp_path / "my demo"

    done = arc("demo", "--dir", folder)

    assert done.returncode == 0, done.stderr
    assert "Replaying model-written replies" in done.stdout
    assert "23 stages done" in done.stdout
    text = pdf_text(folder / "paper/paper.pdf")
    assert len(text.split()) >= 2000
    assert all(caption in text for caption in ("Table 1", "Figure 1", "Figure 2"))
    no_effect = pd.read_csv(folder / "results.csv").query("metric == 'rejection_rate' and effect == 0")
    rates = no_effect.query("condition == 'naive'").groupby("looks").value.mean()
    assert all(f"{rates[looks]:.1f}%" in text for looks in (10, 100))
    assert (folder / "analysis.ipynb").is_file()
    assert (folder / "study.ipynb").stat().st_size < 2_000_000
    assert arc("verify", folder).returncode == 0


def test_a_version_1_study_opens_whole(tmp_path):
    shutil.unpack_archive(STORED / "study.zip", tmp_path)
    study = Study(tmp_path)

    assert study.status().state == "done"
    assert all(study.show(number).output for number in range(1, 24))
    assert [answer.action for answer in study.show("hypothesis_gen").answers] == ["edit", "approve"]
    assert study.registry.summary("bagged", "waves", "score").mean == pytest.approx(0.75, abs=0.02)
    assert study.verify().problems == []


def test_a_version_1_recording_replays_while_the_steps_are_the_same_and_then_stops(tmp_path, monkeypatch):
    for name, value in {
        "ARC_EFFORT": "max",
        "ARC_ASSURANCE": "submission",
        "ARC_OFFLINE": "0",
        "ARC_LIVE": "1",
    }.items():
        monkeypatch.setenv(name, value)
    study = Study(tmp_path, recording=STORED / "recording", sandbox="none", save_notebook=False)

    assert study.settings.offline
    with pytest.raises(ReplayStopped, match=r"(?s)The replay stops here\..*arc resume /\S+ --live"):
        study.run()

    status = study.status()
    assert [stage.state for stage in status.stages[:8]] == ["done"] * 8
    assert (status.state, status.replayed, status.usage.tokens) == ("failed", True, 0)
    debate = study.show("hypothesis_gen")
    assert [answer.action for answer in debate.answers] == ["edit", "approve"]
    assert "shrinkage matters" in debate.output.model_dump_json()
