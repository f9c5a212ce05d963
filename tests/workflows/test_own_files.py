"""Drafts, LaTeX projects and referees' reports, as their authors write them."""

import shutil

import pytest
from PIL import Image

from arc_jupyter import rebut, review_paper
from arc_jupyter.api.review import _results
from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.literature.citing import read_citing_paper
from arc_jupyter.paper.document import Document
from arc_jupyter.paper.markdown_source import MarkdownWriter
from arc_jupyter.paper.reading.blocks import ParsedTable
from arc_jupyter.paper.reading.files import read_document
from arc_jupyter.paper.source.own_draft import read_own_draft
from arc_jupyter.paper.source.reading import read_source
from arc_jupyter.paper.typeset import compile_typst
from arc_jupyter.settings import load_settings
from tests.support.answers.assurance import assessment, revision, sentences

QUICK = {"effort": "lite", "sandbox": "none", "save_notebook": False}
needs_pandoc = pytest.mark.skipif(not shutil.which("pandoc"), reason="pandoc is not installed")


def printed_draft(folder, name, text):
    Image.new("RGB", (30, 20)).save(folder / "a.png")
    (folder / name).write_text(text)
    draft = read_own_draft(folder / name, "in")
    for place, file in draft.pictures.items():
        (folder / place).parent.mkdir(parents=True)
        shutil.copy(file, folder / place)
    document = Document(read_source(draft.text, folder).manuscript, None, folder)
    document.check()
    return MarkdownWriter(document).source("").replace("\xa0", " ")


@needs_pandoc
def test_a_latex_drafts_floats_and_references_are_printed(tmp_path):
    text = r"""\newtheorem{lemma}{Lemma}\section{On $k$}\label{s}
    Sec.~\ref{s}, \cref{f,e}, Lemma~\ref{l}, \ref{none}.
    \begin{lemma}\label{l}True.\end{lemma}\begin{align}a&=\rm b\label{d}\\c&=1\label{e}\end{align}
    \begin{figure*}\includegraphics{a}\caption{Wide.\label{f}}\end{figure*}
    \begin{figure}\begin{minipage}{1cm}\includegraphics{a}\caption{Left.}\end{minipage}
    \begin{subfigure}{1cm}\includegraphics{a}\caption{Right.}\end{subfigure}\caption{Both.}\end{figure}
    \begin{table*}\resizebox{1cm}{!}{\begin{tabular}{ll}M&V\\\cmidrule(lr){1-2}\multirow{2}{*}{x}&1\\&2\end{tabular}}
    \end{table*}\begin{description}\item[Term] Sense.\end{description}"""
    printed = printed_draft(tmp_path, "a.tex", text)

    assert "Section 1, Figure 1, Equation 1, Lemma 1, ??" in printed
    assert [part for part in ("Wide.", "Left.", "Right.", "Both.", "**Term** Sense.") if part not in printed] == []
    assert "| x | 1 |\n| x | 2 |" in printed


def test_a_quarto_drafts_labels_and_closing_footnotes_are_printed(tmp_path):
    text = (
        '# 2020 in review {#sec-a}\n\nIn @sec-a, "@fig-my-a" and @eq-x.[^n]\n\n$$x_{\\rm e}$$ {#eq-x}\n\n'
        '![A.](a.png){#fig-my-a fig-align="center"}\n\n# Thanks {.unnumbered}\n\nTo all.\n\n'
        "# References\n\n::: {#refs}\n:::\n\n[^n]: One.\n\n    Two.\n"
    )
    printed = printed_draft(tmp_path, "a.qmd", text)

    assert "1 2020 in review\n\nIn Section 1, “Figure 1” and Equation 1." in printed
    assert "One. Two." in printed
    assert "References" not in printed


def test_a_manuscripts_labels_and_old_fonts_are_not_printed(tmp_path):
    text = "---\ntitle: T\nauthors: Li, W.; Ng, A.\n---\n## Abstract\nA.\n## B {#sec-b}\n### C {#c}\n$x_{\\rm e}$"
    manuscript = read_source(text, tmp_path).manuscript
    printed = MarkdownWriter(Document(manuscript, None, tmp_path)).source("")

    assert manuscript.front.authors == ["Li, W.", "Ng, A."]
    assert "{#" not in printed
    assert r"x_{\mathrm{e}}" in printed


def test_markdown_may_cite_in_braces_or_as_latex_does(tmp_path):
    (tmp_path / "a.md").write_text(r"Stars shine [@{A&A.1}]. So do \citep[p.~2]{b, c} say.")
    assert list(read_citing_paper(tmp_path / "a.md").sentences) == ["A&A.1", "b", "c"]


def test_a_deluxetable_is_a_table(tmp_path):
    (tmp_path / "a.tex").write_text(
        r"\begin{deluxetable*}{lc}\tablecaption{Masses}\tablewidth{0pt}\tablehead{\colhead{Star} & \colhead{M}}"
        r"\startdata Vega & 2.1 \\ \enddata\end{deluxetable*}"
    )
    [table] = [block for block in read_document(tmp_path / "a.tex").blocks if isinstance(block, ParsedTable)]
    assert [[cell.text.strip() for cell in row] for row in table.rows[:2]] == [["Star", "M"], ["Vega", "2.1"]]
    assert table.caption.text == "Masses"


