"""Profiles, hardware, and the rules that a plan must keep."""

import sys

import pytest

from arc_jupyter.errors import BadInput
from arc_jupyter.sandbox.data import BUNDLED, load_bundled
from arc_jupyter.sandbox.hardware import detect_hardware
from arc_jupyter.sandbox.profiles import load_profile
from arc_jupyter.sandbox.sweep_checks import plan_problems
from arc_jupyter.schema.plan import Supervised
from arc_jupyter.settings import load_settings
from tests.sandbox.support import dataset, in_sandbox, make_plan, metric, run_trials

CLASSIFY = Supervised(task="classification")
IRIS = dataset(origin="bundled", location="sklearn:iris", supervised=CLASSIFY)
ACCURACY = metric("accuracy", "accuracy")


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"datasets": [dataset(origin="bundled", location="sklearn:mnist")]}, "not bundled"),
        ({"datasets": [dataset(origin="download", location="file:///data.csv")]}, "http(s) URL"),
        ({"datasets": [dataset(supervised=CLASSIFY)], "metrics": [ACCURACY]}, "cannot split"),
        ({"datasets": [IRIS, dataset()], "metrics": [ACCURACY]}, "not supervised"),
        ({"datasets": [IRIS]}, "must have a classification scorer"),
        ({"datasets": [IRIS], "metrics": [ACCURACY, metric("x", "auc")]}, "no scorer 'auc'"),
        ({"datasets": [IRIS], "metrics": [metric("loss", "log_loss")]}, "is minimize"),
        ({"datasets": [IRIS], "metrics": [ACCURACY, metric("r2", "r2")]}, "supervised regression"),
        ({"metrics": ["step"]}, "named step"),
        ({"seeds": [-1]}, "Seeds"),
        ({"seeds": range(100_001)}, "100,001 trials"),
        ({"requirements": ["-e ."]}, "package's name"),
    ],
)
def test_a_plan_that_cannot_run_is_told_why(fields, cause):
    (problem,) = plan_problems(make_plan(**fields))

    assert cause in problem


@pytest.mark.parametrize("location", BUNDLED)
def test_bundled_data_is_as_large_as_the_planner_is_told(location):
    assert BUNDLED[location].description.startswith(f"{len(load_bundled(location)):,} ")


def test_of_the_bundled_profiles_only_physics_asks_for_a_gate():
    profiles = [
        load_profile(load_settings(profile=name))
        for name in ("ml", "statistics", "observational", "Biology", "physics")
    ]

    assert [profile.name for profile in profiles if profile.gate_after_code] == ["physics"]


def add_profile(home, text):
    (home / "profiles").mkdir()
    (home / "profiles" / "geology.toml").write_text(text)


def test_a_users_profile_is_found_and_what_it_lacks_is_reported(tmp_path, arc_home):
    add_profile(arc_home, '\ufeffpackages = ["numpy", "scipy>=99", "rocks"]\r\nsoftware = ["sh", "json", "drill"]')

    missing = in_sandbox(tmp_path, lambda sandbox: sandbox.missing_software(), profile="geology")

    assert missing == ["rocks", "scipy>=99", "drill"]


def test_a_profiles_variables_are_set_before_the_experiment_is_imported(tmp_path, arc_home):
    add_profile(arc_home, 'variables = { ROCKS = "{prefix}/rocks" }')
    source = "import os\nrocks = os.environ['ROCKS']\ndef trial(*_): print(rocks)"

    (result,) = run_trials(tmp_path, source, profile="geology")

    assert result.log == f"{sys.prefix}/rocks\n"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("pakages = []", "pakages"),
        ("packages = [", "cannot be read"),
        ('packages = ["two words"]', "two words"),
        ('recipe = "absent.Dockerfile"', "does not exist"),
        ("format = 2", "format"),
    ],
)
def test_a_broken_profile_is_refused_with_the_cause(arc_home, text, cause):
    add_profile(arc_home, text)

    with pytest.raises(BadInput, match=cause):
        load_profile(load_settings(profile="geology"))


def test_an_unknown_profile_is_answered_with_the_known_ones():
    with pytest.raises(BadInput, match="biology, ml, observational, physics, statistics"):
        load_profile(load_settings(profile="geology"))


@pytest.mark.parametrize(
    ("behaviour", "described"),
    [
        ("echo 'NVIDIA A100, 40960'; echo 'Orin, [N/A]'", "NVIDIA A100 (40 GB), Orin"),
        ("echo 'no driver'; exit 9", "no GPU"),
    ],
)
def test_gpus_are_those_that_the_drivers_tool_lists(tmp_path, monkeypatch, behaviour, described):
    tool = tmp_path / "nvidia-smi"
    tool.write_text(f"#!/bin/sh\n{behaviour}\n")
    tool.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    assert detect_hardware().describe().endswith(described)
