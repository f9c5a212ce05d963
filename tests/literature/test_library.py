import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_jupyter.errors import BadInput
from arc_jupyter.literature.bibliographies import parse_bibtex
from arc_jupyter.literature.library import papers_from_bibtex, read_entries, read_library, with_library_keys
from arc_jupyter.literature.merge import deduplicate, with_keys
from arc_jupyter.literature.names import read_authors
from arc_jupyter.paper.markup import citations
from arc_jupyter.schema.literature import Paper

FORESTS = "@article{rf, title = {Random Forests}, author = {Leo Breiman}, year = 2001}\n"


def test_every_entry_of_real_exports_is_read_and_can_be_cited(shared_data):
    sources = json.loads((shared_data / "bibtex" / "SOURCES.json").read_text())
    assert sources
    for source in sources:
        file, notes = shared_data / "bibtex" / source["file"], []
        entries = read_entries(file, notes.append)
        assert (len(entries), notes) == (source["entry_count"], [])
        assert not [paper.title for paper in entries if set(paper.title) & set("\\{}\n")]
        keys = [paper.key for paper in read_library([file])]
        assert citations(" ".join(f"[@{key}]" for key in keys)) == keys


@pytest.mark.parametrize("broken", ["@article{bad, title = {Never closed,\n", "@article{bad, year = 2001}\n"])
def test_a_broken_entry_is_reported_and_the_rest_are_kept(broken):
    notes = []
    papers = parse_bibtex(FORESTS + broken + "@book{last, title = {The Last}}", "my.bib", notes.append)
    assert [paper.key for paper in papers] == ["rf", "last"]
    assert len(notes) == 1 and "my.bib, line 2" in notes[0] and "bad" in notes[0]


def test_repeated_keys_and_fields_lose_no_paper(tmp_path):
    (tmp_path / "a.bib").write_text(FORESTS + '@article{rf, title = "Bagging", author = {Leo Breiman and A. Cutler}}')
    (tmp_path / "b.bib").write_text("@article{svm, title = {Support-vector networks}, url = {a}, url = {b}}")
    papers = read_library([tmp_path])
    assert [(p.key, p.title) for p in papers] == [
        ("rf", "Random Forests"),
        ("rf-2", "Bagging"),
        ("svm", "Support-vector networks"),
    ]
    assert papers[1].authors == ["Breiman, Leo", "Cutler, A."]


def test_fields_are_read_as_people_write_them():
    text = r"""@STRING{jmlr = "J. Mach. Learn. Res."}
    @ARTICLE{a, TITLE = {{Top} 5% of Q&A &amp; $k$-NN}, AUTHOR = {Dem{\v{s}}ar, Janez}, DATE = {2006-01-05},
      JOURNALTITLE = jmlr, DOI = {https://doi.org/10.1000/A\_b}, EPRINT = {2212.12343v2}, PAGES = {1 -- 30}}"""
    [paper] = papers_from_bibtex(text)
    assert (paper.title, paper.authors, paper.year) == ("Top 5% of Q&A & k-NN", ["Demšar, Janez"], 2006)
    assert (paper.venue, paper.pages) == ("J. Mach. Learn. Res.", "1-30")
    assert (paper.doi, paper.arxiv_id) == ("10.1000/a_b", "2212.12343")


@pytest.mark.parametrize(
    ("field", "names"),
    [
        ("Laurens van der Maaten and Hinton, G.", ["van der Maaten, Laurens", "Hinton, G."]),
        ("Leo Breiman et al.", ["Breiman, Leo", "others"]),
        ("{Food and Drug Administration}", ["Food and Drug Administration"]),
        ("Leo Breiman, Adele Cutler, and Peter Hall", ["Breiman, Leo", "Cutler, Adele", "Hall, Peter"]),
        ("Leo Breiman, Adele Cutler, Peter Hall", ["Breiman, Leo", "Cutler, Adele", "Hall, Peter"]),
        ("Breiman, L., Cutler, A.", ["Breiman, L.", "Cutler, A."]),
        ("Cover TM and Hart PE", ["Cover, TM", "Hart, PE"]),
        ("Leo BREIMAN", ["BREIMAN, Leo"]),
    ],
)
def test_author_lists_are_understood(field, names):
    assert read_authors(field) == names


def test_a_byte_order_mark_and_windows_line_ends_change_nothing(tmp_path, library_file):
    saved = tmp_path / "LIBRARY.BIB"
    saved.write_text(library_file.read_text(), encoding="utf-8-sig", newline="\r\n")
    assert read_library([saved]) == read_library([library_file])


def test_a_library_that_cannot_be_read_names_the_cause(tmp_path):
    with pytest.raises(BadInput, match="does not exist"):
        read_library([tmp_path / "missing.bib"])
    with pytest.raises(BadInput, match=r"no \.bib, .* or \.pdf"):
        read_library([tmp_path])
    (tmp_path / "old.bib").write_text(FORESTS.replace("Leo", "Léo"), encoding="latin-1")
    with pytest.raises(BadInput, match="not UTF-8"):
        read_library([tmp_path])
    with pytest.raises(BadInput, match="no BibTeX entry"):
        papers_from_bibtex("Breiman, Random Forests, 2001")


