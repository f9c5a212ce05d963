import asyncio
import json
import shutil

import pytest
import typer
from hypothesis import given
from hypothesis import strategies as st
from typer.testing import CliRunner

from arc_jupyter.api.checks import audit_references
from arc_jupyter.assurance.citation_record import audit_cited, audit_manuscript, citation_inputs
from arc_jupyter.cli.checks import citations
from arc_jupyter.errors import BadInput, StageFailed
from arc_jupyter.literature.citing import read_citing_paper
from arc_jupyter.schema.figures import ChartSpec
from arc_jupyter.schema.literature import Cards, Paper
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.settings import load_settings
from tests.support.scripted import make_asker

INVENTED = "@article{llamas, title = {Quantum gradient surgery for tabular llamas}, author = {A. Nobody}, year = 2021}"
BOUND = "the error of this rule is at most twice the Bayes error"


@pytest.fixture
def write(tmp_path, library_file):
    """Writes a file beside a bibliography of six real papers."""
    shutil.copy(library_file, tmp_path / "refs.bib")

    def file(name, text):
        (tmp_path / name).write_text(text)
        return tmp_path / name

    return file


def command(*arguments):
    app = typer.Typer()
    app.command()(citations)
    return CliRunner().invoke(app, [str(argument) for argument in arguments])


def actions(audit):
    return {citation.key: citation.action for citation in audit.citations}


def judging(verdict, quote):
    return {"judgements": [{"id": "cover1967nearest#1", "verdict": verdict, "quote": quote, "reason": "See there."}]}


def test_a_bibliography_is_audited_with_no_model(services, papers, write, library_file):
    papers["cortes1995support"].retracted = True
    file = write("all.bib", library_file.read_text().replace("{1967}", "{1977}") + INVENTED)
    result = command(file, "--json")
    found = {item["key"]: item["action"] for item in json.loads(result.stdout)["citations"] if item["action"] != "KEEP"}
    assert found == {"cover1967nearest": "FIX", "cortes1995support": "REPLACE", "llamas": "REMOVE"}
    assert result.exit_code == 1
    assert "The year is 1967, not 1977." in command(file).stdout
    assert command(write("slip.bib", "@article{a, title = {Random Forests}, year = 2011}")).exit_code == 0


def test_what_could_not_be_checked_allows_a_draft_but_no_submission(write, monkeypatch):
    file = write("one.bib", INVENTED)
    result = command(file)
    assert result.exit_code == 0 and "UNCHECKED llamas" in result.stdout and "offline" in result.stdout
    monkeypatch.setenv("ARC_ASSURANCE", "submission")
    assert command(file).exit_code == 1


def test_a_markdown_paper_is_audited_for_what_it_cites(services, write):
    text = "Forests vote [see @breiman2001random, p. 5; @lost]. Write to a@b.org about `@code` or @fig:main."
    audit = audit_references(write("paper.md", f"---\nbibliography: refs.bib\n---\n{text}"))
    assert actions(audit) == {"breiman2001random": "KEEP", "lost": "REMOVE"}
    assert "No model is set" in audit.notes[0]


def test_latex_citations_are_found_with_their_sentences(write):
    write("part.tex", "As \\citet{a_b} show, e.g. Fig. 2, 5\\% is\nlost~\\citep[see][p.~3]{c, d}. Next.")
    body = "\\section{Start}\n% \\cite{hidden}\n\\input{part}\n\nA note.\\footnote{By \\cite{e}.}\\bibliography{refs}"
    text = read_citing_paper(write("paper.tex", "\\newcommand{\\see}[1]{\\cite{#1}}\\begin{document}" + body))
    assert list(text.sentences) == ["a_b", "c", "d", "e"]
    assert text.sentences["d"] == ["As [@a_b] show, e.g. Fig. 2, 5% is lost [@c][@d]."]
    assert [file.name for file in text.bibliographies] == ["refs.bib"]


def test_only_citations_that_latex_prints_are_found(write):
    write("setup.tex", r"\input{glyphtounicode}\addbibresource{refs.bib}\newcommand{\svm}{SVM~\cite{a}}")
    write("part.tex", r"\documentclass[paper]{subfiles}\begin{document}\parencites[3]{b}[4]{c}\end{document}")
    body = r"""\svm{} \subfile{part} \url{x.org/a%20b} \cite<see>[p.~3]{d} \\% \cite{no}
    \iffalse \cite{no} \fi \verb|\cite{no}| \bstctlcite{no}"""
    paper = write("paper.tex", rf"\input{{setup}}\begin{{document}}{body}\end{{document}} \cite{{no}}")
    text = read_citing_paper(paper)
    assert (list(text.sentences), [file.name for file in text.bibliographies]) == (list("abcd"), ["refs.bib"])
    write("part.tex", r"\input{paper}")
    with pytest.raises(BadInput, match="includes itself"):
        read_citing_paper(paper)


