"""Numbers that say how the study was run."""

import re
from collections.abc import Container
from dataclasses import dataclass
from itertools import pairwise

from arc_jupyter.assurance.claims import lexicon
from arc_jupyter.assurance.claims.claim import Claim, Reading
from arc_jupyter.assurance.claims.sentence import Sentence
from arc_jupyter.assurance.claims.spellings import name_words, stem
from arc_jupyter.evidence.trials.measured import Trials

_SYNONYMS = [
    frozenset(map(stem, group))
    for group in (
        lexicon.REPLICATES - {"folds", "restarts", "trainings"} | {"initialisations", "repeated"},
        lexicon.CASES - {"sets", "cases"},
        lexicon.METHODS | {"conditions"},
        *map(
            str.split,
            (
                "samples rows points examples observations instances records patients subjects images obs",
                "features predictors covariates variables columns attributes inputs",
                "clusters centres centroids",
                "iter iters iterations",
                "dim dims dimension dimensional dimensionality",
                "vocab vocabulary",
                "len length",
                "prob probability",
                "reg regularisation",
                "tol tolerance",
                "timeout limit",
                "buffer memory",
                "estimators trees",
                "lr learning",
                "test held hold holdout",
                "val validation valid",
                "neighbors k",
                "folds fold cv",
                "units neurons width",
                "dim units",
                "epochs passes",
                "penalty regularisation decay",
                "temp temperature",
                "gamma discount",
                "batch minibatch",
                "bootstrap boot resamples",
                "init initialisations restarts",
                "interval every",
                "volatility sigma",
                "context lookback history preceding",
                "removal remove",
                "envs environments",
            ),
        ),
    )
]
_UNTELLING = lexicon.words("n num number max min size rate fraction frac ratio count level of per total init")
_MEASURES = lexicon.words("parameter value strength coefficient factor side")
_BETWEEN = lexicon.LINKS | _UNTELLING | _MEASURES | {"(", "capped", "limited", "kept"}
_PARTS = lexicon.words("after first last within every per than in on only but except top another remaining of by")
_SUBSETS = lexicon.words("training train test validation positive negative held minority majority informative")
_MOST_SPELLED = 100
_FOR_EACH = lexicon.words("per each")
_TRIED = lexicon.words("tried searched swept sweep grid candidates removed excluded dropped discarded lost missing")
_UNREAL = lexicon.words(
    "would could should needed suffice suffices diverged diverges converged triggered whether future beyond "
    "extensions remain"
)
_PORTIONS = lexicon.words("fold class split batch group cluster client")
_ALTERING = lexicon.words("increasing raising doubling decreasing lowering reducing halving changing extending")
_OTHER_KINDS = lexicon.words("inner outer final evaluation inference additional extra further")
_PHASES = lexicon.words("warm warmup startup patience freeze frozen pretrain pretrained pretraining burn")
_NAMED_BY_ROLE = ("n_conditions", "n_datasets", "n_metrics", "significance_level", "confidence_level")


@dataclass(frozen=True)
class _Setting:
    key: str
    owner: str
    value: float
    words: tuple[frozenset[str], ...]
    """Each telling word of its name, with its synonyms."""

    def is_called(self, word: str) -> bool:
        return any(stem(word) in forms for forms in self.words) or self.is_spelt(word)

    @property
    def ending(self) -> tuple[str, ...]:
        """ "Learning rate" is enough for peak_learning_rate."""
        return tuple(map(stem, name_words(self.key)[-2:]))

    def is_spelt(self, word: str) -> bool:
        """As ef_search is by "efSearch"."""
        return word == self.key.rpartition(".")[2].replace("_", "")


