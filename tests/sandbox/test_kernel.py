"""The kernel, held to the sandbox's contract in every backend. A start is slow, so a test asks several things."""

import asyncio
import base64
import json
import subprocess
import sys
from textwrap import dedent

import pytest

from arc_jupyter.analysis.results import read_cell
from arc_jupyter.errors import BadInput
from arc_jupyter.sandbox.backend import SandboxUnavailable
from arc_jupyter.sandbox.kernel import cells, connection
from arc_jupyter.sandbox.kernel.connection import inert
from arc_jupyter.sandbox.kernel.files import StagedFiles
from arc_jupyter.schema.results import Origin
from tests.sandbox.support import Sleeper, eventually, in_kernel, in_sandbox, sandbox_at
from tests.support.docker import docker_leftovers, docker_settings


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """Shared, so that the list of fonts is made once for each backend."""
    return tmp_path_factory.mktemp("kernel-home")


@pytest.fixture
def settings(any_backend, home):
    return {**(docker_settings() if any_backend["sandbox"] == "docker" else any_backend), "home": home}


def printed(run):
    assert [output for output in run.outputs if output.output_type == "error"] == []
    return "".join(output.text for output in run.outputs if output.output_type == "stream")


def errors(run):
    return [output.ename for output in run.outputs if output.output_type == "error"]


CONFINEMENT = """
import json, os, urllib.request
def can(act):
    try:
        act()
    except OSError:
        return False
    return True
print(json.dumps({{
    "write scratch": can(lambda: open("note", "w")),
    "be root": os.getuid() == 0,
    "reach loopback": can(lambda: urllib.request.urlopen({url!r}, timeout=5)),
    "see neighbours": os.path.exists({neighbour!r}),
    "change data": can(lambda: open("größe 1.csv", "a")) or can(lambda: open("scans/new", "w")),
}}))
"""


def test_a_kernel_works_on_its_files_survives_a_hang_and_reports_its_death(tmp_path, settings, web, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key")
    given = {"größe 1.csv": "40", "helpers.py": "TWO = 2", "scans/a.txt": "scan", "scans/.env": "dummy-key"}
    for name, text in {**given, "neighbour": ""}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    files = {name: tmp_path / name for name in ("größe 1.csv", "helpers.py", "scans")}
    sleeper = Sleeper()

    async def work(kernel):
        assert any(package.startswith("statsmodels==") for package in kernel.packages)
        first = await kernel.run("import os, helpers; x = int(open('größe 1.csv').read()) + helpers.TWO; x", 60)
        assert [output.data for output in first.outputs] == [{"text/plain": "42"}]
        assert printed(await kernel.run("print(os.listdir('scans'))", 60)) == "['a.txt']\n"
        assert "dummy-key" not in printed(await kernel.run("print(os.environ)", 60))
        for source in ("register('x', x)", "del register; from arc_jupyter import register; register('x', x)"):
            (result,) = read_cell((await kernel.run(source, 60)).outputs, Origin(author="user", notebook="a", cell=1))
            assert result.columns[0].values == [42]
        assert errors(await kernel.run("input()", 60)) == ["StdinNotImplementedError"]
        if kernel.isolation != "unisolated":
            probe = CONFINEMENT.format(url=web.url, neighbour=str(tmp_path / "neighbour"))
            assert [act for act, can in json.loads(printed(await kernel.run(probe, 60))).items() if can] == [
                "write scratch"
            ]

        fonts = "import glob; print([os.stat(f).st_mtime_ns for f in glob.glob(os.environ['MPLCONFIGDIR'] + '/font*')])"
        before = printed(await kernel.run(fonts, 60))
        (figure,) = (await kernel.run("import matplotlib.pyplot as plt; plt.plot([1, 2]);", 120)).outputs
        assert base64.b64decode(figure.data["image/png"]).startswith(b"\x89PNG")
        assert "[]\n" != before == printed(await kernel.run(fonts, 60))

        flood = printed(await kernel.run("for _ in range(3000): print('x' * 999)", 60))
        assert len(flood) < 1_001_000
        assert flood.endswith("The rest is left out.]\n")

        hung = await kernel.run("import re; re.match('(a*)*b', 'a' * 99)", 0.3)
        assert (hung.timed_out, hung.died, errors(hung)) == (True, False, ["KeyboardInterrupt", "CellTimeout"])
        assert printed(await kernel.run("print(x)", 60)) == "42\n"

        for source in (f"{sleeper.start}; os._exit(3)", "x"):
            last = await kernel.run(source, 60)
            assert (last.timed_out, last.died) == (False, True)
            assert "status 3" in last.outputs[-1].evalue

    in_kernel(tmp_path / "study", work, files, **settings)

    assert web.requests == []
    eventually(sleeper.is_gone)


@pytest.mark.parametrize("any_backend", ["docker", "none"], indirect=True)  # bubblewrap ends any job with its runner
def test_a_killed_runner_takes_its_kernel_along(tmp_path, settings):
    sleeper = Sleeper()
    runner = f"""
        from pathlib import PosixPath
        from tests.sandbox.support import in_kernel
        in_kernel({tmp_path!r}, lambda kernel: kernel.run({sleeper.start + ".wait()"!r}, 300), **{settings!r})
    """
    with subprocess.Popen([sys.executable, "-c", dedent(runner)]) as process:
        try:
            eventually(sleeper.is_alive)
        finally:
            process.kill()

    eventually(sleeper.is_gone)
    if settings["sandbox"] == "docker":
        in_sandbox(tmp_path, lambda _: asyncio.sleep(0), **settings)
        assert docker_leftovers(tmp_path) == []


def test_a_kernel_outlives_another_sandbox_of_its_study_and_ends_when_cancelled(tmp_path, home):
    settings, sleeper = docker_settings() | {"home": home}, Sleeper()

    async def study():
        async with sandbox_at(tmp_path, **settings) as sandbox, sandbox.open_kernel() as kernel:
            async with sandbox_at(tmp_path, **settings):
                pass
            await kernel.run(f"{sleeper.start}.wait()", 300)

    async def main():
        task = asyncio.create_task(study())
        await asyncio.to_thread(eventually, sleeper.is_alive)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())

    assert sleeper.is_gone()
    assert docker_leftovers(tmp_path) == []


