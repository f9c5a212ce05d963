import json

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from arc_jupyter.analysis.results import BadResult, read_results
from arc_jupyter.evidence.keys import UnknownReference
from arc_jupyter.paper.markup import fill
from arc_jupyter.paper.pdf import pdf_text
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.sandbox.harness.registering.rules import MEDIA_TYPE, RegistrationError, distinct, key_of
from arc_jupyter.skills.results_listing import briefing
from tests.evidence.samples import SCORES, registry_of, rows
from tests.support.notebooks import registered, run_here


@pytest.fixture(scope="module")
def data():
    random = np.random.default_rng(1)
    frame = pd.DataFrame({"plot": np.repeat(range(30), 6), "age": random.uniform(20, 60, 180)})
    frame["genus"] = np.tile(["Homo", "Pan", "Pongo"], 60)
    frame["height"] = 0.3 * frame.age + np.repeat(random.normal(0, 3, 30), 6) + random.normal(0, 2, 180)
    frame["lost"] = (random.uniform(size=180) < 1 / (1 + np.exp(4 - 0.1 * frame.age))).astype(int)
    return frame


def one(value, name="x", options=""):
    return registered(f"register({name!r}, value, {options})", value=value)


@pytest.mark.parametrize(
    ("name", "value", "key", "printed"),
    [
        ("n", np.float64(49), "n", "49"),
        ("n", np.int64(12345), "n", "12,345"),
        ("first_year", 1998, "first_year", "1998"),
        ("mean", 0.123456, "mean", "0.123"),
        ("mean", 0.123456, "mean:5", "0.12346"),
        ("mean", 0.123456, "mean:%", "12.3%"),
        ("mean", 23456.78, "mean", "23,457"),
        ("mean", -0.0000123, "mean", "-1.23e-5"),
        ("trend_p", 0.0000123, "trend_p", "p < 0.001"),
        ("p", 0.04996, "p", "p = 0.04996"),
        ("p", 0.048, "p:2", "p = 0.048"),
        ("pct_lost", 12.345, "pct_lost", "12.3%"),
        ("pct_change", 0.25, "pct_change", "0.250"),
        ("x", (1.0012, 1.0071), "x", "[1.0012, 1.0071]"),
        ("x", np.array([0.5, np.inf]), "x.ci", "[0.500, ∞]"),
        ("x", {"estimate": 2.0, "ci": (1.5, 2.61), "n": 40}, "x", "2.00"),
        ("x", {"odds": 2.1, "odds_ci": (1.5, 2.61)}, "x.odds_ci:1", "[1.5, 2.6]"),
        ("x", pd.Series({"estimate": 0.4, "low": 0.1, "high": 0.7, "p": 0.02}), "x.p", "p = 0.020"),
        ("x", {"a": {"mean": 1.5}, "b": {"mean": 2.5}}, "x.b.mean", "2.50"),
        ("x", pd.Series([1.0, 2.0, 4.0]).describe(), "x.count", "3"),
        ("x", pd.Series([1.0, 2.0, 4.0]).describe(), "x.50_pct", "2.00"),
        ("x", pd.DataFrame({"age": [10.0, 25.0, 40.0]}).describe().T, "x.age.25_pct", "17.5"),
        ("x", {"lost (%)": 12.5, "n lost, pct known": 40}, "x.lost_pct", "12.5%"),
        ("x", {"lost (%)": 12.5, "n lost, pct known": 40}, "x.n_lost_pct_known", "40"),
        ("x", pd.Timestamp("2020-03-01"), "x", "2020-03-01"),
        ("Best", "Pan", "Best", "Pan"),
    ],
)
def test_a_value_prints_as_its_kind_asks(name, value, key, printed):
    assert one(value, name).format(key) == printed


def test_kinds_can_be_given():
    shares = {"estimate": 0.25, "low": 0.2, "high": 0.3, "p": 0.5, "n": 40}
    registry = one(shares, options="kind='proportion'")
    assert fill("{{x}} {{x.ci}} {{x.p}} {{x.n}}", registry) == "25.0% [20.0%, 30.0%] p = 0.500 40"
    with pytest.raises(RegistrationError, match="The kinds are"):
        one(shares, options="kind='money'")


