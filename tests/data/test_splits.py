from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.neighbors import KNeighborsClassifier

from arc_jupyter.errors import BadInput, Unacceptable
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.evidence.trials.methods import how_split
from arc_jupyter.experiment.amendments import Amendment, amend
from arc_jupyter.experiment.failures import at_chance
from arc_jupyter.pipeline.stages.design import completeness, plan_faults
from arc_jupyter.sandbox.splits import LabelledTable
from arc_jupyter.sandbox.sweep_checks import split_faults
from arc_jupyter.schema.plan import Condition, Dataset, Metric, Parameter, Plan, Resampling, Supervised, Sweep
from arc_jupyter.settings import load_settings
from tests.data.samples import visits

VISITS = visits()
BY_PATIENT, BY_DATE = {"group": "patient_id"}, {"time": "visit_date"}


def supervised(**fields):
    return Supervised(**{"task": "classification", "target": "relapse"} | fields)


def sweep(**fields):
    dataset = Dataset(name="v", label="Visits", origin="user", location="visits.csv", supervised=supervised(**fields))
    accuracy = Metric(name="accuracy", label="Accuracy", direction="maximize", scorer="accuracy")
    conditions = [Condition(name="knn", label="Neighbours")]
    return Sweep(conditions=conditions, datasets=[dataset], metrics=[accuracy], primary_metric="accuracy", seeds=[0, 1])


@pytest.fixture
def saved(tmp_path):
    def save(table):
        table.to_csv(tmp_path / "visits.csv", index=False)
        return tmp_path / "visits.csv"

    return save


@pytest.mark.parametrize(("header", "numbered"), [("patient", True), ("origin", False)])
def test_a_unit_in_the_middle_of_a_wide_table_must_be_split_by(saved, header, numbered):
    wide = pd.DataFrame(np.random.default_rng(0).normal(size=(len(VISITS), 400)).round(2)).add_prefix("site_")
    wide.insert(250, header, pd.factorize(VISITS["patient_id"])[0] if numbered else VISITS["patient_id"])
    (fault,) = split_faults(sweep(), [saved(wide.assign(relapse=VISITS["relapse"]))])
    assert f"all rows of one {header} have the same relapse" in fault


def test_a_coin_flip_for_each_patient_cannot_be_predicted():
    def accuracy(**fields):
        table = LabelledTable(VISITS.drop(columns="visit_date"), supervised(**fields), "visits")
        scores = []
        for rows in map(table.split, range(20)):
            model = KNeighborsClassifier().fit(table.matrix[rows["train"]], table.labels[rows["train"]])
            scores.append(model.score(table.matrix[rows["test"]], table.labels[rows["test"]]))
        return np.mean(scores)

    assert accuracy() > 0.95
    assert accuracy(**BY_PATIENT) == pytest.approx(0.5, abs=0.12)


@pytest.mark.parametrize("validation", [0, 0.2])
@pytest.mark.parametrize("by", [BY_PATIENT, BY_DATE, BY_PATIENT | BY_DATE])
def test_no_unit_is_in_two_parts_and_the_parts_follow_in_time(by, validation):
    shuffled = VISITS.sample(frac=1, random_state=0)
    table = LabelledTable(shuffled, supervised(validation_fraction=validation, **by), "visits")

    for rows in map(table.split, range(5)):
        parts = [shuffled.iloc[rows[part]] for part in ("train", "validation", "test") if part in rows]
        assert len(parts) == (3 if validation else 2)
        assert all(set(part.relapse) == {"yes", "no"} for part in parts)
        for earlier, later in combinations(parts, 2):
            assert "group" not in by or not set(earlier.patient_id) & set(later.patient_id)
            assert "time" not in by or earlier.visit_date.max() < later.visit_date.min()
    assert set(table.split(0)["test"]) != set(table.split(1)["test"])
    assert np.array_equal(table.split(0)["test"], table.split(0)["test"])


def test_a_row_that_was_entered_twice_stays_on_one_side(saved):
    once = visits(each=1).drop(columns=["patient_id", "visit_date"])
    table = LabelledTable.read(saved(pd.concat([once, once])), supervised(), "visits.csv")
    assert not set(table.split(0)["train"] % 60) & set(table.split(0)["test"] % 60)

    answers = LabelledTable.read(saved(once.assign(a=once.a > 0, b=1, c=1)), supervised(), "visits.csv")
    assert len(answers.split(0)["test"]) == 15


def test_the_unit_is_no_feature_and_training_rows_know_theirs(tmp_path):
    table = LabelledTable(VISITS, supervised(group="Patient_ID"), "visits")
    table.write(0, tmp_path / "case", tables=True)

    assert table.feature_names == list(pd.read_csv(tmp_path / "case/table_test.csv")) == ["a", "b", "c", "visit_date"]
    assert np.bincount(np.load(tmp_path / "case/groups_train.npy")).tolist() == [10] * 30


def test_dates_stay_in_x_and_spellings_and_gaps_are_no_classes(saved):
    days = pd.date_range("1970-01-11", periods=40).strftime("%d/%m/%Y")
    table = pd.DataFrame({"day": days, "x": [-999, 1] * 20, "relapse": ["yes", "no", "Yes", "NA", "yes"] * 8})
    plan = supervised(missing_codes=[Parameter(name="x", value=-999)])

    labelled = LabelledTable.read(saved(table), plan, "visits.csv")

    assert (labelled.classes, labelled.rows_left_out) == (["no", "yes"], 8)
    np.testing.assert_array_equal(labelled.matrix[:2], [[10, np.nan], [11, 1]])