def test_pdfs_join_their_entries_or_stand_alone(tmp_path, make_pdf):
    attached = "@article{svm, title = {Support-vector networks}, file = {Full Text:files/x.pdf:application/pdf}}"
    (tmp_path / "files").mkdir()
    (tmp_path / "library.bib").write_text(FORESTS + attached)
    (tmp_path / "files" / "x.pdf").write_bytes(make_pdf("A cover sheet"))
    (tmp_path / "download.pdf").write_bytes(make_pdf("RANDOM FORESTS\nLeo Breiman"))
    (tmp_path / "other.pdf").write_bytes(make_pdf("Notes on Scaling\nWe use random forests."))
    (tmp_path / "torn.pdf").write_bytes(b"%PDF-1.7 cut off")
    notes = []
    papers = read_library([tmp_path], notes.append)
    assert {paper.title: paper.file.rpartition("/")[2] for paper in papers} == {
        "Random Forests": "download.pdf",
        "Support-vector networks": "x.pdf",
        "Notes on Scaling": "other.pdf",
    }
    assert notes == ["torn.pdf was left out: the PDF is missing, damaged or locked."]


def test_versions_of_a_paper_become_one_record_with_the_published_venue():
    preprint = Paper(key="", title="An early title", arxiv_id="2212.12343", venue="arXiv", abstract="Text.", year=2022)
    journal = Paper(key="", title="Scaling matters", doi="10.1/a", venue="Appl. Soft Comput.", year=2023)
    bridge = Paper(key="", title="Scaling Matters.", doi="10.1/a", arxiv_id="2212.12343")
    [paper] = deduplicate([preprint, journal, bridge])
    assert (paper.title, paper.venue, paper.year, paper.abstract) == (journal.title, journal.venue, 2023, "Text.")


def test_namesakes_by_other_authors_stay_apart():
    namesakes = [Paper(key="", title="Deep learning", authors=[name]) for name in ("LeCun, Y.", "Goodfellow, I.")]
    assert [paper.key for paper in with_keys(deduplicate(namesakes))] == ["lecundeep", "goodfellowdeep"]


FRAGMENTS = st.lists(st.sampled_from([*'{}",=@%$\\ \n~#;é中', "and", "\\frac", "\\href", "\\v", "A b", "@a{k,"]))


@given(FRAGMENTS, FRAGMENTS)
def test_no_text_crashes_the_reader_and_keys_stay_unique(title, author):
    text = f"@article{{k, title = {{{''.join(title)}}}, author = {{{''.join(author)}}}}}\n" * 2
    keys = [paper.key for paper in with_keys(parse_bibtex(text, "x.bib", lambda _: None))]
    assert len(set(keys)) == len(keys)


def test_what_zotero_and_biblatex_write_is_read():
    text = r"""@misc{z, title = {{\textless}i{\textgreater}p{\textless}/i{\textgreater} {\textless} 1 in \texttt{lme4}},
      author = {family=Gogh, given=V., prefix=van, useprefix=true}, url = {http://a.org http://b.org}}
    @misc{, title = {No key}, year = 2001}"""
    paper, _ = papers_from_bibtex(text)
    assert (paper.title, paper.authors, paper.url) == ("p < 1 in lme4", ["van Gogh, V."], "http://a.org")
    assert (paper.venue, paper.year) == ("", None)


def test_pubmeds_export_is_read(tmp_path):
    entry = "PMID- {}\nDP  - 2020 Feb\nTI  - Sleep and\n      {}\nLID - S1 [pii]\nLID - 10.1000/{} [doi]\n"
    entry += "FAU - Li, Wei\nAU  - Li W\n\n"
    (tmp_path / "pubmed.nbib").write_text(entry.format(1, "recall", "a") + entry.format(2, "mood", "b"))
    assert [(paper.title, paper.authors, paper.year, paper.doi) for paper in read_library([tmp_path])] == [
        ("Sleep and recall", ["Li, Wei"], 2020, "10.1000/a"),
        ("Sleep and mood", ["Li, Wei"], 2020, "10.1000/b"),
    ]


def test_pdfs_under_one_banner_stay_apart_and_mendeleys_is_found(tmp_path, make_pdf):
    for name in ("naps", "sleep", "own_1"):
        (tmp_path / f"{name}.pdf").write_bytes(make_pdf(f"Contents lists available at a publisher\nOn {name}"))
    path = f"{str(tmp_path)[1:]}/own_1.pdf".replace("_", r"{\_}")
    (tmp_path / "a.bib").write_text(f"@misc{{m, title = {{Mine}}, file = {{:{path}:pdf}}}}")
    assert [paper.title for paper in read_library([tmp_path])] == ["Mine", "naps", "sleep"]


def test_a_draft_may_cite_any_edition_alias_duplicate_or_key_of_its_bibliography(tmp_path):
    file = tmp_path / "a.bib"
    file.write_text(
        "@misc{r19, title={R}, year=2019, ids={old}} @misc{r23, title={R}, year=2023} @misc{twin, title={R}, year=2023}"
        "@misc{2019A&A..1L, title={Stars}, author={Lind, K.}, year=2019}"
    )
    text = with_library_keys("[@old; @r23; @twin] and @{2019A&A..1L}, `@old`", [file], read_library([file]))
    assert citations(text) == ["r19", "r23", "lind2019stars"]
    assert text.endswith("`@old`")
