"""MLflow: the table of `mlflow.search_runs`, the web page's CSV file, and the folder mlruns."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from arc_jupyter.evidence.readers.results.table import Known, RawResults, Record

NAME = "MLflow"
_OF_THE_PAGE = ("Start Time", "Duration", "Run ID", "Source Type", "Source Name", "User")
_STATES = {"1": "running", "2": "scheduled", "3": "finished", "4": "failed", "5": "killed"}


def wrote(raw: RawResults) -> bool:
    return raw.has("Run ID", "Source Type") or (
        raw.has("run_id") and any(n.startswith("metrics.") for n in raw.cells.columns)
    )


def explain(raw: RawResults) -> None:
    raw.hint("ignore", "run_id", "experiment_id", "artifact_uri", "start_time", "end_time", *_OF_THE_PAGE)
    raw.hint("serial", "tags.mlflow.runName", "Name")
    raw.without_prefixes({"params.": "parameter", "metrics.": "logged", "tags.": "ignore"})


def stored_runs(folder: Path, files: Sequence[PurePosixPath]) -> RawResults | None:
    """A run has meta.yaml, and a file for each parameter and metric, whose lines are: time, value, step."""
    places = {
        file.parent for file in files if file.name == "meta.yaml" and re.fullmatch(r"[\da-f]{32}", file.parent.name)
    }
    runs: dict[PurePosixPath, Record] = defaultdict(dict)
    for file in files if places else []:
        if (place := next((parent for parent in file.parents if parent in places), None)) is None:
            continue
        kind, *name = file.relative_to(place).parts
        if kind not in ("meta.yaml", "params", "metrics"):
            continue
        text = (folder / file).read_text(encoding="utf-8", errors="replace").strip()
        if kind == "meta.yaml":
            meta = dict(re.findall(r"(?m)^(\w+): (.*)$", text))
            state = "cancelled" if meta.get("lifecycle_stage") == "deleted" else _STATES.get(meta.get("status", ""), "")
            runs[place] |= {"run_id": place.name, "Name": meta.get("run_name") or place.name, "status": state}
        elif kind == "params":
            runs[place][f"params.{'/'.join(name)}"] = text
        elif lines := [line.split() for line in text.splitlines() if re.match(r"\d+ \S+ -?\d+", line)]:
            runs[place][f"metrics.{'/'.join(name)}"] = max(lines, key=lambda line: (int(line[2]), int(line[0])))[1]
    return (
        RawResults(pd.DataFrame(runs.values(), index=range(1, len(runs) + 1)), Known(), folder.name) if runs else None
    )
