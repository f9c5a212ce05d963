import math

import pytest

from arc_jupyter.evidence.trials.collapse import check_collapse
from arc_jupyter.schema.plan import Bound, Tie
from tests.evidence.samples import SCORES, registry_of, rows

ZEROS = {f"cv{i}": [0.0] * 3 for i in range(8)}
TWINS = SCORES | {"twin": SCORES["ours"]}
SATURATED = {"a": [1.0, 0.9995], "b": [0.0, 0.0004]}


def effects(records, **plan):
    return {flag.check: flag.effect for flag in check_collapse(registry_of(records, **plan))}


def test_sound_results_raise_no_flag():
    assert effects(rows(SCORES)) == {}


@pytest.mark.parametrize(
    ("records", "check", "effect"),
    [
        (rows(ZEROS, "loss"), "uniform_primary", "block"),
        (rows(SCORES) + rows({"base": [1.0], "ours": [1.0]}, dataset="easy"), "uniform_primary", "warn"),
        (rows(TWINS) + rows({"ours": [1.0], "twin": [2.0]}, "seconds"), "identical_conditions", "block_comparison"),
        (rows(SATURATED), "saturated", "block"),
        (rows({"a": [0.800, 0.802], "b": [0.803, 0.804]}), "nearly_equal", "warn"),
        (rows(SCORES | {"no_x": [0.71, 0.73, 0.7, 0.73]}), "inert_ablations", "refine"),
        (rows(SCORES | {"fixed": [0.5] * 4}), "no_seed_variation", "warn"),
        (rows(SCORES | {"unstable": [0.9, math.nan]}), "missing_values", "warn"),
        (rows(SCORES, split="validation"), "no_measurements", "block"),
    ],
)
def test_each_kind_of_collapse_is_caught(records, check, effect):
    assert effects(records)[check] == effect


def test_declared_ties_bounds_and_determinism_pass():
    assert effects(rows(TWINS), ties=[Tie(conditions=["ours", "twin"], reason="Same estimator.")]) == {}
    assert effects(rows(SATURATED), bounds=[Bound(metric="accuracy", reason="Separable.")]) == {}
    assert effects(rows({"a": [0.5] * 2, "b": [0.7] * 2}), deterministic=True) == {}


def test_a_tie_excuses_only_the_conditions_that_it_names():
    assert "uniform_primary" in effects(rows(ZEROS, "loss"), ties=[Tie(conditions=["cv0", "cv1"], reason="Same.")])


def test_a_loss_far_below_every_other_attempt_is_quarantined():
    usual, leaky = (registry_of(rows({"a": [loss, 2 * loss], "b": [3.0, 4.0]}, "loss")) for loss in (1.0, 1e-5))
    assert [flag.effect for flag in check_collapse(leaky, [usual])] == ["quarantine"]
    assert check_collapse(usual, [leaky]) == []
