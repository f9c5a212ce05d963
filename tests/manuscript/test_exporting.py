"""From an edited manuscript.md to paper/, with no model."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

from arc_jupyter import BadInput, StageFailed, Study
from arc_jupyter.paper.pdf import open_pdf, pdf_text
from tests.manuscript.editing import add_section, printed, rewrite, set_section, set_title
from tests.support.notebooks import save_notebook
from tests.support.studies import arc

STORED = Path(__file__).parents[1] / "fixtures/v1/study.zip"
CITED = "[see @mine1999, p. 57]"
MY_ENTRY = "@book{mine1999, title = {A Book of My Own}, author = {Doe, Jane}, year = {1999}, publisher = {Press}}"


def test_an_author_finishes_the_paper_with_no_model_and_it_verifies(study, model, tmp_path):
    (tmp_path / "more.bib").write_text(MY_ENTRY)
    Image.new("RGB", (300, 100), "teal").save(study.directory / "rig.png")
    study = Study(study.directory, model=model, library=[tmp_path / "more.bib"], authors=["Ada Lovelace"])
    attempts = [stage.attempts for stage in study.status().stages]
    set_title(study, "Bagging: a second look")
    rewrite(study, "^Results by condition.", "What each estimator scored.")
    set_section(study, "Conclusion", f"As foreseen {CITED}.^[Once. Or so.] So.\n\n![Our rig.](rig.png){{width=50%}}")
    add_section(study, "Funding", "Grant 101054321 paid for it.")
    assert "arc export" in study.verify().problems[0]

    report = study.export()

    pdf = pdf_text((study.directory / "paper/paper.pdf").read_bytes())
    wanted = ["a second look", "Ada Lovelace", "What each estimator", "A Book of My Own", "Our rig.", "Grant 101054321"]
    assert [words for words in wanted if words not in pdf or words not in printed(study)] == []
    line = study.manuscript.text.split("\n").index("Grant 101054321 paid for it.") + 1
    assert report.untraced == [f"manuscript.md, line {line}: 101054321"]
    assert "Grant 101054321 paid for it." in report.unread
    assert "So." in report.unread
    with open_pdf((study.directory / "paper/figures/rig.pdf").read_bytes()) as pages:
        assert pages.get_page_size(0)[0] == pytest.approx(227, abs=1)
    assert (model.calls, study.status().state) == ([], "done")
    assert [stage.attempts for stage in study.status().stages] == attempts
    assert study.verify().ok

    Study(study.directory, anonymous=True).export()
    assert [words for words in ("Lovelace", "Grant") if words in printed(study)] == []

    (study.directory / "paper/paper.tex").write_text("Mine")
    assert "make your changes in manuscript.md" in study.verify().problems[0]
    set_section(study, "Conclusion", "No figure after all.")
    rewrite(study, r"^## figure:rig\n(?s:.*?)```\n|\Z", "")
    assert "kept/paper/paper.tex" in " ".join(study.export().notes)
    assert not list(study.directory.glob("paper/figures/rig.*"))


def test_a_draft_that_is_exported_for_submission_names_the_command_that_audits_it(study, model):
    assert not any("audits" in note for note in study.export().notes)
    strict = Study(study.directory, model=model, assurance="submission")

    [note] = [note for note in strict.export().notes if "audits" in note]

    assert note.endswith(f"arc resume {study.directory} --rerun quality_gate")
    strict.rerun("quality_gate")
    assert strict.step("quality_gate").output.audits.get("rejection")


def test_a_number_cannot_hide_in_a_citation(study):
    key = study.manuscript.paper().manuscript.bibliography[0].key
    set_section(study, "Conclusion", f"See [@{key}, pp. 12-14] and [@{key}, accuracy 97.5].")

    assert [entry.rpartition(" ")[2] for entry in study.export().untraced] == ["97.5"]


def test_the_front_matter_or_the_setting_holds_whichever_was_changed_last(study):
    rewrite(study, r"^authors: .*", "authors: [Grace Hopper]")
    assert study.manuscript.paper().manuscript.front.authors == ["Grace Hopper"]

    study = Study(study.directory, authors=["Emmy Noether"])

    assert "authors:\n- Emmy Noether\n" in study.manuscript.text


def test_what_cannot_be_printed_is_named_by_its_line_and_the_old_exports_stay(study):
    before = printed(study)
    set_section(study, "Conclusion", "Fine.\n\nIt is {{bagged.waves.scor.mean}}.")
    line = (study.directory / "manuscript.md").read_text().split("\n").index("Fine.") + 3

    with pytest.raises(BadInput, match=rf"manuscript\.md, line {line}: .*scor"):
        study.export()
    study.rerun("quality_gate")
    with pytest.raises(BadInput, match=rf"line {line}: "):
        study.run()
    assert printed(study) == before


def test_new_sentences_are_read_on_request_and_only_a_contradicted_one_stops_the_export(study, model):
    add_section(study, "Funding", "It took 12.5% of our grant.")
    assert study.export(read=True).unread == []
    assert "12.5%" in printed(study)

    set_section(study, "Conclusion", "The mean Score of Bagged is 123.4.")
    with pytest.raises(StageFailed, match=r"manuscript\.md, line \d+: .*It gives 123\.4"):
        study.export(read=True)
    model.calls.clear()
    with pytest.raises(StageFailed, match=r"123\.4"):
        study.export()
    assert model.calls == []


def test_a_study_stored_by_the_first_release_gains_its_manuscript_and_exports(tmp_path):
    shutil.unpack_archive(STORED, tmp_path)

    done = arc("export", tmp_path, "--json", "--set", "authors=Ada Lovelace")

    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout)["pages"] > 1
    study = Study(tmp_path)
    assert "Ada Lovelace" in printed(study)
    assert study.show("paper_revision").output.manuscript.abstract in (tmp_path / "manuscript.md").read_text()
    assert study.verify().ok


def test_the_author_prints_an_attached_result_that_no_model_may_be_shown(study, model, tmp_path):
    rows = "".join(f"Patient {name},{place * 7.31:.2f}\n" for place, name in enumerate("ABCDEFGHIJKLMNOPQRST"))
    (tmp_path / "visits.csv").write_text(f"name,marker\n{rows}")
    cells = [
        "import pandas as pd\nrows = pd.read_csv('visits.csv')",
        "register('n', len(rows))\nregister('rows', rows)",
    ]
    save_notebook(tmp_path / "mine.ipynb", *cells)
    study.attach(tmp_path / "mine.ipynb", data=[tmp_path / "visits.csv"])
    add_section(study, "Visits", "We saw {{n}} patients.\n\n{{table:rows}}")

    study.export()

    assert "We saw 20 patients." in printed(study)
    assert "Patient T" in printed(study)
    study.rerun("peer_review")
    for ask_a_model in (study.run, lambda: study.export(read=True)):
        with pytest.raises(BadInput, match=r"line \d+: This shows a result that is held back"):
            ask_a_model()
    assert model.calls == []
