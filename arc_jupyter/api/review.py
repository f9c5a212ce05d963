"""The review loop and the rebuttal, as calls."""

import os
import re
from collections.abc import Callable, Sequence
from email import message_from_bytes, policy
from pathlib import Path
from typing import Any, get_args

from arc_jupyter.api.starting import start_workflow, with_defaults
from arc_jupyter.assurance.reviewer import executors_of
from arc_jupyter.assurance.submission import Code, Submission
from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.results.importing import results_of
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.experiment.user_code import users_code
from arc_jupyter.journal.files import read_record, read_text
from arc_jupyter.journal.history import History
from arc_jupyter.models.provider import Provider
from arc_jupyter.paper.pandoc import word_as_markdown
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.paper.reading.files import read_document, read_paper
from arc_jupyter.paper.reading.latex_files import without_latex_comments
from arc_jupyter.paper.source.problems import problems_for_models
from arc_jupyter.pipeline.contract import latest_output
from arc_jupyter.pipeline.manuscript.current import CurrentPaper
from arc_jupyter.pipeline.manuscript.store import read_manuscript
from arc_jupyter.pipeline.session import Session
from arc_jupyter.schema.claims import Readings
from arc_jupyter.schema.figures import ImportedFigure
from arc_jupyter.schema.rebuttal import Unit
from arc_jupyter.schema.writing import Draft
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.study import Study
from arc_jupyter.workflows.catalog import process_for
from arc_jupyter.workflows.handover import Documents, as_documents, hand_over
from arc_jupyter.workflows.rebut.stages import PAPERS, LastRound, Papers, last_round
from arc_jupyter.workflows.review.stages import MANUSCRIPT, ORIGINAL, READINGS

_LAYOUT = ("authors", "venue", "anonymous", "page_limit", "style_file", "style_options")
_STYLES = (".bst", ".sty", ".cls", ".clo", ".bbx", ".cbx")
_ASSETS = (*_STYLES, ".bib", ".pdf", ".png", ".jpg", ".jpeg", ".svg", ".eps")
_FILE_NAME = re.compile(r"(?<=[{(,])\s*(?:\./)?(\w[\w./+ -]{0,200})(?=[}),])")
_Start = tuple[dict[str, Any], Documents]
LONGEST_TEXT = 400_000
Files = str | Path | Sequence[str | Path]


def review_paper(
    paper: str | Path, directory: str | Path, *, run: bool = True, model: Provider | None = None, **settings: Any
) -> Study:
    """Review and revise a copy of a paper, into `paper/`, with every round in `review/`.

    `paper` is a finished study's folder, or your Markdown or LaTeX, which may come with the settings `results` and
    `code`. With `run=False` the study is only opened.
    """
    source = Path(paper).expanduser().absolute()
    if any(source.glob("*.tex")) and not (source / "study.toml").exists():
        raise BadInput(f"{source} is a folder, and no study.", "Give the paper's main .tex file.")
    earlier = History(source) if source.is_dir() else None
    settings = with_defaults(directory, settings, earlier)
    resolved = load_settings(**settings)
    users_code(resolved)
    if earlier and resolved.results:
        raise BadInput("A study brings its own results.", "Leave the setting `results` out.")
    if earlier:
        settings = {name: value for name, value in earlier.manifest.settings.items() if name in _LAYOUT} | settings
    inputs, documents = _of_study(earlier) if earlier else _of_file(source, Path(directory).expanduser())
    topic = earlier.manifest.topic if earlier else f"Review of {source.name}"
    return start_workflow(
        "review", directory, topic, inputs=inputs, documents=documents, model=model, run=run, **settings
    )


def _of_study(earlier: History) -> _Start:
    handover, manifest = hand_over(earlier), earlier.manifest
    session = Session(earlier.root, manifest, load_settings(manifest.settings), process_for)
    if latest_output(session.process, earlier, Draft) is None:
        raise BadInput(f"The study in {earlier.root} wrote no paper.", "Give a paper's file, or run `arc write` first.")
    draft = _as_its_author_left_it(session, earlier)
    documents = as_documents(handover, earlier.root)
    for figure in draft.manuscript.figures:
        if isinstance(figure, ImportedFigure):
            name = f"exhibits/{figure.id}{Path(figure.file.path).suffix}"
            documents[name] = (earlier.root / figure.file.path).read_bytes()
            figure.file.path = f"inputs/{name}"
    documents[MANUSCRIPT] = draft.manuscript
    if draft.readings:
        documents[READINGS] = Readings(readings=draft.readings)
    return {"given": handover.parts, "executors": sorted(executors_of(earlier))}, documents


