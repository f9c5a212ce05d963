import json
from datetime import timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from typer.testing import CliRunner

from arc_jupyter.api.memory import wiki
from arc_jupyter.cli.memory import wiki_app as app
from arc_jupyter.errors import BadInput
from arc_jupyter.memory.pages import page_text, read_page
from arc_jupyter.schema.base import now
from arc_jupyter.schema.memory import WikiPage


def path_of(name):
    return wiki().path(wiki().page(name))


def test_a_users_text_properties_and_links_survive_later_studies():
    paper, idea = wiki().write("paper", "Lasso"), wiki().write("idea", "Sparsity helps", "Old words.", study="a")
    text = path_of(idea).read_text().replace("Old words.", "My words.")
    text = text.replace("version: 1", f"version: 1\ntags: [mine]\ninspired_by: [[{paper}]]")
    path_of(idea).write_text(text, encoding="utf-8-sig", newline="\r\n")
    wiki().write("idea", "Sparsity helps", "Old words.", study="a")
    wiki().write("idea", "sparsity helps.", "New words.", study="b")
    page = wiki().page(idea)
    assert (page.body, page.tags, page.links) == ("My words.\n\nNew words.", ["mine"], {"inspired_by": [paper]})


@given(title=st.text(min_size=1).filter(lambda text: text == text.strip()), reason=st.text())
def test_any_title_and_reason_survive_the_file(tmp_path_factory, title, reason):
    path = tmp_path_factory.mktemp("wiki") / "ideas" / "one.md"
    path.parent.mkdir()
    page = WikiPage(id="one", kind="idea", title=title, reason=f"{reason}\n---\n", body="---\ntext")
    path.write_text(page_text(page), encoding="utf-8")
    assert read_page(path).page == page


def test_a_models_text_stays_text_in_a_markdown_viewer():
    name = wiki().write("paper", "A/B: 测试?", "<b>bold</b> ![figure](figure.png)\n```js\nx\n```")
    html = MarkdownIt().render(wiki().page(name).body)
    assert "bold" in html
    assert not any(tag in html for tag in ("<b>", "<img", "<code"))


@pytest.mark.parametrize(
    ("edge", "target", "message"),
    [("likes", "idea", "no edge named"), ("extends", "idea", "paper to paper"), ("extends", "absent", "no page")],
)
def test_edges_that_make_no_sense_are_refused(edge, target, message):
    paper, idea = wiki().write("paper", "P"), wiki().write("idea", "I")
    with pytest.raises(BadInput, match=message):
        wiki().link(paper, edge, idea if target == "idea" else target)


def test_search_ranks_titles_first_and_reads_chinese():
    wiki().write("paper", "Boosting", "Compared with random forests.")
    wiki().write("paper", "Random forests")
    wiki().write("idea", "嵌套交叉验证的偏差更小")
    assert [page.title for page in wiki().search("FOREST")] == ["Random forests", "Boosting"]
    assert [page.kind for page in wiki().search("交叉验证")] == ["idea"]


def test_the_query_pack_is_capped_and_drops_failures_last():
    def fail(numbers):
        for n in numbers:
            wiki().write("idea", f"Failed {n} " + "x" * 90, status="negative", reason="y" * 90)

    assert wiki().query_pack("ridge") == ""
    wiki().write("paper", "Ridge regression")
    for n in range(25):
        for kind in ("paper", "gap", "claim"):
            wiki().write(kind, f"{kind} {n} " + "z" * 150, themes=[f"theme {n}"])
    fail(range(12))
    pack = wiki().query_pack("ridge " * 100)
    assert pack.count("- Failed") == 12
    assert "## Papers\n- Ridge regression" in pack
    fail(range(12, 40))
    pack = wiki().query_pack("ridge " * 100)
    assert len(pack) <= 8000
    assert "## Papers" not in pack
    assert f"({40 - pack.count('- Failed')} more are left out" in pack


def test_lint_names_each_kind_of_neglect():
    idea, experiment = wiki().write("idea", "Untested"), wiki().write("experiment", "E")
    wiki().link(experiment, "supports", idea)
    wiki().link(experiment, "invalidates", idea)
    for n in range(5):
        wiki().write("paper", f"Paper {n}")
    (wiki().folder / "claims").mkdir()
    old = (now() - timedelta(days=15)).date()
    (wiki().folder / "claims" / "old.md").write_text(f"---\ncreated: {old}\ntested_by: '[[gone]]'\n---\n")
    (wiki().folder / "claims" / "broken.md").write_text("---\n: [\n---\n")
    result = CliRunner().invoke(app, ["lint", "--json"])
    checks = {finding["check"] for finding in json.loads(result.stdout)}
    assert checks == {"damaged", "bad_edge", "orphan", "stale_claim", "conflict", "untested", "sparse", "ideate"}
    assert result.exit_code == 1


def test_the_command_line_shows_searches_and_lifts():
    def arc(*words):
        return CliRunner().invoke(app, words, catch_exceptions=False).stdout

    assert json.loads(arc("--json"))["pages"] == 0
    idea = wiki().write("idea", "Ridge wins", status="mixed", reason="Only on one data set.")
    arc("link", idea, "inspired_by", wiki().write("paper", "P"))
    for words in (["bans"], ["search", "ridge"], ["show", idea], ["pack"], ["list", "--kind", "idea"]):
        assert "Only on one data set." in arc(*words)
    assert json.loads(arc("graph"))["edges"][0]["source"] == idea
    arc("lift", idea)
    assert "banned      0" in arc()
