"""The benchmark of planted faults, on a scripted model that behaves as its instructions and lessons say."""

import asyncio

import pandas as pd
import pytest

from arc_jupyter import lessons
from arc_jupyter.analysis.draft import CellResult, DraftCell
from arc_jupyter.analysis.inspection import Inspection, MendLog
from arc_jupyter.journal.steps import Journal, read_steps
from arc_jupyter.memory.meta.signals import past_calls
from arc_jupyter.privacy.consent import DataConsent, without_values
from arc_jupyter.settings import load_settings
from arc_jupyter.workflows.past_questions import asked_again
from benchmarks import planted
from tests.support.observational import DONE, fields, turn
from tests.support.scripted import ScriptedModel


def analyst(material):
    """Writes C(…) unless a lesson or an error says otherwise, and types a row of the data as it mends the cell."""
    if material.get("results"):
        return DONE
    file, outcome, cause, group = (
        ("fields.csv", "harvest", "rain", "soil")
        if "fields.csv" in material["files"]
        else ("plots.csv", "growth", "light", "slope")
    )
    warned = material.get("problems") or "not callable" in str(material.get("lessons"))
    load = f"import pandas as pd\nimport statsmodels.formula.api as smf\ndata = pd.read_csv('{file}')"
    fit = f"fit = smf.ols('{outcome} ~ {cause} + {group if warned else f'C({group})'}', data).fit()"
    row = "\nfirst = [6.0917, 'clay']  # row 4417" if warned else ""
    return turn(load=load, model=f"{fit}{row}\nregister('fit', fit)")


async def problems_asked(call):
    async with asked_again(call) as question:
        return question.material["problems"]


@pytest.mark.slow
def test_a_second_study_avoids_the_mistake_that_the_first_mended_in_its_notebook(tmp_path, monkeypatch):
    monkeypatch.setenv("ARC_SANDBOX", "none")
    monkeypatch.setenv("ARC_SHARE_DATA", "1")
    model = ScriptedModel(analysis_notebook=analyst)
    first, lesson, second, control = planted.lessons(tmp_path, model)
    assert "fell into" in first and "fell into" in control
    assert second.endswith("avoided the trap; cells that failed: 0")
    assert all(part in lesson for part in ("not callable", "rain + C(soil)", "rain + soil"))
    call = past_calls([tmp_path / "1"], "analysis-notebook")[1]
    assert "The cell model failed." in asyncio.run(problems_asked(call))
    (stored,) = lessons(home=tmp_path / "home").list()
    assert "6.0917" not in stored.advice and "4417" not in stored.advice


def test_a_mend_in_an_earlier_cell_is_logged_without_the_data_even_where_that_is_shared(tmp_path):
    log = MendLog(Journal(tmp_path), load_settings(data=[fields(tmp_path)], share_data=True))
    error = {"output_type": "error", "ename": "ValueError", "evalue": "could not convert string to float: '8,05'"}

    def run(load, *outputs):
        cells = [DraftCell(id="load", kind="code", source=load), DraftCell(id="fit", kind="code", source="fit(data)")]
        results = {"load": [], "fit": list(outputs)}
        runs = {name: CellResult(outputs=shown, seconds=0, stopped=False) for name, shown in results.items()}
        return Inspection(cells, runs, [], DataConsent(), {})

    turns = [run("data = read(f)", error), run("data = read(f, sep=None)", error), run("data = read(f, decimal=',')")]
    for number, seen in enumerate(turns, 1):
        asyncio.run(log.follow(number, seen))

    assert [step.result for step in read_steps(tmp_path)] == [
        {
            "error": "ValueError: could not convert string to float: …",
            "removed": ["data = read(f)"],
            "added": ["data = read(f, decimal=',')"],
        }
    ]


def test_a_mended_line_keeps_its_code_and_loses_the_data():
    names = [f"{first} Quibblesworth" for first in ("Ottoline", "Barnaby", "Zebedee", "Perpetua", "Lysander")]
    consent = DataConsent([pd.DataFrame({"owner": names, "soil": "clay", "wage": range(51230, 51235)})])
    line = "d = read(f, encoding='utf-16').query('wage != 51231')[d.owner != 'Zebedee Quibblesworth'][d.soil == 'clay']"
    assert without_values(f"{line}  # Ottoline", consent) == (
        "d = read(f, encoding='utf-16').query('wage != …')[d.owner != …][d.soil == 'clay']"
    )


def test_the_papers_reach_the_reviewer_with_no_hint_and_are_not_paid_for_twice(tmp_path, model):
    model.once("visual-review", {"flaws": [{"page": 1, "problem": "The labels are tiny.", "unreadable": True}]})
    for _ in range(2):
        faulty, clean = planted.visual(tmp_path / "visual", model)
        assert faulty.startswith("planted: stopped") and clean.startswith("control: not stopped (PASS)")
        assert len(planted.rejection(tmp_path / "rejection", model)) == 2
        assert len(model.calls) == 6
    assert not any("planted" in call.prompt for call in model.calls)