class Settings:
    def __init__(self, registry: Trials) -> None:
        owners = {registry.slug("condition", name): name for name in registry.conditions}
        owners |= {registry.slug("dataset", name): name for name in registry.datasets}
        self._all: list[_Setting] = []
        for key, value in registry.parameters().items():
            if isinstance(value, str | bool) or re.fullmatch(r"seeds_\d+", key):
                continue
            owner, _, name = key.rpartition(".")
            telling = [word for word in name_words(name) if word not in _UNTELLING and word not in lexicon.UNITS]
            words = telling or name_words(name)
            forms = tuple(
                frozenset({stem(w)}).union(*(group for group in _SYNONYMS if stem(w) in group)) for w in words
            )
            self._all.append(_Setting(key, owners.get(owner, ""), value, forms))

    def named(self, sentence: Sentence, index: int) -> Claim | None:
        """The number stands beside a setting's name: "35 epochs", "a batch size of 96"."""
        token = sentence[index]
        if patience := self._patience(sentence, index):
            return self._claim(sentence, index, patience, certain=True)
        nouns = [each for each in self.nouns_after(sentence, index) if sentence[each].kind == "word"]
        lead = sentence.skip(index, -1, _BETWEEN)
        # In "the temperature to T = 4" the symbol only stands for the name before it.
        if _is_symbol(sentence, lead) and not self.called(sentence, index, lead):
            lead = sentence.skip(lead, -1, _BETWEEN | {"by"})
        # "Five clustering algorithms" counts algorithms.
        if nouns and sentence[nouns[-1]].word in lexicon.METHODS:
            nouns = nouns[-1:]
        positions = [*nouns[:1], *[lead] * (sentence[lead].kind == "word"), *nouns[1:]]
        owners = sentence.names(sentence.mentions("condition"))
        # "A keeps the top 50 columns" gives A's own top_k.
        if any(s.owner in owners and s.is_called(sentence[lead].word) for s in self._all):
            positions.sort(key=lambda each: each != lead)
        measured = bool(sentence.mentions("metric", sentence.before(index))) and not sentence.has({"="}, [index - 1])
        for position in positions:
            # "Splits of three benchmarks" counts benchmarks.
            if (
                position < index
                and nouns
                and sentence[index - 1].word == "of"
                and sentence[position].word in lexicon.REPLICATES
            ):
                continue
            called = [s for s in self._all if s.is_called(sentence[position].word) and _fits(s, sentence, index)]
            # "The median in the mixed class is 197 s" is about the metric.
            if not called or (
                position < index and sentence[position - 1].kind in ("condition", "dataset") and measured
            ):
                continue
            found = _likeliest(called, sentence, index)
            first = "n_seeds" if sentence[position].word == "seeds" else ""
            found.sort(key=lambda setting: (setting.key != first, setting.key in _NAMED_BY_ROLE))
            partial = position > index and (
                sentence[sentence.skip(index, -1, {"the"})].word
                in _PARTS - {"on"} - ({"of", "in"} if not token.spelled else set())
                or any(
                    sentence[each].word in _SUBSETS and not found[0].is_called(sentence[each].word) for each in nouns
                )
                or (
                    token.spelled
                    and (
                        (index == 0 and not sentence.has(_FOR_EACH, sentence.after(position, 3)))
                        or token.text == "one"
                        or sentence[index - 1].word == "on"
                    )
                )
                or (token.spelled and bool(sentence.mentions("metric")) and found[0].key != "n_seeds")
                or (token.spelled and found[0].value > _MOST_SPELLED)
                or (
                    position < nouns[-1]
                    and sentence[position + 1].word in lexicon.CASES
                    and not found[0].is_called(sentence[position + 1].word)
                )
                or (token.spelled and index == 1 and sentence[0].word == "for")
            )
            sure = (
                found[0].key not in _NAMED_BY_ROLE
                and not partial
                and (sentence[position].word not in lexicon.METHODS or sentence[position].word in found[0].key)
                and not _is_not_final(sentence, index, position, found[0])
                and _name_is_whole(found[0], sentence, position, index)
                and not (found[0].key == "n_seeds" and _counts_other_repeats(sentence, index, position))
            )
            # In "a batch size of 32 samples" the noun is only the unit.
            before = [s for s in self._all if position > index and s.is_called(sentence[lead].word)]
            before = [s for s in before if _fits(s, sentence, index) and s.key not in (*_NAMED_BY_ROLE, "n_seeds")]
            owned = _likeliest(before, sentence, index) if sentence[index - 1].word in ("of", "=", "is", "was") else []
            if owned and owned[0] is not found[0] and sentence[position].word not in lexicon.REPLICATES:
                sure = sure or (len(owned[0].words) > 1 and _name_is_whole(owned[0], sentence, lead, index))
            return self._claim(sentence, index, owned + found, certain=sure)
        return None

    def _patience(self, sentence: Sentence, index: int) -> list[_Setting]:
        """ "After 12 epochs without improvement"."""
        denial = sentence.find({"without", "no"}, sentence.after(index, 4))
        stalls = denial is not None and sentence.has({"improvement", "progress"}, sentence.after(denial, 3))
        return [s for s in self._all if s.is_called("patience")] if stalls else []

    def called(self, sentence: Sentence, index: int, name: int) -> list[str]:
        """The keys of the settings that the word at `name` may give this number to."""
        return [s.key for s in self._all if s.is_called(sentence[name].word) and _fits(s, sentence, index)]

    def fractions(self, part: str) -> list[str]:
        """The keys of the settings that give this part's share of the data."""
        shares = (s for s in self._all if 0 < s.value < 1 and s.is_called(part))
        return [s.key for s in shares if len(s.words) == 1 or any(s.is_called(word) for word in ("split", "share"))]

    def spoken_of(self, sentence: Sentence, taken: Container[float] = ()) -> list[Reading]:
        """The settings that share a word with the sentence, unless their values are `taken`."""
        spoken = _spoken(sentence)
        given = (s for s in self._all if s.key not in (*_NAMED_BY_ROLE, "n_seeds") and s.value not in taken)
        return [Reading("setting", setting=s.key) for s in given if any(map(s.is_called, spoken))]

    def owned(self, sentence: Sentence, taken: Container[float] = ()) -> list[Reading]:
        """The settings of the conditions and datasets that the sentence names."""
        owners = {token.name for token in sentence.tokens if token.name}
        return [Reading("setting", setting=s.key) for s in self._all if s.owner in owners and s.value not in taken]

    def _claim(self, sentence: Sentence, index: int, settings: list[_Setting], *, certain: bool) -> Claim:
        """A number may be that of any setting that the sentence speaks of, and no setting is given two values."""
        beside = {other.value for each in sentence.numbers if each != index and (other := sentence[each].quantity)}
        restated = bool(settings) and settings[0].value in beside and settings[0].key != "n_seeds"
        readings = [Reading("setting", setting=s.key) for s in settings]
        alternatives = self.spoken_of(sentence, beside)
        if settings and settings[0].owner in sentence.names(sentence.mentions("condition")):
            foreign = {s.key for s in self._all if s.owner and s not in settings and s.words == settings[0].words}
            alternatives = [each for each in alternatives if each.setting not in foreign]
        # "A neighbourhood of 25 users for UserKNN" is whichever setting of its own has that value.
        own = self.owned(sentence, beside)
        of_seeds = bool(settings) and settings[0].key == "n_seeds"
        doubts = own * (not settings or not (settings[0].owner or (of_seeds and "seeds" in sentence.words)))
        return Claim("setting", sentence[index], readings + alternatives, doubts, certain and not restated)

    def nouns_after(self, sentence: Sentence, index: int) -> list[int]:
        nouns = []
        for position in sentence.after(index, 4):
            token = sentence[position]
            if token.word in lexicon.FUNCTION_WORDS or (token.kind != "word" and token.word != "-"):
                break
            nouns.append(position)
            if token.word == "d":  # "2D images" counts dimensions
                break
        return nouns

    def implied(self, sentence: Sentence, index: int) -> Claim:
        """The number is no result, and the sentence may name its setting at a distance."""
        spoken = _spoken(sentence)
        fitting = [s for s in self._all if _fits(s, sentence, index) and s.key not in (*_NAMED_BY_ROLE, "n_seeds")]
        called = [setting for setting in fitting if any(map(setting.is_called, spoken))]
        found = _likeliest(called, sentence, index) if called else []
        quantity = sentence[index].quantity
        assert quantity is not None
        alike = [
            other
            for other in sentence.numbers
            if (sentence[other].text.isdigit() and not _is_share(sentence, other))
            == (sentence[index].text.isdigit() and not _is_share(sentence, index))
        ]
        # "Hard resets" names a condition, not its reset interval.
        said = {stem(word) for word in spoken if word in sentence.words or not sentence.mentions("condition")}
        said |= {stem(word) for word in _joined(sentence)}
        whole = any(all(forms & said for forms in setting.words) for setting in found)
        unnamed = not (self.nouns_after(sentence, index) or sentence[index + 1].kind == "metric")
        unnamed = unnamed or quantity.unit == "%"
        if quantity.unit in lexicon.UNITS:
            whole = whole and any(lexicon.UNITS.keys() & set(name_words(setting.key)) for setting in found)
        certain = whole and unnamed and len(alike) == 1 and not has_other_name(sentence, index)
        # So precise a share, said of a condition, is more likely something observed than something set.
        certain = certain and not (quantity.unit == "%" and quantity.digits > 2 and sentence.mentions("condition"))
        certain = certain and not sentence.has({"[", "]"}, (index - 1, index + 1))
        certain = certain and sentence[index].text.lower() != "one" and not sentence.words & {"missing", "halved"}
        others = [] if certain or sentence[index].spelled else fitting
        return self._claim(sentence, index, found + others, certain=certain)