def _as_its_author_left_it(session: Session, history: History) -> Draft:
    store = read_manuscript(session)
    paper = CurrentPaper(session, history, store.record, store.source)
    edited = store.record.parts
    if edited and (problems := problems_for_models(paper.manuscript, paper.source, paper.registry, session.root)):
        raise BadInput(problems[0], "Correct it, then start the review again.")
    return Draft(manuscript=paper.manuscript, readings=paper.readings)


def _of_file(main: Path, root: Path) -> _Start:
    """The sources, and the figures, bibliographies and styles beside them that they name."""
    texts = {source.name or main.name: source.text for source in read_document(main).sources}
    if not texts.get(main.name, "").strip():
        raise BadInput(f"{main} is not a Markdown or LaTeX file with text in it.", "Give the paper's main source.")
    if outside := [name for name in texts if not (main.parent / name).is_file()]:
        raise BadInput(f"{outside[0]} lies outside the paper's folder.", "Move it beside the main file.")
    assets = _assets(main.parent, "\n".join(texts.values()))
    if (copy := root / "inputs" / ORIGINAL).is_dir():  # more files found beside the paper make no other review
        assets = [name for name in assets if (copy / name).is_file()]
    names = [name for name, text in texts.items() if text.strip()]
    return {"sources": names}, {f"{ORIGINAL}/{name}": (main.parent / name).read_bytes() for name in [*texts, *assets]}


def _assets(folder: Path, text: str) -> list[str]:
    """Styles load one another, so all are taken. A folder that is named may be a `\\graphicspath`."""
    named = {name.strip() for name in _FILE_NAME.findall(text) if ".." not in name}
    places = ["", *(name for name in named if name.endswith("/"))]
    paths = {place + name + end for place in places for name in named for end in ("", *_ASSETS)}
    paths |= {file.name for file in folder.iterdir() if file.suffix in _STYLES}
    files = filter(os.path.isfile, (folder / path for path in paths if path.lower().endswith(_ASSETS)))
    return sorted(file.relative_to(folder).as_posix() for file in files)


