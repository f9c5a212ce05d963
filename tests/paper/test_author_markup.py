import pytest

from arc_jupyter.assurance.claims.manuscripts import parts_of, printed_passages
from arc_jupyter.paper.document import Unprintable
from arc_jupyter.paper.export import export_paper
from arc_jupyter.paper.html import to_html
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.paper.source.reading import read_source
from arc_jupyter.settings import Settings
from tests.paper.samples import brief, needs_tex, run_tex

SOURCE = """---
title: A title
authors: [Ada Lovelace]
affiliations: [R&D Institute, Second Place]
keywords: [shrinkage, ridge]
---

## Abstract

Short.^[Said in passing.]

## Method

We minimise <!-- hidden 77 {{no.such}} --> a loss,[^why] as `<!-- code -->` shows:

$$
a = b
$$ {#equation:loss}

[^why]: It is *convex*.

<!--
## An old section

Also hidden. It had 88 rows.
-->

### Set-up

See Equation {{equation:loss}}, {{section:set-up}} and {{section:Proofs}}.

## Acknowledgements

We thank Grace.

## Proofs {.appendix}

None.
"""
EXPECTED = ("R&D Institute", "Second Place", "shrinkage, ridge", "Said in passing", "convex", "(1)", "code")


def export(root, manuscript=None, **settings):
    export_paper(manuscript or read_source(SOURCE, root).manuscript, None, root, root / "paper", Settings(**settings))
    return root / "paper"


def assert_is_whole(printed):
    text = " ".join(printed.replace("&amp;", "&").split())
    assert [words for words in EXPECTED if words not in text] == []
    assert "See Equation 1, Section 1.1 and Appendix A." in text
    assert "We thank Grace" in text
    assert not any(words in text for words in ("hidden", "old section", "2 Acknowledgements"))


def test_every_format_prints_the_authors_markup_and_no_comment(tmp_path):
    paper = export(tmp_path)
    assert_is_whole(pdf_text(paper / "paper.pdf"))
    assert_is_whole((paper / "paper.md").read_text())
    assert_is_whole(to_html(read_source(SOURCE, tmp_path).manuscript, None, tmp_path))


@needs_tex
def test_latex_numbers_the_same_things(tmp_path):
    paper = export(tmp_path)
    run_tex(paper)
    assert_is_whole(pdf_text(run_tex(paper)))


def test_an_anonymous_paper_has_no_affiliations_or_thanks(tmp_path):
    paper = export(tmp_path, anonymous=True)
    for text in (pdf_text(paper / "paper.pdf"), (paper / "paper.tex").read_text(), (paper / "paper.md").read_text()):
        assert "Institute" not in text
        assert "Grace" not in text


def test_comments_make_no_claims_and_footnotes_do(tmp_path):
    manuscript = brief("Look[^1] here. <!-- It had 88 rows. And 77. -->\n\n[^1]: Of 12 rows. `<!-- 5 -->`")
    passages = printed_passages(parts_of(manuscript, None), None)[1]
    assert [numeral.text for passage in passages for numeral in passage.numerals] == ["12", "5"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("See {{section:Two}}.", "not a numbered equation or a section"),
        ("$$a$$ {#eq:x}\n\n$$b$$ {#eq:x}", "names two things"),
        ("So $a$ {#eq:x}.", "numbers nothing"),
        ("A mark.[^a]", "half of a footnote"),
        ("Text.\n\n[^a]: No mark.", "half of a footnote"),
        ("A note.^[Of {{no.such}}.]", "has no results"),
    ],
)
def test_markup_that_points_nowhere_stops_the_export(tmp_path, text, message):
    with pytest.raises(Unprintable, match=message):
        export(tmp_path, brief(text))
