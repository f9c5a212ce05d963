"""Screenshots of the CoPilot panels in real JupyterLab.

python -m docs.images.take                 the four of the documentation, from the demo
python -m docs.images.take --all FOLDER    every panel and its form, in both themes
Add --scripted to use the tests' scripted model in place of the demo.
"""

import argparse
import tempfile
from pathlib import Path

from playwright.sync_api import expect

from tests.support.lab import Lab, open_lab

DEMO = 'from arc_jupyter import Study\n\nstudy = Study("study", recording="demo", mode="copilot")'
SCRIPTED = 'from tests.support.studies import new_study\n\nstudy = new_study("study", mode="copilot")'
PANELS = (
    "Literature review",
    "Idea Workshop",
    "Baseline Navigator",
    "Results review",
    "Paper Co-Writer",
    "Final review",
)
KEPT = {"Idea Workshop": "Light", "Results review": "Dark", "Paper Co-Writer": "Light"}


def shoot(lab: Lab, path: Path) -> None:
    lab.page.mouse.move(0, 0)
    lab.page.locator(".jp-CodeCell .jp-OutputArea").last.screenshot(path=path)


def shoot_panel(lab: Lab, panel: str, theme: str, path: Path) -> None:
    lab.set_theme(theme)
    if panel == "Paper Co-Writer":
        lab.page.locator(".arc-sheet table [data-key]:visible").first.click()
    shoot(lab, path)
    if panel == "Paper Co-Writer":
        lab.page.locator(":popover-open").evaluate("popover => popover.hidePopover()")


def shoot_sidebar(lab: Lab, path: Path) -> None:
    """The demo, started from the New study dialog and run to its second decision."""
    page, sidebar = lab.page, lab.page.locator("#arc-studies")
    page.locator(".jp-LauncherCard", has_text="New study").click()
    page.get_by_label("Replay the demo").check()
    page.get_by_role("button", name="Create", exact=True).click()
    sidebar.get_by_role("button", name="Run in notebook").click()
    sidebar.get_by_role("button", name="Approve").click()
    expect(sidebar).to_contain_text("the hypotheses to test")
    sidebar.get_by_role("button", name="Read it").click()
    expect(page.get_by_role("heading", name="Idea Workshop")).to_be_in_viewport()
    page.mouse.move(0, 0)
    page.screenshot(path=path)


def main(folder: Path, everything: bool, scripted: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    window = {"width": 1366, "height": 3400}  # a panel is shot whole only if it fits
    with tempfile.TemporaryDirectory() as scratch:
        env = {"ARC_HOME": f"{scratch}/home", "ARC_OFFLINE": "1", "ARC_SAVE_NOTEBOOK": "0"}
        if not (everything or scripted):
            with open_lab(Path(scratch) / "sidebar", env, viewport={"width": 1366, "height": 960}) as lab:
                shoot_sidebar(lab, folder / "sidebar.png")
        with open_lab(Path(scratch), env, viewport=window) as lab:
            lab.command("application:toggle-left-area")
            lab.new_notebook("study.ipynb", SCRIPTED if scripted else DEMO, 'study.step("literature_screen")')
            lab.run_all()
            for panel in PANELS:
                name = panel.lower().replace(" ", "-")
                expect(lab.page.get_by_role("heading", name=panel)).to_be_visible()
                expect(lab.page.get_by_role("button", name="Approve", exact=True)).to_be_visible()
                if everything:
                    lab.page.get_by_role("button", name="Edit").first.click()
                    for theme in ("Light", "Dark"):
                        shoot_panel(lab, panel, theme, folder / f"{name}-{theme.lower()}.png")
                elif panel in KEPT:
                    shoot_panel(lab, panel, KEPT[panel], folder / f"{name}.png")
                lab.page.get_by_role("button", name="Approve", exact=True).click()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    parser.add_argument("--scripted", action="store_true")
    options = parser.parse_args()
    main(options.all or Path(__file__).parent, options.all is not None, options.scripted)
