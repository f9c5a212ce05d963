"""lm-evaluation-harness: `results` by task, with names such as acc or "acc,none", and acc_stderr beside them."""

import re

from arc_jupyter.evidence.metrics import Direction
from arc_jupyter.evidence.readers.results.table import Hint, Known, Record


def records(content: Record) -> tuple[list[Record], Known] | None:
    tasks = content.get("results")
    if not isinstance(tasks, dict) or not {"versions", "configs", "n-shot"} & set(content):
        return None
    rows = [
        {"model": _model(content), "task": task}
        | {_name(name): value for name, value in values.items() if isinstance(value, float)}
        for task, values in tasks.items()
        if isinstance(values, dict)
    ]
    hints: dict[str, Hint] = {name: "deviation" if "_stderr" in name else "value" for row in rows for name in row}
    known = Known("lm-eval", hints | {"model": "condition", "task": "dataset"}, headline="acc")
    known.directions = dict.fromkeys(("acc_norm", "exact_match", "mc1", "mc2"), "maximize")
    known.directions |= _stated(content)
    return rows, known


def _name(name: str) -> str:
    return name.removesuffix(",none").replace(",", " ")


def _model(content: Record) -> str:
    config = content["config"] if isinstance(content.get("config"), dict) else {}
    arguments = dict(re.findall(r"(\w+)=([^,]+)", str(config.get("model_args", ""))))
    name = content.get("model_name") or arguments.get("pretrained") or config.get("model") or "the model"
    return " ".join(filter(None, [str(name), arguments.get("revision"), arguments.get("peft")]))


def _stated(content: Record) -> dict[str, Direction]:
    stated = content.get("higher_is_better")
    tasks = [task for task in stated.values() if isinstance(task, dict)] if isinstance(stated, dict) else []
    return {
        name: "maximize" if higher else "minimize"
        for task in tasks
        for name, higher in task.items()
        if higher is not None
    }
