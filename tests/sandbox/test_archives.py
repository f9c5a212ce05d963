import io
import tarfile

import pytest

from arc_jupyter.sandbox.backend import SandboxUnavailable
from arc_jupyter.sandbox.folders import pack, unpack


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "sent").mkdir()
    (tmp_path / "sent" / "data.csv").write_text("x\n1\n")
    (tmp_path / "sent" / "data.csv").chmod(0o600)
    return tmp_path / "sent"


def packed(folder):
    archive = io.BytesIO()
    pack(folder, "out", archive)
    return archive


def test_a_private_file_arrives_readable_by_the_sandboxs_user(folder, tmp_path):
    unpack(packed(folder), tmp_path)

    arrived = tmp_path / "out" / "data.csv"
    assert (arrived.read_text(), arrived.stat().st_mode & 0o777) == ("x\n1\n", 0o644)


def test_a_link_that_leads_out_of_the_archive_is_refused(folder, tmp_path):
    (folder / "link").symlink_to(tmp_path / "elsewhere")

    with pytest.raises(SandboxUnavailable, match="could not be moved"):
        unpack(packed(folder), tmp_path)


def test_a_python_that_cannot_unpack_safely_unpacks_nothing(folder, tmp_path, monkeypatch):
    monkeypatch.delattr(tarfile, "data_filter")

    with pytest.raises(SandboxUnavailable, match="cannot safely unpack"):
        unpack(packed(folder), tmp_path)
    assert not (tmp_path / "out").exists()
