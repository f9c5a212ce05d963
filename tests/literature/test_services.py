import asyncio
import json
import shutil
import threading
from dataclasses import replace
from datetime import timedelta

import pytest

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.steps import read_steps
from arc_jupyter.literature.search import search
from arc_jupyter.literature.services import arxiv, crossref, openalex, semanticscholar
from arc_jupyter.literature.web import CouldNotCheck, open_web
from arc_jupyter.schema.base import now
from arc_jupyter.settings import load_settings


@pytest.fixture
def find(journal):
    return lambda *queries, using=journal: asyncio.run(search(using, load_settings(), queries))


@pytest.fixture
def replay(shared_data, services, journal):
    """What a client makes of a real service's recorded reply."""

    def answer(lookup, file, status=200):
        services.canned[lookup.service.slug] = (status, (shared_data / "scholarly" / file).read_bytes())

        async def ask():
            async with open_web(journal, load_settings(), 60) as web:
                return await web.papers(lookup)

        return asyncio.run(ask())

    return answer


def test_arxiv_feeds_are_read(replay):
    [paper] = replay(arxiv.by_id("1605.08386"), "arxiv/single.xml")
    assert (paper.title, paper.year, paper.arxiv_id) == ("Heat-bath random walks with Markov bases", 2016, "1605.08386")
    assert paper.authors == ["Stanley, Caprice", "Windisch, Tobias"]
    assert paper.pdf_url == "https://arxiv.org/pdf/1605.08386v1"
    assert "/" in replay(arxiv.by_id("old"), "arxiv/single_old_style_id.xml")[0].arxiv_id
    hits = replay(arxiv.search("a b", 9), "arxiv/search_page1.xml")
    assert hits and all(hit.abstract and hit.arxiv_id for hit in hits)


def test_crossref_tells_a_retraction_from_a_correction(replay):
    [retracted] = replay(crossref.by_doi("10.1/a"), "crossref/work_retracted.json")
    [corrected] = replay(crossref.by_doi("10.1/b"), "crossref/work_with_correction.json")
    assert (retracted.retracted, corrected.retracted) == (True, False)
    assert retracted.title.startswith("Ileal-lymphoid")
    assert (retracted.authors[0], retracted.year, retracted.venue) == ("Wakefield, AJ", 1998, "The Lancet")
    assert "<jats" not in corrected.abstract


def test_openalex_works_are_read_and_its_notice_is_not(replay, journal):
    [paper] = replay(openalex.by_doi("10.1/a"), "openalex/work.json")
    assert (paper.title, paper.doi, paper.pages) == ("Vector Quotient Filters", "10.1145/3448016.3452841", "1386-1399")
    assert "Management of Data" in paper.venue and len(paper.abstract.split()) > 50
    assert replay(openalex.by_doi("10.1/b"), "openalex/work_null_title.json")[0].title == ""
    retracted = replay(openalex.search("a", 5), "openalex/filter_retracted_keyless.json")
    assert {hit.retracted for hit in retracted} == {True}
    assert {"notice" in step.model_dump_json() for step in read_steps(journal.folder)} == {False}
    hits = replay(openalex.search("b", 5), "openalex/batch.json")
    assert hits and all(hit.title and hit.authors for hit in hits)


def test_semantic_scholar_papers_are_read(replay):
    [paper] = replay(semanticscholar.by_title("Attention"), "semanticscholar/search_match.json")
    assert (paper.authors[0], paper.arxiv_id, paper.doi, paper.pdf_url) == ("Vaswani, Ashish", "1706.03762", "", "")
    assert len(replay(semanticscholar.search("a", 5), "semanticscholar/search.json")) > 1


