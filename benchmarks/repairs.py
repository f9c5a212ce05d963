"""Have a live model repair broken experiments: `python -m benchmarks.repairs [NAME ...]`, with ARC_EXECUTOR set.

Without names it takes the first experiment of each kind of failure.
"""

import sys
import tempfile
from contextlib import aclosing
from pathlib import Path

from arc_jupyter.errors import StageFailed
from arc_jupyter.models.pool import ModelPool
from arc_jupyter.models.provider import Request
from arc_jupyter.schema.calls import Reply, Usage
from arc_jupyter.settings import load_settings
from tests.experiment.broken import BROKEN, Example
from tests.experiment.support import StudyFolder


class LiveModel:
    """Each stage runs on a loop of its own here, and a pool belongs to one loop."""

    async def complete(self, request: Request, _on_text: object) -> Reply:
        async with aclosing(ModelPool(load_settings(), Usage())) as pool:
            return await pool.complete(request, lambda _: None)


def repaired(case: Example) -> tuple[bool, str]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            evidence = StudyFolder(Path(folder), LiveModel(), **case.settings).healed(case.plan, case.code)
        except StageFailed as error:
            return False, error.message
    blocked = [flag for flag in evidence.flags if flag.effect.startswith("block")]
    return not evidence.failures and not blocked, " ".join(evidence.history)


def main(names: list[str]) -> None:
    if not load_settings().executor:
        print("Skipped: this needs a live model.")
        return
    first_of_kind = {min(case.failures): name for name, case in reversed(BROKEN.items()) if case.failures}
    outcomes = []
    for name in names or first_of_kind.values():
        outcomes.append(outcome := repaired(BROKEN[name]))
        print(f"{'repaired' if outcome[0] else 'NOT repaired'}: {name}. {outcome[1]}")
    print(f"{sum(success for success, _ in outcomes)} of {len(outcomes)} repaired")


if __name__ == "__main__":
    main(sys.argv[1:])
