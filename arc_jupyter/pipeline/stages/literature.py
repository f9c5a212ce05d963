"""Stages 3 to 6: from questions to a card for each paper worth reading."""

from statistics import fmean

from arc_jupyter.errors import BadInput, DeadEnd, Unacceptable
from arc_jupyter.literature.appraisal import RELEVANT, SCORED_PER_PLACE, most_promising, read_cards, score_papers
from arc_jupyter.literature.bibliographies import LIBRARY
from arc_jupyter.literature.fulltext import read_sources
from arc_jupyter.literature.library import read_library
from arc_jupyter.literature.merge import with_keys
from arc_jupyter.literature.search import search
from arc_jupyter.literature.text import title_key, words
from arc_jupyter.pipeline.contract import StageContext, as_edited, stage
from arc_jupyter.schema.discovery import QuestionTree
from arc_jupyter.schema.literature import Candidates, Cards, Screened, SearchStrategy, Shortlist

_ADD_A_LIBRARY = "add your own papers with --library FILE.bib (library= in Python; PDFs and folders work too)"
_CHARACTERS_READ = {"lite": 10_000, "balanced": 20_000, "max": 40_000, "beast": 60_000}
"""Of each full text."""


async def _write_queries(ctx: StageContext, **material: object) -> SearchStrategy:
    most = ctx.settings.preset.queries

    def check(strategy: SearchStrategy) -> None:
        texts = {frozenset(words(query.text)) for query in strategy.queries} - {frozenset()}
        if len(texts) < len(strategy.queries) or len({query.approach.lower() for query in strategy.queries}) < 2:
            raise Unacceptable("The queries must differ in their words, and take at least two approaches.")
        if len(strategy.queries) > most:
            raise Unacceptable(f"Give at most {most} queries.")

    material = {"topic": ctx.topic, **material, "query_count": most}
    return await ctx.asker.ask("queries", "search-strategy", material, returns=SearchStrategy, check=check)


@stage("search_strategy", "Search strategy", accept_edit=as_edited)
async def search_strategy(ctx: StageContext, tree: QuestionTree) -> SearchStrategy:
    """Turn the questions into keyword queries."""
    return await _write_queries(ctx, questions=[item.question for item in tree.questions])


@stage("literature_collect", "Literature search")
async def literature_collect(ctx: StageContext, strategy: SearchStrategy) -> Candidates:
    """Gather the library and what the services find. Guidance adds new queries to those already made."""
    library = read_library(ctx.settings.library, ctx.note)
    queries = [query.text for query in strategy.queries]
    if ctx.guidance:
        tried = ctx.previous.queries if isinstance(ctx.previous, Candidates) else queries
        fresh = await _write_queries(ctx, earlier_queries=tried)
        queries = list(dict.fromkeys([*(query.text for query in fresh.queries), *queries]))
    papers = await search(ctx.journal, ctx.settings, queries, library=library)
    if not papers:
        cause = " ".join(ctx.journal.notes) or "Every service answered, and none had a match."
        raise DeadEnd(
            f"No papers were found. {cause} The queries: {'; '.join(queries)}.",
            f"Resume when a service can be asked, edit the queries of search_strategy, or {_ADD_A_LIBRARY}.",
        )
    if all(paper.sources == [LIBRARY] for paper in papers):
        ctx.note(f"No service contributed a paper, so the study rests on the {len(papers)} in your library.")
    return Candidates(papers=papers, queries=queries)


def _accept_shortlist(
    _ctx: StageContext, edited: Shortlist, current: Shortlist, candidates: Candidates, **_inputs: object
) -> Shortlist:
    """A person may keep, drop and add papers. One that is new gets a free key and counts as their own."""
    known = {title_key(paper.title): paper for paper in candidates.papers}
    known |= {title_key(item.paper.title): item.paper for item in [*current.kept, *current.dropped]}
    taken = {paper.key for paper in known.values()}
    kept: dict[str, Screened] = {}
    for item in edited.kept:
        if not (title := title_key(item.paper.title)):
            raise BadInput(f"The paper {item.paper.key!r} has no title.", "Give it one, or leave it out.")
        if title in known:
            identity = known[title].model_dump(include={"key", "sources", "retracted"})
            paper = known[title].model_copy(update={name: value for name, value in item.paper if value} | identity)
        else:
            [paper] = with_keys([item.paper.model_copy(update={"sources": [LIBRARY]})], taken)
            taken.add(paper.key)
        kept.setdefault(paper.key if title in known else title, item.model_copy(update={"paper": paper}))
    dropped = [item for item in [*current.kept, *current.dropped] if item.paper.key not in kept]
    return Shortlist(kept=list(kept.values()), dropped=dropped)


@stage("literature_screen", "Literature screening", accept_edit=_accept_shortlist)
async def literature_screen(ctx: StageContext, tree: QuestionTree, candidates: Candidates) -> Shortlist:
    """Keep the best relevant papers, however few they are."""
    places = ctx.settings.preset.papers
    questions = [item.question for item in tree.questions]
    standing = [paper for paper in candidates.papers if not paper.retracted]
    promising = most_promising(standing, " ".join([ctx.topic, *candidates.queries]), SCORED_PER_PLACE * places)
    if len(promising) < len(standing):
        ctx.note(f"Of {len(standing)} candidates, the {len(promising)} nearest to the topic's words were scored.")
    scored = await score_papers(ctx.asker, ctx.topic, questions, promising)
    kept = [item for item in scored if item.relevance >= RELEVANT][:places]
    if not kept:
        raise DeadEnd(
            f"None of the {len(candidates.papers)} papers found is both relevant to the topic and unretracted.",
            f"Edit the queries of search_strategy, or {_ADD_A_LIBRARY}.",
        )
    if len(kept) < places:
        ctx.note(f"The shortlist aims for {places} papers and holds {len(kept)}: no other candidate is relevant.")
    ctx.signals["quality"] = fmean(item.relevance for item in kept) * min(1, 2 * len(kept) / places)
    retracted = [
        Screened(paper=paper, relevance=0, quality=0, reason="It has been retracted.")
        for paper in candidates.papers
        if paper.retracted
    ]
    return Shortlist(kept=kept, dropped=[item for item in scored if item not in kept] + retracted)


@stage("knowledge_extract", "Knowledge cards")
async def knowledge_extract(ctx: StageContext, shortlist: Shortlist) -> Cards:
    """Read each paper, in full where its text can be had."""
    sources = await read_sources(ctx.journal, ctx.settings, [item.paper for item in shortlist.kept])
    characters = _CHARACTERS_READ[ctx.settings.effort]
    if long := [source.paper.key for source in sources if sum(map(len, source.pages)) > characters]:
        ctx.note(f"Of these long papers, the opening and the passages nearest the topic were read: {', '.join(long)}.")
    cards = await read_cards(ctx.asker, ctx.topic, sources, characters)
    if bare := [card.paper.key for card in cards if card.basis == "title only"]:
        ctx.note(f"No abstract, note or PDF was found for {', '.join(bare)}, so their cards hold only the title.")
    ctx.signals["quality"] = 1 - len(bare) / len(cards)
    return Cards(cards=cards)
