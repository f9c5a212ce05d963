"""The citation audit of any bibliography or paper."""

from collections import Counter
from collections.abc import Sequence
from contextlib import aclosing
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arc_jupyter.assurance.citation_audit import audit_citations
from arc_jupyter.errors import BadInput
from arc_jupyter.journal.bridge import run_sync
from arc_jupyter.journal.steps import Journal
from arc_jupyter.literature.bibliographies import Note
from arc_jupyter.literature.citing import CitingText, read_citing_paper
from arc_jupyter.literature.library import BIBLIOGRAPHY_SUFFIXES, read_entries, read_library
from arc_jupyter.literature.text import title_key
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.provider import Provider
from arc_jupyter.schema.calls import Usage
from arc_jupyter.schema.literature import CitationAudit, Paper
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.skills.loader import SkillLibrary


def audit_references(
    file: str | Path, *, bibliography: str | Path | None = None, model: Provider | None = None, **settings: Any
) -> CitationAudit:
    """Audit a BibTeX file, or the citations of a Markdown or LaTeX paper. No file is changed."""
    path, chosen = Path(file), load_settings(**settings)
    with TemporaryDirectory() as folder:
        journal = Journal(Path(folder), "citation_audit/1")
        text = None if path.suffix.lower() in BIBLIOGRAPHY_SUFFIXES else read_citing_paper(path)
        files = [path] if text is None else [Path(bibliography)] if bibliography else _bibliographies(path, text)
        papers = _with_library(_entries(files, journal.note), read_library(chosen.library, journal.note))
        if text and not text.sentences:
            journal.note(f"{path.name} holds no [@key] or \\cite{{key}}, so its whole bibliography was checked.")
            text = None
        audit = run_sync(_audit(journal, chosen, papers, text, model))
    return audit.model_copy(update={"notes": [*journal.notes, *audit.notes]})


def _bibliographies(paper: Path, text: CitingText) -> Sequence[Path]:
    beside = sorted(paper.parent.glob("*.bib"))
    if text.bibliographies or len(beside) == 1:
        return text.bibliographies or beside
    raise BadInput(
        f"{paper.name} names no BibTeX file, and {len(beside) or 'none'} lie beside it.",
        "Name it with --bibliography FILE.bib (bibliography= in Python).",
    )


def _entries(files: Sequence[Path], note: Note) -> list[Paper]:
    problems: list[str] = []
    papers = [paper for file in files for paper in read_entries(file, problems.append)]
    if not papers:
        raise BadInput(" ".join(problems), "Correct the file and try again.")
    repeated = [key for key, count in Counter(paper.key for paper in papers).items() if count > 1]
    for problem in [*problems, *(f"The key {key} names more than one entry." for key in repeated)]:
        note(problem)
    return papers


def _with_library(papers: list[Paper], library: list[Paper]) -> list[Paper]:
    pdfs = {title_key(paper.title): paper.file for paper in library}
    return [paper.model_copy(update={"file": paper.file or pdfs.get(title_key(paper.title), "")}) for paper in papers]


async def _audit(
    journal: Journal, settings: Settings, papers: list[Paper], text: CitingText | None, model: Provider | None
) -> CitationAudit:
    async with aclosing(ModelPool(settings, Usage(), model)) as pool:
        asker = Asker(journal, pool, SkillLibrary.of(Path.cwd(), settings.home)) if pool.configured else None
        return await audit_citations(journal, settings, papers, text, asker)
