"""The researcher's finished results and figures, in place of stages 10 to 13."""

from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import files_under
from arc_jupyter.evidence.readers.results.importing import results_of
from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.experiment.amendments import release_flags
from arc_jupyter.pipeline.contract import StageContext, stage
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.settings import Settings

_FIGURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".svg", ".pdf", ".gif", ".webp")
_MOST_FIGURES = 100
_MOST_FIGURE_BYTES = 50_000_000


def accept_explanation(ctx: StageContext, edited: Evidence, current: Evidence, **_inputs: object) -> Evidence:
    return release_flags(ctx.root, edited, current)


@stage(
    "import_evidence",
    "Your results",
    accept_edit=accept_explanation,
    applies=lambda settings: settings.results is not None,
)
async def import_evidence(ctx: StageContext) -> Evidence:
    """Copy the results into the study, marked as imported. No code runs and no model is asked."""
    settings = ctx.settings
    if settings.results is None:
        raise BadInput("There are no results to import.", "Name your results file with the setting `results`.")
    registry = results_of(settings)
    ctx.note(registry.plan.summary)
    return Evidence(
        plan=registry.plan,
        results=ctx.store("results.csv", registry.to_csv()),
        flags=check_collapse(registry),
        isolation="imported",
        history=[f"The results were imported from {settings.results.name}; no experiment was run."],
        figures=_copy_figures(ctx),
    )


def figure_paths(settings: Settings) -> list[Path]:
    paths = list(dict.fromkeys(path for given in settings.figures for path in _figures_at(given)))
    if len(paths) > _MOST_FIGURES or any(path.stat().st_size > _MOST_FIGURE_BYTES for path in paths):
        raise BadInput(
            f"A study takes up to {_MOST_FIGURES} figures of up to {_MOST_FIGURE_BYTES // 10**6} MB each.",
            "Name only those that the paper needs.",
        )
    return paths


def _copy_figures(ctx: StageContext) -> list[StoredFile]:
    paths = figure_paths(ctx.settings)
    # A folder each, so that two figures of the same name both keep it.
    return [ctx.store(f"figures/{number}/{path.name}", path.read_bytes()) for number, path in enumerate(paths, 1)]


def _figures_at(given: Path) -> list[Path]:
    if found := [path for path in files_under(given) if path.suffix.lower() in _FIGURE_SUFFIXES]:
        return found
    raise BadInput(f"{given} holds no figure that can be used.", f"Save figures as {', '.join(_FIGURE_SUFFIXES)}.")