def test_rows_and_columns_have_predictable_keys():
    frame = pd.DataFrame(
        {
            "Sex": pd.Categorical(["♀ female", "♀ female", "Male", None]),
            "Age": ["<65", "≥65", "<65", "<65"],
            "Size (µm)": [1.5, 2.5, np.nan, 4.5],
            "seen": pd.to_datetime(["2020-01-01", None, "2020-01-03", "2020-01-04"]),
            "n": pd.array([1, 2, None, 4], dtype="Int64"),
        }
    )
    for shape in (frame, frame.set_index(["Sex", "Age"]), frame.iloc[::-1]):
        registry = one(shape)
        assert registry.format("x.female.ge_65.size_μm") == "2.50"
        assert registry.format("x.missing.lt_65.seen") == "2020-01-04"
        assert list(registry.table("x")) == ["sex", "age", "size_μm", "seen", "n"]
        with pytest.raises(UnknownReference, match="missing value"):
            registry.resolve("x.male.lt_65.n")
    wide = frame.groupby(pd.Series([-1, 0.5, 0.5, -1], name="dose"))[["n"]].agg(["sum", "count"])
    assert fill("{{x.minus_1.n_sum}} and $n = {{x.0_5.n_count}}$", one(wide)) == "5 and $n = 1$"
    assert one(frame[["Size (µm)"]]).format("x.row_4") == "4.50"
    with pytest.raises(UnknownReference, match=r"nearest rows: female\.ge_65"):
        registry.resolve("x.female.ge_66.n")


@given(st.lists(st.text(max_size=8), max_size=8))
def test_any_labels_give_distinct_keys_that_a_reference_can_hold(labels):
    keys = distinct([key_of(label) for label in labels])
    assert len(set(keys)) == len(labels)
    assert all(key == key.lower() and key.replace("_", "").isalnum() for key in keys)


def test_fits_are_tables_of_terms(data):
    fits = {
        "ols": smf.ols("height ~ age * C(genus, Treatment('Pan'))", data).fit(),
        "glm": smf.glm("lost ~ age + genus", data, family=sm.families.Binomial()).fit(cov_type="HC1"),
        "gee": smf.gee("lost ~ age", "plot", data, family=sm.families.Binomial()).fit(),
        "mixed": smf.mixedlm("height ~ age", data, groups="plot").fit(),
        "cox": smf.phreg("height ~ age", data.assign(height=data.height + 20), status="lost").fit(),
        "arrays": sm.OLS(data.height.to_numpy(), sm.add_constant(data.age.to_numpy())).fit(),
        "classes": smf.mnlogit("y ~ age", data.assign(y=data["plot"] % 3)).fit(disp=0),
    }
    registry = registered("for name, fit in fits.items(): register(name, fit)", fits=fits)

    def value(key):
        return registry.resolve(key).value

    for name in ("ols", "glm", "gee", "mixed"):
        assert value(f"{name}.age.estimate") == fits[name].params["age"]
        assert value(f"{name}.age.high") == fits[name].conf_int().loc["age"][1]
        assert (registry.format(f"{name}.age.p"), registry.format(f"{name}.n")) == ("p < 0.001", "180")
    assert value("glm.genus_pan.odds_ratio") == pytest.approx(np.exp(fits["glm"].params["genus[T.Pan]"]))
    assert registry.format("glm.age.odds_ratio_ci").startswith("[1.0")
    assert "age_x_genus_homo" in registry.results["ols"].rows
    assert registry.results["mixed"].rows == ["intercept", "age"]
    assert value("mixed.plot_variance") == fits["mixed"].cov_re.iloc[0, 0]
    assert value("cox.age.hazard_ratio") == pytest.approx(np.exp(fits["cox"].params[0]))
    assert value("arrays.x1") == fits["arrays"].params[1]
    assert value("classes.2.age.low") == fits["classes"].conf_int().loc[("2", "age")].iloc[0]
    assert value("classes.2.age.estimate") == fits["classes"].params.loc["age", 1]
    slope, joint = fits["ols"].t_test("age = 0"), fits["ols"].f_test("age = 0")
    assert one(slope).resolve("x.high").value == pytest.approx(value("ols.age.high"))
    assert one(joint).resolve("x.p").value == pytest.approx(value("ols.age.p"))
    assert registry.table("ols__overall").r_squared[0] == fits["ols"].rsquared


