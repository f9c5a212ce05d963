"""Find each planned data set, and lay out what a trial may see of it.

From a private network, only a web address that the user gave the study may be fetched.
"""

import re
import shutil
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import read_tables
from arc_jupyter.journal.decisions import read_answers
from arc_jupyter.journal.files import digest, file_digest, write_whole
from arc_jupyter.journal.manifest import MANIFEST, read_manifest
from arc_jupyter.sandbox.folders import shown_folder
from arc_jupyter.sandbox.splits import LabelledTable
from arc_jupyter.schema.plan import Dataset

_HANDED_OVER = Path("inputs", "addresses.txt")
_ADDRESS = re.compile(r"https?://[^\s<>\"'`\\]+", re.IGNORECASE)


@dataclass(frozen=True)
class Bundled:
    """A real data set that needs no download."""

    task: Literal["classification", "regression"]
    description: str


BUNDLED = {
    "sklearn:iris": Bundled("classification", "150 flowers, 4 features, 3 classes"),
    "sklearn:wine": Bundled("classification", "178 wines, 13 features, 3 classes"),
    "sklearn:breast_cancer": Bundled("classification", "569 tumours, 30 features, 2 classes (class 1 is benign)"),
    "sklearn:digits": Bundled("classification", "1,797 images of 8 by 8 pixels, 10 classes"),
    "sklearn:diabetes": Bundled("regression", "442 patients, 10 standardised features"),
}


@dataclass(frozen=True)
class Data:
    """A generated data set has none of this."""

    sha256: str = ""
    labelled: LabelledTable | None = None
    """Of a supervised data set. It stays on the host."""
    mounts: dict[str, Path] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    """Attributes of `case`, as MOUNT/FILE."""
    facts: dict[str, Any] = field(default_factory=dict)


def find_user_data(dataset: Dataset, given: Sequence[Path]) -> Path:
    """Only what the user gave can be named: a path, its last part, or a file inside a given folder."""
    for path in (path.expanduser() for path in given):
        if dataset.location in (path.name, str(path)):
            if not path.exists():
                raise BadInput(f"{path} does not exist.", "Restore it, or correct the data setting.")
            return path
    for folder in (path.expanduser().resolve() for path in given):
        for inside in (folder / dataset.location, folder.parent / dataset.location):
            if inside.resolve().is_relative_to(folder) and inside.exists():
                return inside
    raise BadInput(
        f"The plan's data set {dataset.name} names {dataset.location!r}, which is not among your data.",
        f"Given: {', '.join(path.name for path in given) or 'nothing'}. Add it to the data setting, or edit the plan.",
    )


def load_bundled(location: str) -> pd.DataFrame:
    """The features, and a last column named `target`."""
    from sklearn import datasets

    table: pd.DataFrame = getattr(datasets, f"load_{location.removeprefix('sklearn:')}")(as_frame=True).frame
    return table


def bundled_data(dataset: Dataset, staging: Path) -> Data:
    table = load_bundled(dataset.location)
    sha256 = digest(table.to_numpy(dtype=float).tobytes().hex())
    if dataset.supervised:
        return _supervised(LabelledTable(table, dataset.supervised, dataset.location), sha256)
    staging.mkdir()
    features = table.drop(columns="target")
    np.save(staging / "X.npy", features.to_numpy(dtype=float))
    np.save(staging / "y.npy", table["target"].to_numpy())
    table.to_csv(staging / "table.csv", index=False)
    files = {path.stem: f"{staging.name}/{path.name}" for path in sorted(staging.iterdir())}
    facts = {"task": BUNDLED[dataset.location].task, "feature_names": list(features.columns)}
    return Data(sha256, mounts={staging.name: staging}, files=files | {"path": files["table"]}, facts=facts)


def stored_data(dataset: Dataset, path: Path, staging: Path) -> Data:
    """Of a file or folder of the user's, or a download."""
    try:
        return _folder_data(dataset, path, staging) if path.is_dir() else _file_data(dataset, path, staging)
    except OSError as error:
        raise BadInput(f"{error.filename or path} cannot be used: {error.strerror}.", "Check access to it.") from error


def _folder_data(dataset: Dataset, folder: Path, staging: Path) -> Data:
    if dataset.supervised:
        raise BadInput(f"{folder} is a folder, and a supervised data set is one table.", "Name a file in the plan.")
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    sha256 = digest([(path.relative_to(folder).as_posix(), file_digest(path)) for path in files])
    return Data(sha256, mounts={staging.name: shown_folder(folder, staging)}, files={"path": staging.name})


def _file_data(dataset: Dataset, path: Path, staging: Path) -> Data:
    if dataset.supervised:
        return _supervised(LabelledTable.read(path, dataset.supervised, dataset.location), file_digest(path))
    # A copy, since mounting the file's own folder would show its neighbours.
    (staging / "original").mkdir(parents=True)
    shutil.copyfile(path, staging / "original" / path.name)
    files = {"path": f"{staging.name}/original/{path.name}"}
    if len(tables := read_tables(path)) == 1:
        tables[0].frame.to_csv(staging / "table.csv", index=False)
        files["table"] = f"{staging.name}/table.csv"
    return Data(file_digest(path), mounts={staging.name: staging}, files=files)


def _supervised(labelled: LabelledTable, sha256: str) -> Data:
    facts = {"task": labelled.supervised.task, "classes": labelled.classes, "feature_names": labelled.feature_names}
    return Data(sha256, labelled, facts=facts)


def addresses_in(texts: Iterable[str]) -> set[str]:
    """Each with and without the punctuation after it, which may belong to the sentence."""
    found = {address for text in texts for address in _ADDRESS.findall(text)}
    return found | {address.rstrip(".,;:!?)]}") for address in found}


def hand_over_addresses(root: Path, addresses: Iterable[str]) -> None:
    """Note those that the user gave in a plan's file, or to the study that this one follows."""
    if listed := sorted(addresses):
        write_whole(root / _HANDED_OVER, "\n".join(listed))


def given_addresses(root: Path) -> set[str]:
    """Those in the question, the study's inputs, guidance and edits. An agent that answers a decision is a model."""
    given: set[str] = set()
    if (root / MANIFEST).is_file():
        manifest = read_manifest(root)
        given = addresses_in([manifest.topic, *(value for value in manifest.inputs.values() if isinstance(value, str))])
    if (root / _HANDED_OVER).is_file():
        given |= set((root / _HANDED_OVER).read_text(encoding="utf-8").splitlines())
    for answer in read_answers(root):
        if answer.by != "agent":
            lines = answer.diff.splitlines()
            added, removed = (addresses_in(line for line in lines if line.startswith(sign)) for sign in "+-")
            given |= addresses_in([answer.text]) | (added - removed)
    return given
