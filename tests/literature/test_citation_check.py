import pytest

from arc_jupyter.literature.library import papers_from_bibtex
from arc_jupyter.literature.names import same_venue
from arc_jupyter.schema.literature import Paper
from tests.support.scholarly import SERVICES, serve_scholarly

INVENTED = Paper(key="x", title="Quantum gradient surgery for tabular llamas", kind="article", year=2021)


def test_other_spellings_of_a_real_citation_are_verified(services, check):
    cited = papers_from_bibtex("""
        @article{a, author = {J. Demsar}, title = {Statistical comparisons of classifiers over multiple datasets.},
          journal = {JMLR}, year = 2006}
        @article{b, author = {Amorim, L. et al.}, journal = {Appl. Soft Comput.}, year = 2022,
          title = {The Choice of Scaling Technique Matters for Classification Performance},
          doi = {https://doi.org/10.1016/J.ASOC.2022.109924}}""")
    assert [check(paper).status for paper in cited] == ["verified", "verified"]


@pytest.mark.parametrize(
    ("slip", "detail"),
    [
        ({"authors": ["Hart, Peter", "Cover, Thomas"]}, "The first author is Cover"),
        ({"authors": ["Cover, T.", "Thomas, J."]}, "Not among the authors on record: Thomas"),
        ({"authors": ["Cover, T."]}, "2 authors, but 1 are cited"),
        ({"authors": ["Author, Anonymous"]}, "placeholder"),
        ({"year": 1975}, "The year is 1967"),
        ({"year": 2999}, "in the future"),
        ({"venue": "IEEE Transactions on Computers"}, "It appeared in IEEE Transactions on Information Theory"),
        ({"title": "Nearest neighbor pattern recognition"}, "The title on record"),
        ({"doi": "10.1007/bf00994018"}, "names another paper, “Support-vector networks”"),
        ({"doi": "10.9999/none"}, "is not registered"),
        ({"arxiv_id": "2101.99999"}, "is not registered"),
    ],
)
def test_a_slip_is_flagged_with_the_fact_on_record(services, papers, check, slip, detail):
    verdict = check(papers["cover1967nearest"].model_copy(update=slip))
    assert verdict.status == "suspicious" and detail in verdict.detail
    assert verdict.record.title == "Nearest neighbor pattern classification"


def test_a_preprint_given_as_published_is_flagged_unless_a_service_is_silent(papers, check):
    cited = papers["amorim2023choice"].model_copy(update={"doi": ""})
    with serve_scholarly([cited.model_copy(update={"venue": "arXiv", "arxiv_id": "2212.12343"})]) as services:
        services.canned["semanticscholar"] = (429, "")
        assert "Not everything could be checked" in check(cited).detail
        services.canned.clear()
        assert "only a preprint is on record" in check(cited).detail


def test_a_retraction_that_only_crossref_knows_is_found_without_a_cited_doi(services, papers, check):
    papers["cover1967nearest"].retracted = True
    assert check(papers["cover1967nearest"].model_copy(update={"doi": "", "retracted": False})).retracted


def test_a_doi_of_another_registry_is_resolved(services, check):
    record = {"DOI": "10.5281/zenodo.1", "title": "A data set", "author": [{"literal": "Leo Breiman"}]}
    services.canned["doi"] = (200, record)
    assert check(Paper(key="d", title="A data set", doi="10.5281/zenodo.1")).status == "verified"


@pytest.mark.parametrize("silent", ["openalex", "semanticscholar"])
def test_a_work_is_hallucinated_only_once_every_service_has_answered(services, check, silent):
    services.canned[silent] = (503, "")
    assert check(INVENTED).status == "unchecked"
    services.canned.clear()
    assert check(INVENTED).status == "hallucinated"


def test_an_outage_calls_no_doi_fake(services, papers, check):
    services.canned = dict.fromkeys(SERVICES, (429, ""))
    assert check(papers["cover1967nearest"]).status == "unchecked"


def test_a_web_page_that_no_service_lists_is_not_called_fake(services, check):
    assert check(Paper(key="w", title="Our lab's handbook", kind="online")).status == "unchecked"


def test_a_book_is_not_mistaken_for_a_paper_of_the_same_title(services, check):
    assert check(Paper(key="b", title="Random Forests", authors=["Genuer, Robin"], kind="book")).status == "unchecked"


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("Proc. Natl. Acad. Sci. U.S.A.", "Proceedings of the National Academy of Sciences", True),
        ("Phys. Rev. B", "Physical Review B", True),
        ("Physical Review A", "Physical Review B", False),
        ("Am Stat", "The American Statistician", True),
        ("IEEE TPAMI", "IEEE Transactions on Pattern Analysis and Machine Intelligence", True),
        ("NeurIPS 2017", "Neural Information Processing Systems", True),
        ("5th International Conference on Learning Representations, ICLR 2017, Toulon", "ICLR", True),
        ("Proc. of ACL", "Annual Meeting of the Association for Computational Linguistics", True),
        ("Science", "Science (New York, N.Y.)", True),
        ("Nature", "Nature Physics", False),
        ("Machine Learning", "Journal of Machine Learning Research", False),
        ("Transactions on Machine Learning Research", "Journal of Machine Learning Research", False),
        ("ICML", "International Conference on Learning Representations", False),
        ("International Conference on Computer Vision", "European Conference on Computer Vision", False),
        (
            "IEEE International Conference on Computer Vision",
            "Conference on Computer Vision and Pattern Recognition",
            False,
        ),
    ],
)
def test_venues_are_matched_across_abbreviations_and_no_further(one, other, same):
    assert same_venue(one, other) is same_venue(other, one) is same
