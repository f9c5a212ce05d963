import shutil

import pytest

from arc_jupyter import Study
from tests.support.studies import finished_study


@pytest.fixture(scope="session")
def finished_folder(tmp_path_factory):
    return finished_study(tmp_path_factory.mktemp("manuscript") / "study", memory=False).directory


@pytest.fixture
def study(finished_folder, tmp_path, model):
    """A finished study, on this test's model."""
    return Study(shutil.copytree(finished_folder, tmp_path / "study"), model=model)
