"""Lightning's CSVLogger: metrics.csv, with a row for each call of `log`, which is blank in the other columns."""

from arc_jupyter.evidence.readers.results.table import RawResults

NAME = "Lightning"


def wrote(raw: RawResults) -> bool:
    if not raw.has("epoch", "step"):
        return False
    sample = raw.cells.head(200)
    return bool((sample.isna() | sample.eq("")).any(axis=1).mean() > 0.9)


def explain(raw: RawResults) -> None:
    raw.hint("ignore", *(name for name in raw.cells.columns if name.startswith("lr-")))
    raw.known.is_log = True
