"""A study's plan: analyses, a sweep of trials, or both. It is fixed before any outcome is seen, and then binding."""

import math
from collections.abc import Iterable
from typing import Any, Literal

from pydantic import Field, model_validator
from pydantic.json_schema import SkipJsonSchema

from arc_jupyter.schema.base import Record, Text

Level = bool | int | float | str
TEST_FRACTION = 0.25
ImportedScheme = Literal["repeated_folds"]
"""Each seed of a results file is one fold of a repeated cross-validation. No model is offered it."""


class Parameter(Record):
    name: Text
    value: bool | int | float | str


class Factor(Record):
    """Something that is varied. Its levels are crossed with the conditions, the data sets and the other factors."""

    name: Text
    """In snake_case. It becomes a column of the results, and a parameter of the trial."""
    label: Text
    levels: list[Level] = Field(min_length=1)
    """All numbers, or all short words."""
    on: Literal["conditions", "datasets"] = "datasets"
    """conditions: a setting of a method, whose levels can be tested against each other. datasets: a property of the
    case that the methods face, such as a sample size or a noise level."""
    only: list[str] = []
    """The conditions or data sets that have it. Empty for all."""
    within_trial: bool = False
    """True if one trial returns rows for all levels, as when one fit serves every threshold."""

    def applies_to(self, condition: str, dataset: str) -> bool:
        return not self.only or (condition if self.on == "conditions" else dataset) in self.only


class Condition(Record):
    name: Text
    """A short snake_case identifier."""
    label: Text
    """The name that the paper prints."""
    role: Literal["baseline", "proposed", "ablation"] = "proposed"
    description: str = ""
    parameters: list[Parameter] = []


def _usual_test_fraction(given: dict[str, Any]) -> float:
    """Units and periods are few. Only halves of them show all that a score owes to its training rows."""
    if given.get("group") or given.get("time"):
        return float(1 - given.get("validation_fraction", 0)) / 2
    return TEST_FRACTION


class Supervised(Record):
    """The harness splits the table, withholds the test labels and scores the predictions itself."""

    task: Literal["classification", "regression"]
    target: Text = "target"
    """The column to predict."""
    validation_fraction: float = Field(0, ge=0, lt=1)
    group: str = ""
    """The column that names a unit with several rows, such as a patient. No unit is both trained and tested on."""
    time: str = ""
    """The column of dates or times. Every training row is then earlier than every test row."""
    test_fraction: float = Field(default_factory=_usual_test_fraction, gt=0, lt=1)
    """Usually 0.25. With `group` or `time`, half of what validation leaves, unless there are thousands of units or
    times: a smaller share finds fewer real differences."""
    why_not_group: str = ""
    """Why units that repeat in the table, other than `group`, may be on both sides of a split."""
    why_not_time: str = ""
    """Why a table with dates may be split without regard to their order."""
    missing_codes: list[Parameter] = []
    """Each is a column's name and a value that stands for a gap in it, such as -999."""


class Resampling(Record):
    """How trials reuse one fixed set of rows. It decides the test, since resamples are not independent."""

    scheme: Literal["split", "cross_validation", "bootstrap", "none"] | SkipJsonSchema[ImportedScheme]
    """split: a seed draws one split or subsample. cross_validation: a trial makes several splits, and returns a row
    for each. bootstrap: a seed draws rows with replacement. none: all seeds use the same rows in the same roles."""
    held_out: float = Field(0, ge=0, lt=1)
    """For split and cross_validation: test rows / (training rows + test rows) in one split, such as 0.2 for five
    folds. For a subsample with no test rows, the share of all rows that it draws."""
    dependence: str = ""
    """If the table has repeated units or times: how the resamples keep units together and respect time, or why not."""


class Dataset(Record):
    """One case that every condition faces: a data set, a simulation setting or a test function."""

    name: Text
    label: Text
    description: str = ""
    origin: Literal["bundled", "generated", "download", "user"] = "generated"
    location: str = ""
    """bundled: a name such as sklearn:diabetes. download: a URL. user: the name of a file that was given."""
    parameters: list[Parameter] = []
    supervised: Supervised | None = None
    resampling: Resampling | None = None
    """Required for fixed data that is not `supervised`. Null where each seed generates fresh data."""


class Metric(Record):
    name: Text
    label: Text
    direction: Literal["maximize", "minimize", "none"]
    description: str = ""
    unit: str = ""
    unit_scale: bool = False
    """True if values lie between 0 and 1."""
    timing: bool = False
    """True if it measures time or memory, and so varies from run to run."""
    scorer: str = ""
    """The harness's scorer that computes it from predictions; empty if the trial reports it."""


