"""Saving a recording with the files that its replay needs, and no hidden file or secret."""

import json
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import files_under
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.history import History
from arc_jupyter.journal.location import holds_study
from arc_jupyter.journal.recording import COPIED_INPUTS, RECORDING_FILE, recording_of
from arc_jupyter.privacy.code import shown_code, source_paths, study_redactor, with_files_shown
from arc_jupyter.privacy.secrets import Redactor, is_credential_file, masked
from arc_jupyter.settings import load_settings, with_paths

_MOST_NAMED = 20
_HANDOVER = "handover.json"
_NOTEBOOK = f"{COPIED_INPUTS}/notebook/"
_DOCUMENT_SUFFIXES = {".csv", ".tsv", ".parquet", ".xlsx", ".dta", ".sav", ".pdf", ".bib", ".png", ".jpg", ".py"}


@dataclass(repr=False)
class RecordingContents:
    folder: Path
    files: list[str] = field(default_factory=list)
    """Copies of the user's files, relative to the folder."""
    left_out: list[str] = field(default_factory=list)
    """Files named like credentials."""

    def __repr__(self) -> str:
        lines = [f"Saved the recording in {self.folder}."]
        if self.files:
            lines += ["Whoever gets it can read these files of yours, which its replay needs:", *_named(self.files)]
        if self.left_out:
            lines += ["Left out, since they are named like credentials:", *_named(self.left_out)]
        return "\n".join(lines)


def _named(files: list[str]) -> list[str]:
    """A long list is cut within each setting's folder, so that no kind of file goes unmentioned."""
    lines = []
    for kind in dict.fromkeys(file.partition("/")[0] for file in files):
        names = [file for file in files if file.partition("/")[0] == kind]
        lines += [f"  {name}" for name in names[:_MOST_NAMED]]
        if len(names) > _MOST_NAMED:
            lines.append(f"  and {len(names) - _MOST_NAMED:,} more in {kind}/")
    return lines


def save_recording(root: Path, folder: Path, script_files: Mapping[Path, str]) -> RecordingContents:
    """Where `code` is no folder, `script_files` are its script and what that needs, with their places."""
    if holds_study(folder) or folder.is_file():
        raise BadInput(f"{folder} is {'a file' if folder.is_file() else 'a study'}.", "Name a new folder to record to.")
    history = History(root)
    recording = recording_of(history)
    redactor = study_redactor(load_settings(history.manifest.settings, ["code"]))
    contents = RecordingContents(folder)

    def copied(setting: str, path: Path) -> Path:
        if setting == "code" and script_files:
            script, name = next(iter(script_files.items()))
            _copy(script.parents[name.count("/")], Path(setting), redactor, contents, list(script_files))
            return Path(setting, name)
        _copy(path, Path(setting, path.name), redactor, contents)
        return Path(setting, path.name)

    recording.settings = with_paths(recording.settings, copied)
    if (root / COPIED_INPUTS).is_dir():
        _copy(root / COPIED_INPUTS, Path(COPIED_INPUTS), redactor, contents)
    write_whole(folder / RECORDING_FILE, recording)
    text = (folder / RECORDING_FILE).read_text(encoding="utf-8")
    if redactor.scrub(text) != text:
        write_whole(folder / RECORDING_FILE, redactor.scrub(text))
    return contents


def _copy(
    source: Path, place: Path, redactor: Redactor, contents: RecordingContents, only: Sequence[Path] = ()
) -> None:
    if not source.exists():
        raise BadInput(f"The study needs {source}, which is gone.", "Put it back.")
    kind = place.parts[0]
    files = only or (list(source_paths(source)) if kind == "code" and source.is_dir() else files_under(source))
    for file in files:
        inside = file.relative_to(source)
        name, target = (place / inside).as_posix(), contents.folder / place / inside
        if file != source and file.is_relative_to(contents.folder) and not source.is_relative_to(contents.folder):
            continue
        if file.is_dir():
            target.mkdir(parents=True, exist_ok=True)
            continue
        if is_credential_file(inside) and file.suffix.lower() not in _DOCUMENT_SUFFIXES:
            contents.left_out.append(name)
            continue
        contents.files.append(name)
        if kind == "code" or (name.startswith(_NOTEBOOK) and file.suffix == ".py"):
            write_whole(target, masked(redactor.scrub(file.read_text(encoding="utf-8", errors="replace")), file.name))
        elif name.startswith(_NOTEBOOK) and file.suffix == ".ipynb":
            notebook = json.loads(file.read_bytes())
            for cell in notebook["cells"]:
                cell["source"] = shown_code("".join(cell["source"]))
            write_whole(target, notebook)
        elif name == f"{COPIED_INPUTS}/{_HANDOVER}":
            write_whole(target, redactor.scrub(json.dumps(with_files_shown(json.loads(file.read_bytes())), indent=1)))
        elif file != target:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
