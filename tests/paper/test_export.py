import re
import shutil

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from PIL import Image

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.registry import Memo
from arc_jupyter.journal.files import stored_file
from arc_jupyter.paper import figures
from arc_jupyter.paper.document import Unprintable
from arc_jupyter.paper.export import export_paper, paper_files
from arc_jupyter.paper.html import text_to_html, to_html
from arc_jupyter.paper.inspection import inspect_pdf
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.paper.typeset import MissingGlyph, TypesetFailed, compile_typst, require_glyphs, typst_string
from arc_jupyter.schema.figures import ImportedFigure, SweepTableSpec
from arc_jupyter.schema.literature import Paper
from arc_jupyter.settings import Settings
from tests.paper.samples import PROSE, brief, make_manuscript, make_registry, needs_tex, run_tex

AWKWARD = r"""#read("notes") \\/ <b>x</b> 100% a_b & ~ ^ { } -- @ $5 and $6 `\end{verbatim}` \![x](y.png)"""


@pytest.fixture(scope="module")
def registry():
    return make_registry()


def export(root, manuscript, registry=None, **settings):
    folder = root / "my study" / "paper"
    export_paper(manuscript, registry, folder.parent, folder, Settings(**settings))
    return folder


@pytest.fixture(scope="module", params=["article", "two-column"])
def paper(request, tmp_path_factory, registry):
    root = tmp_path_factory.mktemp("paper")
    return export(root, make_manuscript(), registry, venue=request.param, authors=["Émilie Example"])


def blocking_flaws(pdf, **settings):
    return [flaw.check for flaw in inspect_pdf(pdf, Settings(**settings)) if flaw.blocking]


def assert_reads_as_the_paper(pdf, registry):
    text = " ".join(pdf_text(pdf).split())
    bias = registry.resolve("ridge.diabetes.bias.mean").formatted.replace("-", "−")
    assert re.search(rf"bias of ?{bias} \(Table 1\)", text)
    for expected in ("machine-drafted", "Hoerl and Kennard [2]", "2.1 Protocol", "3 Results", "A Further tests"):
        assert expected in text
    assert "Technometrics, 12:55–67, 1970" in text
    assert "nothing cites" not in text
    assert blocking_flaws(pdf) == ["placeholder"]


def test_the_pdf_is_numbered_filled_in_and_free_of_flaws(paper, registry):
    assert_reads_as_the_paper((paper / "paper.pdf").read_bytes(), registry)


@needs_tex
def test_the_latex_compiles_to_the_same_paper(paper, registry, tmp_path):
    copy = shutil.copytree(paper, tmp_path / "a copy")
    assert_reads_as_the_paper(run_tex(copy, bibtex=True), registry)


def test_exhibits_that_are_not_placed_follow_their_first_mention(paper):
    text = (paper / "paper.md").read_text()
    assert re.search(r"Figure 1 shows the spread[^\n]*\n\n!\[Figure 1\]\(figures/errors.png\)", text)
    assert "See Table 2.\n\n**Table 2.** Paired tests." in text
    assert (paper / "figures" / "errors.png").read_bytes().startswith(b"\x89PNG")


def test_exporting_again_gives_the_same_bytes(tmp_path, registry, monkeypatch):
    monkeypatch.setattr(figures, "_DRAWN", Memo(0))
    first, second = (
        export_paper(make_manuscript(), registry, root, root / "paper", Settings())
        for root in (tmp_path / "one", tmp_path / "two")
    )
    assert first == second


