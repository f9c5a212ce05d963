"""How soon a click is acknowledged in real JupyterLab, and how large a saved study is.

Run from the repository's root: python -m benchmarks.notebook
"""

import statistics
import tempfile
from pathlib import Path
from typing import Any

from playwright.sync_api import expect

from tests.support.answers.pipeline import plan
from tests.support.lab import open_lab
from tests.support.scripted import ScriptedModel
from tests.support.studies import finished_study

ANSWERS = 6
# Timed inside the page, from the click to the first change of the panel's message.
TIME_CLICK = """button => new Promise(done => {
    const message = button.closest(".arc-controls").lastElementChild, start = performance.now();
    new MutationObserver(() => done(performance.now() - start)).observe(message, {childList: true, subtree: true});
    button.click();
})"""


def click_milliseconds(folder: Path) -> list[float]:
    times = []
    with open_lab(folder, {"ARC_HOME": str(folder / "home"), "ARC_OFFLINE": "1"}) as lab:
        opening = 'from tests.support.studies import new_study\nstudy = new_study("study", mode="copilot")'
        lab.new_notebook("study.ipynb", opening, "study.run()")
        lab.run_all()
        for _ in range(ANSWERS):
            button = lab.page.get_by_role("button", name="Approve", exact=True)
            expect(button).to_be_visible()
            lab.page.wait_for_timeout(500)
            times.append(button.evaluate(TIME_CLICK))
            expect(lab.page.get_by_text("Approving…")).to_have_count(0)
    return times


def wide_plan(material: dict[str, Any]) -> dict[str, Any]:
    return plan(material) | {"datasets": [{"name": f"waves{n}", "label": f"Waves {n}"} for n in range(8)]}


def notebook_megabytes(folder: Path) -> float:
    model = ScriptedModel(experiment_plan=wide_plan)
    finished_study(folder / "study", model, seeds=10, save_notebook=True, offline=True, home=folder / "home")
    return (folder / "study" / "study.ipynb").stat().st_size / 1e6


def report(measure: str, target: float, result: float, unit: str) -> None:
    print(
        f"{measure:58} target < {target:g} {unit}  result {result:.3g} {unit}  {'ok' if result < target else 'MISSED'}"
    )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        clicks = click_milliseconds(Path(scratch))
        report(f"Click acknowledged, median of {len(clicks)}", 200, statistics.median(clicks), "ms")
        report("Click acknowledged, slowest", 200, max(clicks), "ms")
        report("study.ipynb: 3 conditions, 8 data sets, 10 seeds", 2, notebook_megabytes(Path(scratch)), "MB")
