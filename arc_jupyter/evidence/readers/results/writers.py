"""Programs whose results files have a known layout."""

import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import pandas as pd

from arc_jupyter.evidence.metrics import Direction
from arc_jupyter.evidence.readers.results.json_records import flattened, load_json, records_in
from arc_jupyter.evidence.readers.results.table import Hint, Known, Record, ResultsTable

_TRAINER_MACHINE = ("_runtime", "_per_second", "_flos", "preparation_time", "tokens_seen", "num_tokens")
_WANDB_RUN = ("Name", "ID", "Notes", "User", "Tags", "Created", "Updated", "End Time", "Runtime", "Sweep", "Hostname")
_WANDB_MACHINE = ("Description", "Commit", "GitHub", "GPU Count", "GPU Type", "Job Type")
_WANDB_SERIES = re.compile(r"(.+) - (.+?)(__MIN|__MAX)?")
_MLFLOW_PAGE = ("Start Time", "Duration", "Run ID", "Source Type", "Source Name", "User")
_MLFLOW_STATES = {"1": "running", "2": "scheduled", "3": "finished", "4": "failed", "5": "killed"}
_SEARCH_FOLD = re.compile(r"split(\d+)_((?:test|train)_.+)")
_RAY_FILLS_IN = (
    "done should_checkpoint checkpoint_dir_name timestamp date time_this_iter_s pid hostname node_ip logdir "
    "time_since_restore iterations_since_restore timesteps_since_restore timesteps_total episodes_total "
    "experiment_id experiment_tag warmup_time"
)


def json_results(path: Path) -> tuple[list[Record], Known]:
    content = load_json(path)
    for read in (_hugging_face, _lm_eval, _hyperfine_json, _pytest_benchmark) if isinstance(content, dict) else ():
        if found := read(content):
            return found
    return records_in(content), Known()


def recognise(table: ResultsTable) -> None:
    """The first writer that knows the columns says what they mean. Any other leaves them alone, and returns False."""
    writers = [
        ("Weights & Biases", _wandb_chart),
        ("Weights & Biases", _wandb),
        ("MLflow", _mlflow),
        ("scikit-learn", _scikit_learn),
        ("Optuna", _optuna),
        ("Ray Tune", _ray_tune),
        ("Ultralytics", _ultralytics),
        ("hyperfine", _hyperfine_csv),
        ("Lightning", _lightning),
        ("Keras", _keras),
    ]
    table.known.writer = table.known.writer or next((name for name, explain in writers if explain(table)), "")


def _hugging_face(content: Record) -> tuple[list[Record], Known] | None:
    """The Trainer's trainer_state.json, whose `log_history` has an entry for each time that it logged."""
    history = content.get("log_history")
    if not isinstance(history, list):
        return None
    # The closing entry's train_loss is the mean over all steps, so it is no point of the curve.
    entries = [flattened(entry) for entry in history if isinstance(entry, dict) and "train_runtime" not in entry]
    rows = [{"train_loss" if name == "loss" else name: value for name, value in entry.items()} for entry in entries]
    hints: dict[str, Hint] = {
        name: "ignore" if name.endswith(_TRAINER_MACHINE) else "logged" for row in rows for name in row
    }
    hints |= {"step": "step", "epoch": "ignore", "learning_rate": "ignore"}
    losses: dict[str, Direction] = {name: "minimize" for name in hints if name.endswith("_loss")}
    return rows, Known("the Hugging Face Trainer", hints, losses, is_log=True)


