import io

import pytest
from PIL import Image

from arc_jupyter.errors import BadInput
from arc_jupyter.paper.inspection import inspect_pdf
from arc_jupyter.paper.pdf import page_images
from arc_jupyter.paper.typeset import compile_typst
from arc_jupyter.settings import Settings
from tests.paper.samples import PROSE, needs_tex, run_tex

ANONYMOUS = {"anonymous": True, "authors": ["Émilie Example"]}
TEXT = f"{PROSE}\n\n" * 3


def typeset(body, justify="true"):
    return compile_typst(f'#set par(justify: {justify})\n#set page(numbering: "1")\n{body}', {})


def latex(folder, body, options="", preamble=""):
    (folder / "paper.tex").write_text(
        rf"\documentclass[{options}]{{article}}{preamble}\emergencystretch=3em\begin{{document}}{body}\end{{document}}"
    )
    return run_tex(folder)


def found(pdf, **settings):
    return [(flaw.check, flaw.page) for flaw in inspect_pdf(pdf, Settings(**settings))]


@pytest.mark.parametrize("justify", ["true", "false"])
def test_a_clean_paper_has_no_flaw(justify):
    assert found(typeset(TEXT + "Does it help? Yes (or not?).", justify), page_limit=1, **ANONYMOUS) == []


@pytest.mark.parametrize("justify", ["true", "false"])
def test_a_table_that_runs_into_the_margin_is_caught(justify):
    table = "#table(columns: (100pt,) * 5, ..range(10).map(str))"
    assert found(typeset(TEXT + table, justify)) == [("overflow", 1)]


def test_references_may_overflow_further_than_the_body():
    wide = "#box(width: 100% + 15pt)[start #h(1fr) end]\n\n"
    assert found(typeset(f"{TEXT}{wide}= References\n")) == [("overflow", 1)]
    assert found(typeset(f"{TEXT}= References\n{wide}")) == []
    assert found(typeset(f"{TEXT}= References\n= Appendix\n{wide}")) == [("overflow", 1)]


def test_only_pages_before_the_references_count_against_the_limit():
    pdf = typeset(f"{TEXT}#pagebreak()\n{TEXT}#pagebreak()\n= References\n{TEXT}")
    assert found(pdf, page_limit=2) == []
    assert found(pdf, page_limit=1) == [("page_limit", 2)]


@pytest.mark.parametrize("leftover", ["TODO", r"\[unverified\]", "{{ridge.rmse.mean}}"])
def test_placeholders_are_caught(leftover):
    assert found(typeset(f"{TEXT} It is {leftover}.")) == [("placeholder", 1)]


def test_an_anonymous_paper_names_no_author_in_its_text_or_metadata_but_may_cite_them():
    assert found(typeset(f"EMILIE Q. EXAMPLE#super[1]\n\n{TEXT}"), **ANONYMOUS) == [("anonymity", 1)]
    assert found(typeset(f'#set document(author: "emilie")\n{TEXT}'), **ANONYMOUS) == [("anonymity", 0)]
    assert found(typeset(f"{TEXT}= References\nÉmilie Example. A paper."), **ANONYMOUS) == []
    assert found(typeset(f"Émilie Example\n\n{TEXT}"), authors=["Émilie Example"]) == []


def test_a_float_far_from_its_mention_is_a_warning():
    pdf = typeset("See Table 1. " + f"{TEXT}#pagebreak()\n" * 3 + "Table 1: Errors.")
    assert [(flaw.check, flaw.blocking) for flaw in inspect_pdf(pdf, Settings())] == [("distant_float", False)]


@pytest.mark.parametrize(("core_fonts", "flaws"), [(True, [("font", 1)]), (False, [])])
def test_a_font_that_is_not_embedded_is_caught_and_a_type_3_font_is_not(core_fonts, flaws):
    import matplotlib
    from matplotlib.figure import Figure

    pdf = io.BytesIO()
    with matplotlib.rc_context({"pdf.use14corefonts": core_fonts, "pdf.fonttype": 3, "font.weight": "medium"}):
        figure = Figure()
        figure.text(0.1, 0.5, "A label")
        figure.savefig(pdf, format="pdf")
    assert found(pdf.getvalue()) == flaws


@needs_tex
@pytest.mark.parametrize("options", ["", "twocolumn"])
@pytest.mark.parametrize(
    ("fault", "checks"),
    [
        ("", []),
        (r"See Table~\ref{lost}.", ["reference"]),
        (r"As in \cite{lost}.", ["reference"]),
        (r"By \'Emilie Example.", ["anonymity"]),
        (r"\noindent\begin{tabular}{p{\linewidth}l} Ridge & 0.87 \end{tabular}", ["overflow"]),
    ],
)
def test_faults_planted_in_a_users_tex_paper_are_caught(tmp_path, options, fault, checks):
    pdf = latex(tmp_path, f"{PROSE}\n\n{fault}\n\n{TEXT * 4}", options)
    assert [check for check, _ in found(pdf, **ANONYMOUS)] == checks


@needs_tex
def test_a_table_across_both_columns_is_no_overflow(tmp_path):
    table = r"\begin{table*}[t]\begin{tabular}{p{0.7\linewidth}l} Ridge & 0.87 \end{tabular}\end{table*}"
    assert found(latex(tmp_path, table + TEXT * 8, "twocolumn")) == []


def test_pages_come_as_pictures():
    images = page_images(typeset("One #pagebreak() Two"))
    assert [Image.open(io.BytesIO(png)).height for png in images] == [1400, 1400]


def test_what_is_not_a_readable_pdf_is_refused(tmp_path):
    for pdf in (b"not a PDF", tmp_path / "absent.pdf", compile_typst("#rect()", {})):
        with pytest.raises(BadInput):
            inspect_pdf(pdf, Settings())
