"""Checks that a study's own paper faces, for any other: the cascade, the citation audit and the PDF's inspection."""

from collections import Counter
from collections.abc import AsyncIterator, Sequence
from contextlib import aclosing, asynccontextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from arc_jupyter.assurance.cascade import run_cascade
from arc_jupyter.assurance.citation_audit import audit_citations
from arc_jupyter.assurance.claim_check import check_document
from arc_jupyter.assurance.ledger import claims_of_text
from arc_jupyter.assurance.paper_audit import audit_numbers, paper_hashes
from arc_jupyter.assurance.records import BLOCKING, Audit, Blocked, readiness_report
from arc_jupyter.assurance.submission import Code, Submission
from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.results.importing import results_of
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.experiment.user_code import users_code
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.generated import write_generated
from arc_jupyter.journal.steps import Journal
from arc_jupyter.journal.waits import run_sync
from arc_jupyter.literature.bibliographies import Note
from arc_jupyter.literature.citing import CitingText, read_citing_paper
from arc_jupyter.literature.library import BIBLIOGRAPHY_SUFFIXES, read_entries, read_library
from arc_jupyter.literature.text import title_key
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.provider import Provider
from arc_jupyter.paper import inspection
from arc_jupyter.paper.reading.blocks import ParsedPaper
from arc_jupyter.paper.reading.files import read_document
from arc_jupyter.schema.calls import Usage
from arc_jupyter.schema.literature import CitationAudit, Paper
from arc_jupyter.schema.review import Audits
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.skills.loader import SkillLibrary


def cascade(
    paper: str | Path, results: str | Path, directory: str | Path, *, model: Provider | None = None, **settings: Any
) -> Audits:
    """Audit a paper against its results, and its `code` if given. Writes `audits.json` and `readiness.md`."""
    chosen, folder, path = load_settings(**settings), Path(directory).expanduser(), Path(paper).expanduser()
    document = read_document(path)
    registry = results_of(chosen, Path(results).expanduser())
    files = users_code(chosen).files
    text = "\n\n".join(source.text for source in document.sources)
    submission = Submission.of_text(text, Registry(registry), Code(files, {file.path for file in files}))
    audits = run_sync(_cascade(folder, chosen, submission, document, model))
    blocking = [record.name for record in audits.records if record.state in BLOCKING]
    standing = f"Not cleared by these audits: {', '.join(blocking)}." if blocking else "No audit blocks the paper."
    report = readiness_report(path.name, standing, audits)
    for name, text in {"audits.json": f"{audits.model_dump_json(indent=1)}\n", "readiness.md": report}.items():
        write_generated(folder, folder / name, text.encode(), print)
    return audits


async def _cascade(
    folder: Path, settings: Settings, submission: Submission, document: ParsedPaper, model: Provider | None
) -> Audits:
    """Replies are journaled by what was asked, so the same audit is paid for once."""
    asked = digest(submission.hashes("paper", "results", "code"), settings.reviewer or settings.executor)
    journal = Journal(folder / "journal" / asked[:16], f"cascade/{asked[:16]}")
    async with _asker_if_any(journal, settings, model) as asker:
        if asker is None or submission.registry is None:
            audits = await run_cascade(asker, settings, submission, [])
            numbers = await Audit("numbers", paper_hashes(submission)).conclude(_no_reader)
        else:
            findings, _ = await check_document(asker, document, submission.registry)
            audits = await run_cascade(asker, settings, submission, claims_of_text(findings, submission.registry))
            numbers = audit_numbers(submission, findings)
    return audits.model_copy(update={"records": [numbers, *audits.records]})


async def _no_reader() -> None:
    raise Blocked("No model is set, so the paper's claims were not read.", "no_model")


def audit_references(
    file: str | Path, *, bibliography: str | Path | None = None, model: Provider | None = None, **settings: Any
) -> CitationAudit:
    """Audit a BibTeX file, or the citations of a Markdown or LaTeX paper. No file is changed."""
    path, chosen = Path(file).expanduser(), load_settings(**settings)
    with TemporaryDirectory() as folder:
        journal = Journal(Path(folder), "citation_audit/1")
        text = None if path.suffix.lower() in BIBLIOGRAPHY_SUFFIXES else read_citing_paper(path)
        files = [path] if text is None else _bibliographies(path, text, bibliography)
        papers = _with_library(_entries(files, journal.note), read_library(chosen.library, journal.note))
        if text and not text.sentences:
            journal.note(f"{path.name} holds no [@key] or \\cite{{key}}, so its whole bibliography was checked.")
            text = None
        audit = run_sync(_audit_citations(journal, chosen, papers, text, model))
    return audit.model_copy(update={"notes": [*journal.notes, *audit.notes]})


def _bibliographies(paper: Path, text: CitingText, named: str | Path | None) -> Sequence[Path]:
    if named:
        return [Path(named).expanduser()]
    beside = sorted(paper.parent.glob("*.bib"))
    if text.bibliographies or len(beside) == 1:
        return text.bibliographies or beside
    raise BadInput(
        f"{paper.name} names no BibTeX file, and {len(beside) or 'none'} lie beside it.",
        "Name it with --bibliography FILE.bib (bibliography= in Python).",
    )


def _entries(files: Sequence[Path], note: Note) -> list[Paper]:
    """A paper may name a file that TeX provides, such as a list of journals' abbreviations, beside its own."""
    present = [file for file in files if file.exists()] or files
    problems = [f"{file} does not exist, so it was not read." for file in files if file not in present]
    papers = [paper for file in present for paper in read_entries(file, problems.append)]
    if not papers:
        raise BadInput(" ".join(problems), "Correct the file and try again.")
    repeated = [key for key, count in Counter(paper.key for paper in papers).items() if count > 1]
    for problem in [*problems, *(f"The key {key} names more than one entry." for key in repeated)]:
        note(problem)
    return papers


def _with_library(papers: list[Paper], library: list[Paper]) -> list[Paper]:
    pdfs = {title_key(paper.title): paper.file for paper in library}
    return [paper.model_copy(update={"file": paper.file or pdfs.get(title_key(paper.title), "")}) for paper in papers]


async def _audit_citations(
    journal: Journal, settings: Settings, papers: list[Paper], text: CitingText | None, model: Provider | None
) -> CitationAudit:
    async with _asker_if_any(journal, settings, model) as asker:
        return await audit_citations(journal, settings, papers, text, asker)


def inspect_pdf(pdf: str | Path, **settings: Any) -> list[inspection.PdfFlaw]:
    """Flaws in page order. The settings `page_limit`, `anonymous` and `authors` say what to hold it to."""
    return inspection.inspect_pdf(Path(pdf).expanduser(), load_settings(**settings))


@asynccontextmanager
async def _asker_if_any(journal: Journal, settings: Settings, model: Provider | None) -> AsyncIterator[Asker | None]:
    async with aclosing(ModelPool(settings, Usage(), model)) as pool:
        yield Asker(journal, pool, SkillLibrary.of(Path.cwd(), settings.home)) if pool.configured else None
