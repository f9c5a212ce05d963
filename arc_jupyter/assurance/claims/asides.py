"""Remarks on what the results do not hold: a pilot, a subgroup, an early epoch, one run, a kindred metric."""

from arc_jupyter.assurance.claims import lexicon
from arc_jupyter.assurance.claims.sentence import Sentence
from arc_jupyter.evidence.trials.measured import Trials

_ELSEWHERE = lexicon.words("pilot preliminary subset subgroup subsample iqr interquartile quartile quartiles")
_ELSEWHERE |= lexicon.words("summed geometric harmonic cumulative")
_STEPS = lexicon.words("epoch epochs step steps iteration iterations round rounds")
_RUN = lexicon.words("seed run trial replicate fold")
_KINDS_OF_METRIC = lexicon.words("inference balanced initial class")


def is_aside(sentence: Sentence, index: int, registry: Trials) -> bool:
    """Whether the number may be right although it is none of the means."""
    quantity = sentence[index].quantity
    if quantity and quantity.bound and sentence.words & {"except", "excluding"}:
        return True
    leading = [*sentence.opening(index), *sentence.before(index)]
    # "In 2 of 5 seeds it exceeds 0.9" limits no mean.
    if quantity and quantity.bound and any(_counts_runs(sentence, each) for each in sentence.numbers if each != index):
        return True
    return any(_narrows(sentence, each, registry) for each in leading) or _is_other_metric(sentence, index, registry)


def _counts_runs(sentence: Sentence, position: int) -> bool:
    return sentence[position - 1].word in ("in", "for") and sentence.has(
        lexicon.REPLICATES, sentence.after(position, 4)
    )


def _narrows(sentence: Sentence, position: int, registry: Trials) -> bool:
    token, before, after = sentence[position], sentence[position - 1], sentence[position + 1]
    if token.word in ("without", "before"):
        return position == (before.word == "even") and after.kind == "word"
    if token.word in ("doubling", "halving"):
        return position == 0
    if token.word in ("class", "classes"):
        return after.word == "of" and sentence.has({"on", "for"}, sentence.before(position, 3))
    if token.word in _RUN:
        return after.kind == "label" or any(
            sentence[each].text.lower() == "one" for each in sentence.before(position, 2)
        )
    if token.word in _STEPS and after.kind == "label":
        return True
    if token.quantity is None:
        return token.word in _ELSEWHERE
    early = before.word == "after" and after.word in _STEPS
    share = before.word in ("with", "using", "only") and token.quantity.unit == "%" and after.word == "of"
    if not early:
        return share
    return not any(
        after.word[:4] in key and value == token.quantity.value for key, value in registry.parameters().items()
    )


def _is_other_metric(sentence: Sentence, index: int, registry: Trials) -> bool:
    """As "training accuracy" and "top-5 accuracy" are, where the study measured accuracy."""
    metrics = sentence.mentions("metric", sentence.clause(index))
    if not metrics:
        return False
    nearest = min(metrics, key=lambda each: abs(each - index))
    before = sentence[nearest - 1]
    if before.word in ("training", "train"):
        return not registry.metric(sentence[nearest].name).timing
    return before.word in _KINDS_OF_METRIC or (sentence[nearest - 3].word == "top" and before.text not in ("", "1"))
