import pytest

from tests.experiment.support import StudyFolder


@pytest.fixture
def new_study(tmp_path, model):
    return lambda **settings: StudyFolder(tmp_path / "study", model, **settings)
