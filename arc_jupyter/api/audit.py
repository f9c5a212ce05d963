"""Checks any paper's claims against its results."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from arc_jupyter.assurance.claims.catalogue import SETTINGS, catalogue, settings_table
from arc_jupyter.assurance.claims.findings import judged, unread, unread_numbers
from arc_jupyter.assurance.claims.passages import Passage, passages_of
from arc_jupyter.assurance.claims.reader import SKILL, Reader
from arc_jupyter.assurance.claims.verdicts import Judge
from arc_jupyter.assurance.documents.reading import read_document, read_text
from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.as_saved import ResultsSource, tables_as_saved
from arc_jupyter.journal.bridge import run_sync
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.steps import Journal, usage_of
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.provider import Provider
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.calls import Usage
from arc_jupyter.schema.claims import Reading
from arc_jupyter.schema.writing import Finding
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.skills.loader import SkillLibrary


class AuditReport(Record):
    paper: str
    findings: list[Finding]
    sources: dict[str, list[str]]
    """The lines of each source, by `Finding.file`: "" for the paper, else an included file or a notebook's cell."""
    notes: list[str] = []
    unread: int = 0
    """Sentences, headings and table rows that no model read."""
    usage: Usage = Usage()
    """What the reading cost when it was made."""

    def with_verdict(self, verdict: str) -> list[Finding]:
        return [finding for finding in self.findings if finding.verdict == verdict]

    @property
    def passed(self) -> bool:
        return not self.with_verdict("unsupported")


def audit(
    paper: str | Path,
    results: ResultsSource | Sequence[ResultsSource] = (),
    config: str | Path | Mapping[str, Any] | None = None,
    *,
    model: Provider | None = None,
    **settings: Any,
) -> AuditReport:
    """Check a .md, .tex or .ipynb paper against one or several tables of results.

    The reviewer model is sent the paper and the names in the results. Code runs its queries and judges.
    """
    chosen = load_settings(**settings)
    path = Path(paper).expanduser()
    document = read_document(path)
    passages = passages_of(document)
    tables = tables_as_saved([results] if isinstance(results, str | Path | pd.DataFrame) else results, [SETTINGS])
    if config:
        given = _read_config(Path(config).expanduser()) if isinstance(config, str | Path) else config
        tables[SETTINGS] = settings_table(given)
    has_reader = bool(tables and (model or chosen.reviewer or chosen.executor))
    with Judge(tables) as judge:
        readings, notes, usage = run_sync(_read(passages, judge, chosen, model)) if has_reader else ([], [], Usage())
        claims = [*judged(passages, readings, judge), *(unread_numbers(passages, readings) if has_reader else ())]
    left = len(unread(passages, readings))
    if left and not has_reader:
        remedy = (
            "Set a model with --reviewer PROVIDER:MODEL or ARC_EXECUTOR" if tables else "Give --results and a model"
        )
        notes.append(f"{left} sentences, headings and table rows were not read. {remedy} to have them read.")
    return AuditReport(
        paper=str(path),
        findings=[each.finding(document) for each in sorted(claims, key=lambda each: each.origin) if each.is_claim],
        sources={source.name: source.text.removesuffix("\n").split("\n") for source in document.sources},
        notes=notes,
        unread=left,
        usage=usage,
    )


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
    pool = ModelPool(settings.model_copy(update={"executor": reviewer}), Usage(), model)
    pool.require()
    try:
        readings = await Reader(Asker(journal, pool), judge, names, notes).read(passages)
    finally:
        await pool.aclose()
    return readings, journal.notes, usage_of(journal.folder)
