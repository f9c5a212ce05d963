"""pytest-benchmark: --benchmark-json and saved runs. Rounds share a process, so only their mean and spread are read."""

from arc_jupyter.evidence.readers.results.json_records import flattened
from arc_jupyter.evidence.readers.results.table import Hint, Known, Record


def records(content: Record) -> tuple[list[Record], Known] | None:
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