@pytest.mark.parametrize(
    ("lookup", "file", "status"),
    [
        (arxiv.by_id("0000.0000"), "arxiv/not_found_empty.xml", 200),
        (crossref.by_doi("10.1/a"), "crossref/not_found_arxiv_doi.txt", 404),
        (openalex.by_doi("10.1/a"), "openalex/not_found.html", 404),
        (semanticscholar.by_title("a"), "semanticscholar/not_found_match.json", 404),
        (semanticscholar.search("a", 5), "semanticscholar/search_empty.json", 200),
    ],
)
def test_a_miss_is_absent(replay, lookup, file, status):
    assert replay(lookup, file, status) == []


@pytest.mark.parametrize(
    ("lookup", "file", "status"),
    [
        (arxiv.by_id("abc"), "arxiv/error_400.xml", 400),
        (arxiv.by_id("abc"), "arxiv/error_400.xml", 200),
        (crossref.by_doi("10.1/a"), "crossref/error_400.json", 400),
        (openalex.search("a", 5), "openalex/error_401.json", 401),
        (openalex.search("a", 5), "openalex/not_found.html", 404),
        (openalex.search("a", 5), "openalex/not_found.html", 200),
        (semanticscholar.search("a", 5), "semanticscholar/error_429.json", 429),
    ],
)
def test_a_refusal_or_a_strange_reply_is_never_taken_for_absence(replay, journal, lookup, file, status):
    with pytest.raises(CouldNotCheck):
        replay(lookup, file, status)
    assert not list(read_steps(journal.folder))


def test_hits_of_all_services_are_merged_under_readable_keys(services, find):
    [paper] = find("random forests")
    assert (paper.key, paper.sources) == ("breiman2001random", ["OpenAlex", "Semantic Scholar"])


def test_operators_in_a_query_stay_words(services, find):
    find('forests, "trees" | NOT why?*')
    assert services.requests_to("openalex")[0].params["search"] == "forests trees not why"


def test_a_throttled_service_is_given_up_on_noted_and_asked_again_on_resume(services, find, journal):
    services.canned["semanticscholar"] = (429, {"code": "429"})
    assert len(find("random forests", "nearest neighbor")) == 2
    assert len(services.requests_to("semanticscholar")) == 3
    assert journal.notes == [
        "Semantic Scholar is limiting requests (HTTP 429; a free key in SEMANTIC_SCHOLAR_API_KEY raises the limit), "
        "so 2 of its 2 searches are missing."
    ]
    services.canned.clear()
    services.asked.clear()
    find("random forests", "nearest neighbor")
    assert [request.service for request in services.asked] == ["semanticscholar"] * 2


def test_a_wait_of_hours_is_not_waited_for(services, find):
    services.canned["openalex"] = (429, "", {"Retry-After": 7200})
    assert find("random forests")[0].sources == ["Semantic Scholar"]
    assert len(services.requests_to("openalex")) == 1


def test_the_wait_that_openalex_asks_for_is_kept_even_past_the_deadline(services, journal):
    replies = [(429, {"error": "Rate limit exceeded", "retryAfter": 2})]
    services.canned["openalex"] = lambda _: replies.pop() if replies else None

    async def ask():
        async with open_web(journal, load_settings(), 1.9) as web:
            return await web.papers(openalex.search("random forests", 5))

    assert asyncio.run(ask())[0].sources == ["OpenAlex"]
    assert len(services.requests_to("openalex")) == 2


def test_a_service_that_always_asks_for_a_short_wait_is_given_up_on(services, find, journal):
    services.canned["openalex"] = (429, {"retryAfter": 0.01})
    assert find("random forests")[0].sources == ["Semantic Scholar"]
    assert "OPENALEX_API_KEY" in journal.notes[0]


def test_a_silent_service_ends_at_the_deadline(services, journal):
    released = threading.Event()
    services.canned["arxiv"] = lambda _: released.wait() and None

    async def ask():
        async with open_web(journal, load_settings(), 0.2) as web:
            await web.papers(arxiv.by_id("1605.08386"))

    with pytest.raises(CouldNotCheck, match="arXiv did not answer within"):
        asyncio.run(ask())
    released.set()


