"""A research assistant for JupyterLab whose papers print only what was measured."""

import sys
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arc_jupyter.study import Study as Study

__version__ = "0.2.0"

# Loaded on first use, so that the command line starts quickly.
_HOMES = {
    "Study": "study",
    "register": "sandbox.harness.registering",
    "discover_ideas": "api.workflows",
    "run_experiment": "api.workflows",
    "write_paper": "api.workflows",
    "review_paper": "api.review",
    "rebut": "api.review",
    "estimate": "api.estimate",
    "audit": "api.audit",
    "audit_references": "api.checks",
    "cascade": "api.checks",
    "batch": "api.batch",
    "compare_batch": "api.batch",
    "compare_studies": "api.comparing",
    "report": "api.report",
    "lessons": "api.memory",
    "patches": "api.memory",
    "propose_patches": "api.memory",
    "inspect_pdf": "api.checks",
    "wiki": "api.memory",
    "list_skills": "api.skills",
    "show_skill": "api.skills",
    "copy_skill": "api.skills",
    "validate_skills": "api.skills",
    "run_skill": "api.skills",
    "ArcError": "errors",
    "AwaitingDecision": "errors",
    "BadInput": "errors",
    "BudgetExceeded": "errors",
    "DecisionClosed": "errors",
    "ReplayStopped": "errors",
    "StageFailed": "errors",
    "StudyBusy": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    if "ipykernel" in sys.modules and name != "register":
        import_module("arc_jupyter.notebook.display").install()
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
