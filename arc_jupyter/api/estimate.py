"""What a run will take, worked out from the effort's preset before any model is asked."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from math import ceil
from typing import Any, NamedTuple

from arc_jupyter.analysis.agent import TURNS_AFTER_DEBATE
from arc_jupyter.analysis.debate import ROLES
from arc_jupyter.errors import BadInput
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.models.prices import cost_of
from arc_jupyter.schema.calls import Role, Usage
from arc_jupyter.settings import Settings, load_settings
from arc_jupyter.study import Study
from arc_jupyter.workflows.catalog import process_for
from arc_jupyter.workflows.rebut.stages import DRAFTS, REPAIRS

# What each workflow is taken to start from when there is no study to look at.
_USUAL_INPUTS: dict[str, dict[str, Any]] = {
    "research": {},
    "ideas": {},
    "experiment": {},
    "write": {"given": ["evidence"], "narrative": "usual"},
    "review": {"sources": ["usual"]},
    "rebut": {"own_draft": False, "quick": False},
}
# Assumed tokens of a prompt and its reply, at lite effort.
_SHORT, _MEDIUM, _LONG = (700, 400), (2200, 900), (5000, 1200)
_WHOLE_STUDY = (14000, 2000)
"""A prompt that holds the code, the results and the paper."""
# Prompts hold more papers, and papers more words, as the effort rises.
_GROWTH = {"lite": 1.0, "balanced": 1.25, "max": 1.75, "beast": 2.3}


class _Calls(NamedTuple):
    least: int
    most: int
    size: tuple[int, int]
    role: Role = "executor"


@dataclass(frozen=True)
class Estimate:
    """Each pair runs from a clean run to one that uses its rounds and some repairs. Neither is a cap."""

    workflow: str
    effort: str
    values: dict[str, int | str]
    """The effort's preset, with explicit settings in place of its own."""
    calls: tuple[int, int]
    tokens: tuple[int, int]
    cost: tuple[float, float] | None
    """US dollars; None unless the price of every model is known."""

    @property
    def summary(self) -> str:
        cost = f"${self.cost[0]:,.2f} to ${self.cost[1]:,.2f}" if self.cost else "price unknown"
        return (
            f"Estimate at {self.effort} effort: {self.calls[0]} to {self.calls[1]} model calls, "
            f"{round(self.tokens[0], -3):,} to {round(self.tokens[1], -3):,} tokens, {cost}."
        )


def estimate(workflow: str = "research", **settings: Any) -> Estimate:
    """The resolved effort values, and the calls, tokens and cost to expect with these settings."""
    if workflow not in _USUAL_INPUTS:
        raise BadInput(f"There is no estimate for {workflow!r}.", f"Choose from: {', '.join(_USUAL_INPUTS)}.")
    given = {name: value for name, value in settings.items() if value is not None}
    return _estimate(workflow, load_settings(**given), _USUAL_INPUTS[workflow])


def estimate_line(study: Study) -> str:
    """One line for the whole of this study; empty if its workflow has no estimate."""
    manifest = read_manifest(study.directory)
    if manifest.workflow not in _USUAL_INPUTS:
        return ""
    return _estimate(manifest.workflow, study.settings, manifest.inputs).summary


def _estimate(workflow: str, settings: Settings, inputs: dict[str, Any]) -> Estimate:
    table = _discovery(settings, inputs) | _experiments(settings) | _writing(settings) | _answering(settings)
    stages = process_for(workflow, settings, inputs).with_work(settings)
    # A workflow's own stage may have the name of one of the pipeline's, but not its function.
    calls = [item for stage in stages for item in table.get(stage.run.__name__, [])]
    least = [_usage(item, item.least, settings) for item in calls]
    most = [_usage(item, item.most, settings) for item in calls]
    low, high = sum(least, Usage()), sum(most, Usage())
    explicit = {"seeds": settings.seeds, "assurance": settings.assurance, "pilots": inputs.get("pilots")}
    return Estimate(
        workflow=workflow,
        effort=settings.effort,
        values=asdict(settings.preset) | {name: value for name, value in explicit.items() if value is not None},
        calls=(low.calls, high.calls),
        tokens=(low.tokens, high.tokens),
        cost=None if high.unpriced_calls else (low.cost, high.cost),
    )


def _usage(kind: _Calls, count: int, settings: Settings) -> Usage:
    prompt, reply = (round(count * tokens * _GROWTH[settings.effort]) for tokens in kind.size)
    usage = Usage(calls=count, input_tokens=prompt, output_tokens=reply)
    model = settings.reviewer if kind.role == "reviewer" and settings.reviewer else settings.executor
    cost = cost_of(model, usage, settings.home)
    return usage.model_copy(update={"unpriced_calls": count} if cost is None else {"cost": cost})


