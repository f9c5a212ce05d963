"""Reference keys, such as ridge.diabetes.rmse.mean, and the entries that they stand for."""

import difflib
from collections.abc import Iterator
from functools import cached_property
from itertools import chain
from typing import Literal

from arc_jupyter.evidence.formatting import NumberStyle, listed, p_relation, setting_text, significant
from arc_jupyter.evidence.keys import Entry, UnknownReference, unique_slugs
from arc_jupyter.evidence.statistics import ALPHA, CONFIDENCE, Comparison, Summary
from arc_jupyter.evidence.trials.compared import ComparedTrials, main_pairings, named_contrasts
from arc_jupyter.evidence.trials.contrasts import Contrast
from arc_jupyter.evidence.trials.factors import JOINT, SIDES, any_order
from arc_jupyter.evidence.trials.measurements import standings
from arc_jupyter.evidence.trials.methods import describe_test, interval_name
from arc_jupyter.schema.sweep import Dataset, Parameter

Kind = Literal["condition", "dataset", "metric"]
Value = bool | int | float | str
Printed = dict[str, tuple[Value, str]]
"""Value and text, by statistic."""

_FORMS = (
    "Keys are CONDITION.DATASET.METRIC.STATISTIC, CONDITION.vs.CONDITION.DATASET.METRIC.STATISTIC and setting.NAME."
)


