"""Ten times the papers, trials or draft length, in whole studies: `python -m benchmarks.scaling`."""

import os
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path
from random import Random
from typing import Any

from arc_jupyter import Study
from tests.support.answers.pipeline import first_result, sections
from tests.support.scripted import ScriptedModel
from tests.support.studies import finished_study, new_study

MOST = 12
WORDS = [f"{first}{second}" for first in ("sam", "ker", "boo", "var", "reg", "mar") for second in "bdglmnprst"]


def with_papers(folder: Path, size: int) -> tuple[Study, str, str]:
    rng, library = Random(0), folder.with_suffix(".bib")
    entries = (
        f"@article{{p{n}, title={{{' '.join(rng.sample(WORDS, 8))}}}, author={{Author{n}, A.}}, year={{2020}},"
        f" abstract={{Estimators on small samples. {' '.join(rng.choices(WORDS, k=80))}}}}}"
        for n in range(200 * size)
    )
    library.write_text("\n".join(entries))
    return new_study(folder, library=library), "search_strategy", "synthesis"


def with_trials(folder: Path, size: int) -> tuple[Study, str, str]:
    return new_study(folder, seeds=30 * size), "resource_planning", "result_analysis"


def with_words(folder: Path, size: int) -> tuple[Study, str, str]:
    def longer(material: dict[str, Any]) -> object:
        claim = first_result(material) if "results" in material else "The question is an old one."
        padding = f"\n\n{claim} It is one of many runs." * 20 * size
        return sections(lambda text: text + padding)(material)

    return new_study(folder, ScriptedModel(paper_section=longer)), "paper_outline", "citation_verify"


def cost(make: Callable[[Path, int], tuple[Study, str, str]], folder: Path, size: int, traced: bool) -> float:
    """Seconds, or with `traced` the peak of Python's allocations, over the stages that the size bears on."""
    study, before, last = make(folder, size)
    study.step(before)
    if traced:
        tracemalloc.start()
    start = time.perf_counter()
    study.step(last)
    seconds, peak = time.perf_counter() - start, tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak if traced else seconds


def main(scratch: Path) -> None:
    os.environ.update(ARC_OFFLINE="1", ARC_HOME=str(scratch / "home"), ARC_MEMORY="0")
    finished_study(scratch / "imports")
    kinds = {"200 to 2,000 papers": with_papers, "90 to 900 trials": with_trials, "draft length": with_words}
    for name, make in kinds.items():
        small, large, light, heavy = (
            cost(make, scratch / f"{make.__name__}-{size}-{traced}", size, traced)
            for traced in (False, True)
            for size in (1, 10)
        )
        print(f"{name:22} target <= {MOST}  time x{large / small:.1f} ({large:.1f} s)  memory x{heavy / light:.1f}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder_name:
        main(Path(folder_name))