def _discovery(settings: Settings, inputs: Mapping[str, Any]) -> dict[str, list[_Calls]]:
    preset = settings.preset
    pilots, rounds = inputs.get("pilots", preset.pilots), preset.refinement_rounds
    return {
        "topic_init": [_Calls(1, 1, _SHORT)],
        "problem_decompose": [_Calls(1, 1, _SHORT)],
        "search_strategy": [_Calls(1, 1, _SHORT)],
        "literature_screen": [_Calls(1, ceil(preset.papers / 5), _MEDIUM)],
        # Abstracts are read four to a call, and full texts one by one.
        "knowledge_extract": [_Calls(ceil(preset.papers / 4), preset.papers, _MEDIUM)],
        "synthesis": [_Calls(1, 1, _MEDIUM)],
        "stated_hypotheses": [_Calls(1, 1, _SHORT)],
        "hypothesis_gen": [_Calls(4, 5, _MEDIUM)],
        "idea_generation": [_Calls(1, 1, _LONG)],
        "idea_filter": [_Calls(0, 1, _SHORT)],
        "idea_pilots": [_Calls(3 * pilots, 5 * pilots, _MEDIUM), _Calls(pilots, 2 * pilots, _MEDIUM, "reviewer")],
        "novelty_check": [_Calls(1, 1, _MEDIUM, "reviewer")],
        "idea_critique": [_Calls(1, 1, _MEDIUM, "reviewer")],
        "proposal_refinement": [_Calls(1, rounds, _MEDIUM), _Calls(1, rounds, _MEDIUM, "reviewer")],
    }


def _experiments(settings: Settings) -> dict[str, list[_Calls]]:
    design_review = [] if settings.effort == "lite" else [_Calls(1, 1, _LONG, "reviewer"), _Calls(0, 2, _LONG)]
    return {
        "experiment_design": [_Calls(1, 2, _MEDIUM), *design_review],
        "plan_sweep": [_Calls(1, 2, _MEDIUM)],
        "plan_proposal": [_Calls(1, 2, _MEDIUM)],
        "code_generation": [_Calls(2, 6, _LONG), _Calls(1, 2, _LONG, "reviewer")],
        # Repairs of the sweep, then the notebook's turns, with those that the debaters' checks add.
        "iterative_refine": [
            _Calls(0, 10, _LONG),
            _Calls(0, settings.preset.notebook_turns + TURNS_AFTER_DEBATE, _LONG),
        ],
        "ablation_plan": [_Calls(1, 1, _LONG)],
        "ablation_run": [_Calls(1, 3, _LONG), _Calls(1, 2, _LONG, "reviewer")],
        # The results are debated once: here, or a stage earlier where there is a notebook.
        "result_analysis": [_Calls(len(ROLES), 2 * len(ROLES), _LONG), _Calls(2, 5, _MEDIUM)],
        "research_decision": [_Calls(1, 1, _MEDIUM)],
    }


def _writing(settings: Settings) -> dict[str, list[_Calls]]:
    thorough = settings.effort in ("max", "beast")
    reviews = 3 if thorough else 2
    integrity = 0 if settings.effort == "lite" else 1
    challenges = 0 if settings.review_difficulty == "medium" else reviews
    rounds = settings.preset.revision_rounds
    final_audits = 4 if settings.for_submission else 0
    return {
        "method_diagram": [_Calls(1, 1, _SHORT)],
        "paper_outline": [_Calls(1, 2, _MEDIUM)],
        "paper_draft": [_Calls(2, 4, _WHOLE_STUDY), _Calls(2, 9, _LONG, "reviewer")],
        "peer_review": [
            _Calls(reviews, reviews + integrity + challenges, _LONG, "reviewer"),
            _Calls(0, challenges, _LONG),
        ],
        # A round may have four turns in the notebook, two calls to revise, an edit, and two checked corrections.
        "paper_revision": [
            _Calls(2, 5 * rounds, _WHOLE_STUDY),
            _Calls(0, 4 * rounds, _LONG),
            _Calls(3, 12 * rounds + ceil(settings.preset.papers / 8), _LONG, "reviewer"),
        ],
        "quality_gate": [_Calls(1, 4 + integrity + final_audits, _LONG, "reviewer")],
    }


def _answering(settings: Settings) -> dict[str, list[_Calls]]:
    rounds, drafts = settings.preset.review_rounds, DRAFTS[settings.effort] + REPAIRS
    challenges = 0 if settings.review_difficulty == "medium" else rounds
    return {
        # A round has a review, a reading and a proof check; then a run, a revision and its corrections.
        "review_loop": [
            _Calls(1, 4 * rounds + 3 * (rounds - 1) + challenges, _LONG, "reviewer"),
            _Calls(0, 8 * (rounds - 1) + challenges, _LONG),
        ],
        "issue_board": [_Calls(1, 2, _MEDIUM)],
        "rebuttal_strategy": [_Calls(1, 1, _LONG)],
        "requested_runs": [_Calls(0, 6, _LONG), _Calls(0, 1, _LONG, "reviewer")],
        "drafted_reply": [
            _Calls(1, drafts, _LONG),
            _Calls(2, drafts + settings.preset.stress_tests, _LONG, "reviewer"),
        ],
        "own_reply": [_Calls(1, 2, _LONG), _Calls(2, 2, _LONG, "reviewer")],
    }
