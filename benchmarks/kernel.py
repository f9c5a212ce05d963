"""What the kernel in the sandbox costs. The first start, which lists the fonts once for the machine, is left out.

python benchmarks/kernel.py [docker|bubblewrap|none]
"""

import asyncio
import sys
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from arc_jupyter.journal.steps import Journal
from arc_jupyter.sandbox.bench import Kernel, open_bench
from arc_jupyter.settings import load_settings

STARTS = 3
FEW_CELLS = 100


async def cell_seconds(kernel: Kernel, count: int) -> float:
    started = time.perf_counter()
    for number in range(count):
        run = await kernel.run(f"x = {number}; x", 60)
        if run.outputs[0]["data"]["text/plain"] != str(number):
            sys.exit(f"A cell gave {run.outputs}.")
    return time.perf_counter() - started


async def measure(root: Path, sandbox: str, cells: int) -> tuple[float, float]:
    """Seconds from opening the bench to the first cell's result, and for so many further cells."""
    started = time.perf_counter()
    settings = load_settings(sandbox=sandbox, home=root / "home")
    async with open_bench(root, root.name, settings, Journal(root)) as bench, bench.open_kernel() as kernel:
        await cell_seconds(kernel, 1)
        return time.perf_counter() - started, await cell_seconds(kernel, cells)


def main(sandbox: str = "bubblewrap") -> None:
    with TemporaryDirectory() as folder:
        many = asyncio.run(measure(Path(folder), sandbox, 10 * FEW_CELLS))[1]
        runs = [asyncio.run(measure(Path(folder), sandbox, FEW_CELLS)) for _ in range(STARTS)]
    ready, few = (median(column) for column in zip(*runs, strict=True))
    print(f"{'measure (' + sandbox + ')':<52}{'target':<12}result")
    print(f"{'a kernel is ready':<52}{'<= 3 s':<12}{ready:.2f} s")
    print(f"{'a trivial cell':<52}{'<= 0.1 s':<12}{few / FEW_CELLS:.3f} s")
    print(f"{'ten times the cells, as a multiple':<52}{'<= 12':<12}{many / few:.1f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
