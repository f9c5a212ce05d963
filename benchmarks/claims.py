"""Time to judge 2,000 stored claims, each with a query of its own, and no model."""

import time
from itertools import product

import numpy as np
import pandas as pd

from arc_jupyter.assurance.claims.passages import passages_of
from arc_jupyter.assurance.claims.verdicts import Judge, judged
from arc_jupyter.paper.reading.files import read_markdown
from arc_jupyter.schema.claims import Claim, Query, Reading


def main() -> None:
    names = list(product((f"m{n}" for n in range(50)), (f"d{n}" for n in range(40))))
    results = pd.DataFrame([(*pair, seed) for pair in names for seed in range(5)], columns=["model", "data", "seed"])
    results["score"] = np.random.default_rng(0).uniform(size=len(results))
    means = results.groupby(["model", "data"])["score"].mean()
    text = "\n\n".join(f"On {data}, {model} scores {means[model, data]:.3f}." for model, data in names)
    queries = [f"SELECT avg(score) FROM results WHERE model = '{model}' AND data = '{data}'" for model, data in names]
    readings = [
        Reading(passage=passage.key, claims=[Claim(quote="", numeral=0, queries=[Query(sql=sql, matched=True)])])
        for passage, sql in zip(passages_of(read_markdown(text)), queries, strict=True)
    ]
    start, processor = time.perf_counter(), time.process_time()
    with Judge({"results": results}) as judge:
        verdicts = [claim.verdict.verdict for claim in judged(passages_of(read_markdown(text)), readings, judge)]
    seconds, busy = time.perf_counter() - start, time.process_time() - processor
    print(f"{verdicts.count('supported')} of {len(verdicts)} supported in {seconds:.2f} s ({busy:.2f} s of processor)")


if __name__ == "__main__":
    main()
