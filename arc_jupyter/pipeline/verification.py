"""`arc verify`: recomputing what a finished study claims about itself."""

import math
import tempfile
from collections.abc import AsyncIterator, Iterator, Sequence
from contextlib import asynccontextmanager, suppress
from itertools import islice, product
from pathlib import Path

from pydantic import BaseModel, computed_field

from arc_jupyter.analysis.execution import CellFailed, NotebookJob, data_hash, run_notebook
from arc_jupyter.analysis.results import BadResult
from arc_jupyter.assurance.claims.manuscripts import parts_of
from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.evidence.notebooks import attached_notebooks, current_attachments, differences, stored_results
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.frames import frame_of
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.journal.files import digest, file_digest, is_intact
from arc_jupyter.journal.history import History, StageHistory
from arc_jupyter.journal.recording import is_bundled
from arc_jupyter.journal.steps import Journal
from arc_jupyter.paper.markup import references
from arc_jupyter.paper.problems import markup_problems
from arc_jupyter.paper.source.parts import FILE, BadManuscript, named_parts
from arc_jupyter.pipeline.contract import latest_output
from arc_jupyter.pipeline.earlier_statistics import statistics_notice
from arc_jupyter.pipeline.manuscript.current import CurrentPaper
from arc_jupyter.pipeline.manuscript.store import has_manuscript, read_authorship, read_manuscript
from arc_jupyter.pipeline.session import Session
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.sandbox.data import find_user_data, given_addresses, hand_over_addresses
from arc_jupyter.sandbox.session import Sandbox, open_sandbox
from arc_jupyter.schema.base import Record, StoredFile
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.results import ExecutedNotebook, RegisteredResult
from arc_jupyter.schema.writing import Draft
from arc_jupyter.settings import Settings

_RERUN_TOLERANCE = 1e-6
_PAPER = "paper/"

_MOST_NAMED = 3


class Verification(Record):
    passed: list[str] = []
    problems: list[str] = []
    unread: list[str] = []
    """Sentences that no reader has turned into claims, such as those of a study that is older than the reader."""
    untraced: list[str] = []
    """Numbers that the author typed, each with its line."""
    notes: list[str] = []

    @computed_field  # type: ignore[prop-decorator]
    @property
    def ok(self) -> bool:
        return not self.problems

    def add(self, success: str, problems: list[str]) -> None:
        self.problems += problems
        self.passed += [] if problems else [success]


async def verify_study(session: Session, rerun: bool) -> Verification:
    history, report = History(session.root), Verification()
    unfinished = [stage for stage in history.stages if stage.mark is None] or list(filter(None, [history.frontier]))
    report.add(
        "Every stage is finished, and built on the current output of those before it.",
        [
            f"Not finished: stage {stage.number} ({stage.name}) is {'waiting' if stage.mark else stage.state}."
            for stage in unfinished[:1]
        ],
    )
    report.add("Every output, measurement and export has the hash that was recorded.", _changed_files(session, history))
    if report.problems:
        report.problems.append(
            "The paper's numbers were not checked. Do as said above, or restore the files, then verify again."
        )
        return report
    evidence = latest_output(session.process, history, Evidence)
    registry = Registry.load(session.root, evidence)
    for notebook in registry.notebooks:
        report.problems += _changed_data(session.root, notebook, session.settings)
    report.problems += _changed_tables(evidence, session.settings.data) if evidence else []
    report.notes += [
        f"{notebook.name} read rows of the sweep that have since changed, so its results are left out. Attach it again."
        for notebook in attached_notebooks(session.root)
        if notebook not in current_attachments(session.root, evidence)
    ]
    if notice := statistics_notice(session.process, history, session.settings):
        report.notes.append(f"Its hashes alone vouch for the paper. {notice}")
    elif latest_output(session.process, history, Draft):
        _judge_paper(report, session)
    if rerun:
        await _repeat(session, report, evidence, registry)
    return report


def _changed_tables(evidence: Evidence, given: Sequence[Path]) -> list[str]:
    """The user's files that the trials read. A study that travels without them still verifies."""
    problems = []
    for dataset in evidence.plan.datasets if evidence.plan else []:
        if dataset.origin == "user" and (read := evidence.data_hashes.get(dataset.name)):
            with suppress(BadInput):
                if (path := find_user_data(dataset, given)).is_file() and file_digest(path) != read:
                    problems.append(f"{path.name} has changed since the trials read it. Restore it, or run them again.")
    return problems


