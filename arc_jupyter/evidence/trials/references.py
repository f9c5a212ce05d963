"""Reference keys, such as ridge.diabetes.rmse.mean, and the entries that they stand for."""

from collections.abc import Iterator
from itertools import chain, product
from typing import Literal

from arc_jupyter.evidence.formatting import NumberStyle, listed, p_relation, setting_text, significant
from arc_jupyter.evidence.keys import Entry, UnknownReference, nearest, unique_slugs
from arc_jupyter.evidence.statistics import ALPHA, CONFIDENCE, Comparison, Summary
from arc_jupyter.evidence.trials.compared import ComparedTrials, main_pairings, named_contrasts
from arc_jupyter.evidence.trials.contrasts import Contrast
from arc_jupyter.evidence.trials.factors import JOINT, any_order
from arc_jupyter.evidence.trials.measurements import remembered, standings
from arc_jupyter.evidence.trials.methods import describe_test, interval_name
from arc_jupyter.schema.plan import Dataset, Parameter

Kind = Literal["condition", "dataset", "metric"]
Value = bool | int | float | str
Printed = dict[str, tuple[Value, str]]
"""Value and text, by statistic."""

_FORMS = (
    "Keys are CONDITION.DATASET.METRIC.STATISTIC, CONDITION.vs.CONDITION.DATASET.METRIC.STATISTIC and setting.NAME."
)