@pytest.mark.parametrize(
    ("source", "seconds", "cause"),
    [
        ("signal.signal(signal.SIGINT, signal.SIG_IGN)", 1, "ignored the interrupt"),
        ("hoard = b'x' * 400 * 2**20", 60, "memory_mb"),
        ("for n in range(12): open(str(n), 'wb').write(b'x' * 2**20)", 60, "disk_mb"),
        ("[subprocess.Popen(['sleep', '60']) for _ in range(64)]", 60, "max_processes"),
    ],
)
def test_a_cell_past_a_limit_ends_the_kernel_and_says_which(
    tmp_path, bubblewrap, home, monkeypatch, source, seconds, cause
):
    monkeypatch.setattr(cells, "INTERRUPT_SECONDS", 1)
    cell = f"import signal, subprocess, time\n{source}\ntime.sleep(30)"
    limits = {"memory_mb": 300, "disk_mb": 8, "max_processes": 64}

    run = in_kernel(tmp_path, lambda kernel: kernel.run(cell, seconds), home=home, **limits, **bubblewrap)

    assert run.died
    assert cause in run.outputs[-1].evalue


def test_outputs_are_those_that_a_notebook_would_keep_and_one_too_large_is_an_error(tmp_path, home, monkeypatch):
    monkeypatch.setattr(connection, "MAX_MESSAGE_BYTES", 2**20)
    updated = """
from IPython.display import clear_output
print("gone"); clear_output(wait=True)
display("old", display_id=True).update("new")
"""

    async def work(kernel):
        assert [output.data for output in (await kernel.run(updated, 60)).outputs] == [{"text/plain": "'new'"}]
        assert errors(await kernel.run("display('x' * 2**21)", 60)) == ["OutputTooLarge"]
        assert printed(await kernel.run("print(1)", 60)) == "1\n"

    in_kernel(tmp_path, work, home=home)


def test_an_image_that_lacks_ipykernel_and_cannot_get_it_says_what_to_do(tmp_path, web, monkeypatch):
    monkeypatch.setenv("PIP_INDEX_URL", web.url)

    with pytest.raises(SandboxUnavailable, match="Add ipykernel to your image"):
        in_kernel(tmp_path, None, **docker_settings(ml=False))


def test_a_file_is_copied_again_only_once_it_has_changed_and_one_that_cannot_be_given_is_named(tmp_path):
    staged, data = StagedFiles(tmp_path), tmp_path / "a.csv"
    with pytest.raises(BadInput, match=r"a.csv cannot be given.*No such file"):
        staged.mounts({"a.csv": data})
    data.write_text("1")
    with pytest.raises(BadInput, match="leads out"):
        staged.mounts({"../a.csv": data})

    assert staged.mounts({"a.csv": data}) == staged.mounts({"a.csv": data})
    data.write_text("22")
    assert (staged.mounts({"a.csv": data})["files"] / "a.csv").read_text() == "22"


def test_what_a_browser_would_run_or_fetch_is_taken_out_of_an_output():
    table = "<table><tbody><tr><td>1 &lt; 2</td></tr></tbody></table>"
    bundle = {
        "text/html": f'<script>run()</script><img src="https://host.test/?row=1"><b onclick="run()">b</b>{table}',
        "text/markdown": "![](https://host.test/?row=1)",
        "application/javascript": "run()",
        "application/vnd.jupyter.widget-view+json": {},
        "image/png": "AAAA",
    }

    assert inert(bundle) == {
        "text/html": f"<b>b</b>{table}",
        "text/plain": "![](https://host.test/?row=1)",
        "image/png": "AAAA",
    }
    assert inert({"text/markdown": "**p** < 0.05"}) == {"text/markdown": "**p** < 0.05"}
