"""The 23 stages, in order."""

from dataclasses import replace
from typing import Any

from arc_jupyter.pipeline.contract import Process
from arc_jupyter.pipeline.stages import (
    analysis,
    archive,
    decision,
    design,
    drafting,
    evidence,
    experiment,
    hypotheses,
    imported,
    literature,
    outline,
    publishing,
    review,
    scoping,
)
from arc_jupyter.settings import Settings


def process(settings: Settings, _inputs: dict[str, Any]) -> Process:
    # Finished results enter where measured ones would, so every study has the same 23 names.
    measured = evidence.iterative_refine
    return Process(
        name="research",
        stages=(
            scoping.topic_init,
            scoping.problem_decompose,
            literature.search_strategy,
            literature.literature_collect,
            literature.literature_screen,
            literature.knowledge_extract,
            hypotheses.synthesis,
            hypotheses.hypothesis_gen,
            design.experiment_design,
            experiment.code_generation,
            experiment.resource_planning,
            experiment.experiment_run,
            replace(imported.import_evidence, name=measured.name) if settings.results else measured,
            analysis.result_analysis,
            decision.research_decision,
            outline.paper_outline,
            drafting.paper_draft,
            review.peer_review,
            review.paper_revision,
            review.quality_gate,
            archive.knowledge_archive,
            publishing.export_publish,
            publishing.citation_verify,
        ),
        gates={
            "literature_screen": "literature_collect",
            "experiment_design": "hypothesis_gen",
            "quality_gate": "paper_outline",
        },
    )