def rebut(
    paper: str | Path,
    reviews: Files,
    directory: str | Path,
    *,
    limit: int,
    unit: str = "characters",
    per_reviewer: bool = False,
    evidence: Files = (),
    approve: str | Sequence[str] = (),
    draft: Files = (),
    quick: bool = False,
    run_requests: bool = False,
    after: str | Path | None = None,
    run: bool = True,
    model: Provider | None = None,
    **settings: Any,
) -> Study:
    """Answer reviews within `limit`, in `rebuttal/`. Raises StageFailed, naming each cause, if a gate blocks.

    `paper` is a file or a finished study's folder. `evidence` is text with new results that you confirm;
    the setting `results` gives them as a table. `approve` lists what may be promised. A `draft` of your own is gated
    and never rewritten. `quick` ends after the strategy. `run_requests` runs the experiments and analyses that
    reviewers ask for. `after` is the folder of your reply in the round before. With `run=False` it is only opened.
    """
    if not isinstance(limit, int) or limit < 1 or unit not in get_args(Unit):
        raise BadInput(f"A reply cannot be held to {limit} {unit}.", "Give the venue's limit, in characters or words.")
    drafts = _texts(draft)
    if drafts and quick:
        raise BadInput("Quick mode ends before any draft is gated.", "Leave out one of the two.")
    if len(drafts) > 1 and not per_reviewer:
        raise BadInput("Several drafts were given for a single reply.", "Join them, or reply per reviewer.")
    if run_requests and (drafts or quick):
        raise BadInput("Requests are run only for a reply that is drafted here.", "Leave out `draft` and `quick`.")
    source = Path(paper).expanduser().absolute()
    last = last_round(Path(after).expanduser().absolute()) if after else LastRound()
    basis = (last.measured or (History(source) if source.is_dir() else None)) if run_requests else None
    settings = with_defaults(directory, settings, basis)
    resolved = load_settings(**settings)
    if run_requests and not (basis or resolved.data or resolved.code):
        raise BadInput("There is nothing to run the requests on.", "Give a study's folder, your data or your code.")
    papers = Papers(
        paper=_paper(source),
        reviews=_joined(_texts(reviews)),
        evidence=f"{last.evidence}\n\n{_joined(_texts(evidence))}\n\n{_results(resolved)}".strip(),
        drafts=drafts,
        discussion=last.discussion,
    )
    if not papers.reviews:
        raise BadInput("No review was given.", "Paste the reviews into one or more text files.")
    size = len(papers.paper + papers.reviews + papers.evidence + papers.discussion + _joined(drafts))
    if size > LONGEST_TEXT:
        raise BadInput(f"The texts have {size:,} characters together.", f"Give up to {LONGEST_TEXT:,}.")
    promises = [text.strip() for text in ([approve] if isinstance(approve, str) else approve) if text.strip()]
    promises = [*(text for text in last.approved if text not in promises), *promises]
    inputs: dict[str, Any] = {"limit": limit, "unit": unit, "per_reviewer": per_reviewer, "approved": promises}
    inputs |= {"quick": quick, "own_draft": bool(drafts)}
    documents: Documents = {PAPERS: _as_begun(papers, Path(directory).expanduser() / "inputs" / PAPERS)}
    if run_requests:
        inputs["run_requests"] = True
    if basis:
        handover = hand_over(basis)
        inputs["given"] = handover.parts
        documents |= as_documents(handover, basis.root)
    topic = f"Reply to the reviews of {source.name}"
    return start_workflow(
        "rebut", directory, topic, inputs=inputs, documents=documents, model=model, run=run, **settings
    )


def _as_begun(papers: Papers, stored: Path) -> Papers:
    """The same files make the same rebuttal, though 0.1.0 kept LaTeX's comments and tested results in another way."""
    if not stored.is_file():
        return papers
    begun = read_record(stored, Papers)
    means, old_tests, _ = begun.evidence.rpartition("\n\n## Comparisons (paired t tests;")
    same = {"paper": begun.paper} if without_latex_comments(begun.paper) == papers.paper else {}
    if old_tests and papers.evidence.startswith(f"{means}\n\n## "):
        same["evidence"] = begun.evidence
    return papers.model_copy(update=same)


def _paper(source: Path) -> str:
    path = History(source).root / "paper" / "paper.md" if source.is_dir() else source
    text = "\n\n".join(part.text for part in read_paper(path).sources)
    return without_latex_comments(text) if path.suffix.lower() == ".tex" else text


def _texts(files: Files) -> dict[str, str]:
    texts: dict[str, str] = {}
    for number, file in enumerate(filter(None, [files] if isinstance(files, str | Path) else files), 1):
        path = Path(file).expanduser()
        readers: dict[str, Callable[[Path], str]] = {".eml": _mail, ".docx": word_as_markdown, ".pdf": pdf_text}
        text = readers.get(path.suffix.lower(), read_text)(path)
        if not text.strip():
            raise BadInput(f"{path} holds no plain text.", "Paste the text into a .txt file.")
        texts[f"{path.stem}-{number}" if path.stem in texts else path.stem] = text.strip()
    return texts


def _mail(path: Path) -> str:
    mail = message_from_bytes(read_text(path).encode(), policy=policy.default)
    for attached in mail.iter_attachments():
        if (name := attached.get_filename("")).lower().endswith((".pdf", ".doc", ".docx", ".txt")):
            raise BadInput(
                f"{path} has the attachment {name}, which may be a report.",
                "Save it, paste the mail's text into a .txt file, and give both.",
            )
    part = mail.get_body(("plain",))
    return str(part.get_content()) if part else ""


def _joined(texts: dict[str, str]) -> str:
    return "\n\n".join(f"=== {name} ===\n{text}" for name, text in texts.items())


def _results(settings: Settings) -> str:
    if settings.results is None:
        return ""
    return str(Submission.of_text("", Registry(results_of(settings)), Code()).results["results"])
