"""The Hugging Face Trainer: trainer_state.json, whose `log_history` has an entry for each time that it logged."""

from arc_jupyter.evidence.metrics import Direction
from arc_jupyter.evidence.readers.results.json_records import flattened
from arc_jupyter.evidence.readers.results.table import Hint, Known, Record

_OF_THE_MACHINE = ("_runtime", "_per_second", "_flos", "preparation_time", "tokens_seen", "num_tokens")


def records(content: Record) -> tuple[list[Record], Known] | None:
    history = content.get("log_history")
    if not isinstance(history, list):
        return None
    # The closing entry's train_loss is the mean over all steps, so it is no point of the curve.
    entries = [flattened(entry) for entry in history if isinstance(entry, dict) and "train_runtime" not in entry]
    rows = [{"train_loss" if name == "loss" else name: value for name, value in entry.items()} for entry in entries]
    hints: dict[str, Hint] = {
        name: "ignore" if name.endswith(_OF_THE_MACHINE) else "logged" for row in rows for name in row
    }
    hints |= {"step": "step", "epoch": "ignore", "learning_rate": "ignore"}
    losses: dict[str, Direction] = {name: "minimize" for name in hints if name.endswith("_loss")}
    return rows, Known("the Hugging Face Trainer", hints, losses, is_log=True)
