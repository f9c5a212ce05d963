import math

import pytest

from arc_jupyter.analysis.draft import DraftCell, Turn, edited
from arc_jupyter.errors import Unacceptable
from arc_jupyter.evidence.expectations import KeyEstimate, collapsed_estimates, judge
from arc_jupyter.schema.plan import Expectation, PlannedAnalysis
from tests.support.notebooks import registered


@pytest.mark.parametrize(
    ("expect", "estimate", "result"),
    [
        ({"direction": "above", "value": 1}, (2, (1.2, 3)), "met"),
        ({"direction": "above", "value": 1}, (2, (0.9, 3)), "undecided"),
        ({"direction": "above", "value": 1}, (0.5, (0.3, 0.9)), "contradicted"),
        ({"direction": "below", "value": 0.5}, (0.4, None), "met"),
        ({"direction": "below"}, (math.nan, None), "undecided"),
        ({"direction": "within", "margin": 0.1}, (-0.164, (-0.51, 0.18)), "undecided"),
        ({"direction": "within", "margin": 0.1}, (0.01, (-0.05, 0.07)), "met"),
        ({"direction": "within", "margin": 0.1}, (0.3, (0.2, 0.4)), "contradicted"),
    ],
)
def test_an_expectation_is_judged_by_the_whole_interval(expect, estimate, result):
    assert judge(Expectation(**expect), KeyEstimate(*estimate))[0] == result


@pytest.mark.parametrize(
    ("numbers", "flags"),
    [
        ((1.0, 0.5, 2.0), []),
        ((math.inf, 0.5, math.inf), ["block"]),
        ((1.0, 1.0, 1.0), ["warn"]),
        ((3.0, 1.0, 2.0), ["warn"]),
    ],
)
def test_a_planned_estimate_that_estimates_nothing_is_flagged(numbers, flags):
    registry = registered('register("ratio", v)', v=dict(zip(("estimate", "low", "high"), numbers, strict=True)))
    registry.analyses = [PlannedAnalysis(name="ratio", key="ratio", method="A fit.")]

    assert [flag.effect for flag in collapsed_estimates(registry)] == flags


def test_a_turn_replaces_inserts_and_removes_cells_by_their_ids():
    cells = [DraftCell(id=name, kind="code", source=name) for name in "abc"]
    edits = [{"id": "c", "source": "new"}, {"id": "d", "source": "d", "after": "a"}, {"id": "e", "source": "e"}]
    turn = Turn(cells=[edit | {"kind": "code"} for edit in edits], remove=["b"])

    assert [cell.source for cell in edited(cells, turn)] == ["a", "d", "new", "e"]
    with pytest.raises(Unacceptable, match="no cell z"):
        edited(cells, Turn(remove=["z"]))
