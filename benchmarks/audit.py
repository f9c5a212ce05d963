"""Time to check a ten-page paper, with few conditions and with a hundred times as many."""

import time

import numpy as np
import pandas as pd

from arc_jupyter.assurance.checker import check_markdown
from arc_jupyter.evidence.imports import import_results
from arc_jupyter.evidence.trials.measured import Trials

DATASETS = ("wine", "adult", "digits")
WORDS = 5000
FILLER = (
    "The protocol follows common practice, and each choice is explained where it is first needed. Readers who know "
    "the area may skip ahead, since nothing in the later argument depends on the details that are given here. "
)


def results(conditions: int) -> pd.DataFrame:
    names = [f"net_{number}" for number in range(conditions)]
    levels = {"condition": names, "dataset": DATASETS, "metric": ("accuracy", "loss"), "seed": range(5)}
    frame = pd.MultiIndex.from_product(list(levels.values()), names=list(levels)).to_frame(index=False)
    return frame.assign(value=np.random.default_rng(0).uniform(0.5, 0.9, len(frame)))


def paper(registry: Trials) -> tuple[str, int]:
    """Its text, and how many false claims it holds."""
    paragraphs: list[str] = []
    while len(" ".join(paragraphs).split()) < WORDS:
        number, dataset = len(paragraphs) % 4, DATASETS[len(paragraphs) % 3]
        means = registry.means(dataset, "accuracy")
        first, second = means[f"net_{number}"], means["net_4"]
        paragraphs.append(
            f"{FILLER * 2}On {dataset}, Net-{number} reaches an accuracy of {first:.3f}. Its accuracy is "
            f"{abs(first - second):.3f} {'higher' if first > second else 'lower'} than that of Net-4. "
            f"Net-4 has an accuracy of {second + 0.02:.3f}."
        )
    return "\n\n".join(paragraphs), len(paragraphs)


def main() -> None:
    text, false = paper(import_results(results(5)))
    for conditions, target in ((5, 0.2), (500, 1.0)):
        times = []
        for _ in range(3):
            registry = import_results(results(conditions))
            start = time.process_time()
            verdicts = [finding.verdict for finding in check_markdown(text, registry)]
            times.append(time.process_time() - start)
        print(
            f"ten pages, {conditions} conditions: target {target * 1000:.0f} ms, result {min(times) * 1000:.0f} ms of "
            f"CPU; {verdicts.count('unsupported')}/{false} caught, {verdicts.count('supported')}/{2 * false} confirmed"
        )


if __name__ == "__main__":
    main()