def test_a_paper_is_built_without_touching_the_study_and_says_when_tex_is_lacking(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    notes = []
    files = paper_files(brief(PROSE), None, tmp_path, Settings(venue="llncs"), tell=notes.append)
    assert "Shrinkage" in pdf_text(files["paper.pdf"])
    assert notes == ["TeX is not installed, so paper.pdf does not have the layout of llncs.cls."]
    assert list(tmp_path.iterdir()) == []


def test_an_anonymous_paper_names_its_authors_nowhere(tmp_path):
    settings = {"anonymous": True, "authors": ["Émilie Example"]}
    folder = export(tmp_path, brief(PROSE), **settings)
    assert blocking_flaws(folder / "paper.pdf", **settings) == []
    assert not any(b"Example" in path.read_bytes() for path in folder.iterdir())


def test_text_stays_text_in_the_pdf_markdown_and_html(tmp_path):
    manuscript = brief(AWKWARD, title=AWKWARD)
    folder = export(tmp_path, manuscript)
    assert "#read(“notes”) \\/ <b>x</b> 100% a_b & ~ ^ { } -- @ $5 and $6" in pdf_text(folder / "paper.pdf")
    for html in (MarkdownIt().render((folder / "paper.md").read_text()), to_html(manuscript, None, tmp_path)):
        assert "&lt;b&gt;x&lt;/b&gt; 100% a_b" in html
        assert "<img" not in html


@needs_tex
def test_awkward_text_and_any_script_compile_under_pdflatex(tmp_path):
    record = Paper(
        key="ü1", title="50% of {a_b & β \\input", authors=["Nguyễn, Đỗ", "A, B, and C"], url="https://a.test/x_y#z%20"
    )
    text = f"{AWKWARD} [@ü1] x² ≥ 10⁻³ → Ж\n\n| [a] | b |\n|-|-|\n| [c] | $x$ |\n\n- [d]\n\n```\n\\end{{verbatim}}\n```"
    printed = pdf_text(run_tex(export(tmp_path, brief(text, title=AWKWARD, bibliography=[record])), bibtex=True))
    assert "<b>x</b> 100% a_b" in printed
    assert "[U+0416]" in printed
    assert "\\input" in printed


@needs_tex
def test_a_users_style_file_travels_with_the_latex_and_takes_effect(tmp_path):
    style = tmp_path / "venue_2027.sty"
    style.write_text(r"\RequirePackage{natbib}\AtEndDocument{Set in the house style}")
    assert "house style" in pdf_text(run_tex(export(tmp_path, brief(PROSE), style_file=style)))


@pytest.mark.parametrize("venue", ["article", "two-column"])
@pytest.mark.parametrize("tex", [False, pytest.param(True, marks=needs_tex)])
def test_a_huge_table_is_split_to_fit_and_loses_nothing(tmp_path, venue, tex):
    registry = make_registry([f"data_{n}" for n in range(45)], [f"model_{n}" for n in range(9)])
    table = SweepTableSpec(id="all", caption="Everything.", metrics=["rmse"])
    folder = export(
        tmp_path,
        brief(f"{PROSE} {'f' * 120} {PROSE * 3}", tables=[table]),
        registry,
        venue=venue,
    )
    pdf = run_tex(folder) if tex else folder / "paper.pdf"
    assert pdf_text(pdf).count("±") == 45 * 9 + 1
    assert "overflow" not in blocking_flaws(pdf)


def test_every_piece_of_a_split_table_still_names_its_rows(tmp_path):
    rows = [["Model", "Data", *"abcdefgh"], ["-"] * 10, ["Ridge", "Diabetes", *["123456.789 ± 0.001"] * 8]]
    text = pdf_text(export(tmp_path, brief("\n".join(f"|{'|'.join(row)}|" for row in rows))) / "paper.pdf")
    assert text.count("Ridge") == text.count("Diabetes") > 1


def test_a_users_own_figure_is_shown_in_a_paper_without_results(tmp_path):
    root = tmp_path / "my study"
    root.mkdir()
    Image.new("RGB", (3000, 4000), "teal").save(root / "my plot.png")
    figure = ImportedFigure(id="own", caption="Their own.", file=stored_file(root, root / "my plot.png"))
    pdf = export(tmp_path, brief(PROSE * 2, figures=[figure])) / "paper.pdf"
    assert "Figure 1. Their own." in pdf_text(pdf)
    assert blocking_flaws(pdf) == []


def test_chinese_is_printed(tmp_path):
    try:
        require_glyphs("岭")
    except MissingGlyph:
        pytest.skip("no Chinese font is installed")
    text = pdf_text(export(tmp_path, brief("样本很少时，收缩有帮助。", title="岭回归研究")) / "paper.pdf")
    assert "岭回归研究" in text
    assert "收缩有帮助" in text


def test_a_character_that_no_font_has_is_named(tmp_path):
    with pytest.raises(MissingGlyph, match="U\\+10FFFD"):
        export(tmp_path, brief("Text."), authors=["\U0010fffd"])


def test_a_faulty_manuscript_names_each_place_and_writes_nothing(tmp_path):
    with pytest.raises(Unprintable, match=r"(?s)Abstract: .*no results.*One: \[@lost\]"):
        export(tmp_path, brief("[@lost]", abstract="{{a.b.mean}}"))
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("settings", [{"venue": "poem"}, {"style_file": "absent.sty"}, {"style_file": "a b.txt"}])
def test_unusable_paper_settings_are_bad_input(tmp_path, settings):
    with pytest.raises(BadInput):
        export(tmp_path, brief("Text."), **settings)


def test_typst_sees_only_the_files_that_it_is_given(tmp_path, monkeypatch):
    (tmp_path / "notes.txt").write_text("private")
    monkeypatch.chdir(tmp_path)
    assert "given" in pdf_text(compile_typst('#read("data.txt")', {"data.txt": b"given"}))
    with pytest.raises(TypesetFailed):
        compile_typst('#read("notes.txt")', {})


@given(st.text('#$\\"[]()*_<>@/=`ab', min_size=1, max_size=20))
def test_any_literal_prints_as_itself(text):
    assert pdf_text(compile_typst(f"#{typst_string(text)}", {})).replace(" ", "") == text


def test_html_traces_numbers_and_citations_and_shows_maths_without_scripts(tmp_path, registry):
    html = to_html(make_manuscript(), registry, tmp_path)
    for expected in ('data-key="ridge.diabetes.rmse.mean"', 'data-cite="hoerl1970"', "<mfrac>", "data:image/png"):
        assert expected in html
    assert "<script" not in html


def test_html_marks_the_faults_of_a_draft(registry):
    html = text_to_html(r"{{ridge.nowhere.rmse.mean}} $\nope$ @key {{table:main}} [x](file:notes)", registry)
    assert html.count("<mark title=") == 2
    assert "href" not in html
