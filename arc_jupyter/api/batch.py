"""A batch: reading its file, running its studies under papermill, and comparing them."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cache, partial
from pathlib import Path
from threading import Event
from typing import Any

import pandas as pd
import yaml

from arc_jupyter.api.papermill import execute_template, replacing_run, run_until_stopped
from arc_jupyter.api.remote import run_on_worker
from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.evidence.readers.cells import read_cells
from arc_jupyter.evidence.readers.spellings import to_numbers
from arc_jupyter.journal.files import digest, read_record, write_whole
from arc_jupyter.journal.location import holds_study
from arc_jupyter.journal.manifest import FORMAT_VERSION, read_manifest
from arc_jupyter.journal.recording import is_bundled
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.base import Record
from arc_jupyter.settings import command_apart, load_settings, with_paths
from arc_jupyter.study import Study

MOST_STUDIES = 10_000
_SYNONYMS = {"question": "topic", "research_question": "topic", "id": "name"}
_LAYOUT = "List the studies, each with a topic or a recording, under `studies:` in YAML or as rows of a table."
_INDEX = "batch.json"
_CAPS = {"max_tokens", "max_cost"}
RunOne = Callable[[Path, Path], str]


@dataclass(frozen=True)
class BatchEntry:
    name: str
    topic: str
    recording: str
    settings: dict[str, Any]
    uncapped_name: str = ""
    """If the file gives no name: the one that the study would have without its caps."""


def read_entries(path: Path) -> list[BatchEntry]:
    if not path.is_file():
        raise BadInput(f"{path} does not exist.", _LAYOUT)
    rows = _yaml_rows(path) if path.suffix.lower() in (".yaml", ".yml", ".json") else _table_rows(path)
    if not 0 < len(rows) <= MOST_STUDIES:
        raise BadInput(f"{path} lists {len(rows)} studies; a batch has 1 to {MOST_STUDIES:,}.", _LAYOUT)
    entries = [_entry(row, number, path) for number, row in enumerate(rows, 1)]
    for name, times in Counter(entry.name.casefold() for entry in entries).items():
        if times > 1:
            raise BadInput(f"{path} has {times} studies that would share the folder {name}.", "Give each a `name`.")
    return entries


def _yaml_rows(path: Path) -> list[dict[Any, Any]]:
    try:
        content = yaml.safe_load(path.read_bytes())
    except yaml.YAMLError as error:
        raise BadInput(f"{path} is not valid YAML: {error}", _LAYOUT) from None
    parts = _tidy(content) if isinstance(content, dict) else {"studies": content}
    defaults, studies = parts.pop("defaults", {}), parts.pop("studies", None)
    if parts or not isinstance(studies, list) or not isinstance(defaults, dict):
        raise BadInput(f"{path} must hold a list of studies, or only `defaults:` and `studies:`.", _LAYOUT)
    return [_tidy(defaults) | _tidy(item if isinstance(item, dict) else {"topic": item}) for item in studies]


def _table_rows(path: Path) -> list[dict[Any, Any]]:
    """Cell by cell, since a row that has only a topic is a study, and no note below a table."""
    table = read_cells(path)
    for name in table.select_dtypes([object, "string"]):
        numbers, unread = to_numbers(table[name], table.attrs.get("decimal", ""))
        if "max_tokens" in _tidy({name: 1}):
            for cell in table[name][numbers < 1000]:
                _require_plain_cap(cell, path)
        if numbers.notna().any() and not unread.any():
            table[name] = numbers
    return [_tidy(row.dropna().to_dict()) for _, row in table.convert_dtypes().astype(object).iterrows()]


def _require_plain_cap(tokens: object, file: Path) -> None:
    """YAML has read 300.000 as 300.0 by now."""
    if re.fullmatch(r"\d{1,3}[.,]\d+", str(tokens)):
        raise BadInput(
            f"{file} has the max_tokens {tokens}, whose mark could stand for decimals or thousands.",
            "Write it in digits alone, such as 300000.",
        )


def _tidy(row: dict[Any, Any]) -> dict[str, Any]:
    keys = (re.sub(r"[\s-]+", "_", str(key).strip().lower()) for key in row)
    return {
        _SYNONYMS.get(key, key): value for key, value in zip(keys, row.values(), strict=True) if value not in (None, "")
    }


def _entry(row: dict[str, Any], number: int, file: Path) -> BatchEntry:
    name, topic, recording = (str(row.pop(key, "")).strip() for key in ("name", "topic", "recording"))
    if not topic and not recording:
        raise BadInput(f"Study {number} of {file} has no topic. It has: {', '.join(row) or 'nothing'}.", _LAYOUT)
    _require_plain_cap(row.get("max_tokens"), file)
    # The name comes from the study and not from its place, so that reordering the file resumes the same folders.
    stem = _slug(topic or Path(recording).name)[:40].strip("-")
    uncapped = {key: value for key, value in row.items() if key not in _CAPS}
    uncapped_name = "" if _slug(name) else f"{stem}-{digest(topic, recording, uncapped)[:6]}"
    name = _slug(name) or f"{stem}-{digest(topic, recording, row)[:6]}"
    folder = file.absolute().parent
    if recording and not is_bundled(recording):
        recording = str(folder / recording)
    settings = with_paths(command_apart(row), lambda _, path: folder / path.expanduser())
    return BatchEntry(name, topic, recording, settings, uncapped_name)


def _in_their_folders(entries: list[BatchEntry], studies: Path) -> Iterator[BatchEntry]:
    """Another cap makes no other study, so an unnamed one goes on in the folder that it began in."""
    begun = {path.name for path in studies.glob("*")}
    taken = {entry.name for entry in entries}

    @cache
    def left_over() -> dict[str, list[str]]:
        """Folders that no entry names, such as those whose name was made from an earlier cap."""
        found: dict[str, list[str]] = {}
        for name in sorted(begun - taken):
            with suppress(ArcError):
                manifest = read_manifest(studies / name)
                found.setdefault(_identity(name, manifest.topic, manifest.settings), []).append(name)
        return found

    for entry in entries:
        if entry.name in begun or not entry.uncapped_name:
            yield entry
            continue
        names = [entry.uncapped_name] if entry.uncapped_name in begun else []
        with suppress(ArcError):  # running it reports a bad setting
            names += left_over().get(_identity(entry.name, entry.topic, {"mode": "full-auto", **entry.settings}), [])
        name = next((name for name in (*names, entry.uncapped_name) if name not in taken), entry.name)
        taken.add(name)
        yield replace(entry, name=name)


def _identity(name: str, topic: str, settings: dict[str, Any]) -> str:
    return digest(name.rpartition("-")[0], topic, load_settings(settings, settings.keys()).model_dump(exclude=_CAPS))


def _slug(text: str) -> str:
    return re.sub(r"\W+", "-", text).strip("-")[:80]


class BatchIndex(Record):
    format_version: int = FORMAT_VERSION
    errors: dict[str, str]
    """By study, in the file's order: what stopped it, or nothing."""


