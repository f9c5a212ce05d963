"""Weights & Biases: the runs table and a chart as the web page exports them, and `run.history()`."""

import re

from arc_jupyter.evidence.readers.results.shapes import stack
from arc_jupyter.evidence.readers.results.table import RawResults

NAME = "Weights & Biases"
_OF_THE_RUN = ("Name", "ID", "Notes", "User", "Tags", "Created", "Updated", "End Time", "Runtime", "Sweep", "Hostname")
_OF_THE_MACHINE = ("Description", "Commit", "GitHub", "GPU Count", "GPU Type", "Job Type")
_SERIES = re.compile(r"(.+) - (.+?)(__MIN|__MAX)?")


def wrote(raw: RawResults) -> bool:
    own = set(_own_columns(raw).values())
    is_runs_table = "Name" in own and len(own) + raw.has("State") > 3
    return is_runs_table or raw.has("_step", "_runtime") or _is_chart(raw)


def _own_columns(raw: RawResults) -> dict[str, str]:
    """Their spelling in the export, by that in the file."""
    spelt = {name.lower(): name for name in _OF_THE_RUN}
    return {name: spelt[name.lower()] for name in raw.cells.columns if name.lower() in spelt}


def _is_chart(raw: RawResults) -> bool:
    return any(name.endswith("__MIN") and _SERIES.fullmatch(name) for name in raw.cells.columns)


def explain(raw: RawResults) -> None:
    if _is_chart(raw):
        series = {name: found for name in raw.cells.columns if (found := _SERIES.fullmatch(name))}
        raw.hint("step", raw.cells.columns[0])
        extra = [name for name, found in series.items() if found[3] or found[2] == "_step"]
        raw.cells = raw.cells.drop(columns=extra)
        stack(
            raw, {name: (found[1], found[2]) for name, found in series.items() if name not in extra}, "Name", "run name"
        )
        return
    if not raw.has("Name") and not raw.has("_step"):
        raw.cells = raw.cells.rename(columns=_own_columns(raw))
    raw.hint("ignore", *_OF_THE_RUN, *_OF_THE_MACHINE, *(name for name in raw.cells.columns if name.startswith("_")))
    if raw.has("Name"):
        # A run's summary holds the last step that it logged.
        raw.hint("ignore", "epoch", "step", "global_step", "trainer/global_step", "train/epoch", "train/global_step")
        raw.hint("ignore", "train/learning_rate")
        raw.hint("serial", "Name")
    else:
        raw.hint("step", "_step")
        raw.known.is_log = True