def test_scipy_results_keep_their_parts(data):
    a, b = data.height[:90], data.height[90:]
    tests = {
        "t": stats.ttest_ind(a, b),
        "r": stats.pearsonr(data.age, data.height),
        "u": stats.mannwhitneyu(a, b),
        "chi": stats.chi2_contingency(pd.crosstab(data.genus, data.lost)),
        "line": stats.linregress(data.age, data.height),
        "share": stats.binomtest(7, 20),
        "boot": stats.bootstrap((a,), np.mean, n_resamples=99, rng=0),
    }
    registry = registered("for name, test in tests.items(): register(name, test)", tests=tests)
    assert registry.resolve("t.estimate").value == pytest.approx(a.mean() - b.mean())
    assert registry.resolve("r.low").value == tests["r"].confidence_interval().low
    assert registry.resolve("u.p").value == tests["u"].pvalue
    assert fill("{{chi.df}}, {{line.p}}, {{share:%}}", registry) == "2, p < 0.001, 35.0%"
    assert registry.resolve("boot.high").value == tests["boot"].confidence_interval.high


def test_a_figure_is_kept_for_print_with_all_its_texts(data):
    registry = registered(
        "import seaborn as sns; register('grid', sns.catplot(data, x='genus', y='age'), caption='Ages.')",
        "import matplotlib.pyplot as plt; ax = plt.subplots()[1]; ax.table([['in a cell']]); register('axes', ax)",
        data=data,
    )
    drawing = registry.figures["grid"].drawing
    assert {"Pongo", "age"} <= set(drawing.texts)
    assert "Pongo" in pdf_text(drawing.pdf)
    assert "in a cell" in registry.figures["axes"].drawing.texts


@pytest.mark.parametrize(
    "cells",
    [
        ["register('x', 0.42)"],
        ["register('x', value=-42 / 100)"],
        ["register('x', round(float('0.42'), 1))"],
        ["effect = 0.42", "print(effect)", "same = effect\nregister(\n'x',\nsame)"],
        ["effect = real * 2", "effect = 0.42; register('x', effect)"],
        ["low, high = 0.1, 0.5", "register('x', (low, high))"],
        ["register('x', pd.DataFrame({'arm': ['a', 'b'], 'mean': [0.4, 0.5]}).set_index('arm'))"],
        ["table = {'a': 0.4}", "register('x', table['a'])"],
        ["register('x', {'estimate': real, 'p': 0.03})"],
        ["for name, number in {'x': 0.42}.items():\n    register(name, number)"],
        ["def report():\n    effect = 0.42\n    register('x', effect)", "report()"],
        ["import arc_jupyter", "register('y', real); arc_jupyter.register('x', 0.42)"],
    ],
)
def test_a_typed_value_is_refused(cells):
    with pytest.raises(RegistrationError, match=r'"x" was typed.*stated=True'):
        run_here(*cells, real=np.pi)


@pytest.mark.parametrize(
    "cells",
    [
        ["n = 0", "for item in range(3):\n    n += 1", "register('x', n)"],
        ["n = 0\nif real > 3:\n    n = 3\nregister('x', n)"],
        ["n = 0", "def count():\n    global n\n    n = 3", "count(); register('x', n)"],
        ["found = {'value': 0}", "def fill(into):\n    into['value'] = 3", "fill(found); register('x', found)"],
        ["n = 1", "[register('x', n) for n in range(3, 4)]"],
        ["n = 1", "def report(n):\n    register('x', n)", "report(int(real))"],
        ["register('x', pd.Series([2, 4]).mean())"],
        ["digits = 0", "register('x', round(real, digits))"],
        ["n = 1", "exec('n = int(real)')", "register('x', n)"],
    ],
)
def test_a_computed_value_is_never_taken_for_typed(cells):
    assert registered(*cells, real=np.pi).format("x") == "3"


def test_a_stated_constant_prints_as_such():
    assert registered("register('alpha', 0.05, stated=True)").format("alpha") == "0.05 (stated)"


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        ("register('summaries', np.pi)", "reserved"),
        ("register('mean age', np.pi)", "letters, digits"),
        ("register('x', np.nan)", "has no value"),
        ("register('x', pd.DataFrame())", "has no value"),
        ("register('x', np.arange(5))", "have no names"),
        ("register('x', (np.pi, np.e))", "first number is the larger"),
        ("register('x', {'a': np.pi, 'b': object()})", "holds a object"),
        ("register('x', pd.DataFrame(np.zeros((250_001, 1))))", "too large"),
    ],
)
def test_what_cannot_be_a_result_is_refused_with_the_reason(cell, message):
    with pytest.raises(RegistrationError, match=message):
        run_here(cell)


