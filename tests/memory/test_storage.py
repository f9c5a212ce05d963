import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from arc_jupyter.api.memory import lessons, wiki
from arc_jupyter.errors import BadInput

V1 = Path(__file__).parents[1] / "fixtures" / "v1"
WRITER = """
import sys
from arc_jupyter.api.memory import lessons, wiki
from arc_jupyter.memory.lessons import Learner
from arc_jupyter.privacy.memory import MemoryFilter
from arc_jupyter.settings import load_settings
study = sys.argv[1]
print(flush=True)
sys.stdin.read()
for number in range(5):
    for text in (f"shared {number}", f"{study} {number}"):
        lessons().add(*Learner(study, "topic", MemoryFilter(load_settings())).from_failure("synthesis", text))
        wiki().link(wiki().write("idea", text, study=study), "tested_by", wiki().write("experiment", study))
"""


def test_eight_processes_writing_at_once_lose_nothing():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writers = [subprocess.Popen([sys.executable, "-c", WRITER, f"s{n}"], **pipes) for n in range(8)]
    for writer in writers:
        with writer.stdout as ready:
            ready.readline()
    for writer in writers:
        writer.stdin.close()
    assert [writer.wait() for writer in writers] == [0] * 8
    for stored in (lessons().list(), wiki().pages("idea")):
        assert sorted(len(item.studies) for item in stored) == [1] * 40 + [8] * 5
    assert len(wiki().edges()) == 80
    assert len((wiki().folder / "log.md").read_text().splitlines()) == 80 + 80 + 8


def test_version_one_stores_open():
    assert lessons(home=V1).relevant("code_generation", "")[0].mitigation == "Fit it on the training rows."
    assert [page.reason for page in wiki(home=V1).bans()] == ["Lasso had the lower error."]
    assert {edge.relation for edge in wiki(home=V1).edges()} == {"tested_by", "invalidates"}


@pytest.mark.parametrize(("folder", "read"), [("lessons", lambda: lessons().list()), ("wiki", lambda: wiki().pages())])
def test_a_newer_format_is_refused_with_a_remedy(arc_home, folder, read):
    shutil.copytree(V1 / folder, arc_home / folder)
    for path in arc_home.rglob("*.*"):
        path.write_text(path.read_text().replace("version = 1", "version = 2").replace("version: 1", "version: 2"))
    with pytest.raises(BadInput, match="Upgrade"):
        read()
