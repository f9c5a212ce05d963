"""The evidence-to-claim cascade on any paper."""

from contextlib import aclosing
from pathlib import Path
from typing import Any

from arc_jupyter.assurance.cascade import run_cascade
from arc_jupyter.assurance.claim_check import check_document
from arc_jupyter.assurance.ledger import claims_of_text
from arc_jupyter.assurance.paper_audit import audit_numbers, paper_hashes
from arc_jupyter.assurance.records import BLOCKING, Audit, Blocked, readiness_report
from arc_jupyter.assurance.submission import Code, Submission
from arc_jupyter.evidence.readers.results.importing import results_of
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.experiment.user_code import users_code
from arc_jupyter.journal.bridge import run_sync
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.generated import write_generated
from arc_jupyter.journal.steps import Journal
from arc_jupyter.models.asker import Asker
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.provider import Provider
from arc_jupyter.paper.reading.blocks import ParsedPaper
from arc_jupyter.paper.reading.files import read_document
from arc_jupyter.schema.calls import Usage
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
    audits = run_sync(_run(folder, chosen, submission, document, model))
    blocking = [record.name for record in audits.records if record.state in BLOCKING]
    standing = f"Not cleared by these audits: {', '.join(blocking)}." if blocking else "No audit blocks the paper."
    report = readiness_report(path.name, standing, audits)
    for name, text in {"audits.json": f"{audits.model_dump_json(indent=1)}\n", "readiness.md": report}.items():
        write_generated(folder, folder / name, text.encode(), print)
    return audits


async def _run(
    folder: Path, settings: Settings, submission: Submission, document: ParsedPaper, model: Provider | None
) -> Audits:
    """Replies are journaled by what was asked, so the same audit is paid for once."""
    asked = digest(submission.hashes("paper", "results", "code"), settings.reviewer or settings.executor)
    journal = Journal(folder / "journal" / asked[:16], f"cascade/{asked[:16]}")
    async with aclosing(ModelPool(settings, Usage(), model)) as pool:
        asker = Asker(journal, pool, SkillLibrary.of(Path.cwd(), settings.home)) if pool.configured else None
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
