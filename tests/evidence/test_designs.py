"""The design chooses the test, and a verdict says no more than the values show."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.weightstats import ttost_paired

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.statistics import estimate, holm, holm_beside
from arc_jupyter.evidence.trials.compared import outcomes
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.methods import failures_in_words, how_tested
from arc_jupyter.paper.report import report_manuscript
from arc_jupyter.paper.tables import build_table
from arc_jupyter.schema.evidence import TrialResult
from arc_jupyter.schema.figures import ResultTableSpec, SweepTableSpec, TableColumn
from arc_jupyter.schema.plan import Dataset, PlannedTest, Resampling, Supervised
from tests.evidence.samples import registry_of, rows

CELL = ("iris", "accuracy")
RANDOM = np.random.default_rng(0)
BASE = 0.7 + RANDOM.normal(0, 0.05, 10)
OURS = BASE + 0.02 + RANDOM.normal(0, 0.02, 10)


def sweep(records, failed=(), tests=(), paired=True, **dataset):
    """`failed` are the seeds on which ours crashed."""
    planned = [PlannedTest(**{"hypothesis": "H", "metric": "accuracy", "condition": "ours"} | test) for test in tests]
    plan = registry_of(records, tests=planned, paired=paired).plan
    plan.datasets = [Dataset(name="iris", label="iris", **dataset)]
    frame = pd.DataFrame(records)
    failures = [TrialResult(key=str(s), condition="ours", dataset="iris", seed=s, status="crashed") for s in failed]
    return Trials(frame[~((frame["condition"] == "ours") & frame["seed"].isin(failed))], plan, failures)


def result(records, failed=(), paired=True, **test):
    return outcomes(sweep(records, failed, [test], paired))[0].result


def corrected(differences, ratio):
    error = np.sqrt(np.var(differences, ddof=1) * (1 / len(differences) + ratio))
    spread = stats.t(len(differences) - 1, np.mean(differences), error)
    return (2 * min(spread.cdf(0), spread.sf(0)), *spread.interval(0.95))


@pytest.mark.parametrize(
    ("dataset", "ratio"),
    [
        ({"supervised": Supervised(task="classification")}, 1 / 3),
        ({"supervised": Supervised(task="classification", test_fraction=0.2, validation_fraction=0.2)}, 1 / 3),
        ({"supervised": Supervised(task="classification", group="herd")}, 1),
        ({"supervised": Supervised(task="classification", group="herd", validation_fraction=0.2)}, 1),
        ({"supervised": Supervised(task="classification", group="herd", test_fraction=0.25)}, 0.6),
        ({"resampling": Resampling(scheme="split", held_out=0.2)}, 1 / 4),
        ({"resampling": Resampling(scheme="bootstrap")}, 1),
        ({"resampling": Resampling(scheme="none")}, 0),
        ({}, 0),
    ],
)
def test_resamples_get_nadeau_and_bengios_correction_and_fresh_data_none(dataset, ratio):
    trials = sweep(rows({"base": BASE, "ours": OURS}), **dataset)
    found, summary = trials.compare("ours", "base", *CELL), trials.summary("ours", *CELL)
    assert (found.p, found.ci_low, found.ci_high) == pytest.approx(corrected(OURS - BASE, ratio))
    assert (summary.ci_low, summary.ci_high) == pytest.approx(corrected(OURS, ratio)[1:])
    table = build_table(SweepTableSpec(id="t", metrics=["accuracy"], kind="comparisons", caption="c"), Registry(trials))
    for text in (table.note, how_tested(trials), trials.resolve("ours.vs.base.accuracy.p").method):
        assert ("Nadeau and Bengio" in text, "paired t" in text) == (bool(ratio), not ratio)


def test_further_repeats_of_a_cross_validation_add_no_degrees_of_freedom():
    ours = np.random.default_rng(0).normal(0.05, 0.1, 50)
    means = rows({"base": 0 * ours, "ours": ours})
    splits = [row | {"seed": row["seed"] // 5, "unit": str(row["seed"] % 5)} for row in means]
    trials = sweep(splits, resampling=Resampling(scheme="cross_validation", held_out=0.2))
    low = ours.mean() - stats.t.ppf(0.975, 10) * np.sqrt(ours.var(ddof=1) * (1 / 50 + 1 / 4))
    assert (trials.compare("ours", "base", *CELL).ci_low, trials.summary("ours", *CELL).ci_low) == pytest.approx(
        (low, low)
    )


def test_a_cross_validation_is_tested_on_its_splits_and_never_on_their_means():
    resampling = Resampling(scheme="cross_validation", held_out=0.2)
    means = rows({"base": BASE, "ours": OURS})
    splits = [row | {"seed": row["seed"] // 5, "unit": str(row["seed"] % 5)} for row in means]
    found = sweep(splits, resampling=resampling).compare("ours", "base", *CELL)
    assert (found.n, found.p, found.ci_low, found.ci_high) == pytest.approx((2, *corrected(OURS - BASE, 1 / 4)))
    averaged = sweep(means, tests=[{"against": "base", "expect": "higher"}], resampling=resampling)
    assert (averaged.summary("ours", *CELL).ci_low, outcomes(averaged)[0].result) == (None, "undecided")


@pytest.mark.parametrize(
    ("gap", "spread", "margin", "expected"),
    [
        (-0.164, 0.48, None, "undecided"),
        (-0.164, 0.48, 0.1, "undecided"),
        (0.005, 0.002, 0.01, "met"),
        (0.05, 0.01, 0.01, "contradicted"),
        (0.012, 0.01, 0.01, "undecided"),
        (0.005, 0, 0.01, "met"),
    ],
)
def test_no_difference_is_met_only_within_a_margin(gap, spread, margin, expected):
    values = {"base": BASE, "ours": BASE + gap + spread * stats.zscore(OURS - BASE, ddof=1)}
    assert result(rows(values), against="base", expect="no_difference", margin=margin) == expected


def test_equivalence_and_a_value_agree_with_other_libraries():
    tests = [{"against": "base", "expect": "no_difference", "margin": 0.04}, {"expect": "higher", "value": 0.68}]
    expected = [ttost_paired(OURS, BASE, -0.04, 0.04)[0], stats.ttest_1samp(OURS, 0.68).pvalue]
    found = outcomes(sweep(rows({"base": BASE, "ours": OURS}), tests=tests))
    assert [outcome.tested.p_adjusted for outcome in found] == pytest.approx(holm(np.array(expected)))


def test_a_gain_must_pass_the_planned_value():
    records = rows({"base": BASE, "ours": OURS + 0.1})
    found = [result(records, against="base", expect="higher", value=value) for value in (0.05, 0.11, 0.3)]
    assert found == ["met", "undecided", "contradicted"]


@pytest.mark.parametrize("paired", [True, False])
def test_survivors_alone_support_nothing(paired):
    records = rows({"base": BASE, "ours": OURS + 0.2})
    for test in ({"against": "base", "expect": "higher"}, {"expect": "higher", "value": 0.5}):
        assert result(records, range(6), paired, **test) == "undecided"
        assert result(records, range(1), paired, **test) == "met"
    assert result(records, range(6), paired, against="base", expect="no_difference", margin=0.5) == "undecided"


def test_failures_are_printed_and_their_survivors_are_never_bold():
    trials = sweep(rows({"base": BASE, "other": BASE - 0.1, "ours": OURS + 0.2}), range(6))
    found = trials.compare("ours", "base", *CELL)
    assert (found.significant, found.ci_low, trials.ranks(*CELL)) == (False, None, {"base": 1, "other": 2})
    best = [TableColumn(column="mean", bold="highest")]
    for spec in (
        SweepTableSpec(id="t", metrics=["accuracy"], caption="c"),
        ResultTableSpec(id="t", caption="c", table="summaries", columns=best),
    ):
        cells = {row[0].text: row[-1] for row in build_table(spec, Registry(trials)).rows}
        assert cells["ours"].text.endswith("(n = 4, 6 failed)")
        assert [name for name, cell in cells.items() if cell.bold] == ["base"]
    assert failures_in_words(trials) == "Failed trials are left out of the means: 6 of 10 for ours."
    assert "missing for ours, which cannot be ranked" in report_manuscript(trials, [], "Title").abstract


def test_one_shared_seed_does_not_decide_a_difference():
    ours = BASE[::-1] + 0.061
    records = rows({"base": BASE}) + [row | {"seed": row["seed"] + 9} for row in rows({"ours": ours})]
    found = sweep(records).compare("ours", "base", *CELL)
    assert (found.diff, found.p) == pytest.approx((0.061, stats.ttest_ind(ours, BASE, equal_var=False).pvalue))


@pytest.mark.parametrize("shared", [2, 4, 7, 9])
@pytest.mark.parametrize("seed_effect", [0, 3])
def test_partly_shared_seeds_keep_the_level_of_the_test(shared, seed_effect):
    random = np.random.default_rng(1)
    a, b = random.normal(size=(2, 4000, 20 - shared)) + seed_effect * random.normal(size=(4000, 20 - shared))
    a[:, 10:] = b[:, : 10 - shared] = np.nan
    assert np.mean(estimate(a, b, paired=True).p_different() < 0.05) < 0.075


def test_holm_covers_what_is_planned_or_shown_and_not_all_pairs():
    values = {"base": BASE, "ours": OURS} | {f"m{n}": BASE + RANDOM.normal(0, 0.02, 10) for n in range(10)}
    shown = sweep(rows(values)).compare("ours", "base", *CELL)
    everyone = holm(np.array([stats.ttest_rel(values[name], BASE).pvalue for name in list(values)[1:]]))
    assert shown.p_adjusted == pytest.approx(everyone[0])
    planned = sweep(rows(values), tests=[{"against": "base", "expect": "higher"}]).compare("base", "ours", *CELL)
    assert planned.p_adjusted == pytest.approx(shown.p)


def test_a_test_in_many_places_is_not_decided_by_the_lucky_ones():
    random = np.random.default_rng(0)
    records = [
        row
        for number in range(100)
        for row in rows({"base": BASE, "ours": BASE + random.normal(0, 0.02, 10)}, dataset=f"d{number}")
    ]
    test = PlannedTest(hypothesis="H", metric="accuracy", condition="ours", against="base", expect="higher")
    found = outcomes(registry_of(records, tests=[test]))
    assert any(outcome.tested.p_adjusted < 0.05 for outcome in found)
    assert {outcome.result for outcome in found} == {"undecided"}


@given(st.floats(0, 1), st.lists(st.floats(0, 1), max_size=6))
def test_a_further_pair_is_corrected_as_one_more_of_the_family(p, family):
    assert holm_beside(np.array([p]), np.array(family))[0] == pytest.approx(holm(np.array([p, *family]))[0])