def batch(
    file: str | Path,
    directory: str | Path,
    *,
    jobs: int = 2,
    scheduler: str = "",
    on_done: Callable[[str, str], None] = lambda _name, _error: None,
) -> pd.DataFrame:
    """Run every study in a YAML or CSV file under papermill, `jobs` at a time, and return their comparison.

    One failure does not stop the rest, and a second call resumes. Studies are full-auto unless the file says otherwise.
    """
    folder = Path(directory).expanduser().absolute()
    entries = list(_in_their_folders(read_entries(Path(file).expanduser()), folder / "studies"))
    if jobs < 1:
        raise BadInput(f"A batch cannot run {jobs} studies at a time.", "Give 1 or more.")

    def run(run_one: RunOne, entry: BatchEntry) -> str:
        error = _run_entry(run_one, entry, folder)
        on_done(entry.name, error)
        return error

    interrupted = Event()
    with _runner(scheduler, interrupted) as run_one, ThreadPoolExecutor(jobs) as pool:
        try:
            errors = list(pool.map(partial(run, run_one), entries))
        except KeyboardInterrupt:
            pool.shutdown(wait=False, cancel_futures=True)
            interrupted.set()
            raise
    write_whole(
        folder / _INDEX, BatchIndex(errors={entry.name: error for entry, error in zip(entries, errors, strict=True)})
    )
    with replacing_run(folder, folder / "summary.ipynb", "summary"):
        error = execute_template("summary", folder / "summary.ipynb", {"directory": str(folder)})
    if error:
        raise ArcError(f"The studies ran, but summary.ipynb failed. {error}")
    return compare_batch(folder)


