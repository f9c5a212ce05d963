import json
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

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