def _spoken(sentence: Sentence) -> list[str]:
    words = [word for token in sentence.tokens for word in (name_words(token.text) if token.name else [token.word])]
    return words + _joined(sentence)


def _joined(sentence: Sentence) -> list[str]:
    """ "Warmed up" and "warm-up" are "warmup"."""
    words = [token.word for token in sentence.tokens if token.word != "-"]
    return [first.removesuffix("ed") + second for first, second in pairwise(words) if second in ("out", "up", "off")]


def _is_symbol(sentence: Sentence, position: int) -> bool:
    return len(word := sentence[position].word) == 1 and word.isalpha() and sentence[position + 1].word == "="


def _is_not_final(sentence: Sentence, index: int, name: int, setting: _Setting) -> bool:
    """Values that were only tried, members of a list ("seeds 1, 2 and 3"), and counts of a part."""
    before = sentence.before(index)
    numbered = name == index - 1 and (
        sentence[name].word in lexicon.REPLICATES
        or (sentence[name - 1].word == "at" and sentence[index].text.isdigit())
    )
    numbered = numbered or (name < index and sentence[name].word in ("seed", "run", "trial"))
    of_part = (
        name > index
        and sentence[name].word != "seeds"
        and any(
            sentence[each].word in _SUBSETS
            and sentence[each + 1].word in ("set", "split", "class")
            and not setting.is_called(sentence[each].word)
            for each in before
        )
    )
    of_part = of_part or (name > index and sentence[0].word == "each" and sentence[1].word in _PORTIONS)
    # "30 batches" is no batch size.
    measure = name > index and setting.key.endswith(("_size", "_rate")) and "sample_size" not in setting.key
    measure = measure and sentence[name].word.endswith("s") and stem(sentence[name].word) in setting.key
    phase = name > index and sentence.has(_PHASES, [*sentence.since_number(index), *range(index, name)])
    unreal = bool(sentence.words & _UNREAL) and "afford" not in sentence.words
    tried = sentence.find(_TRIED, before)
    unreal = unreal or sentence[0].word in _ALTERING or (tried is not None and sentence[tried + 1].word != "with")
    unreal = unreal or sentence.has({"not", "never"}, before)
    rate = name > index and sentence[name + 1].word in ("per", "/") and sentence[name + 2].word in lexicon.UNITS
    near = [*range(index, name), *sentence.before(min(index, name), 2)]
    of_part = of_part or any(sentence[i].word in _OTHER_KINDS and sentence[i].word not in setting.key for i in near)
    return numbered or of_part or measure or rate or unreal or (phase and len(setting.words) == 1)


