"""A study's notebook: making both from the dialog, finding it again, and the settings that were typed into it."""

import ast
import json
import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from itertools import chain, count, islice
from pathlib import Path
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import write_once
from arc_jupyter.journal.manifest import Manifest, read_manifest
from arc_jupyter.resources import TEMPLATES
from arc_jupyter.server.messages import NewStudy, Opened, Target
from arc_jupyter.server.root import Root
from arc_jupyter.server.settings import as_settings
from arc_jupyter.settings import PATH_SETTINGS, Settings, load_settings, to_stored, with_paths
from arc_jupyter.study import Study

_MOST_NOTEBOOKS_READ = 200
_WORDS_IN_A_NAME = 6
_LONGEST_NAME = 48
_INTRODUCTION = (
    "Run the cells in order. At a decision, answer in its panel. A finished stage is only shown. "
    "The settings are kept in the study's folder: change them under **Settings** in the Studies sidebar."
)


def start_study(root: Root, wanted: NewStudy) -> Opened:
    """Make the study and its notebook. Nothing runs, and nothing is written if the study is refused."""
    parent = root.find(wanted.folder)
    if not parent.is_dir():
        raise BadInput(f"{wanted.folder} is a file.", "Choose a folder for the study.")
    folder = free_folder(parent, "demo" if wanted.demo else wanted.question)
    settings = as_settings(root, wanted, wanted.model_fields_set)
    Study(folder, wanted.question.strip(), recording="demo" if wanted.demo else None, **settings)
    notebook = folder.with_name(f"{folder.name}.ipynb")
    _save(notebook, folder)
    return Opened(path=root.name_of(folder), notebook=root.name_of(notebook))


def notebook_of(root: Root, target: Target) -> Opened:
    """The notebook beside the study, else the one that a finished study saved, else a new one."""
    folder = root.study(target.path)
    notebook, saved = notebook_beside(root, folder), folder / "study.ipynb"
    root.require_inside([notebook, saved])
    if not notebook.exists():
        status = Study(folder).status()
        if status.state == "done" and saved.exists():
            notebook = saved
        elif status.workflow == "research":
            _save(notebook, folder)
        else:
            raise BadInput(f"A study of the {status.workflow} workflow gets its notebook when it is finished.")
    return Opened(path=root.name_of(folder), notebook=root.name_of(notebook))


def notebook_beside(root: Root, study: Path) -> Path:
    """The one of the same name. After either was renamed or moved, the nearest one that opens the study by its id."""
    named = (study if study == root.folder else study.parent) / f"{study.name}.ipynb"
    if named.exists():
        return named
    opening = f"id='{read_manifest(study).id}'".encode()
    folders = (folder for folder in named.parents if folder.is_relative_to(root.folder))
    notebooks = islice(chain.from_iterable(sorted(folder.glob("*.ipynb")) for folder in folders), _MOST_NOTEBOOKS_READ)
    own = (path for path in notebooks if path.is_file() and not path.is_symlink())
    return next((path for path in own if opening in path.read_bytes()), named)


def _save(notebook: Path, study: Path) -> None:
    """It names no setting and no topic, so it can neither undo a change nor start a second study."""
    place, study_id = str(study.relative_to(notebook.parent)), read_manifest(study).id
    opening = f"from arc_jupyter import Study\n\nstudy = Study(\n    {place!r},\n    id={study_id!r},\n)"
    content = nbformat.read(TEMPLATES / "study.ipynb", 4)
    # Around its stages, the template has the cells that papermill needs.
    content.cells = [new_markdown_cell(_INTRODUCTION), new_code_cell(opening), *content.cells[3:-1]]
    write_once(notebook, nbformat.writes(content))


def free_folder(parent: Path, question: str) -> Path:
    """Named by the question's first words, and free for the notebook beside it too."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", question).lower())
    stem = "-".join(words[:_WORDS_IN_A_NAME])[:_LONGEST_NAME] or "study"
    names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
    return next(
        parent / name for name in names if not any(os.path.lexists(parent / f"{name}{end}") for end in ("", ".ipynb"))
    )


def require_applied(notebook: Path, study: Path) -> None:
    """A background run knows only the folder. It must not spend on other data or caps than the notebook shows."""
    manifest = read_manifest(study)
    for call in _calls_to_study(notebook):
        if _opens(call, manifest, study) and (names := _unapplied(call, manifest, notebook.parent)):
            raise BadInput(
                f"{notebook.name} sets {' and '.join(names)} otherwise than the study's folder, "
                "and a background run goes by the folder.",
                "Run that cell first, or take the setting out of it. Settings, in the sidebar, changes the folder.",
            )


def _calls_to_study(notebook: Path) -> Iterator[ast.Call]:
    cells: list[str] = []
    with suppress(OSError, ValueError, KeyError, TypeError):  # no notebook, or none that Jupyter could open
        cells = ["".join(cell["source"]) for cell in json.loads(notebook.read_bytes())["cells"]]
    for source in cells:
        python = "\n".join(line for line in source.splitlines() if not line.lstrip().startswith(("%", "!")))
        with suppress(SyntaxError, ValueError):
            calls = (node for node in ast.walk(ast.parse(python)) if isinstance(node, ast.Call))
            yield from (call for call in calls if ast.unparse(call.func).rpartition(".")[2] == "Study")


def _opens(call: ast.Call, manifest: Manifest, study: Path) -> bool:
    texts = {node.value for node in ast.walk(call) if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    return manifest.id in texts or study.name in {Path(text).name for text in texts}


def _unapplied(call: ast.Call, manifest: Manifest, folder: Path) -> list[str]:
    def stored(settings: Settings, name: str) -> dict[str, Any]:
        return with_paths(to_stored(settings, [name]), lambda _, path: path.resolve())

    current, names = load_settings(manifest.settings, Settings.model_fields), []
    for keyword in call.keywords:
        name = keyword.arg or ""
        if name not in Settings.model_fields:
            continue
        try:
            value = ast.literal_eval(keyword.value)
        except ValueError:  # only the kernel knows its value
            if name not in manifest.settings:
                names.append(name)
            continue
        if value is None:
            continue
        if name in PATH_SETTINGS:
            value = with_paths({name: value}, lambda _, path: folder / path.expanduser())[name]
        if stored(load_settings(**{name: value}), name) != stored(current, name):
            names.append(name)
    return names
