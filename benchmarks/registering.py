"""Registering a long table, and ten times the cells, through a real kernel: `python -m benchmarks.registering`."""

import asyncio
import tempfile
import time
from pathlib import Path

from arc_jupyter.analysis.execution import NotebookJob, run_notebook, store_run
from arc_jupyter.analysis.results import read_cell
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.schema.results import Origin
from tests.sandbox.support import sandbox_at
from tests.support.notebooks import notebook_of

ROWS, MOST_SECONDS = 100_000, 2
CELLS, MOST_GROWTH = 100, 12
TABLE = f"""
import numpy as np, pandas as pd
random = np.random.default_rng(0)
table = pd.DataFrame(random.normal(size=({ROWS}, 4)), columns=["mean", "low", "high", "sd"])
table.insert(0, "site", [f"Site {{number // 100}}" for number in range({ROWS})])
table.insert(1, "day", np.arange({ROWS}) % 100)
"""


async def table_seconds(root: Path) -> float:
    """From the call of `register` until the host has resolved a cell of the table."""
    async with sandbox_at(root, trusted=True) as sandbox, sandbox.open_kernel() as kernel:
        await kernel.run(TABLE, 60)
        start = time.perf_counter()
        run = await kernel.run("register('long', table)", 60)
        results = read_cell(run.outputs, Origin(author="user", notebook="long.ipynb", cell=2))
        Registry(results=results).resolve("long.site_999.99.mean")
        return time.perf_counter() - start


async def notebook_seconds(root: Path, count: int) -> float:
    cells = [f"x{number} = len(str({number})) / 7\nregister('x{number}', x{number})" for number in range(count)]
    job = NotebookJob("many.ipynb", notebook_of(*cells))
    async with sandbox_at(root, trusted=True) as sandbox:
        start = time.perf_counter()
        executed = store_run(job, await run_notebook(sandbox, job, DataConsent(), 60), root, root / str(count))
        assert len(executed.names) == count
        return time.perf_counter() - start


async def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        seconds = await table_seconds(Path(folder))
        print(f"A table of {ROWS:,} rows and 6 columns registers in {seconds:.2f} s (target: {MOST_SECONDS} s).")
        few, many = [await notebook_seconds(Path(folder), count) for count in (CELLS, 10 * CELLS)]
        print(f"{CELLS} cells that each register a value take {few:.1f} s, and {10 * CELLS} take {many:.1f} s:")
        print(f"{many / few:.1f} times as long (target: {MOST_GROWTH}).")


if __name__ == "__main__":
    asyncio.run(main())
