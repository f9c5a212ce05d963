"""Ultralytics: results.csv, with a row for each epoch. Columns under metrics/ are measured on the validation set."""

import re

from arc_jupyter.evidence.readers.results.table import RawResults

NAME = "Ultralytics"


def wrote(raw: RawResults) -> bool:
    return raw.has("epoch") and any(
        name.startswith(("metrics/mAP", "metrics/accuracy_top")) for name in raw.cells.columns
    )


def explain(raw: RawResults) -> None:
    names = {name: f"val/{name.removeprefix('metrics/')}" for name in raw.cells.columns if name.startswith("metrics/")}
    raw.cells = raw.cells.rename(columns=names)
    raw.hint("ignore", "time", *(name for name in raw.cells.columns if name.startswith(("lr/", "x/lr"))))
    raw.hint("ignore", "config.name", "config.project", "config.save_dir")
    known = raw.known
    known.is_log = True
    known.directions |= dict.fromkeys(names.values(), "maximize")
    known.directions |= {name: "minimize" for name in raw.cells.columns if name.endswith("loss")}
    known.headline = next((name for name in names.values() if re.search(r"50-95|0\.5:0\.95|top1", name)), "")
