import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from arc_jupyter import audit
from arc_jupyter.assurance.claims.manuscripts import printed_passages
from arc_jupyter.assurance.claims.passages import passages_of, shown
from arc_jupyter.errors import BadInput
from arc_jupyter.paper.reading.files import read_document, read_markdown
from arc_jupyter.schema.manuscript import Section

LATEX = r"""\documentclass{article}
\newcommand{\ours}{random forest}
\newcommand{\best}[1]{\textbf{#1}}
\begin{document}
\section{Results} % the SVM reaches 99.9\% accuracy on Wine
On Wine the \ours{} reaches an
accuracy of \SI{92.2}{\percent}, as Table~\ref{main} shows.
\input{table}
\end{document}
"""
LATEX_TABLE = r"""\begin{table}\begin{tabular}{lcccc}\toprule
 & \multicolumn{2}{c}{Wine} & \multicolumn{2}{c}{Adult} \\ \cmidrule(lr){2-3}
Method & Acc. $\uparrow$ & Time (s) & Acc. & Time (s) \\ \midrule
\ours & \best{.912} & 2.4 & $0.853_{\pm 0.008}$ & \num{12.0} \\
SVM & 0.874 & \best{0.6} & \best{0.861} & 3.0 \\ \bottomrule
\end{tabular}\caption{Main results.}\label{main}\end{table}
"""


def numbers_in(document):
    return [
        (numeral.value, *document.locate(passage.printed.origins[numeral.start]))
        for passage in passages_of(document)
        for numeral in passage.numerals
    ]


def test_latex_numbers_are_traced_into_wrapped_lines_and_included_files(tmp_path):
    (tmp_path / "paper.tex").write_text(LATEX)
    (tmp_path / "table.tex").write_text(LATEX_TABLE)
    document = read_document(tmp_path / "paper.tex")
    found = numbers_in(document)
    assert (found[0], found[-1], len(found)) == ((92.2, "", 7), (3.0, "table.tex", 5), 10)
    assert "random forest | **.912 | 2.4 | 0.853± 0.008 | 12.0" in shown(passages_of(document))


PARTS = {
    "whole.tex": r"\documentclass[border=9pt]{standalone}\begin{document}1\end{document}",
    "s/part.tex": r"\input{near}",
    "s/near.tex": "1\n\\endinput\n9",
}


@pytest.mark.parametrize(
    ("preamble", "body", "text"),
    [
        ("", r"\input{whole} 2", "1 2"),
        ("", r"\subfile{s/part} \import{s/}{part} \input s/near ", "1 1 1"),
        (r"\newcommand{\tab}[1]{\input{s/#1}}", r"\tab{near}", "1"),
        ("", r"1\IfFileExists{absent.tex}{\input{absent}}{}", "1"),
        (r"\let\ifdraft\iffalse", r"\iffalse 9\else 1\fi \if0 9\fi \sout{9}", "1"),
        ("", r"\url{x.org/a%20b}\verb|\input{x}| 1\end{document} \input{absent}", "1"),
        (r"\newcommand{\n}[2][1]{#1 #2}\gdef\m{5}\providecommand{\m}{9}", r"\n{2} \n[3]{4} \m", "1 2 3 4 5"),
        (r"\renewcommand\section{\@startsection{section}{9}}", r"\section{A} b", "A b"),
        (r"\abstract{1}", "2", "1 2"),
        ("", r"$F_{1,28} = 2^{\dagger}$", "F(1,28) = 2†"),
        ("", r"\begin{tabular}{cc}\begin{tabular}[c]{c}a\\b\end{tabular}&1\end{tabular}", "a b | 1"),
    ],
)
def test_what_latex_prints_is_read_and_nothing_else(preamble, body, text, tmp_path):
    (tmp_path / "s").mkdir()
    for name, content in {**PARTS, "paper.tex": rf"{preamble}\begin{{document}}{body}\end{{document}}"}.items():
        (tmp_path / name).write_text(content)
    assert " ".join(passage.text for passage in passages_of(read_document(tmp_path / "paper.tex"))) == text


def test_a_file_that_the_preamble_lacks_is_named_and_stops_nothing(tmp_path):
    (tmp_path / "paper.tex").write_text(r"\input{glyphtounicode}\begin{document}So t(28) = 1.20, p = .02.")
    report = audit(tmp_path / "paper.tex")
    assert [finding.claim for finding in report.with_verdict("unsupported")] == [".02"]
    assert "glyphtounicode.tex is not in the paper's folder" in report.notes[0]


def test_an_abstract_in_the_front_matter_and_a_table_after_the_references_are_read(tmp_path):
    front = "---\ntitle    : Study 9\nabstract : |\n    We had 12.\nzip: 99\n---\n"
    (tmp_path / "paper.Rmd").write_text(f"{front}Of 13.\n\n# References\n\nDoe (2019).\n\n|a|b|\n|-|-|\n|x|0.5|\n")
    assert numbers_in(read_document(tmp_path / "paper.Rmd")) == [(12, "", 4), (13, "", 7), (0.5, "", 15)]


def test_only_the_markdown_cells_of_a_notebook_are_read(tmp_path):
    claim = "The SVM reaches 99.0% accuracy on Wine."
    cells = [{"cell_type": "code", "source": claim}, {"cell_type": "markdown", "source": ["Results\n", "\n", claim]}]
    (tmp_path / "paper.ipynb").write_text(json.dumps({"cells": cells}))
    assert numbers_in(read_document(tmp_path / "paper.ipynb")) == [(99.0, "cell 2", 3)]


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path):
    (tmp_path / "paper.md").write_text("# 2 Results\n\n|a|b|\n|-|-|\n|x|0.5|\n", encoding="utf-8-sig", newline="\r\n")
    assert numbers_in(read_document(tmp_path / "paper.md")) == [(0.5, "", 5)]


def test_the_same_words_in_two_places_are_two_passages():
    first, second = passages_of(read_markdown("It is best.\n\nIt is best."))
    assert first.key != second.key


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("paper.pdf", b"%PDF", "not Markdown"),
        ("paper.md", b"caf\xe9", "not UTF-8"),
        ("paper.ipynb", b"{}", "not a notebook"),
        ("paper.tex", rb"\input{paper}", "includes itself"),
        ("paper.tex", rb"\input{absent}", "absent.tex cannot be read"),
    ],
)
def test_an_unreadable_paper_is_refused_with_the_cause(name, content, cause, tmp_path):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(BadInput, match=cause):
        read_document(tmp_path / name)


PIECES = [
    *f"{LATEX} {LATEX_TABLE}".split(),
    "\n",
    "\n\n",
    "\n# ",
    "\n|a|b|\n|-|-|\n|",
    "|",
    "$",
    "{",
    "}",
    "1e999",
    "0",
]
TEXTS = st.lists(st.sampled_from([*PIECES, "{{a.b}}", "ſix"]) | st.text(max_size=4), max_size=60).map(" ".join)


@settings(max_examples=60, derandomize=True, deadline=None)
@given(TEXTS)
def test_every_numeral_of_any_text_has_a_line(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "any.tex"
    text = f"We ran 12 trials.\n\n{text}"
    path.write_text(text, "utf-8")
    found = numbers_in(read_markdown(text))
    assert found
    with suppress(BadInput):
        found += numbers_in(read_document(path))
    assert all(1 <= line <= len(text.splitlines()) + 1 for _, _, line in found)
    _, passages = printed_passages([Section(heading="Results", text=text)], None)
    held = [passage.numerals[place].text in passage.text for passage in passages for place in passage.to_account_for]
    assert set(held) == {True}
