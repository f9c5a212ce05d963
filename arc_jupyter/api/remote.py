"""Running a batch's study on a Dask worker that shares no files with us."""

import io
import secrets
import shutil
import zipfile
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import TYPE_CHECKING

from arc_jupyter.api.papermill import POLL_SECONDS, run_until_stopped
from arc_jupyter.errors import ArcError
from arc_jupyter.experiment.user_code import script_files
from arc_jupyter.journal.files import write_whole, zipped
from arc_jupyter.journal.live import study_lock
from arc_jupyter.journal.manifest import MANIFEST, read_manifest, update_manifest
from arc_jupyter.journal.recording import FIXED_IN_REPLAY, copy_into, is_bundled
from arc_jupyter.settings import load_settings, with_paths

if TYPE_CHECKING:
    from distributed import Client, Future

_STUDY, _FILES, _NOTEBOOK = "study", "files", "executed.ipynb"

# On a worker. Dask cannot interrupt a task that has started, so each watches for its name here.
_begun: set[str] = set()
_interrupted: set[str] = set()


def run_on_worker(client: "Client", interrupted: Event, root: Path, notebook: Path) -> str:
    """Send the study with the files that it names, and bring back what it has become."""
    with study_lock(root):
        parcel = _pack_study(root)
        with zipfile.ZipFile(io.BytesIO(parcel)) as archive:
            sent = {item.filename: item.CRC for item in archive.infolist()}
        name = f"arc-study-{secrets.token_hex(8)}"
        future = client.submit(_run_packed, name, client.scatter(parcel, hash=False), key=name)
        packed, executed, error = _result(client, future, interrupted)
        with zipfile.ZipFile(io.BytesIO(packed)) as archive:
            # What came back as it went may have been edited here meanwhile.
            changed = [item for item in archive.infolist() if sent.get(f"{_STUDY}/{item.filename}") != item.CRC]
            archive.extractall(root, [item for item in changed if item.filename not in (MANIFEST, ".lock")])
    write_whole(notebook, executed)
    return str(error)


def _result(
    client: "Client", future: "Future[tuple[bytes, bytes, str]]", interrupted: Event
) -> tuple[bytes, bytes, str]:
    """A study that has begun is waited for as it stops, since what it has paid for is only on its worker."""
    while not future.done():
        if interrupted.is_set() and True not in client.run(_interrupt, future.key, on_error="ignore").values():
            future.cancel()
            raise ArcError("The batch was interrupted before a worker took this study.")
        with suppress(TimeoutError):
            future.exception(POLL_SECONDS)
    result: tuple[bytes, bytes, str] = future.result()
    return result


def _interrupt(name: str) -> bool:
    """True if this worker has begun the study."""
    _interrupted.add(name)
    return name in _begun


def _pack_study(root: Path) -> bytes:
    with TemporaryDirectory() as scratch:
        base = Path(scratch)
        shutil.copytree(root, base / _STUDY)
        manifest = read_manifest(root)
        stored = manifest.settings

        def shipped(setting: str, path: Path) -> Path:
            if setting == "code" and (files := script_files(load_settings(stored, FIXED_IN_REPLAY)).items()):
                places = ((base / _FILES / setting / name, file) for file, name in files if file.is_file())
                copies = [copy_into(place.parent, file) for place, file in places]
                return copies[0].relative_to(base)
            return copy_into(base / _FILES / setting, path).relative_to(base)

        manifest.settings = with_paths(manifest.settings, shipped)
        if manifest.recording and not is_bundled(manifest.recording):
            manifest.recording = shipped("recording", Path(manifest.recording)).as_posix()
        update_manifest(base / _STUDY, manifest)
        return _zipped(base)


def _run_packed(name: str, packed: bytes) -> tuple[bytes, bytes, str]:
    from distributed import get_worker

    task = get_worker().state.tasks[name]

    def is_unwanted() -> bool:
        """The scheduler cancels the tasks of a client that is gone."""
        return name in _interrupted or task.state == "cancelled"

    _begun.add(name)
    with TemporaryDirectory() as scratch, zipfile.ZipFile(io.BytesIO(packed)) as archive:
        base = Path(scratch)
        archive.extractall(base)
        manifest = read_manifest(base / _STUDY)
        manifest.settings = with_paths(manifest.settings, lambda _, path: base / path) | {"scheduler": ""}
        if manifest.recording and not is_bundled(manifest.recording):
            manifest.recording = str(base / manifest.recording)
        update_manifest(base / _STUDY, manifest)
        error = run_until_stopped(is_unwanted, base / _STUDY, base / _NOTEBOOK)
        return _zipped(base / _STUDY), (base / _NOTEBOOK).read_bytes(), error


def _zipped(folder: Path) -> bytes:
    files = filter(Path.is_file, folder.rglob("*"))
    return zipped({path.relative_to(folder).as_posix(): path.read_bytes() for path in files})