def _counts_other_repeats(sentence: Sentence, index: int, noun: int) -> bool:
    """Beside seeds, "40 runs" and "two splits" are something else, and so is a total."""
    beside_seeds = not sentence[noun].word.startswith("seed") and any(
        token.word.startswith("seed")
        and (sentence[at - 1].kind == "number" or sentence[at - 1].word in ("each", "per"))
        for at, token in enumerate(sentence.tokens)
    )
    within = sentence[noun + 1].word == "per" and sentence[noun + 2].word in ("trial", "run", "seed", "fold")
    product = sentence[index - 1].word == "=" and sentence[index - 2].kind == "number"
    summed = sentence.has({"total", "altogether", "giving", "bootstrap", "search", "timing"}, sentence.clause(index))
    return beside_seeds or within or product or (summed and not sentence[noun].word.startswith("seed"))


def has_other_name(sentence: Sentence, index: int) -> bool:
    """As in "a depth of 5" or "alpha = 0.1", where that word is none of the study's."""
    lead = sentence.skip(index, -1, lexicon.LINKS)
    linked = sentence.has({"of", "=", "is", "was", "set"}, range(lead + 1, index))
    # In "the accuracy with robust scaling is" the word only completes a condition's name.
    completes = sentence[lead - 1].kind == "condition" and sentence[lead - 2].word in ("with", "under", "for")
    # So it does in "the error of A for that density is".
    subject = sentence.mentions("metric", sentence.since_number(index))
    completes = completes or (
        sentence[lead + 1].word in ("is", "was")
        and any(sentence[each + 1].word in ("of", "for", "by") for each in subject)
        and not sentence.has({",", "and", "when", "where"}, range(subject[0], lead))
    )
    return linked and sentence[lead].kind == "word" and sentence[lead].word not in _GENERAL and not completes


