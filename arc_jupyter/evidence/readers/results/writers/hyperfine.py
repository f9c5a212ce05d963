"""hyperfine: --export-json has the seconds of every run, and --export-csv their mean and deviation."""

import re

from arc_jupyter.evidence.readers.results.table import Hint, Known, RawResults, Record

NAME = "hyperfine"


def records(content: Record) -> tuple[list[Record], Known] | None:
    results = content.get("results")
    if not isinstance(results, list) or not all(
        isinstance(r, dict) and {"command", "times"} <= set(r) for r in results
    ):
        return None
    rows = []
    for result in results:
        parameters, codes = result.get("parameters") or {}, result.get("exit_codes") or [0] * len(result["times"])
        shared = {"command": _template(result["command"], parameters)}
        shared |= {f"parameters.{name}": value for name, value in parameters.items()}
        for run, (time, code) in enumerate(zip(result["times"], codes, strict=False), 1):
            rows.append(shared | {"run": run, "time": time, "status": "finished" if code == 0 else "failed"})
    hints: dict[str, Hint] = {"command": "condition", "run": "replicate", "time": "value"}
    return rows, Known(NAME, hints, units={"time": "s"})


def wrote(raw: RawResults) -> bool:
    return raw.has("command", "mean", "stddev", "median", "user", "system")


def explain(raw: RawResults) -> None:
    parameters = [name for name in raw.cells.columns if name.startswith("parameter_")]
    commands = [
        _template(row["command"], {name.removeprefix("parameter_"): row[name] for name in parameters})
        for _, row in raw.cells.iterrows()
    ]
    raw.cells = raw.cells.assign(command=commands).rename(columns={"mean": "time", "stddev": "time_std"})
    raw.hint("condition", "command")
    raw.hint("ignore", "median", "user", "system", "min", "max")
    raw.without_prefixes({"parameter_": "parameter"})
    raw.known.units["time"] = "s"


def _template(command: str, parameters: Record) -> str:
    """The command as it was typed, so that it is one condition at all values of a numeric parameter."""
    for name, value in parameters.items():
        if re.fullmatch(r"[\d.]+", str(value)):
            *before, after = re.split(rf"(?<![\d.]){re.escape(str(value))}(?!\d)", command)
            command = f"{str(value).join(before)}{{{name}}}{after}" if before else command
    return command
