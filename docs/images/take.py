"""The pictures of the documentation, taken in real JupyterLab during one run of the demo.

python -m docs.images.take                 the documentation's own
python -m docs.images.take --all FOLDER    every screen, in both themes and at 420 px, naming any faint text
"""

import argparse
import io
import re
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pypdfium2
from PIL import Image
from playwright.sync_api import Locator, expect

from tests.support.contrast import faint_text
from tests.support.lab import Lab, open_lab, press
from tests.support.studies import LIBRARY

WINDOW = {"width": 1200, "height": 760}
TALL = 3400  # a panel is shot whole only if it fits
PANELS = (
    "Literature review",
    "Idea Workshop",
    "Baseline Navigator",
    "Results review",
    "Paper Co-Writer",
    "Final review",
)
KEPT = {"model", "dialog", "sidebar", "decision", "panel", "number", "manuscript"}


def save(picture: Image.Image, path: Path) -> None:
    """A palette makes a screenshot a third of the size."""
    picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(path, optimize=True)


@dataclass
class Camera:
    lab: Lab
    folder: Path
    everything: bool
    themes: tuple[str, str] = ("Light", "Dark")

    def shoot(self, name: str, part: Locator | None = None) -> None:
        self.lab.page.mouse.move(0, 0)
        if self.everything:
            for theme in self.themes:
                self.lab.set_theme(theme)
                self._save(f"{name}-{theme.lower()}", part)
                if faint := faint_text(self.lab.page):
                    print(f"{name}, {theme}: faint text: {faint}")
            self.themes = self.themes[1], self.themes[0]  # one change of theme to a screen
        elif name in KEPT:
            self._save(name, part)

    def shoot_narrow(self, name: str, part: Locator | None = None) -> None:
        if self.everything:
            with self.window(width=420):
                self._save(f"{name}-narrow", part)

    @contextmanager
    def window(self, **size: int) -> Iterator[None]:
        page = self.lab.page
        before = page.viewport_size
        page.set_viewport_size(before | size)
        page.wait_for_timeout(500)  # Lab lays itself out in later frames, and gives no sign when it has
        yield
        page.set_viewport_size(before)

    def _save(self, name: str, part: Locator | None) -> None:
        save(Image.open(io.BytesIO((part or self.lab.page).screenshot())), self.folder / f"{name}.png")


def shoot_dialogs(camera: Camera) -> None:
    """Filled in for a study of the user's own, and then used to start the demo. The key is made up, and never sent."""
    lab, page = camera.lab, camera.lab.page
    dialog = page.locator(".jp-Dialog-content")
    (lab.root / "customers.csv").write_text("months,left\n3,1\n40,0\n")
    (lab.root / "library.bib").write_bytes(LIBRARY.read_bytes())
    lab.command("arc:show-studies")
    camera.shoot("launcher")
    press(page.locator("#arc-studies"), "Model")
    dialog.get_by_label("Provider").select_option("anthropic")
    dialog.get_by_label("Model", exact=True).fill("claude-sonnet-4-5")
    dialog.get_by_label("Key", exact=True).fill("not-a-real-key")
    camera.shoot("model", dialog)
    camera.shoot_narrow("model")
    press(dialog, "Save")

    page.locator(".jp-LauncherCard", has_text="New study").click()
    dialog.get_by_label("Question").fill("Do customers leave less often the longer they have stayed?")
    for field, name in {"Data": "customers.csv", "Library": "library.bib"}.items():
        press(dialog.get_by_role("group", name=field), "Choose…")
        press(dialog.get_by_role("group", name=field), name)
    dialog.get_by_label("Budget in US dollars").fill("10")
    dialog.get_by_label("Mode", exact=True).select_option("gate-only")
    dialog.get_by_label("Effort").select_option("lite")
    expect(dialog).to_contain_text("Estimate at lite effort")
    with camera.window(height=1100):
        camera.shoot("dialog", dialog)
    camera.shoot_narrow("dialog")
    dialog.get_by_label("Replay the demo").check()
    dialog.get_by_label("Mode", exact=True).select_option("copilot")  # which pauses at every panel
    press(dialog, "Create")


def shoot_number(camera: Camera) -> None:
    """The first number of the paper that a cell of the analysis registered."""
    page = camera.lab.page
    cells = page.locator(".arc-controls [popover]", has_text=re.compile(r"^\s*Cell \[\d+\] of"))
    openers = ", ".join(f"[popovertarget='{cell.get_attribute('id')}']" for cell in cells.all())
    number = page.locator(f".arc-sheet :is({openers}):visible").first
    number.evaluate("number => number.scrollIntoView({ block: 'center' })")
    number.click()
    camera.shoot("number")
    page.keyboard.press("Escape")


