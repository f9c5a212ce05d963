import json

import numpy as np
import pandas as pd
import pyreadstat
import pytest

from arc_jupyter.experiment import user_data
from arc_jupyter.experiment.table_profile import missing_codes
from arc_jupyter.experiment.user_data import describe_data, describe_files
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.sandbox.dependence import repeated_units
from tests.data.samples import visits


@pytest.fixture
def clinic(tmp_path):
    table = visits().assign(
        diagnosis=["kuru"] * 4 + ["flu", "Flu", "flu", "gout"] * 149,
        symptoms=["cough; fever", "cough", "fever; rash", "rash"] * 150,
        income=[-999] * 20 + np.random.default_rng(0).integers(20, 49, size=580).tolist(),
        ward="east",
    )
    pd.concat([table, table.tail(1)]).to_csv(tmp_path / "visits.csv", index=False)
    return tmp_path / "visits.csv"


def test_the_profile_gives_the_structure(clinic):
    profile = describe_data([clinic])

    for fact in (
        "visits.csv: a table of 601 rows and 10 columns",
        "data = pd.read_csv('visits.csv'",
        "patient_id: an identifier (text), 60 distinct",
        "visit_date: dates from 2024-01 to 2024-10, 10 distinct, typically 30 days apart",
        "'flu' (447), 'gout' (150), and 1 not named here (4 in all); levels spelled with other case",
        "separated by ';', of 3 items: 'cough' (300), 'fever' (300), 'rash' (301)",
        "income: whole numbers from 20 to 48",
        "-999 (20): likely a code for a missing value",
        "'east' (601); constant",
        "Repeated unit: patient_id, 60 units with 10 to 11 rows each. Constant within a unit: relapse.",
        "Time: visit_date.",
        "Rows that repeat an earlier row in every column: 1.",
    ):
        assert fact in profile


def test_identifiers_and_rare_levels_need_consent(clinic):
    assert "P0" not in describe_data([clinic])
    assert "kuru" not in describe_data([clinic])
    assert "'kuru' (4)" in describe_data([clinic], share_data=True)


def test_the_profile_is_the_same_whatever_the_outcome_depends_on(tmp_path):
    dose = np.linspace(0, 1, 200).round(3)
    profiles = set()
    for name, cured in (("strong", dose > 0.5), ("none", np.random.default_rng(0).permutation(dose > 0.5))):
        pd.DataFrame({"dose": dose, "cured": cured}).to_csv(tmp_path / f"{name}.csv", index=False)
        profiles.add(describe_files({"trial.csv": tmp_path / f"{name}.csv"}))
    assert len(profiles) == 1


def test_the_range_of_a_few_rows_is_not_told(tmp_path):
    (tmp_path / "a.csv").write_text("salary,hired\n81234,2020-03-04\n45678,2021-05-06\n")
    told = describe_data([tmp_path / "a.csv"])
    assert "salary" in told
    assert not any(value in told for value in ("81234", "45678", "2020"))


@pytest.mark.parametrize(
    ("values", "codes"),
    [
        ([-999, 10, 20, 44], [-999]),
        ([*range(18, 81), 999], [999]),
        ([1, 2, 3, 4, 5, 98, 99], [98, 99]),
        ([1, 2, 3, 4, 5, 9], [9]),
        ([-1, 0, 5, 30, 200], [-1]),
        (range(100), []),
        (range(1, 10), []),
        (range(1, 8), []),
        (range(-3, 4), []),
        ([-1, 0, 1], []),
        ([0, 20, 50, 75, 99], []),
        ([-120, -99, -40, 3], []),
    ],
)
def test_codes_for_a_gap_are_told_from_values(values, codes):
    assert missing_codes(pd.Series(list(values), dtype=float)) == codes


def test_a_unit_is_found_whatever_it_is_called_and_a_measurement_is_none():
    random = np.random.default_rng(1)
    who, age = random.integers(1, 41, size=300), random.integers(20, 60, size=300)
    table = pd.DataFrame({"k": who, "height": random.normal(size=41)[who], "age": age, "decade": age // 10})
    assert repeated_units(table.assign(score=random.integers(0, 20, size=300), arm=["a", "b", "c"] * 100)) == ["k"]


def test_labels_of_variables_and_values_are_shown(tmp_path):
    pyreadstat.write_dta(
        pd.DataFrame({"q1": [2, 1] * 6, "q2": [1, 2, 3, 1] * 3}),
        tmp_path / "survey.dta",
        column_labels={"q1": "Trust in courts"},
        variable_value_labels={"q1": {1: "weak", 2: "firm"}, "q2": {1: "never"}},
    )
    profile = describe_data([tmp_path / "survey.dta"])
    assert "q1 (Trust in courts): categories, 2 levels: 'weak' (6), 'firm' (6)" in profile
    assert "the file labels 1 as 'never'" in profile


def test_a_readme_is_quoted_without_its_rows_and_other_text_is_not(clinic, tmp_path):
    (tmp_path / "README.md").write_text(
        "Income is in thousands, and -999 means refused.\n1 = never, 2 = often\nP007 moved away.\n\n"
        "| 0.31 | -1.24 | 0.77 |\nZed Quill,0.31,yes,east\n"
    )
    (tmp_path / "interview.txt").write_text("My neighbour Wilhelmina drinks.")
    pd.DataFrame({"variable": ["a", "b"], "meaning": ["Log of the pulse", "Grip"]}).to_csv(tmp_path / "codebook.csv")

    profile = describe_data([tmp_path])

    assert all(text in profile for text in ("-999 means refused", "2 = often", "meaning = Log of the pulse"))
    assert not any(text in profile for text in ("P007", "-1.24", "Quill", "Wilhelmina"))
    assert DataConsent([tmp_path]).held_back_text(["Income is in thousands"]) is None


def test_files_named_after_subjects_are_described_under_a_pattern(tmp_path):
    (tmp_path / "scans").mkdir()
    for number in range(20):
        (tmp_path / f"scans/mrn{7100 + number}_ecg.csv").write_text("t,volts\n0,1.5\n1,2.5\n")
    (tmp_path / "scans/labels.csv").write_text("file,label\na,1\nb,0\n")
    (tmp_path / "scans/.env").write_text("")

    profile = describe_data([tmp_path / "scans"])

    assert "scans: a folder of 21 files" in profile
    assert "scans/mrn*_ecg.csv: 20 files" in profile
    assert "pd.read_csv('scans/labels.csv'" in profile
    assert "710" not in profile


def test_json_that_is_no_table_gives_its_shape_and_no_value(tmp_path):
    feature = {"properties": {"name": "Atlantis"}, "geometry": {"type": "Polygon", "coordinates": []}}
    (tmp_path / "map.geojson").write_text(json.dumps({"type": "FeatureCollection", "features": [feature]}))
    (tmp_path / "ages.json").write_text(json.dumps({"Ann Lee": 34, "Bo Chan": 51}))

    profile = describe_data([tmp_path / "map.geojson", tmp_path / "ages.json"])

    assert "GeoJSON (1 Polygon)" in profile
    assert "'properties': {'name': str}" in profile
    assert not any(text in profile for text in ("Atlantis", "Ann Lee"))


def test_of_a_large_table_the_profile_says_that_it_saw_the_first_rows(clinic, monkeypatch):
    monkeypatch.setattr(user_data, "MOST_CELLS", 3000)
    profile = describe_data([clinic])
    assert "more than 300 rows" in profile
    assert "first rows only" in profile
    assert "nrows" not in profile
