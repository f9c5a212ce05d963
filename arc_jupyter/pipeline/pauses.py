"""Where a study pauses: by its mode, and with SmartPause where confidence is low or this user often overrides."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from arc_jupyter.journal.decisions import Answer
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.history import History
from arc_jupyter.pipeline.contract import Process
from arc_jupyter.settings import Settings

_BEFORE_EXPERIMENTS = {"literature_screen", "hypothesis_gen", "experiment_design"}
_AFTER_EXPERIMENTS = {"result_analysis", "paper_draft", "quality_gate"}
_THOROUGH = {
    *("problem_decompose", "knowledge_extract", "hypothesis_gen", "resource_planning"),
    *("iterative_refine", "research_decision", "paper_revision", "citation_verify"),
}

SMART_PAUSE = "SmartPause"
LEAST_CONFIDENCE = 0.7
_WEIGHTS = {"quality": 0.30, "self_confidence": 0.25, "novelty_risk": 0.15, "rejection_rate": 0.10, "criticality": 0.20}
_HIGHER_IS_BETTER = {"quality", "self_confidence"}
_CRITICALITY = {
    name: level
    for level, names in {
        0.9: "hypothesis_gen",
        0.8: "experiment_design",
        0.7: "synthesis research_decision quality_gate",
        0.6: "topic_init code_generation paper_draft",
        0.5: "problem_decompose literature_screen experiment_run result_analysis paper_outline paper_revision",
        0.4: "iterative_refine peer_review citation_verify",
        0.3: "search_strategy export_publish",
        0.2: "literature_collect knowledge_extract resource_planning",
        0.1: "knowledge_archive",
    }.items()
    for name in names.split()
}


def paused_stages(process: Process, history: History, settings: Settings) -> set[str]:
    if settings.pause_after:
        return {history[stage].name for stage in settings.pause_after}
    return {
        "full-auto": set(),
        "gate-only": set(process.gates),
        "copilot": _BEFORE_EXPERIMENTS | _AFTER_EXPERIMENTS | set(process.gates),
        "thorough": _THOROUGH if process.name == "research" else _THOROUGH | set(process.gates),
        "step-by-step": set(history.manifest.stages),
        "pre-experiment": _BEFORE_EXPERIMENTS,
        "post-experiment": _AFTER_EXPERIMENTS,
    }[settings.mode]


@dataclass(frozen=True)
class PauseAssessment:
    confidence: float
    signals: dict[str, float]

    @property
    def explanation(self) -> str:
        signals = ", ".join(f"{name.replace('_', ' ')} {value:.2f}" for name, value in self.signals.items())
        return f"{SMART_PAUSE}: confidence is {self.confidence:.2f}, below {LEAST_CONFIDENCE} ({signals})."


def assess(stage: str, reported: Mapping[str, float], home: Path) -> PauseAssessment | None:
    """None where the stage reported neither its quality nor its own confidence."""
    if not _HIGHER_IS_BETTER & reported.keys():
        return None
    known = {**reported, "rejection_rate": _rejection_rate(home, stage), "criticality": _CRITICALITY.get(stage)}
    signals = {name: value for name in _WEIGHTS if (value := known.get(name)) is not None}
    total = sum(_WEIGHTS[name] * (value if name in _HIGHER_IS_BETTER else 1 - value) for name, value in signals.items())
    return PauseAssessment(total / sum(_WEIGHTS[name] for name in signals), signals)


def remember_answer(home: Path, study_id: str, answer: Answer) -> None:
    """One empty file for each answer, so that studies never contend for a counter."""
    if answer.by == "human" and answer.action != "abort":
        ending = "approved" if answer.action == "approve" else "overridden"
        write_whole(home / "answers" / answer.stage_name / f"{study_id}-{answer.id}.{ending}", "")


def _rejection_rate(home: Path, stage: str) -> float | None:
    endings = [path.suffix for path in (home / "answers" / stage).glob("[!.]*")]
    return endings.count(".overridden") / len(endings) if endings else None
