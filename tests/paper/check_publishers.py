"""The publishers' real classes, and Chinese under XeLaTeX. Run by `make test-tex`."""

import re
import subprocess
from pathlib import Path
from zipfile import ZipFile

import pytest

from arc_jupyter.paper.export import export_paper
from arc_jupyter.paper.inspection import inspect_pdf
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.schema.manuscript import FrontMatter
from arc_jupyter.settings import Settings
from tests.paper.samples import PAPERS, brief, make_manuscript, make_registry

FRONT = FrontMatter(
    authors=["Ada Lovelace", "Emmy Noether"],
    affiliations=["Analytical Society, England", "R&D Institute"],
    keywords=["shrinkage", "small tables"],
)
CHINESE = "岭回归在小样本上更稳定 [@hoerl1970]，**显著**水平 α ≤ 5%。繁體字也可以。Šimek wrote “so” in **bold**."


def export(root, manuscript, registry=None, **settings):
    export_paper(manuscript, registry, root, root / "paper", Settings(**settings), ["zip"])
    return root / "paper/paper.pdf"


def words(pdf):
    return " ".join(pdf_text(pdf).split())


@pytest.mark.parametrize("style", ["numeric", "author-year"])
@pytest.mark.parametrize("venue", ["acmart", "IEEEtran", "llncs", "elsarticle"])
def test_a_publishers_class_prints_the_title_block_and_the_references(tmp_path, venue, style):
    manuscript = make_manuscript().model_copy(update={"front": FRONT})

    pdf = export(tmp_path, manuscript, make_registry(), venue=venue, citation_style=style)

    printed = words(pdf)
    wanted = [*FRONT.authors, *FRONT.affiliations, "small tables", "Ridge reaches an RMSE", "Technometrics"]
    assert [text for text in wanted if text.casefold() not in printed.casefold()] == []
    assert re.search(r"Hoerl and Kennard " + (r"\[\d\]" if style == "numeric" else r"[(\[]1970[)\]]"), printed)
    assert [flaw.message for flaw in inspect_pdf(pdf, Settings()) if flaw.check != "placeholder"] == []


def test_a_class_given_as_a_file_takes_options_and_hides_the_authors(tmp_path):
    found = subprocess.run(["kpsewhich", "acmart.cls"], capture_output=True, text=True, check=True).stdout.strip()
    chosen = {"style_file": Path(found), "style_options": ["manuscript", "review"], "anonymous": True}

    pdf = export(tmp_path, brief("Text.", front=FRONT), **chosen)

    assert "Manuscript submitted to ACM" in words(pdf)
    assert inspect_pdf(pdf, Settings(anonymous=True, authors=FRONT.authors)) == []


@pytest.mark.parametrize("venue", ["article", "IEEEtran", "acmart"])
def test_a_chinese_bundle_compiles_as_overleaf_would_compile_it(tmp_path, venue):
    export(tmp_path, brief(CHINESE, title="岭回归", bibliography=PAPERS), venue=venue)
    ZipFile(tmp_path / "paper/paper.zip").extractall(tmp_path / "upload")

    subprocess.run(["latexmk", "-pdf", "-interaction=nonstopmode", "paper"], cwd=tmp_path / "upload", check=True)

    printed = words(tmp_path / "upload/paper.pdf").replace(" ", "")
    assert [text for text in ("岭回归在小样本上更稳定[1]", "≤5%", "繁體字", "Šimek") if text not in printed] == []