async def _repeat(session: Session, report: Verification, evidence: Evidence | None, registry: Registry) -> None:
    if evidence and evidence.project and registry.trials:
        report.add(
            "Repeating the trials gave the same measurements.",
            await _repeat_trials(session, evidence, registry.trials.without_imported()),
        )
    elif not registry.notebooks:
        report.problems.append("There are no trials to repeat: this study ran no experiment and no notebook.")
    for notebook in registry.notebooks:
        of_stage = evidence is not None and notebook in evidence.notebooks
        trusted = not notebook.needs_sandbox or (of_stage and _replays_bundled_code(session))
        async with _scratch_sandbox(session, trusted) as sandbox:
            problems = await _repeat_notebook(sandbox, session.root, notebook, session.settings)
        report.add(f"Running {notebook.name} again gave every value that it registered.", problems)


def _replays_bundled_code(session: Session) -> bool:
    return is_bundled(session.manifest.recording) and not History(session.root).usage.calls


@asynccontextmanager
async def _scratch_sandbox(session: Session, trusted: bool) -> AsyncIterator[Sandbox]:
    """In a folder of its own, where no finished trial can be reused."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        settings = session.settings.model_copy(update=session.scoped(History(session.root)))
        hand_over_addresses(root, given_addresses(session.root))
        async with open_sandbox(root, f"{session.manifest.id}0", settings, Journal(root), trusted) as sandbox:
            yield sandbox


def _stored_files(value: object) -> Iterator[StoredFile]:
    if isinstance(value, StoredFile):
        yield value
    elif isinstance(value, BaseModel | list) and not isinstance(value, Manuscript):  # its figures are the author's
        for item in value if isinstance(value, list) else vars(value).values():
            yield from _stored_files(item)


def _changed_files(session: Session, history: History) -> list[str]:
    problems = []
    expected: dict[str, tuple[str, StageHistory]] = {}
    for stage in history.stages:
        if stage.current and stage.current.has_output:
            try:
                output = stage.current.output(session.process[stage.name].output_type)
            except ArcError as error:
                problems.append(f"{error.message} Stage {stage.number} and all after it are stale.")
            else:
                # A file that later stages only pass on belongs to the one that made it.
                made = (file for file in _stored_files(output) if expected.get(file.path, ("",))[0] != file.sha256)
                expected |= {file.path: (file.sha256, stage) for file in made}
    hashes = {name: sha256 for name, (sha256, _) in expected.items()}
    record = read_authorship(session.root)
    if record and record.exported:
        hashes = {name: sha256 for name, sha256 in hashes.items() if not name.startswith(_PAPER)}
        hashes |= {file.path: file.sha256 for file in record.exported.files}
    for name, sha256 in hashes.items():
        path = session.root / name
        if path.is_file() and file_digest(path) == sha256:
            continue
        fate = "was changed" if path.is_file() else "is missing"
        if name.startswith(_PAPER) and has_manuscript(session):
            problems.append(f"{name} {fate}. It is generated: make your changes in {FILE}, then run: arc export DIR")
        else:
            stage = expected[name][1]
            problems.append(
                f"{name} {fate}, so stage {stage.number} ({stage.name}) is stale. "
                f"Restore it from a copy, or run: arc resume DIR --rerun {stage.name}"
            )
    for notebook in attached_notebooks(session.root):
        for file in _stored_files(notebook):
            if not is_intact(session.root, file):
                problems.append(f"{file.path} was changed or is missing, so {notebook.name} must be attached again.")
    return problems


def _judge_paper(report: Verification, session: Session) -> None:
    try:
        store = read_manuscript(session)
    except BadManuscript as error:
        report.problems.append(f"{error.message} {error.remedy}".strip())
        return
    paper = CurrentPaper(session, History(session.root), store.record, store.source)
    record, registry = paper.record, paper.registry
    is_exported = record.exported.source == digest(record.base) if record.exported else _is_as_drafted(paper)
    report.add(
        f"The exports were built from {FILE} as it stands.",
        [] if is_exported else [f"{FILE} was changed after the last export. Run: arc export DIR"],
    )
    keys = (key for part in parts_of(paper.manuscript, registry) for key in references(part.text))
    report.add(
        "Every reference in the paper is to a measured result.",
        [
            problem
            for key in keys
            for problem in markup_problems(f"{{{{{key}}}}}", registry=registry, citable=(), exhibits=())
        ],
    )
    checked = paper.checked
    if checked.readings:
        report.add("Every claim that was read agrees with the measurements.", paper.objections)
    report.unread, report.untraced = [passage.text for passage in checked.unread], paper.untraced
    report.notes += [checked.unread_note] if checked.unread else []
    if report.untraced:
        report.notes.append(f"The author typed these numbers, which are not traced. {'; '.join(report.untraced)}")


def _is_as_drafted(paper: CurrentPaper) -> bool:
    """For a study whose exports are older than the file."""
    return named_parts(paper.manuscript) == named_parts(paper.draft.manuscript)


async def _repeat_trials(session: Session, evidence: Evidence, stored: Trials) -> list[str]:
    assert evidence.project is not None
    async with _scratch_sandbox(session, _replays_bundled_code(session)) as sandbox:
        await sandbox.prepare(evidence.project, stored.plan)
        fresh = Trials(frame_of(await sandbox.run(evidence.project, stored.plan)), stored.plan)
    repeatable = [name for name in stored.metrics if not stored.metric(name).timing]
    problems = []
    for condition, dataset, metric in product(stored.conditions, stored.datasets, repeatable):
        again = fresh.values(condition, dataset, metric)
        for seed, value in stored.values(condition, dataset, metric).items():
            if not math.isclose(again.get(seed, math.nan), value, rel_tol=_RERUN_TOLERANCE, abs_tol=1e-12):
                now = again.get(seed, "no value")
                problems.append(f"{metric} of {condition} on {dataset}, seed {seed}, was {value} and is now {now}.")
    return problems


def _changed_data(root: Path, stored: ExecutedNotebook, settings: Settings) -> list[str]:
    """A sentence for each file that is still there, and no longer holds what the notebook read."""
    files = {name: path for name, path in _data_files(root, stored, settings).items() if path.exists()}
    hashes = {path: data_hash(path) for path in set(files.values())}
    changed = {path: name for name, path in files.items() if hashes[path] != stored.data_hashes.get(name)}
    return [f"{name} has changed since {_reader_of(path.name, stored)} read it." for path, name in changed.items()]


def _data_files(root: Path, stored: ExecutedNotebook, settings: Settings) -> dict[str, Path]:
    return {name: _data_now(root / place, settings.data) for name, place in stored.data_paths.items()}


async def _repeat_notebook(sandbox: Sandbox, root: Path, stored: ExecutedNotebook, settings: Settings) -> list[str]:
    """A sentence for each result that differs. Figures are drawn, but not compared."""
    import nbformat  # slow to import

    files = _data_files(root, stored, settings)
    if missing := sorted({str(path.resolve()) for path in files.values() if not path.exists()}):
        return [f"{stored.name} cannot be run again, since {path} is missing." for path in missing]
    notebook = nbformat.read(root / stored.file.path, as_version=4)
    job = NotebookJob(stored.name, notebook, files, stored.modules, stored.requirements)
    try:
        run = await run_notebook(sandbox, job, DataConsent(), settings.time_budget)
    except (CellFailed, BadResult) as error:
        return [" ".join(error.message.splitlines())]
    return list(_differing_results(stored_results(root, stored), run.results))


def _data_now(recorded: Path, data: Sequence[Path]) -> Path:
    """Data that was moved is found through the study's settings."""
    moved = (path.expanduser() for path in data if path.name == recorded.name)
    return recorded if recorded.exists() else next(moved, recorded)


def _reader_of(file: str, notebook: ExecutedNotebook) -> str:
    cells = (number for number, cell in enumerate(notebook.cells, 1) if cell.kind == "code" and file in cell.source)
    return next((f"cell {number} of {notebook.name}" for number in cells), notebook.name)


def _differing_results(stored: Sequence[RegisteredResult], again: Sequence[RegisteredResult]) -> Iterator[str]:
    fresh = {result.name: result for result in again}
    for result in stored:
        if result.name not in fresh:
            yield f"In {result.origin.place}, {result.name} is no longer registered."
        elif found := list(islice(differences(result, fresh[result.name]), _MOST_NAMED + 1)):
            more = "; and more" if len(found) > _MOST_NAMED else ""
            yield f"In {result.origin.place}, {'; '.join(found[:_MOST_NAMED])}{more}."
