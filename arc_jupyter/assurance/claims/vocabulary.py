"""Finds the registry's conditions, datasets and metrics in text. The time does not grow with their number."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from arc_jupyter.assurance.claims import lexicon
from arc_jupyter.assurance.claims.namesakes import PLACING, is_namesake
from arc_jupyter.assurance.claims.phrases import phrase_at
from arc_jupyter.assurance.claims.spellings import (
    CAPITALS,
    COMMON,
    DENIALS,
    DESCRIPTION,
    EXACT,
    GRAMMAR,
    LABEL_ONLY,
    PARTIAL,
    SYNONYM,
    UNMODIFIED,
    ablation_forms,
    clipped_forms,
    full_forms,
    name_words,
    partial_forms,
    stem,
)
from arc_jupyter.assurance.claims.tokens import ROLES, Role, Token, tokenize
from arc_jupyter.assurance.claims.variants import base_of, is_variant, join_variants, name_steps
from arc_jupyter.evidence.known_metrics import is_per_second
from arc_jupyter.evidence.trials.measured import Trials

Name = tuple[Role, str]
_SEPARATORS = lexicon.words("- – → _ / ( ) = . @ ^ & ' 's")
_INITIALLED = lexicon.words("at not")
_TIMED = lexicon.words("train training fit test eval solve build search query infer inference")
_UNTELLING = COMMON | lexicon.CASES | lexicon.words("cohort corpus workload benchmark problem domain site")
_CORRELATIONS = lexicon.words("pearson spearman kendall")
_MOST_VARIANTS = 8
_LONGEST_NAME = 14


class Vocabulary:
    def __init__(self, registry: Trials | None) -> None:
        self.names: dict[Role, list[str]] = {role: [] for role in ROLES}
        self._spellings: dict[str, dict[int, set[Name]]] = defaultdict(lambda: defaultdict(set))
        self._beginnings: set[str] = set()
        self._labels: dict[tuple[str, ...], Name] = {}
        """Names of several tokens, spelt out with their marks: "Exponential, n=5"."""
        self._label_starts: set[str] = set()
        self.tabled: dict[str, set[str]] = {}
        """The stems of the words by which the tables call each condition and dataset."""
        self.ours = ""
        """The condition that the authors call their own."""
        if registry is None:
            return
        self.names = {"condition": registry.conditions, "dataset": registry.datasets, "metric": registry.metrics}
        for role, names in self.names.items():
            for name in names:
                for written in {name, registry.label(name)}:
                    self._add_name((role, name), name_words(written))
                    if set(written) & set(",%:"):
                        self.learn_label((role, name), written)
        for planned in registry.plan.conditions:
            if planned.name not in registry.conditions:
                self._add(("condition", planned.name), [name_words(planned.label)], EXACT)
        if not any("time" in name_words(name) for name in registry.metrics):
            for name in registry.metrics:
                if lexicon.UNITS.get(registry.metric(name).unit.lower(), ("",))[0] == "time":
                    self._add(("metric", name), [["time"]], LABEL_ONLY)
        if len(registry.baselines) == 1:
            self._add(("condition", registry.baselines[0]), [["baseline"]], PARTIAL)
        for name in registry.conditions:
            if any(ablation_forms(name_words(name))):
                self._add(("condition", name), (["ablated", noun] for noun in lexicon.ONE_METHOD), PARTIAL)
                for whole in (other for other in registry.conditions if is_variant(name, other)):
                    self._add(("condition", whole), (["full", noun] for noun in lexicon.ONE_METHOD), PARTIAL)

    def _add_name(self, name: Name, words: list[str]) -> None:
        self._add(name, [words], EXACT)
        if name[0] == "metric" and is_per_second(words):
            self._add(name, [["throughput"]], PARTIAL)
        while name[0] == "metric" and len(words) > 1 and _is_unit(words[-1]):
            # train_minutes is the training time.
            timed = lexicon.UNITS.get(words[-1], ("",))[0] == "time" and words[-2] in _TIMED
            words = words[:-1] + ["time"] * timed
        if name[0] == "condition" and len(words) > 1 and words[-1] in UNMODIFIED:
            self._add(name, [words[:-1]], PARTIAL)
        if name[0] == "condition":
            self._add(name, ablation_forms(words), SYNONYM)
        if name[0] == "condition" and len(words) == 2 and words[1].isdigit():
            self._add(name, [words[::-1]], SYNONYM)
        if name[0] == "metric" and _CORRELATIONS.intersection(words):
            self._add(name, [["correlation"]], PARTIAL)
        if name[0] == "metric" and words[1:2] == ["to"]:
            self._add(name, [words[:1]], PARTIAL)
        forms = list(full_forms(words))
        self._add(name, forms, SYNONYM)
        if name[0] == "metric":
            self._add(name, [[*form[1:], form[0]] for form in forms], SYNONYM)
        for form in forms if name[0] == "metric" else forms[:1]:
            # In sens_at_90_spec and restarts_per_instance, only the first word says what is measured.
            cut = next((at + 1 for at, word in enumerate(form) if at and word in ("at", "per")), None)
            for part in partial_forms(form[:cut]):
                telling = any(len(word) > 2 and word not in _UNTELLING and not _is_size(word) for word in part)
                head = name[0] == "metric" and part[-1] in ("error", "loss", "time", "ratio", "f1", "r2")
                own = (
                    form is words
                    or part[-1] == form[-1]
                    or (
                        part[0] == form[0]
                        and form[0][:2] == words[0][:2]
                        and (len(part) > 1 or stem(part[0]).startswith(words[0]))
                    )
                )
                # "Scaling" is the opposite of no_scaling.
                if part[0] not in DENIALS and DENIALS.intersection(form[: form.index(part[0])]):
                    continue
                self._add(name, [part], PARTIAL if (telling or head) and own else LABEL_ONLY)
        self._add(name, clipped_forms(words), LABEL_ONLY)
        # gp_ei is "EI", a2_archive is "A2", and heun2 is "Heun".
        self._add(name, ([word] for word in words if len(word) == 2 and word[0].isalpha() and words[1:]), CAPITALS)
        if name[0] == "condition":
            stems = (numbered[1] for word in words if (numbered := re.fullmatch(r"([a-z]{3,})\d+", word)))
            self._add(name, ([word] for word in stems if word not in COMMON), PARTIAL)
        if name[0] == "dataset" and (numbered := re.fullmatch(r"([a-z]{3,})(\d+)", "".join(words))):
            # A table may head cifar100 with "CIFAR" or "C100".
            self._add(name, [[numbered[1]], [numbered[1][0], numbered[2]]], LABEL_ONLY)
            self._add(name, [[numbered[1]]], CAPITALS)
        if len(words) > 1 and all(word.isalpha() for word in words):
            self._add(name, [[word[0] for word in words]], CAPITALS)

    def _add(self, name: Name, forms: Iterable[list[str]], sureness: int) -> None:
        for form in forms:
            for key in {"".join(form), "".join(map(stem, form))}:
                self._spellings[key][sureness].add(name)
                self._beginnings.update(key[:size] for size in range(1, len(key) + 1))

    def learn(self, name: Name, written: str) -> None:
        """The paper's own way of writing a name."""
        short = len(written) <= 4 and written.isupper() and not written[0].isdigit()
        meanings = self._spellings["".join(name_words(written))]
        meanings.pop(CAPITALS, None)
        if len(meanings.get(PARTIAL, ())) > 1:
            del meanings[PARTIAL]
        self._add(name, [name_words(written)], CAPITALS if short else SYNONYM)

    def learn_acronym(self, name: Name, written: str) -> None:
        """ "SVM" out of "Linear SVM", unless it means something already."""
        if not self._spellings.get(written.lower()):
            self._add(name, [[written.lower()]], CAPITALS)

    def learn_description(self, name: Name, words: list[str]) -> None:
        """Words that name it where a name is expected, as in "the autoencoder" and "the pretrained model"."""
        self._add(name, [words], DESCRIPTION)

    def learn_label(self, name: Name, written: str) -> None:
        self.learn(name, written)
        if name[0] == "metric":
            # The head "Integrated Brier score" teaches "Brier score" too.
            parts = partial_forms(name_words(written))
            telling = (part for part in parts if not all(word in COMMON or _is_unit(word) for word in part))
            self._add(name, (part for part in telling if len(part) > 1), PARTIAL)
        if len(spelt := _spelt(tokenize(written))) > 1:
            self._labels[spelt] = name
            self._label_starts.add(spelt[0])

    def learn_abbreviations(self, tokens: list[Token]) -> None:
        """From "threshold moving (TM)", where either side is known already."""
        for index in range(1, len(tokens) - 2):
            if tokens[index].word != "(":
                continue
            close = next((at for at in range(index + 2, min(index + 8, len(tokens))) if tokens[at].word == ")"), 0)
            inside = [token for token in tokens[index + 1 : close] if token.word not in ("hereafter", "henceforth")]
            if not inside or any(token.word in (",", ";", "=") for token in inside):
                continue
            if inside[0].kind == "number" and not (inside[1:] and inside[1].start == inside[0].end):
                continue
            short = "".join(token.text for token in inside)
            *earlier, outer = self.mark(tokens[max(0, index - _LONGEST_NAME) : index])
            inner = self.mark(inside)
            # In "margin-gated distillation (MGD)" the name that we know lacks its last word.
            if earlier and earlier[-1].kind in ROLES and outer.kind == "word" and outer.word[0] == short[-1].lower():
                outer = replace(earlier[-1], text=f"{earlier[-1].text} {outer.text}")
            if outer.kind in ROLES and inner[0].kind not in ROLES and _abbreviates(short, outer.text):
                self.learn((outer.kind, outer.name), short)
            elif len(inner) == 1 and inner[0].kind in ROLES and outer.name != inner[0].name:
                before = [token.text for token in tokens[max(0, index - 8) : index] if token.kind == "word"]
                long = before[-len(short) :]
                if len(long) > 1 and "".join(word[0] for word in long).lower() == short.lower():
                    self.learn_label((inner[0].kind, inner[0].name), " ".join(long))

    def mark(self, tokens: list[Token], *, label: bool = False) -> list[Token]:
        """The same tokens with each name made one. A `label` is a table's or a heading's, where names are clipped."""
        marked: list[Token] = []
        at, modifier = 0, False
        while at < len(tokens):
            found = self._longest(tokens, at, label) or self._owned(tokens, at)
            if found is None or (not label and is_namesake(tokens, at, found) and not self._modifies(tokens, found)):
                if marked and marked[-1].kind == "metric" and not label and _completes_metric(tokens[at]):
                    marked[-1] = replace(marked[-1], end=tokens[at].end)
                else:
                    marked.append(tokens[at])
                at += 1
                continue
            end, sureness, (role, name) = found
            # Neither "percentile bootstrap" nor "tagged back-translation" holds two names.
            if (-sureness >= PARTIAL or modifier) and marked and marked[-1].kind == role != "metric" and not label:
                variant = name if is_variant(name, marked[-1].name) else marked[-1].name
                marked[-1] = replace(marked[-1], end=tokens[end - 1].end, name=variant)
                at = end
                continue
            modifier = -sureness in (PARTIAL, DESCRIPTION) and tokens[at].word.endswith("ed")
            opened = sum((token.word == "(") - (token.word == ")") for token in tokens[at:end])
            end += opened > 0 and end < len(tokens) and tokens[end].word == ")"
            text = " ".join(token.text for token in tokens[at:end])
            loose = end == at + 1 and text != name and self._is_loose(tokens, at, role, name)
            marked.append(Token(role, "", text, tokens[at].start, tokens[end - 1].end, name, loose=loose))
            at = end
        return join_variants(name_steps(marked, self.names["condition"]))

    def _is_loose(self, tokens: list[Token], at: int, role: Role, name: str) -> bool:
        word = tokens[at].text
        if not word.islower() or role == "metric":
            return False
        if role == "dataset" and not any(token.word in PLACING for token in tokens[max(0, at - 3) : at]):
            return True
        return name in self.tabled and not self.tabled[name] & {stem(word), stem(word.removeprefix("un"))}

    def _owned(self, tokens: list[Token], at: int) -> tuple[int, int, Name] | None:
        """ "Our" is a name in "against our 46.4%" and "our accuracy"."""
        if not self.ours or tokens[at].word != "our" or at + 1 == len(tokens):
            return None
        if tokens[at + 1].word in lexicon.COMPETITORS and not tokens[at + 1].word.endswith("s"):
            return at + 2, -SYNONYM, ("condition", self.ours)
        following = self._longest(tokens, at + 1, False)
        measured = following[2][0] == "metric" if following else "." in tokens[at + 1].text[1:]
        return (at + 1, -SYNONYM, ("condition", self.ours)) if measured else None

    def _modifies(self, tokens: list[Token], found: tuple[int, int, Name]) -> bool:
        """As "dictionary" does in "dictionary zstd"."""
        end, _, (_, name) = found
        base = self._longest(tokens, end, False) if end < len(tokens) else None
        return base is not None and is_variant(name, base[2][1])

    def _longest(self, tokens: list[Token], start: int, label: bool) -> tuple[int, int, Name] | None:
        first = tokens[start].word or tokens[start].text.lower()
        found: list[tuple[int, int, Name]] = []
        if tokens[start].kind != "mark" and stem(first)[0] in self._beginnings:
            found += self._matches(tokens, start, label)
        if first in self._label_starts:
            spelt = _spelt(tokens[start : start + _LONGEST_NAME])
            sizes = (size for size in range(2, len(spelt) + 1) if spelt[:size] in self._labels)
            found += [(start + size, 1, self._labels[spelt[:size]]) for size in sizes]
        best = max(found, default=None)
        # "Standard deviation" does not name the condition standard.
        if best is None:
            return None
        word, size = phrase_at(tokens, start)
        loose = -best[1] > PARTIAL and word in ("ci", "std", "sem")
        loose = loose and first not in self.tabled.get(best[2][1], ())
        return best if best[0] - start >= size + loose else None

    def _matches(self, tokens: list[Token], start: int, label: bool) -> Iterator[tuple[int, int, Name]]:
        """Each word adds itself, its stem, or its first letters to a key; "logistic regression" spells "logreg"."""
        keys = {("", "whole")}
        taken: list[Token] = []
        for at in range(start, min(start + _LONGEST_NAME, len(tokens))):
            token = tokens[at]
            if token.word == "(":
                keys = {key for key in keys if key[1] == "whole"}
            hyphenated = token.word == "and" and tokens[at - 1].word == "-"
            if hyphenated or (token.word in _SEPARATORS and not (token.word == "." and not label)):
                continue
            taken.append(token)
            keys = {key for old in keys for key in _extended(*old, token) if key[0] in self._beginnings}
            if not keys:
                return
            for key, manner in keys:
                least = {"whole": 1, "clipped": 2, "initials": 3}[manner]
                if len(taken) >= least and (found := self._meaning(key, manner, taken, label)):
                    yield at + 1, -found[0] - (manner != "whole"), found[1]

    def _meaning(self, key: str, manner: str, taken: list[Token], label: bool) -> tuple[int, Name] | None:
        meanings = self._spellings.get(key)
        if not meanings:
            return None
        sureness = min(meanings)
        names, first = meanings[sureness], taken[0]
        if sureness == PARTIAL and 1 < len(names) <= _MOST_VARIANTS and {role for role, _ in names} == {"condition"}:
            base = base_of([name for _, name in names])
            names = {("condition", base)} if base else names
        grammar = len(taken) == 1 and (first.word in GRAMMAR or first.word == "times")
        named = first.start > 0 and first.text[0].isupper() and first.word not in lexicon.FUNCTION_WORDS - {"a"}
        noun = first.word == key and sureness == EXACT and first.word not in lexicon.FUNCTION_WORDS
        allowed = (
            len(names) == 1
            and (manner == "whole" or sureness <= SYNONYM + (manner == "clipped"))
            and (sureness != CAPITALS or (all(token.text.isupper() for token in taken) and len(taken) < 3))
            and (sureness != LABEL_ONLY or (label and not grammar))
            and (not grammar or named or noun or sureness == DESCRIPTION or (label and sureness <= SYNONYM))
        )
        return (sureness, next(iter(names))) if allowed else None


