"""A small paper that uses every kind of markup, and the means to build LaTeX."""

import shutil
import subprocess

import numpy as np
import pandas as pd
import pytest

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.schema.figures import ChartSpec, SweepTableSpec
from arc_jupyter.schema.literature import Paper
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.plan import Condition, Dataset, Metric, Sweep

needs_tex = pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("bibtex")), reason="TeX is not installed")

PROSE = (
    "Shrinkage trades a little bias for a large drop in variance, and the trade pays best when samples are few "
    "and the predictors are strongly correlated with one another. "
) * 4

PAPERS = [
    Paper(
        key="hoerl1970",
        title="Ridge Regression: Biased Estimation for Nonorthogonal Problems",
        authors=["Hoerl, Arthur E.", "Kennard, Robert W."],
        year=1970,
        venue="Technometrics",
        kind="article",
        volume="12",
        pages="55-67",
        doi="10.1080/00401706.1970.10488634",
    ),
    Paper(
        key="kingma2014",
        title="Adam: A Method for Stochastic Optimization",
        authors=["Kingma, Diederik P.", "Ba, Jimmy"],
        year=2014,
        arxiv_id="1412.6980",
    ),
    Paper(key="uncited", title="A record that nothing cites"),
]

METHOD = r"""
Following @hoerl1970, ridge regression with penalty $\lambda > 0$ solves
$$
\hat{\beta} = \operatorname*{arg\,min}_{\beta \in \mathbb{R}^d} \frac{1}{n}\sum_{i=1}^{n} (y_i - x_i^\top \beta)^2
+ \lambda \lVert \beta \rVert_2^2,
$$
where "penalty" means α ≤ 5% of the *total* & `max_iter` is fixed at -1.

### Protocol

1. Split the rows.
2. Fit each **model**:
   - with scaling;
   - without it.

| Model | Penalty | Remark |
|---|---|---|
| Ridge | $\ell_2$ | Shrinks every coefficient smoothly towards zero and never sets any of them to zero exactly |
| Lasso | $\ell_1$ | Selects a subset |

```python
model = Ridge(alpha=1.0)
    print({"fit": model})
```
"""


def make_registry(datasets=("diabetes", "housing"), conditions=("ols", "ridge", "lasso")):
    random = np.random.default_rng(0)
    rows = [
        (condition, dataset, seed, metric, centre - 0.2 * rank + random.normal(0, 0.05))
        for rank, condition in enumerate(conditions)
        for dataset in datasets
        for seed in range(5)
        for metric, centre in (("rmse", 55), ("bias", -0.5))
    ]
    plan = Sweep(
        conditions=[
            Condition(name=name, label=name.title(), role="proposed" if rank else "baseline")
            for rank, name in enumerate(conditions)
        ],
        datasets=[Dataset(name=name, label=name.title()) for name in datasets],
        metrics=[
            Metric(name="rmse", label="RMSE", direction="minimize"),
            Metric(name="bias", label="Bias", direction="none"),
        ],
        primary_metric="rmse",
        seeds=list(range(5)),
    )
    return Registry(Trials(pd.DataFrame(rows, columns=["condition", "dataset", "seed", "metric", "value"]), plan))


def make_manuscript():
    results = (
        "Ridge has a bias of {{ridge.diabetes.bias.mean}} ({{table:main}}), so $b = {{ridge.diabetes.bias.mean}}$. "
        f"{PROSE}\n\n{{{{table:main}}}}\n\n{{{{figure:errors}}}} shows the spread. {PROSE}\n\n{PROSE}"
    )
    return Manuscript(
        title="When Does $\\ell_2$ Shrinkage Help on Small Tables?",
        abstract=f"Ridge reaches an RMSE of {{{{ridge.diabetes.rmse.mean}}}}. {PROSE}",
        sections=[
            Section(heading="Introduction", text=f"{PROSE}[@kingma2014; @hoerl1970] reports [unverified].\n\n{PROSE}"),
            Section(heading="Method", text=METHOD),
            Section(heading="Further tests", text="See {{table:tests}}.", appendix=True),
            Section(heading="Results", text=results),
        ],
        tables=[
            SweepTableSpec(id="tests", kind="comparisons", caption="Paired tests.", metrics=["rmse"]),
            SweepTableSpec(id="main", caption="Error and bias of each model.", metrics=["rmse", "bias"]),
        ],
        figures=[ChartSpec(id="errors", kind="box", caption="RMSE of each seed.", metric="rmse")],
        bibliography=PAPERS,
        disclosure="This paper was machine-drafted. Its numbers come from recorded runs.",
    )


def brief(text, **fields):
    """A manuscript of one section."""
    return Manuscript(
        **{"title": "Title", "abstract": "Short.", **fields}, sections=[Section(heading="One", text=text)]
    )


def run_tex(folder, *, bibtex=False):
    latex = ["pdflatex", "-no-shell-escape", "-interaction=nonstopmode", "-halt-on-error", "paper"]
    for command in [latex, ["bibtex", "paper"], latex, latex] if bibtex else [latex]:
        done = subprocess.run(command, cwd=folder, capture_output=True, text=True, errors="replace")
        assert done.returncode == 0, done.stdout[-1500:]
    return (folder / "paper.pdf").read_bytes()
