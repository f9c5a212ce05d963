"""What the kernel in the sandbox costs. The first start, which lists the fonts once for the machine, is left out.

python benchmarks/kernel.py [docker|bubblewrap|none]
"""

import asyncio
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from arc_jupyter.analysis.results import read_cell
from arc_jupyter.journal.steps import Journal
from arc_jupyter.sandbox.kernel.cells import Kernel
from arc_jupyter.sandbox.session import open_sandbox
from arc_jupyter.schema.results import Origin
from arc_jupyter.settings import load_settings

STARTS = 3
FEW_CELLS = 100
ROWS = 100_000
TABLE = f"""
import numpy as np, pandas as pd
table = pd.DataFrame(np.random.default_rng(0).normal(size=({ROWS}, 4)), columns=list("abcd"))
table["sign"] = np.where(table.a > 0, "above", "below")
"""


async def cell_seconds(kernel: Kernel, count: int) -> float:
    started = time.perf_counter()
    for number in range(count):
        run = await kernel.run(f"x = {number}; x", 60)
        if run.outputs[-1].get("data") != {"text/plain": str(number)}:
            sys.exit(f"A cell gave {run.outputs}.")
    return time.perf_counter() - started


async def measure(root: Path, sandbox: str, cells: int) -> tuple[float, float]:
    """Seconds from opening the sandbox to the first cell's result, and for so many further cells."""
    started = time.perf_counter()
    settings = load_settings(sandbox=sandbox, home=root / "home")
    async with open_sandbox(root, root.name, settings, Journal(root)) as opened, opened.open_kernel() as kernel:
        await cell_seconds(kernel, 1)
        return time.perf_counter() - started, await cell_seconds(kernel, cells)


async def register_seconds(root: Path, sandbox: str) -> float:
    """From sending the cell to holding its table on the host."""
    settings = load_settings(sandbox=sandbox, home=root / "home")
    async with open_sandbox(root, root.name, settings, Journal(root)) as opened, opened.open_kernel() as kernel:
        await kernel.run(TABLE, 120)
        started = time.perf_counter()
        run = await kernel.run("register('draws', table)", 120)
        (table,) = read_cell(run.outputs, Origin(author="user", notebook="benchmark", cell=2))
        if len(table.rows) != ROWS:
            sys.exit(f"The table has {len(table.rows)} rows.")
        return time.perf_counter() - started


def main(sandbox: str = "bubblewrap") -> None:
    with TemporaryDirectory() as folder:
        many = asyncio.run(measure(Path(folder), sandbox, 10 * FEW_CELLS))[1]
        runs = [asyncio.run(measure(Path(folder), sandbox, FEW_CELLS)) for _ in range(STARTS)]
        registering = asyncio.run(register_seconds(Path(folder), sandbox))
    ready, few = (median(column) for column in zip(*runs, strict=True))
    print(f"{'measure (' + sandbox + ')':<52}{'target':<12}result")
    print(f"{'a kernel is ready':<52}{'<= 3 s':<12}{ready:.2f} s")
    print(f"{'a trivial cell':<52}{'<= 0.1 s':<12}{few / FEW_CELLS:.3f} s")
    print(f"{'registering 100,000 rows of 5 columns':<52}{'<= 2 s':<12}{registering:.2f} s")
    print(f"{'ten times the cells, as a multiple':<52}{'<= 12':<12}{many / few:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