class References:
    def __init__(self, registry: ComparedTrials) -> None:
        self._registry = registry
        plan = registry.plan
        self.slugs: dict[str, dict[str, str]] = {
            "condition": unique_slugs([*(item.name for item in plan.conditions), *registry.conditions], "condition"),
            "dataset": unique_slugs([*(item.name for item in plan.datasets), *registry.datasets], "dataset"),
            "metric": unique_slugs([*(item.name for item in plan.metrics), *registry.metrics], "metric"),
        }
        measured = {"condition": registry.conditions, "dataset": registry.datasets, "metric": registry.metrics}
        for side in SIDES:
            self.slugs[side] |= {name: self._spelt(side, name) for name in measured[side]}
        self._names = {kind: {self.slugs[kind][name]: name for name in names} for kind, names in measured.items()}

    def slug(self, kind: Kind, name: str) -> str:
        return self.slugs[kind].get(name) or self._spelt(kind, name)

    def _spelt(self, kind: Kind, name: str) -> str:
        if kind == "metric":
            return self.slugs[kind][name]
        variant = self._registry.crossing.variant(kind, name)
        return self.slugs[kind][variant.base] + self._registry.crossing.suffix(variant)

    def key(self, condition: str, dataset: str, metric: str, statistic: str, against: str) -> str:
        parts = [self.slugs["condition"][condition]]
        if against:
            parts += ["vs", self.slugs["condition"][against]]
        if dataset:
            parts.append(self.slugs["dataset"][dataset])
        return ".".join([*parts, self.slugs["metric"][metric], statistic])

    @cached_property
    def settings(self) -> dict[str, Value]:
        registry, plan = self._registry, self._registry.plan
        found = _named("", plan.parameters)
        for condition in plan.conditions:
            found |= _named(f"{self.slugs['condition'][condition.name]}.", condition.parameters)
        for dataset in plan.datasets:
            found |= _named(f"{self.slugs['dataset'][dataset.name]}.", [*_fractions(dataset), *dataset.parameters])
        for factor, slug in zip(
            plan.factors, unique_slugs((f.name for f in plan.factors), "factor").values(), strict=True
        ):
            found |= {
                slug: listed([*map(setting_text, factor.levels)], most=None),
                f"{slug}.n_levels": len(factor.levels),
            }
            found |= {f"{slug}.{part}": level for part, level in registry.crossing.levels_by_slug(factor.name).items()}
        counted: dict[str, Value] = {
            "n_seeds": registry.seed_count,
            "n_conditions": len({registry.crossing.variant("condition", name).base for name in registry.conditions}),
            "n_datasets": len({registry.crossing.variant("dataset", name).base for name in registry.datasets}),
            "n_metrics": len(registry.metrics),
            "significance_level": ALPHA,
            "confidence_level": CONFIDENCE,
        }
        if registry.crossing.factors["condition"]:
            counted["n_settings"] = len(registry.conditions)
        # The seeds that were run outrank a stated number, unless the results came averaged already.
        return counted | found | ({"n_seeds": registry.seed_count} if registry.seed_count > 1 else {})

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
        if not dataset and len(self._registry.datasets) == 1 and statistic not in ("mean_rank", "datasets_won"):
            dataset = self._registry.datasets[0]
        printed = self._printed(condition, against, dataset, metric)
        if statistic.startswith("peak") and printed and not against:
            printed |= self._peak(condition, dataset, metric)
        if statistic not in printed:
            raise self._undefined(key, printed, dataset)
        method = self._method(condition, against, dataset, metric, statistic)
        return Entry(key, *printed[statistic], condition, against, dataset, metric, statistic, method)

    def printed_values(self) -> Iterator[tuple[str, str]]:
        """Keys with their text: settings, every summary, and the comparisons that a report shows, either way round."""
        registry = self._registry
        yield from ((f"setting.{name}", setting_text(value)) for name, value in self.settings.items())
        panels = [(dataset, metric) for metric in registry.metrics for dataset in registry.datasets]
        subjects = chain(
            ((name, "", dataset, metric) for dataset, metric in panels for name in registry.means(dataset, metric)),
            (
                (*pair, dataset, metric)
                for dataset, metric in panels
                for pairing in main_pairings(registry, metric, [dataset])
                for pair in ((pairing.condition, pairing.against), (pairing.against, pairing.condition))
            ),
        )
        for condition, against, dataset, metric in subjects:
            for statistic, (_, text) in self._printed(condition, against, dataset, metric).items():
                yield self.key(condition, dataset, metric, statistic, against), text
                if len(registry.datasets) == 1:
                    yield self.key(condition, "", metric, statistic, against), text

    def _friedman(self, key: str, metric: str, statistic: str) -> Entry:
        across = self._registry.across_datasets(metric)
        if across is None or (statistic == "p" and across.friedman_p is None):
            raise UnknownReference(f"{key} is not defined.", "It needs three conditions on at least five datasets.")
        p = across.friedman_p or 0.0
        value, text = (p, p_relation(p, ALPHA)) if statistic == "p" else _counts(n=len(across.datasets))["n"]
        return Entry(key, value, text, metric=metric, statistic=statistic, method="Friedman's test")

    def _peak(self, condition: str, dataset: str, metric: str) -> Printed:
        curve, direction = self._registry.curve(condition, dataset, metric), self._registry.metric(metric).direction
        if curve.empty or direction == "none":
            return {}
        best = curve.iloc[int(curve["mean"].argmin() if direction == "minimize" else curve["mean"].argmax())]
        mean, step = float(best["mean"]), float(best["step"])
        return {
            "peak": (mean, self._registry.style(dataset, metric).plain(mean)),
            "peak_step": (step, setting_text(step)),
        }

    def _over_datasets(self, condition: str, against: str, metric: str) -> Printed:
        across, printed = self._registry.across_datasets(metric), Printed()
        if against:
            if across and (pair := across.pairs.get((condition, against))):
                printed = _counts(wins=pair.wins, losses=pair.losses, ties=pair.ties)
            elif across and (pair := across.pairs.get((against, condition))):
                printed = _counts(wins=pair.losses, losses=pair.wins, ties=pair.ties)
            else:
                return {}
            return printed | {
                name: (p, p_relation(p, ALPHA)) for name, p in (("p", pair.p), ("p_adjusted", pair.p_adjusted))
            }
        if standing := standings(self._registry, metric).get(condition):
            printed = {"mean_rank": (standing.mean_rank, f"{standing.mean_rank:.2f}")}
            printed |= _counts(datasets_won=standing.datasets_won)
        if across and (rank := across.mean_ranks.get(condition)):
            printed["friedman_rank"] = (rank, f"{rank:.2f}")
        return printed

    def _method(self, condition: str, against: str, dataset: str, metric: str, statistic: str) -> str:
        registry = self._registry
        if not dataset and statistic.startswith("p"):
            return "Wilcoxon's signed-rank test" + (", with Holm's correction" if statistic == "p_adjusted" else "")
        if statistic.startswith(("ci", "sem")):
            return interval_name(registry.dataset(dataset))
        for name, contrast in self._planned(condition, against, dataset, metric).items():
            if statistic == f"p_{name}" and (result := registry.panel(dataset, metric).result(contrast)):
                sides = "two one-sided tests, each " if contrast.margin else ""
                return f"{sides}{describe_test(result.test, result.failed)}, with Holm's correction"
        if statistic in ("p", "p_adjusted") and (comparison := registry.compare(condition, against, dataset, metric)):
            holm = ", with Holm's correction" if statistic == "p_adjusted" else ""
            return describe_test(comparison.test, comparison.failed) + holm
        return ""

    def _planned(self, condition: str, against: str, dataset: str, metric: str) -> dict[str, Contrast]:
        return named_contrasts(self._registry.planned_on(dataset, metric), condition, against)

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
            result = self._registry.panel(dataset, metric).result(contrast)
            if result and result.p_adjusted is not None:
                printed[f"p_{name}"] = (result.p_adjusted, p_relation(result.p_adjusted, ALPHA))
        return printed

    def _printed(self, condition: str, against: str, dataset: str, metric: str) -> Printed:
        registry = self._registry
        if not dataset:
            return self._over_datasets(condition, against, metric)
        style, fraction = registry.style(dataset, metric), registry.metric(metric).unit_scale
        planned = self._planned_statistics(condition, against, dataset, metric)
        if against:
            comparison = registry.compare(condition, against, dataset, metric)
            return _comparison(comparison, style, fraction) | planned if comparison else {}
        summary = registry.summary(condition, dataset, metric)
        if summary is None:
            return {}
        rank = registry.ranks(dataset, metric).get(condition)
        return _summary(summary, style, fraction) | planned | (_counts(rank=rank) if rank else {})

    def _undefined(self, key: str, printed: Printed, dataset: str) -> UnknownReference:
        if not dataset:
            datasets = ", ".join(list(self._names["dataset"])[:20])
            return UnknownReference(f"{key} names no dataset.", f"Put one before the metric: {datasets}.")
        if not printed:
            return UnknownReference(f"{key} was not measured.", "Refer only to results that exist.")
        return UnknownReference(f"{key} is not defined.", f"The statistics that it has are: {', '.join(printed)}.")

    def _name(self, key: str, kind: str, part: str) -> str:
        names = self._names[kind]
        if part not in names and JOINT in part:
            part = next((slug for slug in names if any_order(slug) == any_order(part)), part)
        if part not in names:
            near = difflib.get_close_matches(part, names, n=8, cutoff=0)
            raise UnknownReference(
                f'{key} names the {kind} "{part}", which has no results.',
                f"The nearest {kind}s are: {', '.join(near) or 'none'}. {_FORMS}",
            )
        return names[part]

    def _setting(self, key: str, name: str) -> Entry:
        owner = name.rpartition(".")[0]
        condition, dataset = self._names["condition"].get(owner, ""), self._names["dataset"].get(owner, "")
        value = self.settings.get(name, self.settings.get(name.removesuffix("_pct")))
        if value is not None and name in self.settings:
            text = setting_text(value)
        elif isinstance(value, float):
            text = f"{setting_text(100 * value)}%"
        else:
            near = ", ".join(f"setting.{n}" for n in difflib.get_close_matches(name, self.settings, n=6, cutoff=0))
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


def _summary(summary: Summary, style: NumberStyle, fraction: bool) -> Printed:
    printed = _counts(n=summary.n, failed=summary.failed)
    for suffix, show, sign in [("", style.plain, ""), ("_pct", style.percent, "%")][: 1 + fraction]:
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
    for suffix, show in [("", style.plain), ("_points", style.percent)][: 1 + fraction]:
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
    for name, p in {"p": comparison.p, "p_adjusted": comparison.p_adjusted}.items():
        if p is not None:
            printed[name] = (p, p_relation(p, ALPHA))
    return printed
