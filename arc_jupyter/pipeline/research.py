"""The 23 stages, in order."""

from dataclasses import replace
from typing import Any

from arc_jupyter.pipeline.contract import Process, Stage
from arc_jupyter.pipeline.stages import (
    analysis,
    design,
    discovery,
    drafting,
    experiments,
    imported,
    literature,
    publishing,
    review,
)
from arc_jupyter.settings import Settings

SURVEY = (
    discovery.topic_init,
    discovery.problem_decompose,
    literature.search_strategy,
    literature.literature_collect,
    literature.literature_screen,
    literature.knowledge_extract,
    discovery.synthesis,
)
SWEEP = (experiments.code_generation, experiments.resource_planning, experiments.experiment_run)
WRITING = (
    drafting.paper_outline,
    drafting.paper_draft,
    review.peer_review,
    review.paper_revision,
    review.quality_gate,
    publishing.knowledge_archive,
    publishing.export_publish,
    publishing.citation_verify,
)


def up_to_analysis(settings: Settings) -> tuple[Stage, ...]:
    """Stages 1 to 14. Finished results enter where measured ones would, so every study has the same names."""
    measured = experiments.iterative_refine
    return (
        *SURVEY,
        discovery.hypothesis_gen,
        design.experiment_design,
        *SWEEP,
        replace(imported.import_evidence, name=measured.name) if settings.results else measured,
        analysis.result_analysis,
    )


def process(settings: Settings, _inputs: dict[str, Any]) -> Process:
    return Process(
        name="research",
        stages=(*up_to_analysis(settings), analysis.research_decision, *WRITING),
        gates={
            "literature_screen": "literature_collect",
            "experiment_design": "hypothesis_gen",
            "quality_gate": "paper_outline",
        },
    )