class KeyedTrials(ComparedTrials):
    """Conditions, datasets and metrics as keys spell them, and what each key prints."""

    @remembered
    def _slugs(self, kind: Kind) -> dict[str, str]:
        planned = getattr(self.plan, f"{kind}s")
        return unique_slugs([*(item.name for item in planned), *self.measured(kind)], kind)

    @remembered
    def _names(self, kind: Kind) -> dict[str, str]:
        return {self.slug(kind, name): name for name in self.measured(kind)}

    def measured(self, kind: Kind) -> list[str]:
        return {"condition": self.conditions, "dataset": self.datasets, "metric": self.metrics}[kind]

    @remembered
    def slug(self, kind: Kind, name: str) -> str:
        """The name as keys spell it."""
        if kind == "metric":
            return self._slugs(kind)[name]
        variant = self.crossing.variant(kind, name)
        return self._slugs(kind)[variant.base] + self.crossing.suffix(variant)

    def key(self, condition: str, dataset: str, metric: str, statistic: str, against: str = "") -> str:
        """The dataset is empty for a statistic over all of them."""
        parts = [self.slug("condition", condition)]
        if against:
            parts += ["vs", self.slug("condition", against)]
        if dataset:
            parts.append(self.slug("dataset", dataset))
        return ".".join([*parts, self.slug("metric", metric), statistic])

    @remembered
    def parameters(self) -> dict[str, Value]:
        """The settings, by what follows `setting.` in their keys."""
        plan = self.plan
        found = _named("", plan.parameters)
        for condition in plan.conditions:
            found |= _named(f"{self.slug('condition', condition.name)}.", condition.parameters)
        for dataset in plan.datasets:
            found |= _named(f"{self.slug('dataset', dataset.name)}.", [*_fractions(dataset), *dataset.parameters])
        slugs = unique_slugs((factor.name for factor in plan.factors), "factor")
        for factor in plan.factors:
            slug = slugs[factor.name]
            found[slug] = listed([*map(setting_text, factor.levels)], most=None)
            found[f"{slug}.n_levels"] = len(factor.levels)
            found |= {f"{slug}.{part}": level for part, level in self.crossing.levels_by_slug(factor.name).items()}
        counted: dict[str, Value] = {
            "n_seeds": self.seed_count,
            "n_conditions": len({self.crossing.variant("condition", name).base for name in self.conditions}),
            "n_datasets": len({self.crossing.variant("dataset", name).base for name in self.datasets}),
            "n_metrics": len(self.metrics),
            "significance_level": ALPHA,
            "confidence_level": CONFIDENCE,
        }
        if self.crossing.factors["condition"]:
            counted["n_settings"] = len(self.conditions)
        # The seeds that were run outrank a stated number, unless the results came averaged already.
        return counted | found | ({"n_seeds": self.seed_count} if self.seed_count > 1 else {})

    def resolve(self, key: str) -> Entry:
        parts = key.strip().lower().split(".")
        if parts[0] == "setting":
            return self._setting(key, ".".join(parts[1:]))
        if parts[0] == "friedman" and len(parts) == 3 and parts[2] in ("p", "n"):
            return self._friedman(key, self._name(key, "metric", parts[1]), parts[2])
        compared = parts[1:2] == ["vs"]
        rest = parts[3:] if compared else parts[1:]
        if len(rest) not in (2, 3):
            raise UnknownReference(f"{key} is not a complete key.", _FORMS)
        condition = self._name(key, "condition", parts[0])
        against = self._name(key, "condition", parts[2]) if compared else ""
        metric, statistic = self._name(key, "metric", rest[-2]), rest[-1]
        dataset = self._name(key, "dataset", rest[0]) if len(rest) == 3 else ""
        if not dataset and len(self.datasets) == 1 and statistic not in ("mean_rank", "datasets_won"):
            dataset = self.datasets[0]
        printed = self._printed(condition, against, dataset, metric)
        if statistic.startswith("peak") and printed and not against:
            printed |= self._peak(condition, dataset, metric)
        if statistic not in printed:
            raise self._undefined(key, printed, dataset)
        method = self._method(condition, against, dataset, metric, statistic)
        return Entry(key, *printed[statistic], condition, against, dataset, metric, statistic, method)

    def printed_values(self) -> Iterator[tuple[str, str]]:
        """Keys with their text: settings, every summary, and the comparisons that a report shows, either way round."""
        yield from ((f"setting.{name}", setting_text(value)) for name, value in self.parameters().items())
        summaries = [
            (name, "", dataset, metric)
            for metric, dataset in product(self.metrics, self.datasets)
            for name in self.means(dataset, metric)
        ]
        comparisons = (
            (*pair, dataset, metric)
            for metric, dataset in product(self.metrics, self.datasets)
            for first, second, _, _ in main_pairings(self, metric, [dataset])
            for pair in ((first, second), (second, first))
        )
        for condition, against, dataset, metric in chain(summaries, comparisons):
            for statistic, (_, text) in self._printed(condition, against, dataset, metric).items():
                yield self.key(condition, dataset, metric, statistic, against), text
                if len(self.datasets) == 1:
                    yield self.key(condition, "", metric, statistic, against), text

    def _friedman(self, key: str, metric: str, statistic: str) -> Entry:
        across = self.across_datasets(metric)
        printed = _counts(n=len(across.datasets)) | _p_values(p=across.friedman_p) if across else {}
        if statistic not in printed:
            raise UnknownReference(f"{key} is not defined.", "It needs three conditions on at least five datasets.")
        return Entry(key, *printed[statistic], metric=metric, statistic=statistic, method="Friedman's test")

    def _peak(self, condition: str, dataset: str, metric: str) -> Printed:
        curve, direction = self.curve(condition, dataset, metric), self.metric(metric).direction
        if curve.empty or direction == "none":
            return {}
        best = curve.iloc[int(curve["mean"].argmin() if direction == "minimize" else curve["mean"].argmax())]
        mean, step = float(best["mean"]), float(best["step"])
        return {
            "peak": (mean, self.style(dataset, metric).plain(mean)),
            "peak_step": (step, setting_text(step)),
        }

    def _over_datasets(self, condition: str, against: str, metric: str) -> Printed:
        across, printed = self.across_datasets(metric), Printed()
        if against:
            if across and (pair := across.pairs.get((condition, against))):
                printed = _counts(wins=pair.wins, losses=pair.losses, ties=pair.ties)
            elif across and (pair := across.pairs.get((against, condition))):
                printed = _counts(wins=pair.losses, losses=pair.wins, ties=pair.ties)
            else:
                return {}
            return printed | _p_values(p=pair.p, p_adjusted=pair.p_adjusted)
        if standing := standings(self, metric).get(condition):
            printed = {"mean_rank": (standing.mean_rank, f"{standing.mean_rank:.2f}")}
            printed |= _counts(datasets_won=standing.datasets_won)
        if across and (rank := across.mean_ranks.get(condition)):
            printed["friedman_rank"] = (rank, f"{rank:.2f}")
        return printed

    def _method(self, condition: str, against: str, dataset: str, metric: str, statistic: str) -> str:
        if not dataset and statistic.startswith("p"):
            return "Wilcoxon's signed-rank test" + (", with Holm's correction" if statistic == "p_adjusted" else "")
        if statistic.startswith(("ci", "sem")):
            return interval_name(self.dataset(dataset))
        for name, contrast in self._planned(condition, against, dataset, metric).items():
            if statistic == f"p_{name}" and (result := self.panel(dataset, metric).result(contrast)):
                sides = "two one-sided tests, each " if contrast.margin else ""
                return f"{sides}{describe_test(result.test, result.failed)}, with Holm's correction"
        if statistic in ("p", "p_adjusted") and (comparison := self.compare(condition, against, dataset, metric)):
            holm = ", with Holm's correction" if statistic == "p_adjusted" else ""
            return describe_test(comparison.test, comparison.failed) + holm
        return ""

    def _planned(self, condition: str, against: str, dataset: str, metric: str) -> dict[str, Contrast]:
        return named_contrasts(self.planned_on(dataset, metric), condition, against)

    def _planned_statistics(self, condition: str, against: str, dataset: str, metric: str) -> Printed:
        printed: Printed = {}
        for name, contrast in self._planned(condition, against, dataset, metric).items():
            kind, _, number = name.partition("_")
            stated = (
                {"threshold": contrast.value}
                if kind == "threshold"
                else {"target": contrast.value, "margin": contrast.margin or 0}
            )
            printed |= {f"{what}_{number}".rstrip("_"): (value, setting_text(value)) for what, value in stated.items()}
            if result := self.panel(dataset, metric).result(contrast):
                printed |= _p_values(**{f"p_{name}": result.p_adjusted})
        return printed

    def _printed(self, condition: str, against: str, dataset: str, metric: str) -> Printed:
        if not dataset:
            return self._over_datasets(condition, against, metric)
        style, fraction = self.style(dataset, metric), self.metric(metric).unit_scale
        planned = self._planned_statistics(condition, against, dataset, metric)
        if against:
            comparison = self.compare(condition, against, dataset, metric)
            return _comparison(comparison, style, fraction) | planned if comparison else {}
        summary = self.summary(condition, dataset, metric)
        if summary is None:
            return {}
        rank = self.ranks(dataset, metric).get(condition)
        return _summary(summary, style, fraction) | planned | (_counts(rank=rank) if rank else {})

    def _undefined(self, key: str, printed: Printed, dataset: str) -> UnknownReference:
        if not dataset:
            datasets = ", ".join(list(self._names("dataset"))[:20])
            return UnknownReference(f"{key} names no dataset.", f"Put one before the metric: {datasets}.")
        if not printed:
            return UnknownReference(f"{key} was not measured.", "Refer only to results that exist.")
        return UnknownReference(f"{key} is not defined.", f"The statistics that it has are: {', '.join(printed)}.")

    def _name(self, key: str, kind: Kind, part: str) -> str:
        names = self._names(kind)
        if part not in names and JOINT in part:
            part = next((slug for slug in names if any_order(slug) == any_order(part)), part)
        if part not in names:
            raise UnknownReference(
                f'{key} names the {kind} "{part}", which has no results.',
                f"The nearest {kind}s are: {', '.join(nearest(part, names)) or 'none'}. {_FORMS}",
            )
        return names[part]

    def _setting(self, key: str, name: str) -> Entry:
        owner, settings = name.rpartition(".")[0], self.parameters()
        condition, dataset = self._names("condition").get(owner, ""), self._names("dataset").get(owner, "")
        value = settings.get(name, settings.get(name.removesuffix("_pct")))
        if value is not None and name in settings:
            text = setting_text(value)
        elif isinstance(value, float):
            text = f"{setting_text(100 * value)}%"
        else:
            near = ", ".join(f"setting.{n}" for n in nearest(name, settings)[:6])
            raise UnknownReference(f"{key} is not a setting of this study.", f"The nearest are: {near}.")
        return Entry(key, value, text, condition=condition, dataset=dataset, statistic="setting")