def _lm_eval(content: Record) -> tuple[list[Record], Known] | None:
    """`results` by task, with names such as acc or "acc,none", and acc_stderr beside them."""
    if not isinstance(content.get("results"), dict) or not {"versions", "configs", "n-shot"} & set(content):
        return None
    config = _objects_in(content).get("config", {})
    arguments = dict(re.findall(r"(\w+)=([^,]+)", str(config.get("model_args", ""))))
    model = content.get("model_name") or arguments.get("pretrained") or config.get("model") or "the model"
    model = " ".join(filter(None, [str(model), arguments.get("revision"), arguments.get("peft")]))
    rows: list[Record] = [
        {"model": model, "task": task}
        | {name.removesuffix(",none").replace(",", " "): v for name, v in values.items() if isinstance(v, float)}
        for task, values in _objects_in(content["results"]).items()
    ]
    hints: dict[str, Hint] = {name: "deviation" if "_stderr" in name else "value" for row in rows for name in row}
    known = Known("lm-eval", hints | {"model": "condition", "task": "dataset"}, headline="acc")
    known.directions = dict.fromkeys(("acc_norm", "exact_match", "mc1", "mc2"), "maximize")
    for stated in _objects_in(content.get("higher_is_better")).values():
        known.directions |= {name: "maximize" if up else "minimize" for name, up in stated.items() if up is not None}
    return rows, known


def _objects_in(content: object) -> dict[str, Record]:
    return {key: item for key, item in content.items() if isinstance(item, dict)} if isinstance(content, dict) else {}


def _hyperfine_json(content: Record) -> tuple[list[Record], Known] | None:
    """--export-json has the seconds of every run."""
    results = content.get("results")
    if not isinstance(results, list) or not all(isinstance(r, dict) and {"command", "times"} <= {*r} for r in results):
        return None
    rows = []
    for result in results:
        parameters, codes = result.get("parameters") or {}, result.get("exit_codes") or [0] * len(result["times"])
        shared = {"command": _as_typed(result["command"], parameters)}
        shared |= {f"parameters.{name}": value for name, value in parameters.items()}
        for run, (time, code) in enumerate(zip(result["times"], codes, strict=False), 1):
            rows.append(shared | {"run": run, "time": time, "status": "finished" if code == 0 else "failed"})
    hints: dict[str, Hint] = {"command": "condition", "run": "replicate", "time": "value"}
    return rows, Known("hyperfine", hints, units={"time": "s"})


def _hyperfine_csv(table: ResultsTable) -> bool:
    """--export-csv has their mean and deviation."""
    if not table.has("command", "mean", "stddev", "median", "user", "system"):
        return False
    parameters = table.starting("parameter_")
    commands = [
        _as_typed(row["command"], {name.removeprefix("parameter_"): row[name] for name in parameters})
        for _, row in table.cells.iterrows()
    ]
    table.cells = table.cells.assign(command=commands).rename(columns={"mean": "time", "stddev": "time_std"})
    table.hint("condition", "command")
    table.hint("ignore", "median", "user", "system", "min", "max")
    table.without_prefixes({"parameter_": "parameter"})
    table.known.units["time"] = "s"
    return True


def _as_typed(command: str, parameters: Record) -> str:
    """The command as it was typed, so that it is one condition at all values of a numeric parameter."""
    for name, value in parameters.items():
        if re.fullmatch(r"[\d.]+", str(value)):
            *before, after = re.split(rf"(?<![\d.]){re.escape(str(value))}(?!\d)", command)
            command = f"{str(value).join(before)}{{{name}}}{after}" if before else command
    return command


def _pytest_benchmark(content: Record) -> tuple[list[Record], Known] | None:
    """--benchmark-json and saved runs. Rounds share a process, so only their mean and spread are read."""
    tests = content.get("benchmarks")
    if not isinstance(tests, list) or not all(isinstance(t, dict) and isinstance(t.get("stats"), dict) for t in tests):
        return None
    rows = [
        {"test": str(test.get("name")).partition("[")[0], "group": test.get("group") or "all"}
        | flattened(test.get("params") or {}, "params.")
        | {"time": test["stats"].get("mean"), "time_std": test["stats"].get("stddev")}
        for test in tests
    ]
    if any(" at 0x" in str(value) for row in rows for value in row.values()):
        rows = [
            {name: row[name] for name in ("group", "time", "time_std")} | {"test": test.get("name")}
            for row, test in zip(rows, tests, strict=True)
        ]
    hints: dict[str, Hint] = {"test": "condition", "group": "dataset", "time": "value"}
    return rows, Known("pytest-benchmark", hints, units={"time": "s"})


