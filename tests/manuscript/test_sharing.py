import shutil
import zipfile
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_jupyter import Study, compare_studies, report
from arc_jupyter.errors import BadInput
from arc_jupyter.paper.export import export_paper
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.paper.word import read_returned
from arc_jupyter.paper.word_changes import carry_over
from arc_jupyter.settings import load_settings
from tests.paper.samples import brief, needs_tex, run_tex

STORED = Path(__file__).parents[1] / "fixtures/v1/study.zip"
needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed")
MEAN = "{{bagged.waves.score.mean}}"
OUTLOOK = f"""
## Outlook

Bagging reached {MEAN} in *our* hands.^[On one machine.] <!-- ask Bob --> It is $x^2$ dearer.

The spread was {{{{bagged.waves.score.std}}}} overall. \\![Not a picture](https://example.invalid/a.png)
"""


@pytest.fixture
def stored(tmp_path):
    shutil.unpack_archive(STORED, tmp_path / "stored")
    return Study(tmp_path / "stored", save_notebook=False)


def edited_in_word(docx, copy, changes):
    with zipfile.ZipFile(docx) as sent, zipfile.ZipFile(copy, "w") as returned:
        for name in sent.namelist():
            content = sent.read(name)
            for old, new in changes.items() if name == "word/document.xml" else ():
                assert old.encode() in content
                content = content.replace(old.encode(), new.encode())
            returned.writestr(name, content)
    return copy


@needs_pandoc
def test_a_list_item_and_a_power_come_back_from_word_as_such(tmp_path):
    manuscript = brief("We had rows.^[Few.]\n\nSteps:\n\n- Fit it\n- Plot it")
    export_paper(manuscript, None, tmp_path, tmp_path / "paper", load_settings(), ["docx"])
    power = '10</w:t></w:r><w:r><w:rPr><w:vertAlign w:val="superscript"/></w:rPr><w:t>3</w:t></w:r><w:r><w:t>:'
    copy = edited_in_word(tmp_path / "paper/paper.docx", tmp_path / "b.docx", {"Steps:": power, "Fit it": "Test it"})
    returned = read_returned(copy, tmp_path)[1].sections[0].text
    assert returned == "We had rows.^[Few.]\n\n10${}^{\\text{3}}$:\n\n- Test it\n- Plot it"


@needs_tex
def test_the_bundle_compiles_as_it_is(stored, tmp_path):
    stored.export("zip")
    shutil.unpack_archive(stored.directory / "paper/paper.zip", tmp_path / "upload")
    assert not (tmp_path / "upload/paper.pdf").exists()
    printed = pdf_text(run_tex(tmp_path / "upload", bibtex=True))
    assert stored.registry.format(MEAN.strip("{}")) in printed
    assert "[?]" not in printed
    assert stored.verify().problems == []


@needs_tex
def test_a_draft_of_ones_own_prints_live_numbers_from_a_report(tmp_path):
    rows = [
        f"{name},{seed},{base + base * seed / 100}" for name, base in (("my_net", -1), ("old", 2)) for seed in range(5)
    ]
    (tmp_path / "results.csv").write_text("\n".join(["method,seed,accuracy", *rows]))
    study = report(tmp_path / "results.csv", tmp_path / "report", save_notebook=False)
    tables = "".join(f"\\input{{{path.relative_to(tmp_path)}}}\n\n" for path in tmp_path.glob("report/paper/tables/*"))
    keys = ["my_net.accuracy.mean_std", "old.vs.my_net.accuracy.p"]

    def build(body, preamble=""):
        head = rf"\documentclass{{article}}{preamble}\input{{report/paper/numbers}}"
        (tmp_path / "paper.tex").write_text(rf"{head}\begin{{document}}{body}\end{{document}}")
        return "".join(pdf_text(run_tex(tmp_path)).split()).replace("−", "-")

    printed = build(" ".join(rf"\arcvalue{{{key}}}" for key in keys))
    assert all(study.registry.format(key).replace(" ", "").replace("−", "-") in printed for key in keys)
    assert "2.04" in build(tables, r"\usepackage{array,booktabs}")
    with pytest.raises(AssertionError, match="There is no result"):
        build(r"\arcvalue{no.such}")


