"""What a number or a comparison is about. Datasets are bound here, conditions and metrics by their own binders."""

from collections import Counter
from dataclasses import replace

from arc_jupyter.assurance.claims import lexicon
from arc_jupyter.assurance.claims.claim import AVERAGE, Binding
from arc_jupyter.assurance.claims.condition_binding import ConditionBinder
from arc_jupyter.assurance.claims.metric_binding import MetricBinder
from arc_jupyter.assurance.claims.scopes import is_placed_elsewhere, points_back
from arc_jupyter.assurance.claims.sentence import Sentence
from arc_jupyter.assurance.claims.ties import Ties
from arc_jupyter.assurance.claims.tokens import Role
from arc_jupyter.evidence.trials.measured import Trials

_PLACES = lexicon.CASES | {"data", "elsewhere"}
_AT_HAND = lexicon.words("this these that the same test validation out")


class Binder:
    def __init__(self, sentence: Sentence, registry: Trials, unnamed: list[str], uses: Counter[str]) -> None:
        self.sentence = sentence
        self.registry = registry
        self.unnamed = unnamed
        """The conditions that the paper never names in a way that we know."""
        self.uses = uses
        """How often the paper has each word."""
        self.ties = Ties(sentence)
        self.conditions = ConditionBinder(self.ties, registry)
        self.metrics = MetricBinder(self.ties, registry)

    def dataset(self, index: int) -> Binding:
        sentence, known = self.sentence, self.registry.datasets
        if len(known) == 1:
            return Binding(known, source="context")
        clause = sentence.clause(index)
        # "Averaged across tasks," holds for every clause after it.
        if sentence[0].word in lexicon.AVERAGES and not sentence.mentions("dataset"):
            clause = range(clause.stop)
        pooled = any(
            sentence[each].word in ("over", "across") and sentence.has(lexicon.ANY_CASES, sentence.after(each, 4))
            for each in (*sentence.opening(index), *clause)
        )
        stated = self.ties.stated("dataset", index)
        # In "climbs to 48 from 21 on Wine" only the second number is placed.
        if stated and stated.source != "attached" and sentence[index + 1].word == "from":
            stated = replace(stated, doubts=known * (not sentence.mentions("dataset", range(index))))
        if stated and not (pooled and not sentence.mentions("dataset", clause)):
            averaged = len(stated.names) > 1 and sentence.has(lexicon.AVERAGES, clause)
            return replace(stated, names=[*stated.names, AVERAGE]) if averaged else stated
        if pooled and sentence.has(lexicon.AVERAGES | {"averages"}, clause):
            return Binding([AVERAGE], source="sentence")
        # "The smaller dataset" may be another than the one at hand.
        described = any(sentence[each].word in _PLACES and sentence[each - 1].word not in _AT_HAND for each in clause)
        inherited = None if described else self._inherited("dataset", known)
        if inherited and is_placed_elsewhere(sentence):
            inherited = replace(inherited, doubts=known)
        if inherited and sentence.has(lexicon.AVERAGES - {"mean"}, clause) and not points_back(sentence):
            return replace(inherited, names=[*inherited.names, AVERAGE])
        return inherited or Binding([*known, AVERAGE])

    def _inherited(self, role: Role, known: list[str]) -> Binding | None:
        context = self.sentence.context
        heading, recent = context.heading.get(role, []), context.recent.get(role, [])
        if heading:
            return Binding(heading, recent * (role in context.fresh), "context")
        if len(recent) == 1:
            return Binding(recent, [] if role in context.fresh else [*known, AVERAGE], "context")
        return None