def _completes_metric(token: Token) -> bool:
    """As "accuracy" does in "top-5 accuracy"."""
    return token.word in ("score", "accuracy", "error", "ratio", "traffic", "correlation", "coefficient")


def _is_unit(word: str) -> bool:
    """As the last two words of rmse_t_ha are."""
    short = len(word) < 3 and word.isalpha() and word not in ("ap", "ci", "k", "q")
    return short or word in lexicon.UNITS or word in ("pct", "percent", "score")


def _is_size(word: str) -> bool:
    return bool(re.fullmatch(r"\d.*|[ndk]\d+", word))


def _spelt(tokens: list[Token]) -> tuple[str, ...]:
    return tuple(token.text.lower().replace("–", "-") for token in tokens)


def _extended(key: str, manner: str, token: Token) -> Iterator[tuple[str, str]]:
    word = token.word or token.text.lower()
    # "Halton on" is no clipped spelling of halton.
    if manner == "whole" or (manner == "clipped" and word not in lexicon.FUNCTION_WORDS):
        yield from ((key + form, manner) for form in (word, stem(word), word.replace(".", "")) if form)
    if manner == "initials" and word in _INITIALLED:
        yield key + word[0], manner
    if token.kind != "word" or word in GRAMMAR:
        return
    if manner != "initials":
        yield from ((key + word[:size], "clipped") for size in range(3, min(len(word), 7)))
    if not key or manner == "initials":
        yield key + word[0], "initials"


def _abbreviates(short: str, long: str) -> bool:
    letters = iter(long.lower())
    shared = sum(letter in letters for letter in short.lower() if letter.isalpha())
    first = short.lstrip("0123456789")[:1].lower()
    return 1 < len(short) <= 10 and not short.islower() and first in long.lower() and shared >= 2
