import nbformat
import papermill
from nbconvert import HTMLExporter
from playwright.sync_api import expect

from arc_jupyter import Study
from tests.notebook.front_end import wait_for
from tests.support.lab import open_browser
from tests.support.model_server import serve_model
from tests.support.studies import LIBRARY


def control(lab, name):
    return lab.page.get_by_role("button", name=name, exact=True)


def test_a_study_survives_a_gate_an_interrupt_a_restart_and_a_closed_tab(lab, model):
    with serve_model(model) as server:
        lab.new_notebook(
            "study.ipynb",
            f"import os\nos.environ.update({server.env | {'ARC_EXECUTOR': 'openai:gpt-scripted'}})\n"
            "from arc_jupyter import Study\n"
            f"study = Study('study', 'Which estimator?', mode='copilot', effort='lite', library={str(LIBRARY)!r})",
            "study.step('literature_screen')",
            "study.step('hypothesis_gen')",
        )
        interrupt_during_a_slow_call(lab, server)
        run_all_stops_at_the_gate_and_the_keyboard_approves(lab, server)
        close_the_tab_during_a_run(lab, server)
    reopen_untrusted_after_a_restart(lab)


def interrupt_during_a_slow_call(lab, server):
    server.queued = ["hang"]
    lab.command("notebook:run-all-cells")
    wait_for(lambda: server.log)
    expect(lab.page.get_by_text("Stage 1 of 23 · Scope the topic")).to_be_visible()

    lab.command("notebook:interrupt-kernel")

    expect(lab.page.get_by_text("KeyboardInterrupt").first).to_be_attached()
    lab.wait_until_idle()
    assert (len(server.log), Study(lab.root / "study").status().state) == (1, "ready")


def run_all_stops_at_the_gate_and_the_keyboard_approves(lab, server):
    lab.command("notebook:run-all-cells")
    expect(lab.page.get_by_text("a decision was waiting")).to_be_visible()
    lab.wait_until_idle()
    assert not server.model.asked("synthesis")
    server.delay = 1000

    control(lab, "Approve").press("Enter")

    expect(lab.page.get_by_text("Stage 6 of 23")).to_be_visible()
    lab.save()


def close_the_tab_during_a_run(lab, server):
    study = Study(lab.root / "study")

    lab.page.goto("about:blank")

    assert study.status().state == "running"
    server.delay = 0
    server.closing.set()
    wait_for(lambda: study.pending)
    assert study.pending.stage == 8


def reopen_untrusted_after_a_restart(lab):
    saved = nbformat.read(lab.root / "study.ipynb", 4)
    assert "Running…" not in nbformat.writes(saved)
    saved.metadata.title = "A copy"  # so that no signature fits it
    nbformat.write(saved, lab.root / "copy.ipynb")
    lab.visit()
    lab.open("copy.ipynb")

    expect(lab.page.get_by_role("heading", name="Literature review")).to_be_visible()
    expect(lab.page.locator(".arc-view style, .jp-OutputArea-output > style")).to_have_count(0)
    expect(lab.page.locator(".arc-head").first).to_have_css("display", "flex")
    expect(lab.page.locator(".arc-chip").first).to_have_css("background-color", "rgba(46, 160, 67, 0.22)")
    expect(lab.page.get_by_text("Decisions taken here: approve")).to_be_visible()
    expect(lab.page.locator(".arc-chip", has_text="running")).to_have_count(0)


def test_papermill_output_reads_and_gives_provenance_with_javascript_off(finished, tmp_path):
    cells = [
        f"from arc_jupyter import Study\nstudy = Study({str(finished.directory)!r})",
        "study.show(14)",
        "study.show(22)",
    ]
    source = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    executed = papermill.execute_notebook(source, None, kernel_name="python3", language="python", progress_bar=False)
    (tmp_path / "study.html").write_text(HTMLExporter().from_notebook_node(executed)[0], encoding="utf-8")

    with open_browser(java_script_enabled=False, offline=True) as page:
        page.goto((tmp_path / "study.html").as_uri())
        for shown in (page.get_by_text("Doubt <b>all</b>."), page.locator(".arc-table"), page.locator(".arc-picture")):
            expect(shown.first).to_be_visible()
        expect(
            page.get_by_text(finished.show(14).output.findings.verdicts[0].verdict, exact=True).first
        ).to_be_visible()

        number = page.locator(".arc-sheet [data-key$='.mean']").first
        entry, opened = finished.registry.resolve(number.get_attribute("data-key")), page.locator(":popover-open")
        number.click()
        for seed, value in finished.registry.trials.values(entry.condition, entry.dataset, entry.metric).items():
            expect(opened).to_contain_text(f"seed {seed} {value:.6g}")
        opened.get_by_role("button", name="Log").click()
        expect(opened.last).to_contain_text("seed 0: done")
        page.keyboard.press("Escape")
        opened.get_by_role("button", name="Code").click()
        expect(opened.last).to_contain_text("def trial")
        page.mouse.click(1, 1)
        page.locator(".arc-sheet button[data-cite]").first.click()
        expect(opened).to_contain_text(finished.show(23).output.checks[0].status)
