import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_jupyter.assurance.proofs import dependency_cycle
from arc_jupyter.assurance.submission import sentences_of
from arc_jupyter.schema.manuscript import Section
from arc_jupyter.workflows.rebut.gates import is_verbatim
from arc_jupyter.writing.editing import PASSES

PIECES = [
    "Why",
    "so",
    "e.g.",
    "0.5",
    ".",
    "?",
    "。",
    " ",
    "\n",
    "\r\n",
    "\n\n",
    "- ",
    "1. ",
    "# ",
    "|",
    "$",
    "```",
    "> ",
]
texts = st.lists(st.sampled_from(PIECES) | st.text(max_size=3), max_size=40).map(lambda parts: f"R1 {''.join(parts)}")


@given(texts)
def test_splitting_loses_nothing_and_each_sentence_knows_its_place(text):
    sections = [Section(heading="Review", text=text)]
    sentences = sentences_of(sections)

    assert "".join("".join(sentence.text for sentence in sentences).split()) == "".join(text.split())
    assert all(sections[0].text.startswith(sentence.text, sentence.start) for sentence in sentences)


@given(st.lists(st.sampled_from(["Why", "so", "few", "seeds?", "it’s", "0.5"]), min_size=1), st.data())
def test_a_concern_is_found_however_a_mail_wrapped_it_and_an_invented_one_is_not(words, data):
    mail = "".join(data.draw(st.sampled_from([" ", "\r\n> ", "\n> > "])) + word for word in words)

    assert is_verbatim(" ".join(words).replace("’", "'"), mail)
    assert not is_verbatim(f"{' '.join(words)} 0.6", mail)


@pytest.mark.parametrize(
    ("other", "flagged"),
    [("{{minmax.iris.accuracy.mean}}", False), ("`minmax`", False), ("\\minmax", False), ("minmax", True)],
)
def test_markup_is_not_another_spelling(other, flagged):
    sentences = sentences_of([Section(heading="Results", text=f"We use min-max scaling. See {other} here.")])

    assert bool(list(PASSES["terminology"](sentences))) == flagged


MARKDOWN = "**Lemma 1.** A.\n\n*Proof.* %s ∎ By Theorem 2, more.\n\n**Theorem 2.** B.\n\n*Proof.* Lemma 1 gives it."
LATEX = (
    r"\begin{lemma}[Key]\label{a} A. \end{lemma} \begin{theorem}\label{b} B. \end{theorem}"
    r"\begin{proof} Apply Lemma~\ref{a}. \end{proof} \begin{proof}[Proof of Lemma~\ref{a}] %s \end{proof}"
)


@pytest.mark.parametrize(
    ("text", "cycle"),
    [
        (MARKDOWN % "It holds by Theorem 2.", {"Lemma 1", "Theorem 2"}),
        (MARKDOWN % "We need this in Theorem 2.", set()),
        (MARKDOWN % "By Theorem 2 of [3], and by Theorem 2.1.", set()),
        (MARKDOWN % "Induct, using Lemma 1 for smaller n.", set()),
        (LATEX % r"From \cref{b}.", {"a", "b"}),
        (LATEX % "Direct.", set()),
        ("No statement.", set()),
    ],
)
def test_proofs_that_rest_on_each_other_are_found(text, cycle):
    assert set(dependency_cycle(text)) == cycle