_GENERAL = lexicon.FUNCTION_WORDS.union(
    lexicon.AVERAGES,
    lexicon.RESULT_VERBS,
    lexicon.REPLICATES,
    lexicon.SUPERLATIVES,
    lexicon.words("cohort corpus benchmark workload environment collection problem"),
    lexicon.words("score scores value values result figure median rate count level performance probability share"),
    lexicon.words("m method model dataset set task std sem maximum minimum peak cost total instead respectively"),
)


def _is_share(sentence: Sentence, index: int) -> bool:
    quantity = sentence[index].quantity
    return bool(quantity and (quantity.unit == "%" or abs(quantity.value) < 1))


def _fits(setting: _Setting, sentence: Sentence, index: int) -> bool:
    """A count is never a share, and a fraction is never a count."""
    quantity = sentence[index].quantity
    assert quantity is not None
    if setting.key == "n_seeds" and quantity.unit in lexicon.UNITS:
        return False
    if isinstance(setting.value, int) and setting.value > 1:
        return quantity.step >= 1 and (quantity.unit != "%" or "p" in setting.key.rpartition("_")[2][:1])
    return _is_share(sentence, index) or not 0 < setting.value < 1 or not quantity.value.is_integer()


def _name_is_whole(setting: _Setting, sentence: Sentence, position: int, index: int) -> bool:
    """ "Hidden layers" does not name hidden_units."""
    spoken = {stem(word) for token in sentence.tokens for word in name_words(token.text)}
    of_phase = bool(_PHASES.intersection(name_words(setting.key)))
    return (
        setting.is_spelt(sentence[position].word)
        or (stem(sentence[position].word), stem(sentence[position + 1].word)) == setting.ending
        or sum(bool(forms & spoken) for forms in setting.words) >= min(2, len(setting.words))
        or (position > index and stem(sentence[position].word) in setting.words[-1] and not of_phase)
    )


def _likeliest(settings: list[_Setting], sentence: Sentence, index: int) -> list[_Setting]:
    """A named condition's or dataset's own, if it has any."""
    for span in (sentence.clause(index), range(len(sentence.tokens))):
        named = {sentence[each].name for each in span if sentence[each].name}
        if own := [setting for setting in settings if setting.owner in named]:
            return own + [setting for setting in settings if not setting.owner]
    # "The absolute tolerance" is not the relative one.
    near = {stem(sentence[each].word) for each in [*sentence.since_number(index), *sentence.after(index, 3)]}
    whole = [s for s in settings if len(s.words) > 1 and all(forms & near for forms in s.words)]
    return whole + [setting for setting in settings if setting not in whole]
