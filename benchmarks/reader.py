"""Scores the configured model (ARC_REVIEWER or ARC_EXECUTOR) as a reader of claims, and counts a long paper's tokens.

Each line of sentences/pairs.txt is a claim written as `{true|false}`. No line of sentences/innocent.txt may be flagged.
Both are model-written and model-labelled. Replies are kept in ARC_HOME, so a second run pays only for what is missing.
"""

import random
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

from arc_jupyter.api.audit import AuditReport, audit
from arc_jupyter.settings import load_settings

SENTENCES = Path(__file__).parent / "sentences"
# Accuracy and seconds of fitting, by dataset.
MEANS = {
    "random_forest": {"wine": (0.912, 2.4), "adult": (0.853, 12.0)},
    "svm_rbf": {"wine": (0.874, 0.6), "adult": (0.861, 30.0)},
    "logreg": {"wine": (0.800, 0.2), "adult": (0.824, 1.5)},
}
NOISE = {"random_forest": (-2, -1, 0, 1, 2), "svm_rbf": (4, -2, 0, 2, -4), "logreg": (1, -1, 2, -2, 0)}
CONFIG = {"learning_rate": 0.01, "test_fraction": 0.2, "n_folds": 10, "random_forest": {"n_estimators": 300}}
OPENING = "We compare a random forest (RF), an SVM and logistic regression on Wine and Adult. Each note stands alone."
WORDS_IN_TEN_PAGES = 5_000
CLAIMS_IN_TEN_PAGES = 80


def results() -> pd.DataFrame:
    rows = [
        (condition, dataset, seed, metric, value)
        for condition, datasets in MEANS.items()
        for dataset, (accuracy, seconds) in datasets.items()
        for seed, noise in enumerate(NOISE[condition])
        for metric, value in [("accuracy", accuracy + noise * 0.005), ("fit_time_s", seconds * (1 + noise / 100))]
    ]
    return pd.DataFrame(rows, columns=["condition", "dataset", "seed", "metric", "value"])


def form(pair: str, *, true: bool) -> str:
    return re.sub(r"\{([^{}]*)\|([^{}]*)\}", r"\1" if true else r"\2", pair)


def audited(paragraphs: list[str]) -> AuditReport:
    with TemporaryDirectory() as folder:
        paper = Path(folder, "paper.md")
        paper.write_text("\n\n".join([OPENING, *paragraphs]), encoding="utf-8")
        return audit(paper, results(), CONFIG)


def verdicts(notes: list[str]) -> list[set[str]]:
    findings = audited([f"## Note\n{note}" for note in notes]).findings
    return [{each.verdict for each in findings if each.line == 4 + 3 * place} for place in range(len(notes))]


def ten_pages(pairs: list[str], innocent: list[str]) -> list[str]:
    """One claim in ten is false, so that second readings are paid for too. The rest is prose with no numbers."""
    rng = random.Random(0)
    sentences = [form(pair, true=place % 10 > 0) for place, pair in enumerate(rng.sample(pairs, CLAIMS_IN_TEN_PAGES))]
    sentences += rng.sample(innocent, 20)
    prose = (SENTENCES / "prose.txt").read_text("utf-8").splitlines()
    while sum(len(sentence.split()) for sentence in sentences) < WORDS_IN_TEN_PAGES:
        sentences.append(rng.choice(prose))
    rng.shuffle(sentences)
    return [" ".join(sentences[start : start + 6]) for start in range(0, len(sentences), 6)]


def main() -> None:
    settings = load_settings()
    if not (settings.reviewer or settings.executor):
        print("Skipped: set ARC_REVIEWER or ARC_EXECUTOR to the model that is to be scored.")
        return
    pairs, innocent = ((SENTENCES / name).read_text("utf-8").splitlines() for name in ("pairs.txt", "innocent.txt"))
    # A claim and its twin go into different papers, each half true, so that no paper gives the answer away.
    halves = [[form(pair, true=place % 2 == half) for place, pair in enumerate(pairs)] for half in (0, 1)]
    with ThreadPoolExecutor() as pool:
        long = pool.submit(audited, ten_pages(pairs, innocent))
        *twins, others = pool.map(verdicts, [*halves, innocent])
    true, false = ([twins[(place + shift) % 2][place] for place in range(len(pairs))] for shift in (0, 1))
    missed = [form(pair, true=False) for pair, found in zip(pairs, false, strict=True) if "unsupported" not in found]
    harmless = [*(form(pair, true=True) for pair in pairs), *innocent]
    alarms = [text for text, found in zip(harmless, [*true, *others], strict=True) if "unsupported" in found]
    for label, texts in (("missed", missed), ("false alarm", alarms)):
        print("".join(f"{label}: {text}\n" for text in texts), end="")
    print(
        f"caught {len(pairs) - len(missed)}/{len(pairs)}, false alarms {len(alarms)}/{len(harmless)}, "
        f"confirmed {true.count({'supported'})}/{len(pairs)}"
    )
    usage = long.result().usage
    print(f"ten pages: {usage.input_tokens + usage.output_tokens:,} tokens in {usage.calls} calls (target 40,000)")


if __name__ == "__main__":
    main()
