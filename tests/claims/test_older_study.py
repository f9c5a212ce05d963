import shutil
from pathlib import Path

from arc_jupyter import Study

STORED = Path(__file__).parents[1] / "fixtures" / "v1" / "study.zip"


def test_an_older_studys_prose_is_listed_as_unread(tmp_path):
    shutil.unpack_archive(STORED, tmp_path)

    verification = Study(tmp_path).verify()

    assert verification.ok
    assert len(verification.unread) > 20
    assert f"{len(verification.unread)} sentences are unread" in verification.notes[0]
    assert not any("Every claim" in line for line in verification.passed)
