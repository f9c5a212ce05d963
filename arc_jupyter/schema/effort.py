"""How much work each effort level asks for."""

from dataclasses import dataclass
from typing import Any, Literal, get_args

Effort = Literal["lite", "balanced", "max", "beast"]


@dataclass(frozen=True)
class Preset:
    papers: int
    queries: int
    ideas: int
    pilots: int
    nearest_works: int
    refinement_rounds: int
    notebook_turns: int
    seeds: int
    baselines: int
    ablations: int
    datasets: int
    metrics: int
    review_rounds: int
    fixes_per_round: int
    revision_rounds: int
    compile_repairs: int
    stress_tests: int
    assurance: Literal["draft", "submission"]


# lite, balanced, max, beast
_TABLE: dict[str, tuple[Any, ...]] = {
    "papers": (8, 15, 25, 50),
    "queries": (2, 5, 8, 15),
    "ideas": (5, 10, 14, 24),
    "pilots": (1, 3, 4, 6),
    "nearest_works": (3, 5, 8, 10),
    "refinement_rounds": (3, 5, 7, 10),
    "notebook_turns": (5, 8, 12, 16),
    "seeds": (3, 3, 5, 5),
    "baselines": (2, 3, 4, 5),
    "ablations": (2, 4, 6, 10),
    "datasets": (3, 5, 8, 12),
    "metrics": (3, 4, 6, 8),
    "review_rounds": (2, 4, 6, 8),
    "fixes_per_round": (2, 4, 6, 99),
    "revision_rounds": (1, 2, 3, 5),
    "compile_repairs": (2, 3, 4, 8),
    "stress_tests": (1, 1, 2, 3),
    "assurance": ("draft", "draft", "submission", "submission"),
}
PRESETS: dict[Effort, Preset] = {
    effort: Preset(**{name: values[column] for name, values in _TABLE.items()})
    for column, effort in enumerate(get_args(Effort))
}
