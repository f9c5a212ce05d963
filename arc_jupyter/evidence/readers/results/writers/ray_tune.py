"""Ray Tune: `ResultGrid.get_dataframe()`, and each trial's result.json or progress.csv."""

from arc_jupyter.evidence.readers.results.table import RawResults

NAME = "Ray Tune"
_FILLED_IN = (
    "done should_checkpoint checkpoint_dir_name timestamp date time_this_iter_s pid hostname node_ip logdir "
    "time_since_restore iterations_since_restore timesteps_since_restore timesteps_total episodes_total "
    "experiment_id experiment_tag warmup_time"
)


def wrote(raw: RawResults) -> bool:
    return raw.has("training_iteration", "time_total_s")


def explain(raw: RawResults) -> None:
    raw.hint("ignore", *_FILLED_IN.split(), *(name for name in raw.cells.columns if name.startswith("folder")))
    raw.hint("serial", "trial_id")
    raw.without_prefixes({"config/": "parameter", "config.": "parameter"})
    is_log = not raw.has("trial_id") or raw.cells["trial_id"].duplicated().any()
    raw.hint("step" if is_log else "ignore", "training_iteration")
    raw.known.is_log = bool(is_log)
    raw.hint("logged", *(name for name in raw.cells.columns if name not in raw.known.hints))
