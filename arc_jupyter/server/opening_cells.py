"""Settings that were typed into a study's notebook, and that its folder has not been given yet."""

import ast
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.manifest import Manifest, read_manifest
from arc_jupyter.settings import PATH_SETTINGS, Settings, load_settings, to_stored, with_paths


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