def test_a_request_waits_for_its_turn_at_the_host(services, journal, find, monkeypatch):
    find("random forests")
    services.asked.clear()
    monkeypatch.setenv("ARC_ARXIV_INTERVAL", "3600")

    async def ask():
        async with open_web(journal, load_settings(), 0.3) as web:
            await web.papers(arxiv.by_id("1605.08386"))

    with pytest.raises(CouldNotCheck):
        asyncio.run(ask())
    assert not services.asked


def test_another_study_is_served_from_the_cache_for_thirty_days(services, find, journal, monkeypatch):
    first = find("random forests")
    for days, requests in ((29, 1), (31, 2)):
        shutil.rmtree(journal.folder)
        monkeypatch.setattr("arc_jupyter.literature.web.now", lambda days=days: now() + timedelta(days=days))
        assert find("random forests") == first
        assert len(services.requests_to("openalex")) == requests


def test_offline_asks_nothing_but_replays_a_recording(services, find, journal, tmp_path, monkeypatch):
    found = find("random forests")
    recorded = {step.name: step.result for step in read_steps(journal.folder) if step.kind == "literature"}
    services.asked.clear()
    monkeypatch.setenv("ARC_OFFLINE", "1")

    class Recording:
        def lookup(self, name, kind, evidence, prompt):
            return recorded.get(name)

    assert find("nearest neighbor") == []
    assert find("random forests", using=replace(journal, folder=tmp_path / "replay", replay=Recording())) == found
    assert not services.asked


def test_keys_are_sent_but_never_stored(services, find, journal, arc_home, monkeypatch):
    monkeypatch.setenv("OPENALEX_API_KEY", "secret-one")
    monkeypatch.setenv("SEMANTIC_SCHOLAR_API_KEY", "secret-two")
    find("random forests")
    assert services.requests_to("openalex")[0].headers["Authorization"] == "Bearer secret-one"
    assert services.requests_to("semanticscholar")[0].headers["x-api-key"] == "secret-two"
    assert "secret" not in str(services.requests_to("arxiv")[0].headers)
    stored = [file.read_text() for folder in (journal.folder, arc_home) for file in folder.rglob("*.json")]
    assert len(stored) == 6 and "secret" not in "".join(stored)


@pytest.mark.parametrize("variable", ["ARC_ARXIV_URL", "ARC_ARXIV_INTERVAL"])
def test_a_bad_service_setting_is_named(services, find, monkeypatch, variable):
    monkeypatch.setenv(variable, "soon")
    with pytest.raises(BadInput, match=variable):
        find("random forests")


@pytest.mark.parametrize(
    ("query", "sent"),
    [
        (
            "Simpson’s paradox in non-invasive trials",
            "all:simpson AND all:paradox AND all:non AND all:invasive AND all:trials",
        ),
        ("IT", "all:it"),
    ],
)
def test_arxiv_is_asked_for_whole_words_and_never_for_nothing(query, sent):
    assert arxiv.search(query, 5).params["search_query"] == sent


def test_semantic_scholar_gets_no_hyphen_and_no_limit_above_its_own():
    params = semanticscholar.search("cross-validation", 500).params
    assert (params["query"], params["limit"]) == ("cross validation", 100)


@pytest.mark.parametrize(
    ("work", "is_retracted"),
    [
        ({"updated-by": [{"type": "withdrawal"}]}, True),
        ({"updated-by": [{"type": "removal"}]}, True),
        ({"title": ["WITHDRAWN: Forests"]}, True),
        ({"updated-by": [{"type": "erratum"}], "title": ["Forests"]}, False),
    ],
)
def test_a_withdrawn_work_counts_as_retracted(work, is_retracted):
    [paper] = crossref.by_doi("10.1/a").parse(json.dumps({"message": work}).encode())
    assert paper.retracted is is_retracted
