import re
from typing import get_args

import pytest

from arc_jupyter.experiment.failures import setup_failure
from arc_jupyter.schema.experiment import FailureClass
from tests.experiment.broken import BROKEN, SOUND
from tests.experiment.support import HONEST, after_draws, needs_sandbox, plan_of, project_of

pytestmark = needs_sandbox


@pytest.mark.parametrize("name", BROKEN | SOUND)
def test_an_experiment_that_really_ran_is_classified_by_code_alone(name, new_study, model):
    case = (BROKEN | SOUND)[name]
    execution = new_study(**case.settings).first_pass(case.plan, project_of(case.code))

    assert {failure.kind for failure in execution.failures} == case.failures
    assert {flag.check for flag in execution.flags} >= case.flags
    assert not model.calls


def test_the_broken_experiments_cover_every_class_that_a_run_can_show():
    assert {kind for case in BROKEN.values() for kind in case.failures} == {*get_args(FailureClass)} - {"invalid_code"}


def test_one_fault_has_one_signature_whatever_its_line_and_values(new_study):
    code = after_draws('raise ValueError(f"bad draw {draws[0] ** 2} in {__file__}")')
    first, moved = (new_study().first_pass(plan_of(), project_of(text)).failures for text in (code, f"\n\n{code}"))

    assert [failure.signature for failure in first] == [failure.signature for failure in moved]
    assert re.fullmatch(r"crash: experiment.py, in trial: ValueError: bad draw # in \S+", first[0].signature)
    assert first[0].conditions == ["small", "medium", "large"]


def test_a_requirement_that_cannot_be_installed_is_a_missing_dependency(new_study):
    project = project_of(HONEST).model_copy(update={"requirements": ["not a package name"]})

    (failure,) = new_study().first_pass(plan_of(), project).failures

    assert failure.kind == "missing_dependency"
    assert "not a package name" in failure.cause


def test_a_failed_download_makes_the_dataset_unavailable():
    failure = setup_failure(1, "Traceback\nurllib.error.HTTPError: HTTP Error 404: Not Found\n")

    assert (failure.kind, failure.cause[-14:]) == ("dataset_unavailable", "404: Not Found")
