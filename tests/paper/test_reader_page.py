import re

import pandas as pd

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.export import export_paper
from arc_jupyter.schema.results import ExecutedNotebook, NotebookCell
from arc_jupyter.settings import Settings
from tests.figures.samples import registered
from tests.paper.samples import brief, make_registry

TEXT = (
    "RMSE was {{ridge.diabetes.rmse.mean}}, with $s = {{slopes.age.b}}$, and {{people.ann.income}}.\n\n{{table:people}}"
)


def export(root, **settings):
    slopes = registered("slopes", pd.DataFrame({"term": ["age"], "b": [0.25]}), ["term"])
    rows = pd.DataFrame({"name": ["ann", "bob"], "income": [731, 842]})
    people = registered("people", rows, ["name"], held_back="It holds rows.", caption="People.")
    cells = [NotebookCell(kind="code", source="fit('<b>')", author="user")] * slopes.origin.cell
    notebook = ExecutedNotebook.model_construct(name=slopes.origin.notebook, cells=cells, needs_sandbox=True)
    registry = Registry(make_registry().trials, [slopes, people], [notebook])
    export_paper(brief(TEXT), registry, root, root / "paper", Settings(**settings), ["html"])
    first_trial = registry.trials.values("ridge", "diabetes", "rmse")[0]
    return (root / "paper/paper.html").read_text(), f"seed 0: {first_trial:.6g}"


def test_each_number_opens_its_trials_or_its_code_and_no_row_is_there(tmp_path):
    page, trial = export(tmp_path)
    opened = [
        re.search(f'<aside id="{name}">(.*?)</aside>', page, re.S)[1]
        for name in re.findall(r'href="#(origin-\d+)', page)
    ]
    assert trial in opened[0]
    assert "fit(&#x27;&lt;b&gt;&#x27;)" in opened[1]
    assert not any(words in page for words in ("731", "842", "bob", "<script", "http"))
    numbers = (tmp_path / "paper/numbers.tex").read_text()
    assert ("people.ann.income" in numbers, "people.bob" in numbers) == (True, False)


def test_the_rows_of_imported_results_are_not_shown(tmp_path):
    page, trial = export(tmp_path, results="results.csv")
    assert trial not in page
