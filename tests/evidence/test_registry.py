import csv
import io
import math
import re

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from arc_jupyter.evidence.formatting import p_relation
from arc_jupyter.evidence.keys import UnknownReference, unique_slugs
from arc_jupyter.evidence.trials.frames import frame_of
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.journal.files import DamagedFile, stored_file, write_whole
from arc_jupyter.schema.evidence import Evidence, Row, TrialResult
from arc_jupyter.schema.plan import Parameter
from arc_jupyter.skills.sweep_listing import briefing
from tests.evidence.samples import SCORES, registry_of, rows


def saved(registry, root):
    write_whole(root / "results.csv", registry.to_csv())
    return Evidence(plan=registry.plan, results=stored_file(root, root / "results.csv"), isolation="imported")


@pytest.mark.parametrize(
    ("key", "text"),
    [
        ("base.iris.accuracy.mean", "0.715"),
        ("base.accuracy.mean_std", "0.715 ± 0.024"),
        ("base.accuracy.mean_pct", "71.5%"),
        ("base.accuracy.ci", "[0.677, 0.753]"),
        ("ours.accuracy.rank", "1"),
        ("base.vs.other.accuracy.diff", "-0.005"),
        ("base.vs.other.accuracy.abs_diff_points", "0.5"),
        ("ours.vs.base.accuracy.relative", "14.3%"),
        ("ours.vs.base.accuracy.p", "p < 0.001"),
        ("ours.accuracy.datasets_won", "1"),
        ("setting.n_seeds", "4"),
        ("setting.tolerance", "1e-7"),
        ("setting.confidence_level_pct", "95%"),
    ],
)
def test_keys_print_as_a_paper_would(key, text):
    registry = registry_of(rows(SCORES), parameters=[Parameter(name="Tolerance", value=1e-7)])
    assert registry.resolve(key).formatted == text


def test_rounding_never_hides_a_difference_or_crosses_the_significance_level():
    registry = registry_of(rows({"a": [0.9002], "b": [0.9]}))
    assert registry.resolve("a.vs.b.accuracy.diff").formatted == "0.0002"
    assert p_relation(0.04996, 0.05) == "p = 0.04996"


@pytest.mark.parametrize(
    ("key", "hint"),
    [
        ("our.iris.accuracy.mean", "ours"),
        ("ours.iris.accuracy.average", "median"),
        ("ours.accuracy.mean", "iris, wine"),
        ("base.wine.accuracy.mean", "not measured"),
        ("ours.wine.accuracy.std", "not defined"),
        ("setting.seeds", "setting.n_seeds"),
        ("ours", "not a complete key"),
    ],
)
def test_an_unknown_key_names_what_is_near(key, hint):
    with pytest.raises(UnknownReference, match=hint):
        registry_of(rows(SCORES) + rows({"ours": [0.5]}, dataset="wine")).resolve(key)


@given(st.lists(st.text(max_size=6) | st.sampled_from(["vs", "a b", "a_b", "k-means++", "随机森林"]), unique=True))
def test_any_names_get_distinct_plain_slugs(names):
    slugs = set(unique_slugs(names, "condition").values())
    assert len(slugs - {"vs", "setting"}) == len(names)
    assert all(re.fullmatch(r"[a-z0-9_]+", slug) for slug in slugs)


def test_a_value_is_the_last_test_step_and_validation_rows_stay_apart():
    registry = registry_of(
        rows({"a": [0.9]}, split="test", step=1)
        + rows({"a": [0.6]}, split="test", step=2)
        + rows({"a": [0.99]}, split="val", step=3)
    )
    assert registry.values("a", "iris", "accuracy") == {0: 0.6}
    assert registry.on_split("validation").values("a", "iris", "accuracy") == {0: 0.99}
    assert registry.curve("a", "iris", "accuracy")["mean"].tolist() == [0.9, 0.6]


def test_a_run_that_diverged_does_not_win_with_an_earlier_step():
    registry = registry_of(rows({"a": [0.1], "b": [2.0]}, "loss", step=1) + rows({"a": [math.nan]}, "loss", step=2))
    assert registry.ranking("iris", "loss") == ["b"]


def test_only_finished_trials_count_and_the_weakest_provenance_is_shown():
    results = [
        TrialResult(
            key=str(seed),
            condition="ours",
            dataset="iris",
            seed=seed,
            status=status,
            rows=[Row(metric="accuracy", value=0.5, provenance=provenance)],
        )
        for seed, (status, provenance) in enumerate(
            [("done", "labels withheld"), ("done", "self-reported"), ("crashed", "imported")]
        )
    ]
    summary = Trials(frame_of(results), registry_of(rows(SCORES)).plan).summary("ours", "iris", "accuracy")
    assert (summary.n, summary.provenance) == (2, "self-reported")


def test_the_saved_file_is_inert_in_a_spreadsheet_and_loads_exactly(tmp_path):
    names = ["=1+1", "'=1+1", "@sum", "-x", "NA", "007", 'a,"b"\nc', "随机森林"]
    registry = registry_of(rows({name: [0.1 + 0.2, -1e-300, math.nan] for name in names}))
    header, *lines = csv.reader(io.StringIO(registry.to_csv()))
    assert header[:5] == ["condition", "dataset", "seed", "metric", "value"]
    assert {line[0][0] for line in lines} == set("'N0a随")
    loaded = Trials.load(tmp_path, saved(registry, tmp_path))
    pd.testing.assert_frame_equal(loaded.to_frame(), registry.to_frame(), check_exact=True)


def test_an_edited_results_file_is_refused(tmp_path):
    registry = registry_of(rows(SCORES))
    evidence = saved(registry, tmp_path)
    write_whole(tmp_path / "results.csv", registry.to_csv().replace("0.85", "0.95"))
    with pytest.raises(DamagedFile, match="changed"):
        Trials.load(tmp_path, evidence)


def test_the_fingerprint_ignores_timings_and_last_digits_but_not_findings():
    def fingerprint(scores, seconds=1.0):
        timings = {name: [seconds**rank] * len(scores[name]) for rank, name in enumerate(scores)}
        return registry_of(rows(scores) + rows(timings, "seconds")).fingerprint()

    scores = SCORES | {"level": SCORES["base"][::-1]}
    assert fingerprint(scores, 2.0) == fingerprint(scores | {"level": [v + 1e-9 for v in scores["level"]]}, 0.5)
    assert fingerprint(scores) != fingerprint(scores | {"ours": [0.1, 0.2, 0.3, 0.4]})
    assert fingerprint(scores) != fingerprint(scores | {"ours": scores["ours"][:3]})


def test_the_briefing_gives_ranks_and_tests_and_its_example_resolves():
    registry = registry_of(rows(SCORES))
    text = briefing(registry)
    assert "#1 ours" in text
    assert "ours.vs.base.iris.accuracy: diff 0.10" in text
    assert registry.resolve(re.search(r"\{\{(.+?)\}\}", text)[1]).condition == "ours"


def test_the_briefing_of_a_large_study_stays_short():
    scores = {f"method_{i}": [i / 100, i / 90] for i in range(60)}
    registry = registry_of([row for d in range(40) for row in rows(scores, dataset=f"set_{d}")])
    assert len(briefing(registry)) < 16_000
