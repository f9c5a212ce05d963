"""Trials on a real Dask scheduler with worker processes, all on loopback."""

import asyncio
import socket
from contextlib import suppress

import psutil
import pytest

from arc_jupyter.sandbox.backend import SandboxUnavailable
from tests.sandbox.support import (
    LOCAL,
    Sleeper,
    ask,
    dataset,
    eventually,
    in_kernel,
    in_sandbox,
    make_plan,
    make_project,
    run_trials,
    sandbox_at,
    values,
)

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def cluster():
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as started:
        yield started


def test_data_is_fetched_on_one_worker_and_reaches_trials_on_all(tmp_path, cluster, web):
    (web.folder / "number.txt").write_text("40")
    plan = make_plan(datasets=[dataset(origin="download", location=f"{web.url}/number.txt")], seeds=[1, 2])
    ask(tmp_path, f"What is in {web.url}/number.txt?")
    source = "def trial(_, case, seed): return {'score': int(case.path.read_text()) + seed}"

    results = run_trials(tmp_path, source, plan, scheduler=cluster.scheduler_address)

    assert [values(result) for result in results] == [{"score": 41}, {"score": 42}]
    assert web.requests == ["/number.txt"]


def test_a_study_on_a_cluster_still_has_a_kernel(tmp_path, cluster):
    run = in_kernel(tmp_path, lambda kernel: kernel.run("6 * 7", 60), scheduler=cluster.scheduler_address)

    assert run.outputs[0].data == {"text/plain": "42"}


def test_cancelling_a_study_ends_its_trials_on_the_workers(tmp_path, cluster):
    sleeper = Sleeper()

    async def study():
        async with sandbox_at(tmp_path, scheduler=cluster.scheduler_address) as sandbox:
            assert sandbox.isolation == {"none": "unisolated"}.get(LOCAL, LOCAL)
            await sandbox.run(make_project(f"def trial(*_): {sleeper.start}.wait()"), make_plan())

    async def main():
        task = asyncio.create_task(study())
        await asyncio.to_thread(eventually, sleeper.is_alive)
        task.cancel()
        await asyncio.wait([task])

    asyncio.run(main())

    eventually(sleeper.is_gone)


def test_workers_do_not_keep_the_files_of_finished_batches(tmp_path, cluster):
    def archives():
        return [key for key in list(cluster.scheduler.tasks) if key.startswith("bytes-")]

    async def study(sandbox):
        await sandbox.run(make_project("def trial(*_): return {'score': 1}"), make_plan(seeds=range(2)))
        await asyncio.to_thread(eventually, lambda: len(archives()) == 1, 10)

    in_sandbox(tmp_path, study, scheduler=cluster.scheduler_address, workers=1)


def end_its_sandbox(worker):
    """What a worker sees if its batch system's signal reaches the sandbox first."""
    for child in worker.children():
        child.terminate()


@pytest.mark.parametrize("end", [end_its_sandbox, psutil.Process.kill])
def test_ending_a_worker_loses_and_duplicates_no_trial(tmp_path, cluster, end):
    source = "import subprocess\ndef trial(_, case, seed): subprocess.run(['sleep', '1']); return {'score': seed}"
    victim = psutil.Process(cluster.workers[0].pid)
    events = []

    async def study():
        async with sandbox_at(tmp_path, events.append, scheduler=cluster.scheduler_address) as sandbox:
            return await sandbox.run(make_project(source), make_plan(seeds=range(4)))

    def is_in_a_trial():
        with suppress(psutil.NoSuchProcess):
            return any(child.name() == "sleep" for child in victim.children(recursive=True))

    async def main():
        task = asyncio.create_task(study())
        await asyncio.to_thread(eventually, is_in_a_trial)
        end(victim)
        return await task

    results = asyncio.run(main())

    assert [values(result) for result in results] == [{"score": seed} for seed in range(4)]
    assert len(list(tmp_path.glob("trials/*.json"))) == max(event.done for event in events) == 4


def test_a_scheduler_that_does_not_answer_is_named(tmp_path):
    with socket.socket() as unused, dask.config.set({"distributed.comm.timeouts.connect": "200ms"}):
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(SandboxUnavailable, match=address):
            run_trials(tmp_path, "", scheduler=address)
