"""The contract in sandbox/backend.py, held against every backend."""

import asyncio
import hashlib
import json
import subprocess
import sys
import zipfile
from textwrap import dedent

import pytest

from arc_jupyter.sandbox.environment import SetupFailed
from tests.sandbox.support import (
    Sleeper,
    ask,
    dataset,
    eventually,
    in_sandbox,
    make_plan,
    make_project,
    run_trials,
    sandbox_at,
    values,
)
from tests.support.docker import docker_leftovers, docker_settings


def test_a_script_gets_no_key_and_returns_its_output_and_status(tmp_path, any_backend, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "dummy-key-1")
    monkeypatch.setenv("PIP_INDEX_URL", "http://me:dummy-key-2@127.0.0.1:9/simple")
    script = "import os, sys; print(os.environ); print('größe', file=sys.stderr); open('x', 'w'); sys.exit(7)"

    finished = in_sandbox(tmp_path, lambda sandbox: sandbox.run_script(script, 60), **any_backend)

    assert finished.exit_code == 7
    assert "größe" in finished.output
    assert "'OPENBLAS_NUM_THREADS': '1'" in finished.output
    assert "dummy-key" not in finished.output


def test_a_trial_is_confined(tmp_path, isolating, web, monkeypatch, arc_home):
    home, study, data = tmp_path / "home", tmp_path / "study", tmp_path / "data"
    private = [home / "key", study / "study.toml", arc_home / "lesson", tmp_path / "beside-the-data"]
    for path in [*private, data / "given.txt", data / ".env", data / "old-study" / "study.toml"]:
        path.parent.mkdir(exist_ok=True)
        path.write_text("content")
    monkeypatch.setenv("HOME", str(home))
    source = f"""
        import json, os, sys, urllib.request
        from pathlib import Path

        def can(act):
            try:
                act()
            except OSError:
                return False
            return True

        def trial(condition, case, seed):
            given = case.path / "given.txt"
            print(json.dumps({{
                "read data": can(given.read_text),
                "write scratch": can(Path("note").touch),
                "be root": os.getuid() == 0,
                "reach loopback": can(lambda: urllib.request.urlopen({web.url!r}, timeout=5)),
                "see private files": any(map(os.path.exists, {list(map(str, private))!r})),
                "see more than data": os.listdir(case.path) != ["given.txt"],
                "change data": can(lambda: given.write_text("changed")) or can((case.path / "new").touch),
                "change harness": os.access(sys.modules["__main__"].__file__, os.W_OK),
                "change code": os.access(__file__, os.W_OK),
                "change python": os.access(os.__file__, os.W_OK) or os.access(sys.prefix, os.W_OK),
            }}))
            return {{"score": 1}}
    """
    plan = make_plan(datasets=[dataset(origin="user", location="data")])

    (result,) = run_trials(study, source, plan, data=[data], **isolating)

    assert {act for act, possible in json.loads(result.log).items() if possible} == {"read data", "write scratch"}
    assert web.requests == []
    assert (data / "given.txt").read_text() == "content"


def test_a_child_that_sleeps_forever_ends_at_the_deadline(tmp_path, any_backend):
    sleeper = Sleeper()
    script = f"import time; {sleeper.start}; time.sleep(20); print('overdue')"

    finished = in_sandbox(tmp_path, lambda sandbox: sandbox.run_script(script, 2), **any_backend)

    assert (finished.exit_code, finished.output) == (124, "")
    eventually(sleeper.is_gone)


def test_a_script_that_leaves_a_child_behind_still_ends(tmp_path, any_backend):
    sleeper = Sleeper()

    finished = in_sandbox(tmp_path, lambda sandbox: sandbox.run_script(sleeper.start, 300), **any_backend)

    assert finished.exit_code == 0
    eventually(sleeper.is_gone)


def test_a_trial_that_passes_the_memory_limit_loses_no_other(tmp_path, any_backend):
    source = """
        import time
        def trial(condition, case, seed):
            if seed == 1:
                hoard = b"x" * 300 * 2**20
                time.sleep(60)
            return {"score": seed}
    """

    results = run_trials(tmp_path, source, make_plan(seeds=range(3)), memory_mb=128, workers=1, **any_backend)

    assert [result.status for result in results] == ["done", "out_of_memory", "done"]


def test_cancelling_one_study_ends_its_trials_and_spares_another(tmp_path, any_backend):
    doomed, spared = Sleeper(), Sleeper()

    async def study(name, sleeper):
        async with sandbox_at(tmp_path / name, **any_backend) as sandbox:
            await sandbox.run(make_project(f"def trial(*_): {sleeper.start}.wait()"), make_plan())

    async def cancel(task, sleeper):
        task.cancel()
        await asyncio.wait([task])
        assert task.cancelled()
        await asyncio.to_thread(eventually, sleeper.is_gone)

    async def main():
        first, second = asyncio.create_task(study("a", doomed)), asyncio.create_task(study("b", spared))
        await asyncio.to_thread(eventually, lambda: doomed.is_alive() and spared.is_alive())
        await cancel(first, doomed)
        assert spared.is_alive()
        await cancel(second, spared)

    asyncio.run(main())

    if any_backend["sandbox"] == "docker":
        assert docker_leftovers(tmp_path / "a") == docker_leftovers(tmp_path / "b") == []


