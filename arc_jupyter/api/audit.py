"""Checks any paper's claims against its results and against each other."""

import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from arc_jupyter.assurance.claims.catalogue import SETTINGS, catalogue, settings_table
from arc_jupyter.assurance.claims.passages import BOLD_MARK, Passage, passages_of
from arc_jupyter.assurance.claims.reader import SKILL, Reader
from arc_jupyter.assurance.claims.verdicts import Judge, Judged, judged, unread, unread_numbers
from arc_jupyter.assurance.unaided.consistency import Remark, contradictions, references
from arc_jupyter.assurance.unaided.tables import joined_tables, table_claims
from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.cells import ResultsSource, tables_as_saved
from arc_jupyter.evidence.readers.results.importing import import_results
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import digest, read_text
from arc_jupyter.journal.steps import Journal, usage_of
from arc_jupyter.journal.waits import run_sync
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.provider import Provider
from arc_jupyter.paper.reading.files import read_paper
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Usage
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.writing import Finding
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.skills.loader import SkillLibrary


class Stretch(Record):
    text: str
    findings: list[int] = []
    """Places in the report's findings."""
    is_read: bool = True


class MarkedBlock(Record):
    kind: Literal["heading", "paragraph", "table"]
    rows: list[list[list[Stretch]]]
    """Rows of cells. A heading or a paragraph has a row of one cell for each sentence."""


class AuditReport(Record):
    paper: str
    findings: list[Finding]
    sources: dict[str, list[str]]
    """The lines of each source, by `Finding.file`: "" for the paper, else an included file, a cell or a page."""
    marked: list[MarkedBlock] = Field(default=[], exclude=True, repr=False)
    """The paper's text with the places of the findings, for the notebook's view."""
    notes: list[str] = []
    unread: int = 0
    """Sentences and table rows that nothing held against the results."""
    usage: Usage = Usage()
    """What the reading cost when it was made."""

    def with_verdict(self, verdict: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == verdict]

    @property
    def passed(self) -> bool:
        return not self.with_verdict("unsupported")


def audit(
    paper: str | Path,
    results: ResultsSource | Sequence[ResultsSource] | None = None,
    config: str | Path | Mapping[str, Any] | None = None,
    *,
    model: Provider | None = None,
    **settings: Any,
) -> AuditReport:
    """Check a .md, .tex, .ipynb, .pdf or .docx paper against itself, and against any tables of results.

    The reviewer model is sent the paper and the names in the results. Code runs its queries and judges.
    With no model, code checks the tables that it can name, and the prose stays unread.
    """
    chosen = load_settings(**settings)
    path = Path(paper).expanduser()
    document = read_paper(path)
    passages = passages_of(document)
    sources = [results] if isinstance(results, str | Path | pd.DataFrame) else list(results or ())
    tables = tables_as_saved(sources, [SETTINGS])
    given = _read_config(Path(config).expanduser()) if isinstance(config, str | Path) else config or {}
    if given:
        tables[SETTINGS] = settings_table(given)
    claims: list[Judged | Remark] = [*contradictions(passages)]
    readings: list[Reading] = []
    notes: list[str] = []
    usage = Usage()
    has_reader = bool(tables and (model or chosen.reviewer or chosen.executor))
    if not has_reader:
        tables |= joined_tables(tables)
    with Judge(tables) as judge:
        if has_reader:
            readings, notes, usage = run_sync(_read(passages, judge, chosen, model))
            read = [*judged(passages, readings, judge), *unread_numbers(passages, readings)]
            claims += [claim for claim in read if claim.is_claim]
        elif tables:
            directions = dict.fromkeys(chosen.minimize, "minimize") | dict.fromkeys(chosen.maximize, "maximize")
            claims += table_claims(document, passages, judge, directions)
    left = unread(passages, readings)
    if not has_reader:
        checked = {claim.passage.block for claim in claims if isinstance(claim, Judged)}
        left = [passage for passage in left if passage.block not in checked and not passage.is_heading]
        notes += _unread_note(left, passages, bool(tables))
    if sources:
        claims += references(passages, _printer(sources[0], given, chosen))
    claims.sort(key=lambda claim: claim.passage.printed.origins[claim.span.start])
    return AuditReport(
        paper=str(path),
        findings=[claim.finding(document) for claim in claims],
        sources={source.name: source.text.removesuffix("\n").split("\n") for source in document.sources},
        marked=_marked_up(passages, [(claim.passage, claim.span) for claim in claims], {each.number for each in left}),
        notes=[*document.notes, *notes],
        unread=len(left),
        usage=usage,
    )


