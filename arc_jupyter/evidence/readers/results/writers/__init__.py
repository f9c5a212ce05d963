"""Programs whose results files have a known layout. Each has a module, which says where the layout is documented."""

from pathlib import Path

from arc_jupyter.evidence.readers.results.json_records import load_json, records_in
from arc_jupyter.evidence.readers.results.table import Known, RawResults, Record
from arc_jupyter.evidence.readers.results.writers import (
    hugging_face,
    hyperfine,
    keras,
    lightning,
    lm_eval,
    mlflow,
    optuna,
    pytest_benchmark,
    ray_tune,
    scikit_learn,
    ultralytics,
    wandb,
)

_OF_JSON = (hugging_face.records, lm_eval.records, hyperfine.records, pytest_benchmark.records)
_OF_TABLES = (wandb, mlflow, scikit_learn, optuna, ray_tune, ultralytics, hyperfine, lightning, keras)


def json_results(path: Path) -> tuple[list[Record], Known]:
    content = load_json(path)
    known = (found for records in _OF_JSON if isinstance(content, dict) and (found := records(content)))
    return next(known, None) or (records_in(content), Known())


def recognise(raw: RawResults) -> None:
    """The first writer that knows the columns says what they mean."""
    for writer in _OF_TABLES:
        if not raw.known.writer and writer.wrote(raw):
            raw.known.writer = writer.NAME
            writer.explain(raw)