@contextmanager
def _runner(scheduler: str, interrupted: Event) -> Iterator[RunOne]:
    if not scheduler:
        yield partial(run_until_stopped, interrupted.is_set)
        return
    try:
        from distributed import Client

        client = Client(scheduler, set_as_default=False, timeout=10)
    except (ImportError, OSError, ValueError) as error:
        remedy = 'Check the address, and install Dask with: pip install "dask[distributed]"'
        raise BadInput(f"The scheduler at {scheduler} cannot be used: {error}", remedy) from None
    with client:
        yield partial(run_on_worker, client, interrupted)


def _run_entry(run_one: RunOne, entry: BatchEntry, folder: Path) -> str:
    notebook = folder / "notebooks" / f"{entry.name}.ipynb"
    try:
        settings: dict[str, Any] = {"mode": "full-auto", **entry.settings}
        study = Study(folder / "studies" / entry.name, entry.topic or None, recording=entry.recording, **settings)
        if study.status().state == "done" and notebook.exists():
            return ""
        with replacing_run(folder, notebook, "study"):
            return run_one(study.directory, notebook)
    except ArcError as error:
        return str(error)


def compare_batch(directory: str | Path) -> pd.DataFrame:
    """A row for each study of a batch: its state, what it found and what it cost."""
    folder = Path(directory).expanduser()
    if not (folder / _INDEX).is_file():
        raise BadInput(f"{folder} holds no finished batch.", "Run `arc batch FILE --dir DIR` first.")
    errors = read_record(folder / _INDEX, BatchIndex).errors
    return pd.DataFrame([_row(folder / "studies" / name, error) for name, error in errors.items()]).set_index("name")


def _row(root: Path, error: str) -> dict[str, object]:
    row: dict[str, object] = {"name": root.name, "topic": "", "state": "failed", "stages_done": 0, "verdicts": ""}
    row |= {"best": "", "tokens": 0, "cost": None, "problem": error}
    if not holds_study(root):
        return row
    try:
        study = Study(root)
        status = study.status()
        row |= {
            "topic": status.topic,
            "state": "failed" if error and status.state == "ready" else status.state,
            "stages_done": sum(stage.state == "done" for stage in status.stages),
            "tokens": status.usage.tokens,
            "cost": None if status.usage.unpriced_calls else status.usage.cost,
        }
        return row | _findings(study)
    except ArcError as damage:
        return row | {"state": "failed", "problem": str(damage)}


def _findings(study: Study) -> dict[str, object]:
    result = study.show("result_analysis")
    analysis, registry = result.output, result.registry
    if not isinstance(analysis, Analysis) or registry is None:
        return {}
    verdicts = ", ".join(f"{item.hypothesis} {item.verdict}" for item in analysis.findings.verdicts)
    if (trials := registry.trials) is None:
        return {"verdicts": verdicts}
    metric = trials.plan.primary_metric
    leaders = {name: ranking[0] for name in trials.datasets if (ranking := registry.ranking(name, metric))}
    return {
        "verdicts": verdicts,
        "best": "; ".join(
            f"{trials.label(name)}: {trials.label(leader)}, {trials.label(metric)} "
            + registry.resolve(trials.key(leader, name, metric, "mean")).formatted
            for name, leader in leaders.items()
        ),
    }