@pytest.mark.parametrize(
    ("change", "fields", "cause"),
    [
        ({"a": ["<0.1", *range(599)]}, {}, 'row 1 of the data has "<0.1"'),
        ({"visit_date": ["01/02/2024", "03/04/2024"] * 300}, BY_DATE, "day or the month first"),
        ({"visit_date": ["early", "late"] * 300}, BY_DATE, "neither dates nor numbers"),
        ({"visit_date": "2024-01-01"}, BY_DATE, "1 values of visit_date"),
        ({}, {"group": "relapse"}, "cannot also split"),
    ],
)
def test_a_table_that_would_be_misread_or_cannot_be_split_is_refused(change, fields, cause, saved):
    with pytest.raises(BadInput, match=cause):
        LabelledTable.read(saved(VISITS.assign(**change)), supervised(**fields), "visits.csv")


@pytest.mark.parametrize(
    ("fields", "asked"),
    [
        ({"target": "a"}, ["patient_id (60 units)", "times in visit_date"]),
        (BY_DATE | {"why_not_group": "They come back."}, ["all rows of one patient_id have the same relapse"]),
        (BY_PATIENT, ["hospital (6 units)", "times in visit_date"]),
        ({"group": "hospital"} | BY_DATE, []),
        (BY_PATIENT | {"why_not_group": "The same hospitals use it.", "why_not_time": "Nothing drifts."}, []),
        ({"group": "person"}, ["no column 'person'"]),
    ],
)
def test_a_plan_must_use_units_and_times_or_say_why_not(fields, asked, saved):
    path = saved(VISITS.assign(hospital=np.repeat(list("uvwxyz"), 100)))

    faults = plan_faults(Plan(summary="", sweep=sweep(**fields)), None, load_settings(data=[path]))

    assert len(faults) == len(asked)
    assert all(words in fault for words, fault in zip(asked, faults, strict=True))


def test_trials_that_resample_for_themselves_must_say_how_they_treat_units(saved):
    def faults(**fields):
        plan = sweep()
        resampling = Resampling(scheme="cross_validation", held_out=0.2, **fields)
        plan.datasets[0] = plan.datasets[0].model_copy(update={"supervised": None, "resampling": resampling})
        return list(split_faults(plan, [saved(VISITS)]))

    assert "through patient_id and visit_date" in faults()[0]
    assert faults(dependence="GroupKFold by patient; nothing drifts.") == []


@pytest.mark.parametrize(("other", "faults"), [(0.52, 0), (0.9, 1)])
def test_chance_on_own_data_is_a_fault_only_if_another_method_learns(other, faults):
    plan = sweep(**BY_PATIENT)
    plan.conditions.append(Condition(name="other", label="Other", role="baseline"))
    rows = pd.DataFrame({"condition": ["knn", "other"], "value": [0.5, other]})
    trials = Trials(rows.assign(dataset="v", seed=0, metric="accuracy"), plan)
    assert len(at_chance(trials, {"v": 0.5})) == faults


def test_a_repair_cannot_give_up_the_split():
    with pytest.raises(Unacceptable, match="must keep the `group`"):
        amend(sweep(**BY_PATIENT), Amendment(datasets=sweep().datasets))


def test_each_data_set_keeps_its_own_resampling_whatever_others_the_plan_has():
    folds = Dataset(name="folds", label="Folds", resampling=Resampling(scheme="cross_validation", held_out=0.2))
    fresh = Dataset(name="fresh", label="Fresh")
    accuracy = Metric(name="accuracy", label="Accuracy", direction="maximize")

    def plan_on(*datasets):
        return sweep().model_copy(update={"datasets": list(datasets), "metrics": [accuracy]})

    assert len(amend(plan_on(fresh, folds), Amendment(seed_count=3)).seeds) == 3
    with pytest.raises(Unacceptable, match="folds must keep its `resampling`"):
        amend(plan_on(folds, fresh), Amendment(datasets=[folds.model_copy(update={"resampling": None})]))


def test_the_paper_is_told_how_the_split_was_made():
    assert "by patient id, which is not a feature" in how_split(sweep(**BY_PATIENT))
    assert "all rows before a fixed cut" in how_split(sweep(**BY_DATE))
    assert "the same unit can be in both" in how_split(sweep(why_not_group="They return."))


def test_a_subject_that_only_file_names_give_stays_on_one_side():
    names = [f"{patient}_scan{row}.png" for row, patient in enumerate(VISITS["patient_id"])]
    frame = VISITS[["a", "relapse"]].assign(image=names)
    parts = LabelledTable(frame, supervised(), "scans", curated=False).split(0)

    assert set(VISITS["patient_id"].iloc[parts["train"]]).isdisjoint(VISITS["patient_id"].iloc[parts["test"]])


@pytest.mark.parametrize(("name", "found"), [("ts", True), ("day", True), ("time", False)])
def test_numbers_that_order_the_rows_are_times_and_durations_are_not(saved, name, found):
    rows = np.arange(len(VISITS))
    values = {"ts": 1_600_000_000 - 3600 * rows, "day": rows, "time": rows * 7919 % 613}[name]
    path = saved(VISITS[["a", "relapse"]].assign(**{name: values}))

    assert any("has times" in fault for fault in split_faults(sweep(), [path])) == found


@pytest.mark.parametrize(("fields", "chosen", "least"), [({}, None, 10), (BY_DATE, None, 20), (BY_DATE, 3, 3)])
def test_a_plan_needs_enough_splits_to_find_a_difference_unless_the_user_chose_the_seeds(fields, chosen, least):
    criteria = completeness(Plan(summary="s", sweep=sweep(**fields)), None, load_settings(seeds=chosen))

    assert [item.remedy for item in criteria if item.required and not item.met] == [f"Use at least {least} seeds."]
