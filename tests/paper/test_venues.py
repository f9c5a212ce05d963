import shutil
import subprocess

import pytest

from arc_jupyter.paper.export import export_paper
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.paper.tex import LatexFailed
from arc_jupyter.settings import Settings
from tests.paper.samples import PAPERS, brief, needs_tex

CITED = [
    PAPERS[1].model_copy(update={"key": "DBLP:conf/iclr/Kingma14"}),
    PAPERS[0].model_copy(update={"key": "hörl1970", "doi": "10.1000/a_b"}),
    PAPERS[0].model_copy(update={"key": "again", "title": "Ridge Regression: Applications"}),
]
TEXT = "See [@DBLP:conf/iclr/Kingma14], @hörl1970 and [cf. @again, p. 3]."


def export(root, **settings):
    chosen = Settings(**settings)
    export_paper(brief(TEXT, bibliography=CITED), None, root, root / "paper", chosen)
    return " ".join(pdf_text(root / "paper/paper.pdf").split())


def assert_cites_by_name(text):
    assert "See (Kingma and Ba, 2014), Hoerl and Kennard (1970b) and (cf. Hoerl and Kennard, 1970a, p. 3)." in text
    assert text.index("Applications") < text.index("Biased") < text.index("Adam")


def test_citations_by_author_and_year(tmp_path):
    assert_cites_by_name(export(tmp_path, citation_style="author-year"))
    bibliography = (tmp_path / "paper/references.bib").read_text()
    assert "@article{hörl1970," in bibliography
    assert "doi = {10.1000/a_b}" in bibliography


@needs_tex
def test_a_kit_with_its_own_bibliography_style_sets_the_pdf(tmp_path):
    plain = subprocess.run(["kpsewhich", "plainnat.bst"], capture_output=True, text=True, check=True).stdout.strip()
    shutil.copy(plain, tmp_path / "venue_natbib.bst")
    (tmp_path / "venue.sty").write_text(
        r"\DeclareOption{review}{\AtEndDocument{Ours}}\ProcessOptions\AtBeginDocument{\twocolumn}"
        r"\RequirePackage{natbib}\bibliographystyle{venue_natbib}\RequirePackage[breaklinks]{hyperref}"
    )
    printed = export(tmp_path, style_file=tmp_path / "venue.sty", style_options=["review"])
    assert_cites_by_name(printed)
    assert "Ours" in printed
    assert (tmp_path / "paper/venue_natbib.bst").exists()


@needs_tex
@pytest.mark.parametrize(
    ("style", "message"),
    [(r"\RequirePackage{nosuchpackage}", "nosuchpackage.sty' not found"), (r"\bibliographystyle{lost}", "lost.bst")],
)
def test_a_latex_error_is_reported_as_one_and_nothing_is_written(tmp_path, style, message):
    (tmp_path / "venue.sty").write_text(style)
    with pytest.raises(LatexFailed, match=message):
        export(tmp_path, style_file=tmp_path / "venue.sty")
    assert not (tmp_path / "paper").exists()


@needs_tex
def test_a_publishers_class_that_this_machine_lacks_still_gives_its_source(tmp_path, monkeypatch):
    monkeypatch.setenv("TEXINPUTS", str(tmp_path))

    assert "Ridge Regression" in export(tmp_path, venue="elsarticle")
    assert "{elsarticle}" in (tmp_path / "paper/paper.tex").read_text()
