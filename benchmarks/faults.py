"""Kill studies at seeded points, then run one against a faulty endpoint: `python -m benchmarks.faults [KILLS [SEED]]`.

Each study has a sweep, an analysis notebook and a paper. With the variables that `.ci/docker.sh` prints, every third
runs its code in Docker.
"""

import os
import random
import sys
import tempfile
import time
from collections import Counter
from itertools import count
from pathlib import Path

import nbformat
import psutil

from arc_jupyter import Study
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.paper.pdf import pdf_text
from tests.support.docker import docker_leftovers, docker_settings
from tests.support.kills import IN_A_CELL, Ordeal, run_with_kills
from tests.support.observational import sweep_and_notebook_model

MEASURED = ["condition", "dataset", "seed", "metric", "value"]
OFTEN, NEVER = (1, 14), (10**5, 10**5)
IN_BUBBLEWRAP = {"sandbox": "bubblewrap"}


def run_study(
    folder: Path, seed: int, moments: tuple[int, int], settings: dict[str, str], fault_rate: float = 0
) -> Ordeal:
    chosen = settings | {"save_notebook": True}
    model = sweep_and_notebook_model()
    ordeal: Ordeal = run_with_kills(
        folder, random.Random(seed), moments, chosen, model, in_cells=moments != NEVER, fault_rate=fault_rate
    )
    return ordeal


def outcome(folder: Path) -> dict[str, object]:
    """What a user gets, which no kill may change."""
    study = Study(folder)
    paths = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {
        "verification": study.verify().problems,
        "measurements": study.registry.to_frame()[MEASURED].to_csv(index=False),
        "registered results": {name: result.rows for name, result in study.registry.results.items()},
        "analysis.ipynb": [cell.source for cell in nbformat.read(folder / "analysis.ipynb", 4).cells],
        "study.ipynb": [cell.source for cell in nbformat.read(folder / "study.ipynb", 4).cells],
        "manuscript.md": (folder / "manuscript.md").read_text(encoding="utf-8"),
        "paper.pdf": pdf_text(folder / "paper" / "paper.pdf"),
        "attempts": [stage.attempts for stage in study.status().stages],
        "files taken for a person's": study.status().kept,
        "files outside the journal": {path.as_posix() for path in paths if _is_for_the_user(path)},
    }


def _is_for_the_user(path: Path) -> bool:
    return path.parts[0] not in ("stages", "trials", "unfinished_calls") and not any(
        part.startswith(".") for part in path.parts
    )


def processes_using(scratch: Path) -> int:
    """A sandbox's command line names the temporary folder that it works in."""
    return sum(str(scratch) in " ".join(process.info["cmdline"] or ()) for process in psutil.process_iter(["cmdline"]))


def main(scratch: Path, kills: int = 300, first_seed: int = 0) -> int:
    os.environ.update(ARC_OFFLINE="1", ARC_HOME=str(scratch / "home"), ARC_MEMORY="0", TMPDIR=str(scratch))
    expected: dict[str, dict[str, object]] = {}

    def differences(folder: Path, settings: dict[str, str]) -> list[str]:
        sandbox = settings["sandbox"]
        if sandbox not in expected:  # a paper says where its code ran
            run_study(scratch / sandbox, 0, NEVER, settings)
            expected[sandbox] = outcome(scratch / sandbox)
            assert not expected[sandbox]["verification"], expected[sandbox]["verification"]
        pairs = ((name, value, expected[sandbox][name]) for name, value in outcome(folder).items())
        return [
            f"{name} {value ^ usual}" if isinstance(value, set) and isinstance(usual, set) else name
            for name, value, usual in pairs
            if value != usual
        ]

    places: Counter[str] = Counter()
    broken = paid_twice = leftovers = docker_studies = 0
    for seed in count(first_seed):
        in_docker = seed % 3 == 2 and "ARC_TEST_IMAGE" in os.environ
        folder, started = scratch / f"killed-{seed}", time.monotonic()
        settings = docker_settings() if in_docker else IN_BUBBLEWRAP
        ordeal = run_study(folder, seed, OFTEN, settings)
        leftovers += processes_using(scratch) + (len(docker_leftovers(read_manifest(folder).id)) if in_docker else 0)
        seconds, changed = time.monotonic() - started, differences(folder, settings)
        print(f"seed {seed}: {len(ordeal.killed_in)} kills in {seconds:.0f} s; changed: {changed or 'nothing'}")
        places.update(ordeal.killed_in)
        broken += bool(changed)
        paid_twice += len(ordeal.paid_twice)
        docker_studies += in_docker
        if places.total() >= kills:
            break
    print(f"{places.total()} kills in {seed + 1 - first_seed} studies, {docker_studies} of them in Docker")
    print("\n".join(f"{number:5} {place}" for place, number in places.items()))
    print(f"studies with another outcome: {broken}; finished calls paid twice: {paid_twice}; leftovers: {leftovers}")
    if missed := [place for place in (IN_A_CELL, "export_publish") if not places[place]]:
        print(f"No kill fell in {' or in '.join(missed)}.")

    run_study(scratch / "faulty", 0, NEVER, IN_BUBBLEWRAP | {"model_timeout": "2"}, fault_rate=0.3)
    changed = differences(scratch / "faulty", IN_BUBBLEWRAP)
    print(f"30% errors, hangs and cut streams: finished; changed: {changed or 'nothing'}")
    return int(bool(broken or paid_twice or leftovers or missed or changed))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as name:
        sys.exit(main(Path(name), *map(int, sys.argv[1:])))
