"""The planned metrics in the results files that a trial's script wrote."""

from collections.abc import Mapping, Sequence
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.keys import slug
from arc_jupyter.evidence.readers.results.importing import import_results
from arc_jupyter.evidence.readers.results.sources import read_raw


def rows_in(files: Mapping[str, bytes], planned: Sequence[str]) -> list[dict[str, Any]]:
    """Each metric comes from the first file that has it. Several values of it are the trial's units, such as folds."""
    wanted = {slug(name): name for name in planned}
    rows: list[dict[str, Any]] = []
    for name, content in files.items():
        frame = _measurements(content, PurePosixPath(name).suffix, wanted)
        for metric, own in frame.groupby("metric", sort=False):
            if planned_name := wanted.pop(slug(str(metric)), None):
                units = own["seed"].astype(str) if own["seed"].nunique() > 1 else ""
                kept = own.assign(metric=planned_name, unit=units)[["metric", "value", "split", "step", "unit"]]
                rows += [row | {"step": None if pd.isna(row["step"]) else row["step"]} for row in _records(kept)]
    return rows


def _records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return [{str(name): value for name, value in row.items()} for row in frame.to_dict("records")]


def _measurements(content: bytes, suffix: str, wanted: Mapping[str, str]) -> pd.DataFrame:
    """Empty for a file that holds no results, such as one of predictions or settings."""
    with TemporaryDirectory() as folder:
        path = Path(folder, "results").with_suffix(suffix if suffix in (".json", ".jsonl", ".tsv") else ".csv")
        path.write_bytes(content)
        try:
            columns = [f"value={name}" for name in read_raw(path).cells if slug(str(name)) in wanted]
            return import_results(path, columns=columns).to_frame()
        except BadInput:
            return pd.DataFrame({"metric": []})