def _named(prefix: str, parameters: list[Parameter]) -> dict[str, Value]:
    slugs = unique_slugs((parameter.name for parameter in parameters), "parameter")
    return {prefix + slugs[parameter.name]: parameter.value for parameter in parameters}


def _fractions(dataset: Dataset) -> list[Parameter]:
    shares = (
        dataset.supervised.model_dump(include={"test_fraction", "validation_fraction"}) if dataset.supervised else {}
    )
    return [Parameter(name=name, value=share) for name, share in shares.items() if share]


def _counts(**counts: int) -> Printed:
    return {name: (count, str(count)) for name, count in counts.items()}


def _p_values(**values: float | None) -> Printed:
    return {name: (p, p_relation(p, ALPHA)) for name, p in values.items() if p is not None}


def _summary(summary: Summary, style: NumberStyle, fraction: bool) -> Printed:
    printed = _counts(n=summary.n, failed=summary.failed)
    forms = [("", style.plain, ""), ("_pct", style.percent, "%")]
    for suffix, show, sign in forms if fraction else forms[:1]:
        for name in ("mean", "std", "sem", "median", "min", "max", "ci_low", "ci_high"):
            if (value := getattr(summary, name)) is not None:
                printed[name + suffix] = (value, show(value) + sign)
        if summary.std is not None:
            printed[f"mean_std{suffix}"] = (summary.mean, f"{show(summary.mean)} ± {show(summary.std)}{sign}")
        if summary.ci_low is not None and summary.ci_high is not None:
            printed[f"ci{suffix}"] = (summary.ci_low, f"[{show(summary.ci_low)}{sign}, {show(summary.ci_high)}{sign}]")
    return printed


