"""Finding the process that a study runs."""

from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any

from arc_jupyter.errors import BadInput
from arc_jupyter.settings import Settings

if TYPE_CHECKING:
    from arc_jupyter.pipeline.contract import Process

# By the name in `study.toml`. Each takes the settings and the inputs, and is imported only when a study needs it.
_PROCESSES = {
    "research": "pipeline.research:process",
    "ideas": "workflows.ideas.stages:process",
    "experiment": "workflows.experiment.stages:process",
    "write": "workflows.write.stages:process",
    "review": "workflows.review.stages:process",
    "rebut": "workflows.rebut.stages:process",
    "skills": "workflows.skills.stages:process",
    "report": "workflows.report:process",
    "notebook_report": "workflows.notebook_report:process",
    "bench": "workflows.benchmark_topic:process",
}


def process_for(workflow: str, settings: Settings, inputs: dict[str, Any]) -> "Process":
    if workflow not in _PROCESSES:
        raise BadInput(f"There is no workflow named {workflow!r}.", "The study may need a newer arc-jupyter.")
    process: Process = resolve_name(f"arc_jupyter.{_PROCESSES[workflow]}")(settings, inputs)
    return process