def _wandb_chart(table: ResultsTable) -> bool:
    """As the web page exports it."""
    series = {name: found for name in table.cells.columns if (found := _WANDB_SERIES.fullmatch(name))}
    if not any(name.endswith("__MIN") for name in series):
        return False
    table.hint("step", table.cells.columns[0])
    places = {name: (found[1], found[2]) for name, found in series.items() if not found[3] and found[2] != "_step"}
    table.cells = table.cells.drop(columns=[name for name in series if name not in places])
    table.stack(places, "Name", "run name")
    return True


def _wandb(table: ResultsTable) -> bool:
    """The runs table as the web page exports it, and `run.history()`."""
    spelt = {name.lower(): name for name in _WANDB_RUN}
    own = {name: spelt[name.lower()] for name in table.cells.columns if name.lower() in spelt}
    is_runs_table = "Name" in own.values() and len(set(own.values())) + table.has("State") > 3
    if not is_runs_table and not table.has("_step", "_runtime"):
        return False
    if not table.has("Name") and not table.has("_step"):
        table.cells = table.cells.rename(columns=own)
    table.hint("ignore", *_WANDB_RUN, *_WANDB_MACHINE, *table.starting("_"))
    if table.has("Name"):
        # A run's summary holds the last step that it logged.
        table.hint("ignore", "epoch", "step", "global_step", "trainer/global_step", "train/epoch", "train/global_step")
        table.hint("ignore", "train/learning_rate")
        table.hint("serial", "Name")
    else:
        table.hint("step", "_step")
        table.known.is_log = True
    return True


def _mlflow(table: ResultsTable) -> bool:
    """The table of `mlflow.search_runs`, and the web page's CSV file."""
    if not (table.has("Run ID", "Source Type") or (table.has("run_id") and table.starting("metrics."))):
        return False
    table.hint("ignore", "run_id", "experiment_id", "artifact_uri", "start_time", "end_time", *_MLFLOW_PAGE)
    table.hint("serial", "tags.mlflow.runName", "Name")
    table.without_prefixes({"params.": "parameter", "metrics.": "logged", "tags.": "ignore"})
    return True


def mlflow_runs(folder: Path, files: Sequence[PurePosixPath]) -> list[Record]:
    """Of mlruns. A run has meta.yaml, and a file for each parameter and metric, whose lines are: time, value, step."""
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
            is_deleted = meta.get("lifecycle_stage") == "deleted"
            state = "cancelled" if is_deleted else _MLFLOW_STATES.get(meta.get("status", ""), "")
            runs[place] |= {"run_id": place.name, "Name": meta.get("run_name") or place.name, "status": state}
        elif kind == "params":
            runs[place][f"params.{'/'.join(name)}"] = text
        elif lines := [line.split() for line in text.splitlines() if re.match(r"\d+ \S+ -?\d+", line)]:
            runs[place][f"metrics.{'/'.join(name)}"] = max(lines, key=lambda line: (int(line[2]), int(line[0])))[1]
    return list(runs.values())


def _scikit_learn(table: ResultsTable) -> bool:
    """`cv_results_` of a search, and what `cross_validate` returns. Every scorer is best when highest."""
    names, parameters = list(table.cells.columns), table.starting("param_")
    is_search = table.starting("mean_test_") and (parameters or table.starting("rank_test_") or table.has("params"))
    if not (is_search or (table.has("fit_time", "score_time") and table.starting("test_"))):
        return False
    folds = {name: (found[1], found[2]) for name in names if (found := _SEARCH_FOLD.fullmatch(name))}
    table.hint("ignore" if parameters else "condition", "params")
    table.hint("ignore", "iter", *table.starting("rank_", "Unnamed", "column "))
    table.hint("parameter", "n_resources")
    if parameters:
        # A random search may draw a setting twice.
        table.leave_out(table.cells[[*parameters, *folds]].astype(str).duplicated().to_numpy())
    if folds:
        # Times are given only as means over the folds, and would pass for values that never vary.
        table.cells = table.cells.drop(columns=table.starting("mean_", "std_"))
        table.stack(folds, "fold", "fold")
    elif table.has("fit_time") and all(re.match(r"test_|train_|\w+_time|column ", name) for name in names):
        table.cells = table.cells.assign(fold=pd.RangeIndex(len(table.cells)))
    table.without_prefixes({"param_": "parameter"})
    table.known.directions |= dict.fromkeys(table.starting("test_", "train_", "mean_test_", "mean_train_"), "maximize")
    return True


