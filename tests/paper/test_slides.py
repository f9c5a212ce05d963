import pytest

from arc_jupyter.paper.document import Unprintable
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.paper.slides import render_poster, render_slides
from arc_jupyter.paper.typeset import TypesetFailed
from arc_jupyter.schema.writing import Deck, Poster, PosterBlock, Slide
from tests.paper.samples import PAPERS, PROSE, make_manuscript, make_registry

REGISTRY = make_registry()
MATERIAL = {
    "exhibits": make_manuscript().tables + make_manuscript().figures,
    "papers": PAPERS,
    "authors": ["A. Example"],
}
PAGES = [
    {
        "heading": "Small tables make noisy fits",
        "text": "- Ridge shrinks them [@hoerl1970]\n- It costs $\\lambda \\|w\\|^2$",
    },
    {
        "heading": "Ridge lowers the error",
        "text": "- RMSE {{ridge.diabetes.rmse.mean}}\n- On every seed",
        "exhibit": "errors",
    },
    {"heading": "All results", "exhibit": "main"},
    {"heading": "The gap is significant", "text": "Paired by seed.", "exhibit": "tests"},
]
DECK = Deck(title="When does shrinkage help?", subtitle="Three linear models", slides=[Slide(**page) for page in PAGES])
POSTER = Poster(
    title=DECK.title, takeaway="Shrinkage lowers the error.", blocks=[PosterBlock(**page) for page in PAGES]
)


@pytest.mark.parametrize(("render", "show", "pages"), [(render_slides, DECK, 6), (render_poster, POSTER, 1)])
def test_slides_and_posters_print_measured_values_and_their_sources(tmp_path, render, show, pages):
    text = pdf_text(render(show, REGISTRY, tmp_path, **MATERIAL))
    assert text.count("\f") + 1 == pages
    assert f"RMSE {REGISTRY.resolve('ridge.diabetes.rmse.mean').formatted}" in text
    for expected in ("Machine-drafted", "Technometrics", "RMSE of each seed", "Paired tests"):
        assert expected in text


def test_a_page_that_holds_too_much_is_named(tmp_path):
    with pytest.raises(TypesetFailed, match=r"Slide 1 \(Long\) holds too much"):
        render_slides(Deck(title="T", slides=[Slide(heading="Long", text=PROSE * 9)]), None, tmp_path)
    with pytest.raises(TypesetFailed, match="The poster holds too much"):
        blocks = [PosterBlock(heading="Long", text=PROSE * 30)] * 3
        render_poster(Poster(title="T", takeaway="T", blocks=blocks), None, tmp_path)


@pytest.mark.parametrize("fault", [{"exhibit": "lost"}, {"text": "{{lost.diabetes.rmse.mean}}"}, {"text": "[@lost]"}])
def test_what_does_not_exist_cannot_be_shown(tmp_path, fault):
    with pytest.raises(Unprintable, match="lost"):
        render_slides(Deck(title="T", slides=[Slide(heading="One", **fault)]), REGISTRY, tmp_path, **MATERIAL)