def test_a_cross_reference_or_an_address_is_no_citation(write):
    text = read_citing_paper(write("paper.qmd", "@Fig-a and @thm-b follow [@c]; see https://x.org/@bob."))
    assert list(text.sentences) == ["c"]


def test_remarks_a_missing_title_and_a_file_of_texs_own_cost_no_reference(write):
    write("refs.bib", "@article{a,\n% don't use\ntitle={Half\n% of all}}\n@article{b, journal={PRL}, volume=3}")
    audit = audit_references(write("paper.tex", r"\cite{a,b}\bibliography{IEEEabrv,refs}"), offline=True)
    assert actions(audit) == {"a": "KEEP", "b": "KEEP"}
    assert (audit.citations[0].title, len(audit.unchecked)) == ("Half % of all", 2)
    assert "IEEEabrv.bib does not exist" in audit.notes[0]


@given(st.lists(st.sampled_from([*"{}[]$%\\ \n.@A\ue000\ue001", "\\cite{k}", "\\frac", "[@k]", "---\n", "\\title{"])))
def test_no_text_crashes_the_reader_of_papers(tmp_path_factory, pieces):
    for name in ("any.md", "any.tex"):
        (file := tmp_path_factory.getbasetemp() / name).write_text("Start.\n\n" + "".join(pieces))
        assert "Start." in read_citing_paper(file).opening


def test_files_that_cannot_be_audited_name_the_cause(write):
    with pytest.raises(BadInput, match=r"not a \.bib, \.md or \.tex"):
        audit_references(write("paper.docx", ""))
    with pytest.raises(BadInput, match="no usable entry"):
        audit_references(write("empty.bib", ""))
    with pytest.raises(BadInput, match="--bibliography"):
        audit_references(write("paper.md", "Two bibliographies lie beside this [@a]."))


@pytest.mark.parametrize(("verdict", "action"), [("supported", "KEEP"), ("weak", "FIX"), ("wrong", "REPLACE")])
def test_support_is_judged_on_a_passage_that_code_has_found(services, write, model, verdict, action):
    model.once("citation-support", judging(verdict, "a passage that the source never had"), judging(verdict, BOUND))
    [citation] = audit_references(write("paper.md", "It is optimal [@cover1967nearest]."), model=model).citations
    assert (citation.action, citation.support[0].quote.text) == (action, BOUND)
    assert {call.role for call in model.calls} == {"reviewer"}


def test_a_verdict_without_a_real_passage_is_never_accepted(services, write, model):
    model.answers["citation-support"] = judging("supported", "")
    with pytest.raises(StageFailed, match="does not hold the passage"):
        audit_references(write("paper.md", "It is optimal [@cover1967nearest]."), model=model)


def audit(folder, model, papers, text):
    manuscript = Manuscript(title="T", abstract="A.", sections=[Section(heading="H", text=text)], bibliography=papers)
    return asyncio.run(audit_manuscript(make_asker(folder, model), load_settings(), manuscript, Cards(cards=[])))


def test_a_manuscript_loses_irrelevant_references_and_keeps_at_most_sixty(tmp_path, model):
    papers = [Paper(key=f"p{number}", title=f"Part {number}") for number in range(64)]
    low = {"p3": 0.4, "p5": 0.6, "p7": 0.6}
    model.answers["citation-relevance"] = lambda material: {
        "ratings": [{"key": item["key"], "relevance": low.get(item["key"], 0.9)} for item in material["references"]]
    }
    result = audit(tmp_path, model, papers, " ".join(f"So it is [@{paper.key}]." for paper in papers[:63]))
    assert [citation.key for citation in result.failed] == ["p3", "p5", "p7"]
    assert {item.verdict for citation in result.citations for item in citation.support} == {"uncertain"}
    assert len(model.calls) == 2


def test_a_citation_that_stands_only_in_a_caption_is_audited(tmp_path, model):
    chart = ChartSpec(id="bars", kind="bar", metric="accuracy", caption="After [@nobody].")
    manuscript = Manuscript(title="T", abstract="A.", sections=[], figures=[chart])

    record = asyncio.run(audit_cited(make_asker(tmp_path, model), load_settings(), manuscript, None))

    assert (record.state, [finding.place for finding in record.findings]) == ("FAIL", ["nobody"])
    assert record.inputs != citation_inputs(manuscript.model_copy(update={"figures": []}))


def test_a_revised_sentence_is_judged_afresh(tmp_path, model, papers):
    model.once("citation-support", judging("wrong", BOUND))
    cited = [papers["cover1967nearest"]]
    assert audit(tmp_path, model, cited, "It is optimal [@cover1967nearest].").failed
    assert not audit(tmp_path, model, cited, "Its error is bounded [@cover1967nearest].").failed
