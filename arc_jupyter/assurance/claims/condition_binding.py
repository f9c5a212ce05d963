"""Whose number it is, and who is compared with whom."""

from dataclasses import replace

from arc_jupyter.assurance.claims import lexicon
from arc_jupyter.assurance.claims.claim import Binding
from arc_jupyter.assurance.claims.sentence import COMPARING, Sentence
from arc_jupyter.assurance.claims.spellings import REMOVALS
from arc_jupyter.assurance.claims.strangers import has_unknown_rival, has_unknown_subject
from arc_jupyter.assurance.claims.ties import Ties
from arc_jupyter.assurance.claims.variants import ablated_from, are_kin
from arc_jupyter.evidence.trials.measured import Trials

_AFTER_BOTH = COMPARING | lexicon.RESULT_VERBS | lexicon.METHODS | {"are", "were"}


def _points_at_result(sentence: Sentence) -> bool:
    """ "That is 3 points more", "This exceeds B", "The corresponding value"."""
    verb = sentence[1].word in lexicon.LINKS or sentence[1].word in COMPARING
    return sentence[0].word == "that" or (sentence[0].word == "this" and verb) or sentence[1].word == "corresponding"


class ConditionBinder:
    def __init__(self, ties: Ties, registry: Trials) -> None:
        self.ties = ties
        self.sentence = ties.sentence
        self.registry = registry

    def of(self, index: int) -> Binding:
        """For a number. The clause's other conditions stay possible unless a number of their own has taken them."""
        sentence = self.sentence
        if (position := self.ties.attached("condition", index)) is not None and position not in sentence.references:
            return Binding(sentence.names(self.ties.with_list(position, index)), source="attached")
        if position is not None and (position > index or len(sentence.numbers) > 1):
            return Binding([sentence[position].name], source="attached")
        taken = {
            self.ties.attached("condition", other) for series in self.ties.series for other in series if other != index
        }
        free = [each for each in sentence.mentions("condition", sentence.clause(index)) if each not in taken]
        subject = self.subject(index)
        if self.is_given_to_stranger(index):
            subject = replace(subject, doubts=self.registry.conditions)
        if sentence.has({"versus", "from", "against", "than"}, sentence.before(index, 1)):
            others = [each for each in free if sentence[each].name not in subject.names]
            if others or not any(self.ties.attached(role, index) for role in ("dataset", "metric")):
                rivals = sentence.names(others) or [*self.registry.baselines, *self.registry.conditions]
                unmarked = bool(others) and not sentence.references
                return Binding(rivals, subject.names * unmarked, "sentence" if others else "open")
        if free and subject.stated and not set(subject.names) & set(sentence.names(free)):
            return Binding([*subject.names, *sentence.names(free)], source="sentence")
        # In "Unlike A, B scores 0.9" the comparison is over before the subject comes.
        start = next((each for each in free if sentence[each].name in subject.names), 0)
        open_to = [each for each in free if each > start or each not in sentence.references]
        rivals = [name for name in sentence.names(open_to) if name not in subject.names]
        return replace(subject, names=subject.names + rivals * (position is not None), doubts=subject.doubts + rivals)

    def is_given_to_stranger(self, index: int) -> bool:
        """ "0.96 with standardization" may name a condition in a way that we do not know."""
        sentence, link = self.sentence, self.ties.end_of_value(index) + 1
        name = sentence[sentence.skip(link, 1, {"the"})]
        unknown = name.kind == "word" and name.word not in lexicon.FUNCTION_WORDS - {"ours"}
        return sentence[link].word in ("with", "for", "under", "using") and unknown

    def subject(self, index: int) -> Binding:
        """The condition that the clause is about."""
        sentence = self.sentence
        clause = sentence.clause(index)
        if sentence[clause.start].word == "which":
            antecedent = sentence.mentions("condition", range(max(0, clause.start - 6), clause.start))
            # In "A beats B by 7 points, which is 9%" it points at the gap.
            if antecedent and sentence[antecedent[-1] + 1].word != "by":
                return Binding([sentence[antecedent[-1]].name], source="sentence")
        if picked := self._former_or_latter(index):
            return picked
        if (owner := self._owner(index)) is not None:
            return Binding(sentence.names(sentence.group(owner)), source="sentence")
        pronoun = sentence.has({"it", "its"}, sentence.before(index)) or _points_at_result(sentence)
        spans = [sentence.before(index), [] if pronoun else sentence.after(index), range(clause.start - 1, -1, -1)]
        for span in spans:
            found = [each for each in sentence.mentions("condition", span) if each not in sentence.references]
            if found:
                return Binding(sentence.names(sentence.group(found[0])), sentence.names(found[1:]), "sentence")
        context = sentence.context
        named = set(sentence.names(sentence.references))
        recent = [name for name in context.recent.get("condition", []) if name not in named]
        both = sentence[clause.start].word == "both" and sentence[clause.start + 1].word in _AFTER_BOTH
        # After "the neural models do better, but", a pronoun means those.
        if any(sentence[at].word in lexicon.METHODS and sentence[at].word[-1] == "s" for at in range(clause.start)):
            return Binding(self.registry.conditions)
        if len(recent) == 2 and both and not pronoun:
            return Binding(recent, source="context")
        if recent and (pronoun or sentence.has(lexicon.PRONOUNS, clause)):
            return Binding(recent[:1], recent[1:], "context")
        if heading := context.heading.get("condition"):
            return Binding(heading, recent, "context")
        if recent and "condition" in context.fresh:
            return Binding(recent, self.registry.conditions, "context")
        return Binding(self.registry.conditions)

    def _owner(self, index: int) -> int | None:
        """The position of B in "lowest for B" and "7 points for B"."""
        sentence = self.sentence
        name = sentence.skip(index + 1, 1, {"the"})
        owned = sentence[index].word in lexicon.SUPERLATIVES or sentence[index].kind == "number"
        tied = sentence[index + 1].word == "for" and sentence[name].kind == "condition"
        if not (owned and tied) or name in sentence.references:
            return None
        # In "A scores 0.9 against 0.8 for B" the clause is still about A.
        return None if sentence.has(lexicon.REFERENCE_MARKS, sentence.before(index, 2)) else name

    def _former_or_latter(self, index: int) -> Binding | None:
        sentence = self.sentence
        word = sentence.find({"former", "latter"}, sentence.before(index))
        if word is None or sentence.is_reference(word) or sentence.mentions("condition", range(word, index)):
            return None
        named = sentence.names(sentence.mentions("condition", range(word)))
        pair = named if len(named) > 1 else sentence.context.recent.get("condition", [])
        if len(pair) != 2:
            return None
        # The words may as well pick one of two datasets.
        rivalled = len(sentence.context.recent.get("dataset", [])) > 1 or len(sentence.mentions("dataset")) > 1
        return Binding([pair[sentence[word].word == "latter"]], pair * rivalled, "context")

    def rivals(self, index: int) -> list[str]:
        """The conditions that the comparison at this position is made against."""
        sentence = self.sentence
        ahead = sentence.mentions("condition", range(index + 1, len(sentence.tokens)))
        clause = sentence.clause(index)
        own = [each for each in ahead if each in clause] + sentence.mentions("condition", sentence.before(index))
        if self._marks_next(index, ahead):
            own.insert(0, ahead[0])
        elif behind := sentence.mentions("condition", sentence.before(index)):
            own = behind[:1] * (sentence[index].kind == "number") + own
        if not sentence.mentions("condition", clause):
            own = ahead[:1] + sentence.mentions("condition", range(clause.start - 1, -1, -1))
        position = next((each for each in own if each in sentence.references), None)
        return self._implied_rivals(index) if position is None else sentence.names(sentence.group(position))

    def _implied_rivals(self, index: int) -> list[str]:
        """ "Removing the gate costs 3 points" is against the whole model, and "beats both baselines" against those."""
        sentence, known = self.sentence, self.registry.conditions
        clause = sentence.clause(index)
        named = sentence.names(sentence.mentions("condition"))
        plural = sentence.find({"baselines"}, clause)
        if plural is not None and sentence[plural - 1].word in ("both", "all") and plural - 2 == index:
            subject = self.subject(index).names[0]
            baselines = self.registry.baselines or [name for name in known if not are_kin(name, subject)]
            return baselines * (len(baselines) == 2 or len(self.registry.baselines) > 2) * (subject not in baselines)
        if len(named) != 1 or not sentence.has(lexicon.CHANGES, clause) or has_unknown_rival(sentence, index):
            return []
        if sentence[index].kind == "number" and not sentence.has({"by", "costs"}, sentence.before(index)):
            return []
        removal = sentence[sentence.mentions("condition")[0]].text.lower().startswith(REMOVALS)
        return [whole] if removal and (whole := ablated_from(named[0], known)) else []

    def _marks_next(self, index: int, ahead: list[int]) -> bool:
        """Whether the next condition belongs to this comparison, and not to a later number."""
        sentence = self.sentence
        if not ahead or ahead[0] not in sentence.references:
            return False
        if sentence[index - 1].word == "(" and index - 2 in sentence.references:
            return False
        parted = sentence.has({"and", ",", ";"}, range(index, ahead[0]))
        return not (sentence[index].kind == "number" and parted)

    def pairs(self, index: int) -> tuple[list[tuple[str, str]], bool]:
        """The pairs of conditions that may be meant, and whether the text leaves no other."""
        sentence = self.sentence
        subject, rivals = self.subject(index), self.rivals(index)
        pairs = [(name, rival) for name in subject.names for rival in rivals if name != rival]
        pairs = self._gapped(index) + pairs
        if pairs and subject.source != "open":
            return pairs, subject.stated or len(subject.doubts) < 2
        for span in (sentence.clause(index), None):
            names = sentence.names(sentence.mentions("condition", span))
            all_rivals = set(sentence.mentions("condition", span)) <= sentence.references
            if len(names) > 1 and not has_unknown_subject(sentence) and not all_rivals:
                names.sort(key=lambda name: name not in subject.names)
                return [(a, b) for at, a in enumerate(names) for b in names[at + 1 :]], len(names) == 2
        pair = sentence.context.pair
        if len(pair) == 2 and set(names) <= set(pair):
            sure = "condition" in sentence.context.fresh or sentence[0].word in ("this", "that", "the")
            sure = sure and bool(rivals or not has_unknown_rival(sentence, index))
            return [(pair[1], pair[0]) if names == [pair[1]] and not rivals else (pair[0], pair[1])], sure
        others = self.registry.conditions[:50]
        if rivals:
            return [(name, rivals[0]) for name in others], False
        return [(name, rival) for name in names for rival in [*self.registry.baselines, *others]], False

    def _gapped(self, index: int) -> list[tuple[str, str]]:
        """In "A beats B by 3 points and C by 5", the second number compares A with C."""
        sentence = self.sentence
        conditions = sentence.mentions("condition", range(index))
        if len(conditions) < 3 or conditions[-1] != index - 2 or sentence[index - 1].word != "by":
            return []
        first = next((each for each in conditions if each not in sentence.references), conditions[-1])
        return [(sentence[first].name, sentence[index - 2].name)] * (first != index - 2)
