"""An export after a change of wording, on the demo: from the command line, and in a kernel that has exported before.

python -m benchmarks.export [FINISHED_STUDY]
"""

import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from arc_jupyter import Study

RUNS = 3
TARGET_SECONDS = 3


def arc(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "arc_jupyter", *arguments], check=True, stdout=subprocess.DEVNULL)


def seconds_after_rewording(study: Study, export: Callable[[], object]) -> float:
    sentence = f"Reworded at {time.time_ns():x}.".translate(str.maketrans("0123456789", "ghijklmnop"))
    study.manuscript.write(study.manuscript.text.replace("## Abstract\n\n", f"## Abstract\n\n{sentence} "))
    started = time.perf_counter()
    export()
    seconds = time.perf_counter() - started
    if sentence not in (study.directory / "paper" / "paper.md").read_text("utf-8"):
        sys.exit("The new wording was not exported.")
    return seconds


def main() -> None:
    with TemporaryDirectory() as scratch:
        folder = Path(scratch) / "study"
        if sys.argv[1:]:
            shutil.copytree(sys.argv[1], folder)
        else:
            arc("demo", "--dir", folder, "--mode", "full-auto", "--set", "save_notebook=false")
        study = Study(folder)
        report = study.export()
        ways: dict[str, Callable[[], object]] = {
            "study.export()": study.export,
            "arc export": lambda: arc("export", folder),
        }
        for name, export in ways.items():
            seconds = median(seconds_after_rewording(study, export) for _ in range(RUNS))
            print(f"{name}: {seconds:.2f} s for {report.pages} pages (target: {TARGET_SECONDS} s)")


if __name__ == "__main__":
    main()
