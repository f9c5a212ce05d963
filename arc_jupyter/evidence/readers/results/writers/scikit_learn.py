"""scikit-learn: `cv_results_` of a search, and what `cross_validate` returns. Every scorer is best when highest."""

import re

import pandas as pd

from arc_jupyter.evidence.readers.results.shapes import stack
from arc_jupyter.evidence.readers.results.table import RawResults

NAME = "scikit-learn"
_OF_A_FOLD = re.compile(r"split(\d+)_((?:test|train)_.+)")


def wrote(raw: RawResults) -> bool:
    is_search = any(name.startswith("mean_test_") for name in raw.cells.columns)
    is_search &= any(name.startswith(("param_", "rank_test_")) or name == "params" for name in raw.cells.columns)
    return is_search or (
        raw.has("fit_time", "score_time") and any(name.startswith("test_") for name in raw.cells.columns)
    )


def explain(raw: RawResults) -> None:
    names = list(raw.cells.columns)
    folds = {name: (found[1], found[2]) for name in names if (found := _OF_A_FOLD.fullmatch(name))}
    parameters = [name for name in names if name.startswith("param_")]
    raw.hint("ignore" if parameters else "condition", "params")
    raw.hint("ignore", "iter", *(name for name in names if name.startswith(("rank_", "Unnamed", "column "))))
    raw.hint("parameter", "n_resources")
    if parameters:
        # A random search may draw a setting twice.
        raw.cells = raw.cells[~raw.cells[[n for n in names if n in folds or n in parameters]].astype(str).duplicated()]
    if folds:
        # Times are given only as means over the folds, and would pass for values that never vary.
        raw.cells = raw.cells.drop(columns=[name for name in names if name.startswith(("mean_", "std_"))])
        stack(raw, folds, "fold", "fold")
    elif raw.has("fit_time") and len(names) == sum(bool(re.match(r"test_|train_|\w+_time|column ", n)) for n in names):
        raw.cells = raw.cells.assign(fold=pd.RangeIndex(len(raw.cells)))
    raw.without_prefixes({"param_": "parameter"})
    scores = [name for name in raw.cells.columns if re.match(r"(mean_)?(test|train)_", name)]
    raw.known.directions |= dict.fromkeys(scores, "maximize")