def test_the_host_names_both_cells_of_a_name_used_twice():
    with pytest.raises(BadResult, match=r"cell 1 of analysis\.ipynb and again in cell 3 of"):
        registered("register('x', np.pi)", "pass", "register('X', np.e)")


def test_the_host_fills_in_the_origin_and_refuses_malformed_outputs():
    cells = run_here("pass", "register('x', np.pi)")
    data = cells[1].outputs[0]["data"]
    honest = json.loads(data[MEDIA_TYPE])
    data[MEDIA_TYPE] = json.dumps(honest | {"origin": {"author": "user", "planned": True}})
    cells[1].metadata["arc_author"] = "model"
    origin = read_results(cells, "a.ipynb")[0].origin
    assert (origin.author, origin.cell, origin.planned) == ("model", 2, False)
    cells[0].source = "changed = True"
    assert read_results(cells, "a.ipynb", planned=["x"])[0].origin.code_hash != origin.code_hash
    for payload in ("[]", "{", 7, json.dumps(honest | {"rows": ["a", "b"]}), json.dumps(honest | {"name": "setting"})):
        data[MEDIA_TYPE] = payload
        with pytest.raises(BadResult, match=r"cell 2 of a\.ipynb"):
            read_results(cells, "a.ipynb")


def test_the_fingerprint_ignores_last_digits_but_not_a_changed_value():
    values = np.array([0.125, 0.3125, 49.0, 0.0, 1 / 3, 1.005, 12.25])
    for series in (values, np.tile(values, 50)):
        first, noisy, changed = (
            one(pd.Series(numbers)) for numbers in (series, series * (1 - 2e-15) + 1e-17, series * 1.02)
        )
        assert first.fingerprint() == noisy.fingerprint() != changed.fingerprint()
        assert first.content_hash != noisy.content_hash


def test_a_sweep_keeps_its_hashes_and_its_keys_take_digits():
    trials = registry_of(rows(SCORES))
    alone, both = registered(trials=trials), registered("register('ours', np.pi)", trials=trials)
    assert (alone.fingerprint(), alone.content_hash) == (trials.fingerprint(), trials.content_hash)
    assert both.fingerprint() != alone.fingerprint()
    summary = trials.summary("ours", trials.datasets[0], "accuracy")
    assert fill("{{ours:1}}; {{ours.accuracy.mean_std:4}}", both) == f"3.1; {summary.mean:.4f} ± {summary.std:.4f}"
    assert both.format("ours.accuracy.ci_pct:0") == f"[{summary.ci_low:.0%}, {summary.ci_high:.0%}]"


def test_a_model_is_told_every_aggregate_and_only_the_name_of_what_is_held_back(data):
    data = data.assign(patient_id=[f"PX{number:04}" for number in data["plot"]])
    registry = registered(
        "register('ages', data.groupby('genus').age.mean(), caption='Mean age.'); register('n', len(data))",
        "register('rows', data); register('each', data.groupby('patient_id').age.mean())",
        data=data,
        planned=["ages"],
        consent=DataConsent([data]),
    )
    told = briefing(registry)
    assert set(registry.held_back) == {"rows", "each"} == registry.results.keys() - registry.for_models().results.keys()
    assert f"pongo|Pongo|{registry.format('ages.pongo')}" in told
    assert all(text in told for text in ("Mean age.", "ages (table, planned", "n (value, exploratory", "each (held"))
    assert "px0" not in told.lower()


def test_tests_keep_their_parts_in_a_dict_or_series_and_when_made_at_once(data):
    tests = {genus: stats.ttest_1samp(ages, 40) for genus, ages in data.groupby("genus").age}
    at_once = stats.ttest_1samp(data[["age", "height"]], 40)
    for value, key, expected in (
        (tests, "x.pan.p", tests["Pan"].pvalue),
        (pd.Series(tests), "x.pan.p", tests["Pan"].pvalue),
        ({"n": len(data), "test": tests["Pan"]}, "x.test_p", tests["Pan"].pvalue),
        (at_once, "x.row_1.p", at_once.pvalue[0]),
    ):
        assert one(value).resolve(key).value == pytest.approx(expected)


def test_a_statistic_is_no_estimate_and_a_mean_with_its_deviation_no_interval(data):
    with pytest.raises(UnknownReference):
        one(stats.quantile_test(data.age, q=40)).resolve("x.estimate")
    with pytest.raises(RegistrationError, match="first number is the larger"):
        one({"age": (data.age.mean(), data.age.std())})
