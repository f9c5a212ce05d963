import math
from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from arc_jupyter.evidence.statistics import holm, p_value
from arc_jupyter.evidence.trials.compared import outcomes
from arc_jupyter.schema.plan import PlannedTest
from tests.evidence.samples import SCORES, registry_of, rows

CELL = ("iris", "accuracy")


def test_a_summary_agrees_with_scipy():
    summary = registry_of(rows(SCORES)).summary("ours", *CELL)
    values = SCORES["ours"]
    assert (summary.n, summary.mean, summary.std) == pytest.approx((4, np.mean(values), np.std(values, ddof=1)))
    assert (summary.ci_low, summary.ci_high) == pytest.approx(stats.ttest_1samp(values, 0).confidence_interval())


@pytest.mark.parametrize("paired", [True, False])
def test_the_plan_chooses_the_test_and_scipy_agrees(paired):
    found = registry_of(rows(SCORES), paired=paired).compare("ours", "base", *CELL)
    a, b = SCORES["ours"], SCORES["base"]
    expected = stats.ttest_rel(a, b) if paired else stats.ttest_ind(a, b, equal_var=False)
    assert found.test == ("paired t" if paired else "Welch t")
    assert (found.p, found.ci_low, found.ci_high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))
    assert (found.wins, found.losses, found.ties) == (4, 0, 0)


def test_correction_is_the_same_in_either_order():
    registry = registry_of(rows(SCORES))
    forward, backward = registry.compare("ours", "base", *CELL), registry.compare("base", "ours", *CELL)
    assert forward.p_adjusted == backward.p_adjusted == pytest.approx(2 * forward.p)
    assert forward.diff == -backward.diff


def test_holm_steps_down_and_skips_tests_that_were_not_made():
    assert holm(np.array([0.04, np.nan, 0.01, 0.03])) == pytest.approx([0.06, np.nan, 0.03, 0.06], nan_ok=True)


@pytest.mark.parametrize(
    ("values", "plan"),
    [({"a": [0.5], "b": [0.4]}, {}), ({"a": [0.3] * 3, "b": [0.1] * 3}, {}), (SCORES, {"deterministic": True})],
    ids=["one seed", "no variance", "deterministic"],
)
def test_nothing_is_tested_without_random_variation(values, plan):
    found = registry_of(rows(values), **plan).compare(*list(values)[:2], *CELL)
    assert (found.test, found.p, found.p_adjusted, found.effect_size) == ("none", None, None, None)
    assert found.diff != 0


samples = st.lists(st.sampled_from([0.0, 1.0, 0.1, math.nan, math.inf]) | st.floats(-1e9, 1e9), min_size=1, max_size=4)


@given(samples, samples, st.booleans())
def test_no_statistic_is_ever_nan(a, b, paired):
    registry = registry_of(rows({"a": a, "b": b}), paired=paired)
    for found in filter(None, [registry.summary("a", *CELL), registry.compare("a", "b", *CELL)]):
        assert all(math.isfinite(value) for value in astuple(found) if isinstance(value, float))
    assert ("a" in registry.ranking(*CELL)) == any(map(math.isfinite, a))


def test_the_tests_that_other_papers_use_are_offered():
    a, b = [3.1, 4.0, 5.2, 6.9, 2.2, 8.0], [3.0, 3.5, 5.5, 5.0, 1.0, 7.3]
    assert {test: p_value(test, a, b) for test in ("paired t", "Welch t", "Wilcoxon")} == pytest.approx(
        {
            "paired t": stats.ttest_rel(a, b).pvalue,
            "Welch t": stats.ttest_ind(a, b, equal_var=False).pvalue,
            "Wilcoxon": stats.wilcoxon(a, b).pvalue,
        }
    )


@pytest.mark.parametrize(
    ("condition", "expect", "result"),
    [
        ("ours", "higher", "met"),
        ("ours", "lower", "contradicted"),
        ("ours", "no_difference", "contradicted"),
        ("other", "higher", "undecided"),
        ("other", "no_difference", "undecided"),
        ("absent", "higher", "undecided"),
    ],
)
def test_a_planned_test_is_decided_by_the_corrected_p_value(condition, expect, result):
    test = PlannedTest(hypothesis="H1", metric="accuracy", condition=condition, against="base", expect=expect)
    assert [outcome.result for outcome in outcomes(registry_of(rows(SCORES), tests=[test]))] == [result]