def _unread_note(left: list[Passage], paper: list[Passage], has_results: bool) -> list[str]:
    if not left:
        return []
    total = sum(not passage.is_heading for passage in paper)
    numbers = sum(len(passage.to_account_for) for passage in left)
    model = "name a model with --reviewer PROVIDER:MODEL or ARC_EXECUTOR"
    return [
        f"Not read: {len(left)} of {total} sentences and table rows, with {numbers} of the paper's numbers. "
        "They were only searched for statistics that contradict each other and for placeholders. "
        f"To have them read, {model if has_results else f'give --results FILE and {model}'}."
    ]


def _printer(source: ResultsSource, config: Mapping[str, Any], settings: Settings) -> Callable[[str], str]:
    """Keys need conditions and metrics, which are looked for only if the paper has a key."""

    @cache
    def registry() -> Registry:
        return Registry(
            import_results(
                source if isinstance(source, pd.DataFrame) else Path(source).expanduser(),
                columns=settings.columns,
                minimize=settings.minimize,
                maximize=settings.maximize,
                config=config,
            )
        )

    return lambda key: registry().format(key)


def _read_config(path: Path) -> Mapping[str, Any]:
    try:
        config = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not JSON: {error}.", 'Write the settings as {"epochs": 35}.') from None
    if not isinstance(config, dict):
        raise BadInput(f"{path} holds no named settings.", 'Write them as {"epochs": 35}.')
    return config


async def _read(
    passages: list[Passage], judge: Judge, settings: Settings, model: Provider | None
) -> tuple[list[Reading], list[str], Usage]:
    """Replies are kept, so the same audit is paid for once."""
    texts = [passage.text for passage in passages]
    names = catalogue(judge.tables, " ".join(texts))
    notes = [
        *(f"Lower is better for {metric}." for metric in settings.minimize),
        *(f"Higher is better for {metric}." for metric in settings.maximize),
        *(f"A column's role: {role}." for role in settings.columns),
    ]
    reviewer = settings.reviewer or settings.executor
    contents = [int(pd.util.hash_pandas_object(table).sum()) for table in judge.tables.values()]
    name = digest(texts, names, notes, contents, reviewer, SkillLibrary().get(SKILL).instructions)
    journal = Journal(settings.home / "audits" / name[:16], "audit")
    async with aclosing(ModelPool(settings.model_copy(update={"executor": reviewer}), Usage(), model)) as pool:
        pool.require()
        readings = await Reader(Asker(journal, pool), judge, names, notes).read(passages)
    return readings, journal.notes, usage_of(journal.folder)


def _marked_up(paper: Sequence[Passage], spans: Sequence[tuple[Passage, range]], unread: set[int]) -> list[MarkedBlock]:
    """`spans` are in the order of the findings, and `unread` holds numbers of passages."""
    marks: dict[int, dict[int, range]] = {}
    for place, (passage, span) in enumerate(spans):
        marks.setdefault(passage.number, {})[place] = span
    blocks: dict[int, list[Passage]] = {}
    for passage in paper:
        blocks.setdefault(passage.block, []).append(passage)
    return [
        MarkedBlock(
            kind="table" if block[0].cells else "heading" if block[0].is_heading else "paragraph",
            rows=[
                [
                    list(_stretches(each.text, cell, marks.get(each.number, {}), each.number not in unread))
                    for cell in each.cells or [range(len(each.text))]
                ]
                for each in block
            ],
        )
        for block in blocks.values()
    ]


def _stretches(text: str, cell: range, marks: dict[int, range], is_read: bool) -> Iterator[Stretch]:
    edges = {edge for span in marks.values() for edge in (span.start, span.stop) if edge in cell}
    cuts = sorted({cell.start, *edges, cell.stop})
    for start, stop in pairwise(cuts):
        if words := text[start:stop].replace(BOLD_MARK, ""):
            yield Stretch(text=words, findings=[at for at, span in marks.items() if start in span], is_read=is_read)