def _comparison(comparison: Comparison, style: NumberStyle, fraction: bool) -> Printed:
    printed = _counts(wins=comparison.wins, losses=comparison.losses, ties=comparison.ties, n=comparison.n)
    diff, low, high = comparison.diff, comparison.ci_low, comparison.ci_high
    forms = [("", style.plain), ("_points", style.percent)]
    for suffix, show in forms if fraction else forms[:1]:
        for name, value in {"diff": diff, "abs_diff": abs(diff), "ci_low": low, "ci_high": high}.items():
            if value is not None:
                printed[name + suffix] = (value, show(value))
        if low is not None and high is not None:
            printed[f"ci{suffix}"] = (low, f"[{show(low)}, {show(high)}]")
    if comparison.relative is not None:
        for name, value in {"relative": comparison.relative, "abs_relative": abs(comparison.relative)}.items():
            printed[name] = (value, f"{NumberStyle(1).plain(100 * value)}%")
    if comparison.ratio is not None:
        printed["ratio"] = (comparison.ratio, significant(comparison.ratio))
    if comparison.effect_size is not None:
        printed["effect_size"] = (comparison.effect_size, NumberStyle(2).plain(comparison.effect_size))
    return printed | _p_values(p=comparison.p, p_adjusted=comparison.p_adjusted)