def await_replay(sidebar: Locator, shown: Locator) -> None:
    problem = sidebar.get_by_role("alert")
    expect(shown.or_(problem).first).to_be_visible()
    if problem.count():
        raise SystemExit(problem.inner_text())


def shoot_decisions(camera: Camera) -> None:
    page = camera.lab.page
    sidebar, panel = page.locator("#arc-studies"), page.locator(".jp-OutputArea:has(.arc-controls)").first
    press(sidebar, "Run in notebook")
    for title in PANELS:
        name = title.lower().replace(" ", "-")
        await_replay(sidebar, panel.locator(".arc-title:visible", has_text=title))
        expect(sidebar.get_by_text("After your answer")).to_be_visible()
        # The sidebar asks every few seconds, so it may still show the decision before.
        stage = re.findall(r"Stage (\d+) of", panel.inner_text())[0]
        expect(sidebar).to_contain_text(f"{stage}/23")
        panel.evaluate("panel => panel.scrollIntoView()")
        camera.shoot("sidebar" if title == "Idea Workshop" else f"{name}-sidebar")
        if title == "Baseline Navigator":
            camera.shoot("decision", sidebar)
            camera.shoot_narrow("decision")
        if title == "Paper Co-Writer":
            shoot_number(camera)
        if title == "Idea Workshop":
            panel.evaluate("panel => panel.scrollIntoView({ block: 'end' })")
            camera.shoot("panel", page.locator(".jp-NotebookPanel:visible"))
        if camera.everything:
            with camera.window(height=TALL):
                panel.get_by_role("button", name="Edit").first.click()
                camera.shoot(name, panel)
                camera.lab.command("application:toggle-left-area")
                camera.shoot_narrow(name, panel)
                camera.lab.command("arc:show-studies")
        press(panel, "Approve")
        if camera.everything and title == "Baseline Navigator":
            expect(cell := page.locator(".arc-card:has(progress) .arc-code")).to_be_visible()
            cell.evaluate("cell => cell.scrollIntoView({ block: 'center' })")
            camera.shoot("progress")
    await_replay(sidebar, sidebar.get_by_text("Done", exact=True))


def shoot_paper(camera: Camera) -> None:
    page = camera.lab.page
    press(page.locator("#arc-studies"), "Edit paper")
    expect(page.frame_locator(".arclab-preview iframe").locator("[data-key]").first).to_be_visible()
    camera.lab.command("application:toggle-left-area")
    camera.shoot("manuscript", page.locator("#jp-main-dock-panel"))
    camera.shoot_narrow("manuscript")
    pages = list(pypdfium2.PdfDocument(camera.lab.root / "demo" / "paper" / "paper.pdf"))
    illustrated = next(each for each in pages if re.search(r"^Figure 1\W", each.get_textpage().get_text_range(), re.M))
    save(illustrated.render(scale=1.5).to_pil(), camera.folder / "demo-paper.png")


def shoot_settings_and_branches(camera: Camera) -> None:
    page = camera.lab.page
    sidebar, dialog = page.locator("#arc-studies"), page.locator(".jp-Dialog-content")
    camera.lab.command("arc:show-studies")
    for name, closing in {"Settings": "Cancel", "Branch": "Branch"}.items():
        press(sidebar, name)
        expect(dialog.locator("select").first).to_be_visible()
        camera.shoot(name.lower())
        camera.shoot_narrow(name.lower())
        press(dialog, closing)
    expect(sidebar.locator(".arclab-row")).to_have_count(2)
    press(sidebar, "Compare")
    expect(page.locator(".arclab-comparison tbody tr").first).to_be_visible()
    camera.lab.command("application:toggle-left-area")
    camera.shoot("comparison")
    camera.shoot_narrow("comparison")


def main(folder: Path, everything: bool) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        env = {"ARC_HOME": f"{scratch}/home", "ARC_OFFLINE": "1", "ARC_SAVE_NOTEBOOK": "0"}
        with open_lab(Path(scratch), env, viewport=WINDOW) as lab:
            expect.set_options(timeout=600_000)  # the demo's trials run between two decisions
            lab.page.add_style_tag(content=".Toastify { display: none }")  # notifications would cover a corner
            camera = Camera(lab, folder, everything)
            shoot_dialogs(camera)
            shoot_decisions(camera)
            shoot_paper(camera)
            if everything:
                shoot_settings_and_branches(camera)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--all", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    main(options.all or Path(__file__).parent, options.all is not None)
