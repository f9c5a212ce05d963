"""Which metric a number or a comparison is about: by name, unit, adjective or context."""

from dataclasses import replace
from itertools import pairwise, takewhile

from arc_jupyter.assurance.claims import lexicon
from arc_jupyter.assurance.claims.claim import Binding
from arc_jupyter.assurance.claims.spellings import name_words
from arc_jupyter.assurance.claims.ties import Ties
from arc_jupyter.evidence.trials.measured import Trials

_SAME = lexicon.words("this that same")
_AMOUNTS = lexicon.words("less more")


class MetricBinder:
    def __init__(self, ties: Ties, registry: Trials) -> None:
        self.ties = ties
        self.sentence = ties.sentence
        self.registry = registry

    def of(self, index: int) -> Binding:
        sentence, known = self.sentence, self.registry.metrics
        stated = self.ties.stated("metric", index)
        implied = self.implied_metrics(index)
        if implied and not (stated and set(stated.names) & set(implied)):
            context = sentence.context
            at_hand = [name for name in context.heading.get("metric", []) if name in implied]
            # Tardiness is in minutes too, although its name does not say so.
            named = [name for name in stated.names if self._may_have_unit(name, index)] if stated else []
            return Binding(named + (at_hand or implied), implied * bool(at_hand), "sentence")
        if stated and not sentence.mentions("metric", sentence.clause(index)):
            # In "A scores 3.8, but encodes at 3.9 MB/s" the first number may go on with the metric at hand.
            later = not sentence.mentions("metric", range(index))
            at_hand = sentence.context.recent.get("metric", []) * later
            stated = replace(stated, names=list(dict.fromkeys([*stated.names, *at_hand])))
        if stated:
            return replace(stated, doubts=stated.doubts + self._narrower(stated.names))
        if len(known) == 1:
            return Binding(known, source="context")
        recent = sentence.context.recent.get("metric") or sentence.context.heading.get("metric")
        if sentence[0].word in ("that", "this"):
            recent = sentence.context.measured or recent
        if recent and any(a.word in _SAME and b.word in ("metric", "measure") for a, b in pairwise(sentence.tokens)):
            return Binding(recent, source="sentence")
        if recent:
            return Binding(recent, [name for name in known if name not in recent], "context")
        return Binding(sorted(known, key=lambda name: name != self.registry.plan.primary_metric))

    def _may_have_unit(self, name: str, index: int) -> bool:
        metric, quantity = self.registry.metric(name), self.sentence[index].quantity
        return bool(quantity and quantity.unit in lexicon.UNITS and not metric.unit and not metric.unit_scale)

    def _narrower(self, metrics: list[str]) -> list[str]:
        """ "The ECE of the SVM" may be ece_svm, where there is also an ece."""
        own = {word for name in metrics for word in name_words(name)}
        spoken = own | self.sentence.words
        return [name for name in self.registry.metrics if own < set(name_words(name)) <= spoken]

    def judged_by(self, index: int) -> Binding:
        """For a comparison. With no metric named, "better" is by the one at hand, and never means "faster"."""
        metric = self.of(index)
        if metric.stated:
            return metric
        names = metric.names[:1] if metric.source == "open" else metric.names
        others = [name for name in self.registry.metrics if not self.registry.metric(name).timing]
        return replace(metric, names=names, doubts=[name for name in others if name not in names])

    def implied_metrics(self, index: int) -> list[str]:
        """By the unit, as in "25 ms", or by an adjective, as in "faster"."""
        sentence, quantity = self.sentence, self.sentence[index].quantity
        metrics = [self.registry.metric(name) for name in self.registry.metrics]
        compared = sentence[index - 1].word in ("from", "to", "versus", "against")
        relative = quantity and (
            quantity.unit == "×" or (quantity.unit == "%" and sentence[index + 1].word in _AMOUNTS)
        )
        if quantity and (relative or (compared and not quantity.unit)) and not sentence.mentions("metric"):
            measures = (sentence[each].quantity for each in sentence.numbers)
            quantity = next((each for each in measures if each and each.unit in lexicon.UNITS), quantity)
        if quantity and quantity.unit in lexicon.UNITS:
            return self._measured_in(lexicon.UNITS[quantity.unit][0])
        speed = sentence.has(lexicon.SPEEDS, sentence.after(index, 3)) and quantity is not None and quantity.unit == "×"
        if self.ties.attached("metric", index) is not None and not speed:
            return []
        near = [index, *sentence.after(index, 2 + speed)]
        if not sentence.mentions("metric", sentence.clause(index)):
            # "Despite being slower, A wins" is no win in speed.
            verb = sentence[index].word in lexicon.CONTESTS
            near += takewhile(lambda each: not verb or sentence[each].word != ",", sentence.before(index))
        adjective = sentence.find(lexicon.IMPLIED_METRICS, near)
        if adjective is None or (sentence[adjective].word in lexicon.LENGTHS and self._is_sized(adjective)):
            return []
        hints = lexicon.IMPLIED_METRICS[sentence[adjective].word]
        for word in hints:
            if found := [m.name for m in metrics if word in name_words(f"{m.name} {m.label}")]:
                timed = self._measured_in("time") if word in ("time", "runtime", "latency") else []
                rates = [m.name for m in metrics if m.timing and m.direction == "maximize" and "speed" in hints]
                return list(dict.fromkeys(found + timed + rates))
        return (self._measured_in("time") or self._measured_in("bandwidth")) if "time" in hints else []

    def _is_sized(self, adjective: int) -> bool:
        """ "Its episodes are longer", unlike "it takes longer"."""
        sentence = self.sentence
        lasts = sentence.has({"takes", "take", "took", "taking", "runs", "ran"}, sentence.before(adjective, 4))
        return not lasts and bool(sentence.mentions("metric", sentence.clause(adjective)))

    def _measured_in(self, dimension: str) -> list[str]:
        metrics = map(self.registry.metric, self.registry.metrics)
        return [m.name for m in metrics if lexicon.UNITS.get(m.unit.lower(), ("time" * m.timing,))[0] == dimension]
