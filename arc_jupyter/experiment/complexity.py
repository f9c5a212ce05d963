"""How hard a plan is to implement, counted from its structured fields."""

from arc_jupyter.schema.experiment import Complexity, Dimension
from arc_jupyter.schema.sweep import Sweep

HAND_OFF = 0.6


def complexity_of(plan: Sweep, failed_generations: int = 0) -> Complexity:
    demands = plan.demands
    dimensions = [
        Dimension(name="architecture", count=len(demands.components), saturation=5, weight=0.25),
        Dimension(name="files", count=len(demands.modules), saturation=3, weight=0.20),
        Dimension(name="domain difficulty", count=len(demands.techniques), saturation=3, weight=0.20),
        Dimension(name="control flow", count=len(plan.conditions), saturation=8, weight=0.15),
        Dimension(name="history", count=failed_generations, saturation=3, weight=0.10),
        Dimension(name="dependencies", count=len(demands.custom_parts), saturation=3, weight=0.10),
    ]
    score = sum(part.weight * min(part.count / part.saturation, 1) for part in dimensions)
    return Complexity(dimensions=dimensions, score=round(score, 6))
