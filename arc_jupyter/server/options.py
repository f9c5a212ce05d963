"""The settings that the dialogs show, between the browser's names and the study's folder."""

from pathlib import Path
from typing import Any, get_args

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.models.specs import parse_spec
from arc_jupyter.privacy.keys import saved_models
from arc_jupyter.schema.effort import Effort
from arc_jupyter.server.messages import Choices, Options, StudyOptions
from arc_jupyter.server.models import providers
from arc_jupyter.server.root import Root
from arc_jupyter.settings import PATH_SETTINGS, Mode, Settings, load_settings
from arc_jupyter.workflows.opening import open_study

_ONE_PATH = ("code", "results")


def choices(root: Root, study: str | None) -> Choices:
    """Starting from a study's own settings, or else from those of a new one."""
    if study is None:
        settings = load_settings({"mode": "copilot", "executor": saved_models().executor})
    else:
        settings = stored_settings(root.study(study))
    return Choices(
        modes=list(get_args(Mode)),
        efforts=list(get_args(Effort)),
        providers=providers(),
        options=_options_of(root, settings),
    )


def change_options(root: Root, wanted: StudyOptions) -> None:
    """Only what differs from the folder is given, so an input that lies outside the root can stay."""
    folder = root.study(wanted.path)
    settings = stored_settings(folder)
    shown = _options_of(root, settings)
    named = wanted.model_fields_set & Options.model_fields.keys()
    changed = {name for name in named if getattr(wanted, name) != getattr(shown, name)}
    open_study(folder, None, None, as_settings(root, wanted, changed, settings))


def as_settings(root: Root, options: Options, names: set[str], known: Settings | None = None) -> dict[str, Any]:
    """None stands for a setting that was cleared. Paths lie under the root, unless `known` names them already."""
    given = options.model_dump(include=names & Options.model_fields.keys())
    for name in given.keys() & PATH_SETTINGS:
        kept = {_name_of(root, path): path for path in _paths(known, name)} if known else {}
        paths = [kept.get(each) or root.find(each) for each in given[name]]
        given[name] = paths[0] if name in _ONE_PATH and len(paths) == 1 else paths or None
    for model in filter(None, (given.get("executor"), given.get("reviewer"))):
        parse_spec(model)
    _require_papers(given.get("library") or [])
    return given


def _require_papers(library: list[Path]) -> None:
    from arc_jupyter.literature.library import BIBLIOGRAPHY_SUFFIXES, read_entries

    for path in filter(Path.is_file, library):
        suffix = path.suffix.lower()
        if suffix != ".pdf" and not (suffix in (*BIBLIOGRAPHY_SUFFIXES, ".txt") and read_entries(path, lambda _: None)):
            raise BadInput(
                f"{path.name} is no library: it holds no papers.",
                "Choose a bibliography, a PDF or a folder of them. A table belongs under Data or Results.",
            )


def stored_settings(study: Path) -> Settings:
    stored = read_manifest(study).settings
    return load_settings(stored, stored)


def _options_of(root: Root, settings: Settings) -> Options:
    values = settings.model_dump(include=set(Options.model_fields))
    names = {name: [_name_of(root, path) for path in _paths(settings, name)] for name in values.keys() & PATH_SETTINGS}
    return Options(**values | names)


def _paths(settings: Settings, name: str) -> list[Path]:
    value = getattr(settings, name)
    return [value] if isinstance(value, Path) else value or []


def _name_of(root: Root, path: Path) -> str:
    path = path.resolve()
    return root.name_of(path) if path.is_relative_to(root.folder) else str(path)
