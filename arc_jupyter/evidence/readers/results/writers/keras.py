"""Keras: CSVLogger's file, and `History.history`. A metric without val_ is measured on the training data."""

from arc_jupyter.evidence.readers.results.table import RawResults

NAME = "Keras"


def wrote(raw: RawResults) -> bool:
    names = [name for name in raw.cells.columns if not name.startswith(("folder", "config.", "column "))]
    others = {name for name in names if not (raw.has(f"val_{name}") or name.startswith("val_"))}
    return raw.has("loss", "val_loss") and others <= {"epoch", "lr", "learning_rate"}


def explain(raw: RawResults) -> None:
    raw.cells = raw.cells.rename(
        columns={name: f"train_{name}" for name in raw.cells.columns if raw.has(f"val_{name}")}
    )
    if not raw.has("epoch"):
        runs = [raw.cells[name].astype(str) for name in raw.cells.columns if name.startswith(("folder", "config."))]
        epochs = raw.cells.groupby(runs).cumcount() + 1 if runs else range(1, len(raw.cells) + 1)
        raw.cells = raw.cells.assign(epoch=epochs)
    raw.hint("ignore", "lr", "learning_rate")
