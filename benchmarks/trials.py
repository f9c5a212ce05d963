"""What the harness costs and gains, beside a bare loop in the same run. It needs two idle cores.

python benchmarks/trials.py [docker|bubblewrap|none]
"""

import asyncio
import inspect
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from arc_jupyter.journal.steps import Journal
from arc_jupyter.sandbox.session import open_sandbox
from arc_jupyter.schema.evidence import Project, SourceFile
from arc_jupyter.schema.plan import Condition, Dataset, Metric, Sweep
from arc_jupyter.settings import load_settings

Trial = Callable[[object, object, int], dict[str, float]]
HEAVY_TRIALS = 16
TINY_TRIALS = 1000


def heavy(condition: object, case: object, seed: int) -> dict[str, float]:
    return {"score": sum((number + seed) % 7 for number in range(15_000_000))}


def tiny(condition: object, case: object, seed: int) -> dict[str, float]:
    return {"score": seed}


def bare_seconds(trial: Trial, count: int) -> float:
    started = time.perf_counter()
    for seed in range(count):
        trial(None, None, seed)
    return time.perf_counter() - started


def pool_seconds(trial: Trial, count: int) -> float:
    started = time.perf_counter()
    with ProcessPoolExecutor(2) as pool:
        list(pool.map(partial(trial, None, None), range(count)))
    return time.perf_counter() - started


async def harness_seconds(trial: Trial, count: int, sandbox: str) -> float:
    """From opening the sandbox to closing it, with every trial committed."""
    source = f"{inspect.getsource(trial)}\ntrial = {trial.__name__}"
    plan = Sweep(
        conditions=[Condition(name="only", label="Only")],
        datasets=[Dataset(name="none", label="None")],
        metrics=[Metric(name="score", label="Score", direction="none")],
        primary_metric="score",
        seeds=list(range(count)),
    )
    with TemporaryDirectory() as folder:
        root, started = Path(folder), time.perf_counter()
        async with open_sandbox(root, root.name, load_settings(sandbox=sandbox, workers=2), Journal(root)) as opened:
            results = await opened.run(Project(files=[SourceFile(path="experiment.py", text=source)]), plan)
        seconds = time.perf_counter() - started
    if failed := [result for result in results if result.status != "done"]:
        sys.exit(f"{len(failed)} trials failed: {failed[0].error}")
    return seconds


def main(sandbox: str = "bubblewrap") -> None:
    bare = bare_seconds(heavy, HEAVY_TRIALS)
    speed_up = bare / asyncio.run(harness_seconds(heavy, HEAVY_TRIALS, sandbox))
    ceiling = bare / pool_seconds(heavy, HEAVY_TRIALS)
    extra = asyncio.run(harness_seconds(tiny, TINY_TRIALS, sandbox)) - bare_seconds(tiny, TINY_TRIALS)
    print(f"{'measure (' + sandbox + ')':<52}{'target':<12}result")
    print(f"{'speed-up of CPU-bound trials on two cores':<52}{'>= 1.8':<12}{speed_up:.2f}")
    print(f"{'the same with a bare pool of two processes':<52}{'':<12}{ceiling:.2f}")
    print(f"{'overhead for each of 1,000 tiny trials':<52}{'<= 10 ms':<12}{extra / TINY_TRIALS * 1000:.1f} ms")


if __name__ == "__main__":
    main(*sys.argv[1:])