def test_a_review_changes_nothing_in_a_project_but_its_sentences(tmp_path, model):
    main = rb"\usepackage{url, mine}\graphicspath{{figs/}}\begin{document}\input{a}\includegraphics{my plot}"
    part = b"\r\nIt stays. % Private. Remark\r\n\\label{x}It is vague.\r\n\r\n"
    files = {"paper.tex": main, "a.tex": part, "mine.sty": b"\\stop", "figs/my plot.png": b"png"}
    (tmp_path / "figs").mkdir()
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)

    def rewriting(text):
        def answer(material):
            [number] = [number for number, sentence in sentences(material).items() if "vague" in sentence]
            return revision(material) | {"edits": [{"sentence": number, "text": text}]}

        return answer

    model.once("peer-review", assessment(3, "not_ready", "critical"))
    model.once("paper-revision", rewriting("The % is clear."), rewriting(r"\label{x}It is clear."))
    study = review_paper(tmp_path / "paper.tex", tmp_path / "run", model=model, **QUICK)

    files["a.tex"] = part.replace(b"vague", b"clear")
    assert {name: (study.directory / "paper" / name).read_bytes() for name in files} == files
    again = model.asked("paper-revision")[1].prompt
    assert r"keeps \label{x}" in again and "hides the rest of its line" in again
    assert "Private" not in again + model.asked("peer-review")[0].prompt


def test_a_report_may_be_a_pdf_and_an_attached_one_is_not_overlooked(tmp_path, model):
    (tmp_path / "a.tex").write_text("It holds. % A withdrawn claim.")
    (tmp_path / "r.pdf").write_bytes(compile_typst("The sample is small.", {}))
    (tmp_path / "m.eml").write_text(
        "Content-Type: multipart/mixed; boundary=x\n\n--x\n\nSee the report.\n--x\n"
        "Content-Type: application/pdf\nContent-Disposition: attachment; filename=r.pdf\n\nx\n--x--\n"
    )
    rebut(tmp_path / "a.tex", tmp_path / "r.pdf", tmp_path / "run", limit=500, quick=True, model=model, **QUICK)

    material = model.asked("rebuttal-strategy")[0].material
    assert "The sample is small." in material["reviews"]
    assert material["paper"].strip() == "It holds."
    with pytest.raises(BadInput, match=r"attachment r\.pdf"):
        rebut(tmp_path / "a.tex", tmp_path / "m.eml", tmp_path / "other", limit=500, model=model, **QUICK)


def test_the_same_call_takes_up_a_folder_that_was_begun_with_comments_or_fewer_files(tmp_path, model, monkeypatch):
    paper, reviews = tmp_path / "a.tex", tmp_path / "r.txt"
    paper.write_text("It holds. % A remark.")
    reviews.write_text("The sample is small.")
    results = tmp_path / "results.csv"
    results.write_text("method,seed,mse\nridge,0,1\nridge,1,1.2\nlasso,0,4\nlasso,1,4.5\n")
    old_listing = _results(load_settings(results=results)).replace(
        "Tests and intervals", "Comparisons (paired t tests;"
    )
    calls = [
        lambda: review_paper(paper, tmp_path / "review", run=False, model=model, **QUICK),
        lambda: rebut(paper, reviews, tmp_path / "rebut", limit=500, results=results, run=False, model=model, **QUICK),
    ]
    with monkeypatch.context() as earlier:
        earlier.setattr("arc_jupyter.api.review.without_latex_comments", str)
        earlier.setattr("arc_jupyter.api.review._results", lambda _: old_listing)
        begun = [call().directory for call in calls]
    (tmp_path / "unnamed.sty").write_text("%")
    assert [call().directory for call in calls] == begun

    results.write_text(results.read_text().replace("4.5", "5.5"))
    with pytest.raises(BadInput, match="another study"):
        calls[1]()
    results.write_text(results.read_text().replace("5.5", "4.5"))
    paper.write_text("It fails. % A remark.")
    for call in calls:
        with pytest.raises(BadInput, match="another study"):
            call()


@pytest.mark.parametrize("line", ["See ![A rig](a.png) here.", "![A](a.png) ![B](a.png)", "- ![A rig](my rig.png)"])
def test_a_picture_that_shares_its_line_is_refused(tmp_path, line):
    with pytest.raises(BadInput, match="line of its own"):
        printed_draft(tmp_path, "draft.md", f"# T\n\n## Methods\n\n{line}\n")
    manuscript = read_source(f"---\ntitle: T\n---\n## Abstract\n\nA.\n\n## Methods\n\n{line}\n", tmp_path).manuscript
    with pytest.raises(ArcError, match="line of its own"):
        Document(manuscript, None, tmp_path).check()


def test_a_product_of_numbers_keeps_its_stars_and_code_may_show_a_picture(tmp_path):
    printed = printed_draft(tmp_path, "draft.md", "# T\n\n## Methods\n\nA 2*3*4 design, *t*, `![a](b.png)`.\n")
    assert r"A 2\*3\*4 design, *t*, `![a](b.png)`." in printed