def test_after_a_kill_at_seed_3_of_5_only_seeds_4_and_5_run_and_nothing_is_left(tmp_path, isolating):
    sleeper = Sleeper()
    source = f"""
        import os
        def trial(condition, case, seed):
            if seed == 4 and os.path.exists("../passed-seed-3"):
                {sleeper.start}.wait()
            open(f"../passed-seed-{{seed}}", "w")
            return {{"score": sum(name.startswith("passed") for name in os.listdir(".."))}}
    """
    settings = {**isolating, "workers": 1}
    runner = f"""
        from pathlib import Path
        from tests.sandbox.support import make_plan, run_trials
        run_trials(Path({str(tmp_path)!r}), {source!r}, make_plan(seeds=range(1, 6)), **{settings!r})
    """
    with subprocess.Popen([sys.executable, "-c", dedent(runner)]) as process:
        try:
            eventually(lambda: sleeper.is_alive() and len(list(tmp_path.glob("trials/*.json"))) == 3)
        finally:
            process.kill()
    if isolating["sandbox"] == "docker":
        assert docker_leftovers(tmp_path)
    else:
        eventually(sleeper.is_gone)

    results = run_trials(tmp_path, source, make_plan(seeds=range(1, 6)), **settings)

    assert [values(result)["score"] for result in results] == [1, 2, 3, 1, 2]  # trials so far in that sandbox
    assert sleeper.is_gone()
    if isolating["sandbox"] == "docker":
        assert docker_leftovers(tmp_path) == []


def publish_wheel(index, name):
    (index / name).mkdir()
    with zipfile.ZipFile(index / name / f"{name}-1.0-py3-none-any.whl", "w") as wheel:
        wheel.writestr(f"{name}.py", "ANSWER = 40")
        wheel.writestr(f"{name}-1.0.dist-info/METADATA", f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        wheel.writestr(f"{name}-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr(f"{name}-1.0.dist-info/RECORD", "")


def test_packages_and_data_arrive_over_a_network_that_the_trial_then_lacks(tmp_path, isolating, web, monkeypatch):
    publish_wheel(web.folder, "tinytool")
    (web.folder / "two.txt").write_text("2")
    monkeypatch.setenv("PIP_INDEX_URL", web.url)
    settings = isolating | (docker_settings() if isolating["sandbox"] == "docker" else {})
    plan = make_plan(datasets=[dataset(origin="download", location=f"{web.url}/two.txt")])
    ask(tmp_path, f"What is in {web.url}/two.txt?")
    source = "import tinytool\ndef trial(_, case, seed): return {'score': tinytool.ANSWER + int(case.path.read_text())}"
    project = make_project(source, requirements=["TinyTool>=1"])

    async def work(sandbox):
        prepared = await sandbox.prepare(project, plan)
        web.requests.clear()
        return prepared, await sandbox.run(project, plan)

    prepared, (result,) = in_sandbox(tmp_path, work, **settings)

    assert values(result) == {"score": 42}
    assert "tinytool==1.0" in prepared.environment.packages
    assert prepared.data_hashes == {"case": hashlib.sha256(b"2").hexdigest()}
    assert web.requests == []


def test_a_package_that_would_have_to_be_built_is_not_even_downloaded(tmp_path, web, monkeypatch):
    (web.folder / "tinytool").mkdir()
    (web.folder / "tinytool" / "tinytool-1.0.tar.gz").touch()
    monkeypatch.setenv("PIP_INDEX_URL", web.url)

    with pytest.raises(SetupFailed, match="has no wheel"):
        run_trials(tmp_path, make_project("", requirements=["tinytool"]))

    assert set(web.requests) == {"/tinytool/"}


def test_a_failed_download_names_its_phase_and_is_tried_again(tmp_path, isolating, web):
    plan = make_plan(datasets=[dataset(origin="download", location=f"{web.url}/late.txt")])
    ask(tmp_path, f"What is in {web.url}/late.txt?")

    async def work(sandbox):
        with pytest.raises(SetupFailed, match="404") as failure:
            await sandbox.prepare(make_project(""), plan)
        assert failure.value.phase == 1
        (web.folder / "late.txt").write_text("here now")
        return await sandbox.prepare(make_project(""), plan)

    assert in_sandbox(tmp_path, work, **isolating).data_hashes