@needs_pandoc
def test_a_returned_word_file_becomes_suggestions_with_its_references(stored, tmp_path):
    manuscript = stored.manuscript
    manuscript.write(manuscript.text + OUTLOOK)
    stored.export("docx")
    sent = shutil.copy(stored.directory / "paper/paper.docx", tmp_path)
    body = zipfile.ZipFile(sent).read("word/document.xml").decode()
    assert all(tag in body for tag in ("<w:tbl>", "<m:oMath>", "<w:drawing>", "<w:footnoteReference"))
    assert (manuscript.take_back(sent), manuscript.suggestions) == ([], [])

    title, caption = manuscript.paper().manuscript.title, manuscript.paper().manuscript.tables[0]
    manuscript.write(manuscript.text.replace(title, "My later title"))
    stored.export()
    spread = stored.registry.format("bagged.waves.score.std")
    changes = {
        "Bagging reached": "At last, bagging attained",
        f"spread was {spread}": "spread was 0.5",
        caption.caption[:12]: f"In brief. {caption.caption[:12]}",
        ">Bagged<": ">Bragged<",
    }
    notes = manuscript.take_back(edited_in_word(sent, tmp_path / "bob.docx", changes))

    assert any("Bragged" in note for note in notes)
    suggested = {suggestion.part: suggestion for suggestion in manuscript.suggestions}
    expected = OUTLOOK.replace("Bagging reached", "At last, bagging attained")
    assert suggested["section:Outlook"].after == expected.replace("{{bagged.waves.score.std}}", "0.5").strip()
    assert "In brief." in suggested[f"table:{caption.id}"].after
    assert "title" not in suggested
    manuscript.accept(suggested["section:Outlook"].id)
    assert any(line.endswith(": 0.5") for line in stored.export().untraced)
    assert stored.verify().problems == []


def test_without_pandoc_the_error_says_how_to_get_it(stored, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(BadInput, match=r"pandoc\.org"):
        stored.export("docx")


def test_a_reference_moves_with_its_sentence():
    printed = {"{{a.ci}}": "[0.1, 0.3]", "[@k]": "[1]"}
    first, second = "It lay in %s.", "Many others have long said much the same thing, and said it well %s."
    source = f"{first} {second}" % tuple(printed)
    moved = carry_over(
        source, f"{first} {second}" % ("[0.1, 0.3]", "[1]"), f"{second} {first}" % ("[1]", "[0.1, 0.3]"), printed
    )
    assert (moved[0].split(), moved[1]) == ((f"{second} {first}" % ("[@k]", "{{a.ci}}")).split(), [])


@pytest.mark.parametrize(
    ("returned", "expected"),
    [("In my hands.", "In *my* hands."), ("In hands.", "In hands."), ("So. In our hands.", "So. In *our* hands.")],
)
def test_emphasis_follows_its_words(returned, expected):
    assert carry_over("In *our* hands.", "In our hands.", returned, {}) == (expected, [])


def test_a_changed_equation_keeps_its_name():
    changed = carry_over("$$\na\n$$ {#eq:x}", r"$a\quad\quad(1)$", r"$b\quad\quad(1)$", {})
    assert changed == ("$$\nb\n$$ {#eq:x}", [])


WORDS = st.lists(st.sampled_from(["one", "two", "0.5", "12", "end.", "a,"]), min_size=1, max_size=12)


@given(WORDS, WORDS)
def test_the_changed_source_prints_what_the_co_author_wrote(sent, returned):
    source = " ".join(sent).replace("0.5", "{{half}}")
    merged, unplaced = carry_over(source, " ".join(sent), " ".join(returned), {"{{half}}": "0.5"})
    assert (merged.replace("{{half}}", "0.5").split(), unplaced) == (returned, [])


def test_a_branch_shares_the_work_and_goes_its_own_way(stored, tmp_path):
    branch = stored.branch(tmp_path / "other", after="result_analysis")

    assert [stage.state for stage in branch.status().stages] == ["done"] * 14 + ["pending"] * 9
    assert branch.next_stage == "research_decision"
    assert branch.registry.content_hash == stored.registry.content_hash
    assert (branch.status().paper, branch.manuscript.path.exists()) == (None, False)
    assert branch._session().manifest.id != stored._session().manifest.id
    branch.rerun("hypothesis_gen", "Try the opposite.")
    assert stored.verify().problems == []
    compared = compare_studies(stored.directory, branch.directory)
    assert list(compared.loc["as the first up to"]) == ["citation_verify", "synthesis"]
    assert list(compared.loc["score of bagged on waves"]) == ["0.752", ""]


def test_a_late_branch_keeps_the_authors_words_and_repeats_no_call(stored, tmp_path, model):
    stored.manuscript.write(stored.manuscript.text + OUTLOOK)
    assert OUTLOOK in stored.branch(tmp_path / "drafted", after="paper_draft").manuscript.text
    branch = Study(stored.directory, model=model).branch(tmp_path / "late", after=21)
    branch.step("export_publish")
    assert "Bagging reached" in (branch.directory / "paper/paper.md").read_text()
    assert model.calls == []


@pytest.mark.parametrize(
    ("folder", "after", "message"),
    [("stored", 5, "exists already"), ("stored/in", 5, "inside the study"), ("new", 9, "not finished")],
)
def test_a_branch_that_cannot_be_made_leaves_nothing(stored, tmp_path, folder, after, message):
    stored.rerun(8)
    with pytest.raises(BadInput, match=message):
        stored.branch(tmp_path / folder, after=after)
    assert not (tmp_path / "new").exists()