def _optuna(table: ResultsTable) -> bool:
    """`study.trials_dataframe()`. It does not say which way the study optimised."""
    if not (table.has("number") and table.starting("params_")):
        return False
    objectives = [name for name in table.cells.columns if name == "value" or name.startswith("values_")]
    table.hint("ignore", "number", "datetime_start", "datetime_complete", "duration")
    table.hint("value", *objectives)
    table.known.headline = next(iter(objectives), "")
    table.without_prefixes({"params_": "parameter", "user_attrs_": "logged"})
    table.without_prefixes(dict.fromkeys(("system_attrs_", "intermediate_values_", "distributions_"), "ignore"))
    return True


def _ray_tune(table: ResultsTable) -> bool:
    """`ResultGrid.get_dataframe()`, and each trial's result.json or progress.csv."""
    if not table.has("training_iteration", "time_total_s"):
        return False
    table.hint("ignore", *_RAY_FILLS_IN.split(), *table.starting("folder"))
    table.hint("serial", "trial_id")
    table.without_prefixes({"config/": "parameter", "config.": "parameter"})
    table.known.is_log = not (table.has("trial_id") and table.cells["trial_id"].is_unique)
    table.hint("step" if table.known.is_log else "ignore", "training_iteration")
    table.hint("logged", *(name for name in table.cells.columns if name not in table.known.hints))
    return True


def _ultralytics(table: ResultsTable) -> bool:
    """results.csv, with a row for each epoch. Columns under metrics/ are measured on the validation set."""
    if not (table.has("epoch") and table.starting("metrics/mAP", "metrics/accuracy_top")):
        return False
    names = {name: f"val/{name.removeprefix('metrics/')}" for name in table.starting("metrics/")}
    table.cells = table.cells.rename(columns=names)
    table.hint("ignore", "time", *table.starting("lr/", "x/lr"), "config.name", "config.project", "config.save_dir")
    known = table.known
    known.is_log = True
    known.directions |= dict.fromkeys(names.values(), "maximize")
    known.directions |= {name: "minimize" for name in table.cells.columns if name.endswith("loss")}
    known.headline = next((name for name in names.values() if re.search(r"50-95|0\.5:0\.95|top1", name)), "")
    return True


def _lightning(table: ResultsTable) -> bool:
    """CSVLogger's metrics.csv, with a row for each call of `log`, which is blank in the other columns."""
    sample = table.cells.head(200)
    if not (table.has("epoch", "step") and (sample.isna() | sample.eq("")).any(axis=1).mean() > 0.9):
        return False
    table.hint("ignore", *table.starting("lr-"))
    table.known.is_log = True
    return True


def _keras(table: ResultsTable) -> bool:
    """CSVLogger's file, and `History.history`. A metric without val_ is measured on the training data."""
    trained = {name: f"train_{name}" for name in table.cells.columns if table.has(f"val_{name}")}
    expected = {"epoch", "lr", "learning_rate", *trained, *table.starting("val_", "folder", "config.", "column ")}
    if "loss" not in trained or not expected.issuperset(table.cells.columns):
        return False
    table.cells = table.cells.rename(columns=trained)
    if not table.has("epoch"):
        runs = [table.cells[name].map(str) for name in table.starting("folder", "config.")]
        epochs = table.cells.groupby(runs).cumcount() + 1 if runs else range(1, len(table.cells) + 1)
        table.cells = table.cells.assign(epoch=epochs)
    table.hint("ignore", "lr", "learning_rate")
    return True