class PlannedTest(Record):
    """The comparison that decides a hypothesis."""

    hypothesis: str
    metric: str
    condition: str
    against: str = ""
    """Another condition, or the same one at other levels. Empty to test the condition's mean against `value`."""
    datasets: list[str] = []
    """Empty for all."""
    at: list[Parameter] = []
    """Levels of factors. Name a factor twice for two levels; one that is not named is tested at each level."""
    against_at: list[Parameter] = []
    """Levels of factors on conditions at which `against` differs from `condition`."""
    expect: Literal["higher", "lower", "no_difference"]
    """Of the condition's mean, less that of `against` if there is one, compared with `value`."""
    value: float = 0
    """Such as a nominal coverage of 0.9, a least gain of 0.02, or -0.01 for "at most 0.01 lower"."""
    margin: float | None = None
    """Required for no_difference: the largest distance from `value` of no practical account, in the metric's units."""
    rule: str = ""
    """What outcome counts as support, in words."""


class Tie(Record):
    """Conditions that may legitimately give equal values."""

    conditions: list[str] = Field(min_length=2)
    reason: Text


class Bound(Record):
    """A metric that may legitimately sit at zero or at its bound."""

    metric: str
    reason: Text


class Demands(Record):
    """What makes the code hard to write. Code counts these lists."""

    components: list[str] = []
    modules: list[str] = []
    techniques: list[str] = []
    """Demanding ones only, such as diffusion, meta-learning or distributed training."""
    custom_parts: list[str] = []
    """Custom losses, layers, samplers and hooks."""


class Sweep(Record):
    summary: str = ""
    conditions: list[Condition] = Field(min_length=1)
    datasets: list[Dataset] = Field(min_length=1)
    factors: list[Factor] = []
    metrics: list[Metric] = Field(min_length=1)
    primary_metric: str
    seeds: list[int] = Field(min_length=1)
    replication_unit: str = "seed"
    """What one seed redraws: a split, an initialisation, a simulated sample."""
    step_name: str = "step"
    """What the steps of a curve count, such as epoch."""
    paired: bool = True
    """True if conditions that share a seed also share its random draws."""
    deterministic: bool = False
    parameters: list[Parameter] = []
    """Settings that all conditions share."""
    tests: list[PlannedTest] = []
    ties: list[Tie] = []
    bounds: list[Bound] = []
    requirements: list[str] = []
    """Packages beyond those of the environment."""
    needs_gpu: bool = False
    demands: Demands = Demands()

    def factors_of(self, condition: str, dataset: str, *, within_trial: bool) -> list[Factor]:
        return [f for f in self.factors if f.applies_to(condition, dataset) and f.within_trial == within_trial]

    def combinations(self, *, within_trials: bool = False) -> int:
        """Of conditions, data sets and the levels that have trials of their own, or else all levels."""
        factors = [factor for factor in self.factors if within_trials or not factor.within_trial]
        return sum(
            math.prod(len(factor.levels) for factor in factors if factor.applies_to(condition.name, dataset.name))
            for condition in self.conditions
            for dataset in self.datasets
        )

    @property
    def trial_count(self) -> int:
        return self.combinations() * len(self.seeds)

    @property
    def labels(self) -> dict[str, str]:
        """What the paper prints for each condition, data set and metric."""
        named: list[Condition | Dataset | Metric] = [*self.conditions, *self.datasets, *self.metrics]
        return {item.name: item.label for item in named}


class Expectation(Record):
    direction: Literal["above", "below", "within", "descriptive"] = "descriptive"
    """Where the hypothesis puts the estimate, relative to `value`."""
    value: float = 0
    """Such as 1 for an odds ratio, 0 for a difference, or a threshold that the hypothesis names."""
    margin: float | None = None
    """For `within`: the largest distance from `value` that is of no practical account."""


class PlannedAnalysis(Record):
    """A piece of work in the analysis notebook."""

    name: Text
    """In snake_case. The notebook registers its main result under this name."""
    hypothesis: str = ""
    """The id of the hypothesis that it bears on, if any."""
    method: Text
    """Enough to carry it out: rows, model or statistic, adjustments, and how uncertainty is found."""
    key: str = ""
    """The name under which the one estimate that is held against `expect` is registered. Empty if descriptive."""
    expect: Expectation = Expectation()
    also_registers: list[str] = []
    """Names of its further tables, figures and values."""


class DataSource(Record):
    """Data that the analyses read."""

    location: Text
    """The name of one of the user's files or folders, or the http(s) URL of a file to download."""
    description: str = ""
    """What one row is, and what it is used for."""

    @property
    def is_download(self) -> bool:
        return self.location.lower().startswith(("http://", "https://"))


class Plan(Record):
    summary: str = ""
    data: list[DataSource] = []
    analyses: list[PlannedAnalysis] = []
    sweep: Sweep | None = None
    """Trials under the harness. Null unless the question needs simulation or a comparison of methods."""
    requirements: list[str] = []
    """Packages that the analyses need beyond those of the environment."""

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: Any) -> Any:
        """In format 1 a plan was a sweep and nothing else."""
        if isinstance(stored, dict) and "conditions" in stored:
            return {"summary": stored.get("summary", ""), "sweep": stored}
        return stored

    @property
    def required_sweep(self) -> Sweep:
        """For work that only runs where the plan has one."""
        assert self.sweep is not None
        return self.sweep


def planned_names(analyses: Iterable[PlannedAnalysis]) -> set[str]:
    """Results of any other name are exploratory."""
    return {name for item in analyses for name in (item.name, item.key, *item.also_registers) if name}
