"""The checker as the pipeline's gate: what a manuscript may print, and what a model must change if it may not."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import permutations, product
from pathlib import Path

import pandas as pd

from arc_jupyter.assurance.checker import Checked, Checker
from arc_jupyter.assurance.claims.attribution import misattribution
from arc_jupyter.assurance.claims.judge import agrees
from arc_jupyter.assurance.claims.measurements import TESTS
from arc_jupyter.assurance.claims.tokens import Quantity, tokenize
from arc_jupyter.assurance.disguises import disguised_numbers, passes_off_extreme
from arc_jupyter.assurance.documents.blocks import Document, Heading, Traced
from arc_jupyter.assurance.documents.markdown import REFERENCE
from arc_jupyter.assurance.documents.reading import read_document, read_markdown
from arc_jupyter.evidence.memo import Memo
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.evidence.trials.measured import Entry, Trials, UnknownReference
from arc_jupyter.paper.markup import PLACEHOLDER, citations, references
from arc_jupyter.schema.literature import Card
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.plan import Condition, Dataset, Metric, Sweep
from arc_jupyter.schema.writing import Draft, Finding

_STRICT = re.compile(r"abstract|experiment|result|evaluation|ablation|^title$|^caption", re.IGNORECASE)
_PREDICTIONS = re.compile(r"^\W*(hypothes[ie]s|related work|background|prior work|future work)", re.IGNORECASE)
_STATES_A_RULE = re.compile(
    r"\b(H\d+|hypothes[ie]s|rules?|criteri(on|a))\b[^.;]{0,40}?\b(requires?|states?|predicts?|expects?|asks?|demands?)\b",
    re.I,
)
_OWN_STATISTICS = ("mean", "std", "sem", "median", "min", "max", "ci_low", "ci_high", "n", "rank")
_PAIR_STATISTICS = ("diff", "relative", "ratio", "ci_low", "ci_high", "effect_size", "p", "p_adjusted", "wins", "ties")


@dataclass(frozen=True)
class Verified:
    text: str
    """With a placeholder for each unmatched number outside the strict sections."""
    findings: list[Finding]
    problems: list[str]
    """Any of them rejects the text. Each says what to change."""


_SECTIONS = Memo[Verified](256)


def verify_section(heading: str, text: str, registry: Registry | None, cards: Sequence[Card] = ()) -> Verified:
    """`text` is manuscript Markdown. A paper that reports no experiment has no registry."""

    def verified() -> Verified:
        return _Section(heading, text, (registry and registry.trials) or _no_results(), cards).verify()

    return _SECTIONS.get(verified, registry, heading, text, cards)


def verify_manuscript(
    manuscript: Manuscript, registry: Registry | None, cards: Sequence[Card] = ()
) -> tuple[Draft, list[str]]:
    fixed = [("Title", manuscript.title), ("Abstract", manuscript.abstract)]
    fixed += [(f"Caption of {spec.id}", spec.caption) for spec in (*manuscript.tables, *manuscript.figures)]
    parts = [*fixed, *((section.heading, section.text) for section in manuscript.sections)]
    verified = [verify_section(heading, text, registry, cards) for heading, text in parts]
    sections = [
        section.model_copy(update={"text": result.text})
        for section, result in zip(manuscript.sections, verified[len(fixed) :], strict=True)
    ]
    draft = Draft(
        manuscript=manuscript.model_copy(update={"sections": sections}),
        findings=[finding for result in verified for finding in result.findings],
    )
    return draft, [problem for result in verified for problem in result.problems]


def verify_export(path: Path, registry: Registry | None, cards: Sequence[Card] = ()) -> list[str]:
    """An export has lost its references, so a number in prose need only be one that the registry can print."""
    trials = (registry and registry.trials) or _no_results()
    checker = Checker(read_document(path), trials)
    known = _numbers_in([*_plan_texts(trials), *(card.model_dump_json() for card in cards)])
    problems = []
    for checked in checker.check():
        quantity, verdict = checked.claim.token.quantity, checked.ruling.verdict
        if quantity is None or verdict == "supported" or not _is_strict(checked):
            continue
        wrong_cell = checked.sentence is None and verdict == "unsupported" and checked.claim.kind in ("value", "spread")
        if wrong_cell or not (_is_known(checked, known) or _is_printable(quantity, trials)):
            finding = checker.finding(checked)
            problems.append(f"Line {finding.line} prints {checked.claim.token.text}, which was not measured there.")
    return problems


class _Section:
    def __init__(self, heading: str, text: str, registry: Trials, cards: Sequence[Card]) -> None:
        self.heading, self.text, self.registry, self.cards = heading, text, registry, cards
        self.problems: list[str] = []
        self.entries: dict[str, Entry] = {}
        for key in references(text):
            try:
                self.entries[key] = registry.resolve(key)
            except UnknownReference as error:
                self.problems.append(f"{heading}: {error.message} {error.remedy}")
        document = read_markdown(text, {key: entry.formatted for key, entry in self.entries.items()})
        # The plan fixes its test in advance, so "significant" means the corrected one.
        tests = TESTS if all(dataset.origin == "user" for dataset in registry.plan.datasets) else ("adjusted",)
        blocks = [Heading(2, Traced.standing_for(heading, 0)), *document.blocks]
        self.checker = Checker(Document(document.sources, blocks), registry, tests)
        numbered = [label for label in registry.plan.labels.values() if re.search(r"\d", label)]
        self.labels = [
            range(*match.span())
            for label in numbered
            if re.search(r"[^\W\d]", label)
            for match in re.finditer(rf"{re.escape(label)}(?![.,]?\d|%)", text)
        ]
        """Where a number is part of a name, as in "Lognormal, n=10"."""
        self.planned = _numbers_in(_plan_texts(registry))

    def verify(self) -> Verified:
        for number in disguised_numbers(self.text, strict=bool(_STRICT.search(self.heading))):
            self.problems.append(
                f"{self.heading}: {number} cannot be checked in that form. Use a {{{{reference}}}} in prose."
            )
        findings, unmatched, seen = [], [], set()
        for checked in self.checker.check():
            finding = self.checker.finding(checked)
            if entry := self._entry_at(checked.origin):
                if checked.origin not in seen:
                    findings.append(self._reference(checked, finding, entry))
                seen.add(checked.origin)
            elif any(checked.origin in span for span in self.labels):
                continue
            elif checked.claim.token.quantity is None or checked.claim.token.text.isalpha():
                findings += self._wordy(checked, finding)
            elif self._is_allowed(checked):
                findings += [finding] * (finding.verdict == "supported")
            else:
                findings.append(
                    finding.model_copy(update={"verdict": "unverifiable"})
                    if finding.verdict == "supported"
                    else finding
                )
                if _is_strict(checked):
                    self._reject(finding, *self._unmatched(checked, finding))
                else:
                    unmatched.append(checked)
        return Verified(self._with_placeholders(unmatched), findings, list(dict.fromkeys(self.problems)))

    def _entry_at(self, origin: int) -> Entry | None:
        match = REFERENCE.match(self.text, origin)
        return self.entries.get(match[1]) if match else None

    def _reject(self, finding: Finding, fault: str, remedy: str) -> None:
        self.problems.append(f'{self.heading}, line {finding.line} ("{finding.text[:200]}"): {fault} {remedy}')

    def _reference(self, checked: Checked, finding: Finding, entry: Entry) -> Finding:
        sentence = checked.sentence
        origins = {checked.passage.origins[sentence[index].start] for index in sentence.numbers} if sentence else set()
        beside = [other for origin in origins - {checked.origin} if (other := self._entry_at(origin))]
        fault = misattribution(checked.claim, checked.ruling, sentence, entry, beside, self.checker.measurements)
        if not fault and checked.claim.kind == "condition" and checked.ruling.verdict == "unsupported":
            fault = self._for_stranger(checked)
        if not fault and sentence and passes_off_extreme(entry.statistic, REFERENCE.sub("", finding.text)):
            fault = "is a single seed's value, and the sentence does not say so"
        explanation = f"{{{{{entry.key}}}}} {fault}." if fault else ""
        if fault:
            self._reject(finding, explanation, "Use the key of what the sentence describes, or reword the sentence.")
        verdict = "unsupported" if fault else "supported"
        return finding.model_copy(
            update={"verdict": verdict, "claim": entry.key, "measured": entry.formatted, "explanation": explanation}
        )

    def _for_stranger(self, checked: Checked) -> str:
        """Only a name that is clearly a method's own, such as XGBoost, and not a description, counts."""
        name = checked.claim.readings[0].condition
        return f"is given for {name}, which never ran" if re.fullmatch(r"\w[\w-]*[A-Z][\w-]*", name) else ""

    def _wordy(self, checked: Checked, finding: Finding) -> list[Finding]:
        if finding.verdict == "unsupported":
            if any(map(_PREDICTIONS.match, checked.headings)) or _STATES_A_RULE.search(finding.text):
                return []
            if _counts_something_else(checked):
                return []
            if (subject := checked.claim.bindings.get("condition")) and subject.source == "context":
                # A subject taken from an earlier sentence is a guess, so the reviewer's audit decides.
                return [finding.model_copy(update={"verdict": "unverifiable"})]
            fault = f"It says that {finding.claim}, but the results give {finding.measured}."
            self._reject(finding, fault, "Say what the results show, name the dataset and metric, or remove the claim.")
        return [finding]

    def _is_allowed(self, checked: Checked) -> bool:
        if checked.ruling.verdict == "supported":
            sources = [binding.source for role, binding in checked.claim.bindings.items() if role != "metric"]
            if "open" not in sources or (checked.ruling.reading and checked.ruling.reading.statistic == "setting"):
                return True
        if checked.ruling.verdict == "unsupported":
            condition = checked.claim.bindings.get("condition")
            return not (condition and condition.stated) and self._is_in_card(checked)
        return _is_known(checked, self.planned) or self._is_in_card(checked)

    def _is_in_card(self, checked: Checked) -> bool:
        origins = checked.passage.origins
        end = self.text.find("\n", origins[-1])
        cited = citations(self.text[origins[0] : end if end >= 0 else None].lstrip())
        return _is_known(checked, _numbers_in(card.model_dump_json() for card in self.cards if card.paper.key in cited))

    def _unmatched(self, checked: Checked, finding: Finding) -> tuple[str, str]:
        printed, reading = checked.claim.token.text, checked.ruling.reading
        if checked.claim.kind == "cited":
            return f"The notes on the cited paper do not hold the number {printed}.", "Remove the number."
        if finding.verdict != "unsupported" or reading is None:
            fault = f"The number {printed} is not tied to a measured result or a setting of the plan."
            return fault, "Replace it with a {{reference}}, or say it without a number."
        key = f"setting.{reading.setting}" if reading.setting else "reference"
        if reading.statistic in ("mean", "std", "median") and reading.dataset:
            key = self.registry.key(reading.condition, reading.dataset, reading.metric, reading.statistic)
        fault = f"It says that {finding.claim}, but the results give {finding.measured}. {finding.explanation}"
        return fault.strip(), f"Replace {printed} with {'a ' * (key == 'reference')}{{{{{key}}}}}, or remove the claim."

    def _with_placeholders(self, unmatched: list[Checked]) -> str:
        text = self.text
        spans = {
            (each.origin, each.passage.origins[each.claim.token.start + len(each.claim.token.text) - 1] + 1)
            for each in unmatched
        }
        for start, end in sorted(spans, reverse=True):
            end += text.count("{", start, end) - text.count("}", start, end)
            text = text[:start] + PLACEHOLDER + text[end:].removeprefix("%")
        return text


def _counts_something_else(checked: Checked) -> bool:
    """Prose counts many things in words, so one is a setting only where that setting's own noun follows it."""
    token, reading = checked.claim.token, checked.ruling.reading
    if not (token.quantity and reading and reading.setting):
        return False
    noun = re.search(r"\w{1,4}", checked.passage.text[token.start + len(token.text) :])
    return noun is None or noun[0].lower() not in reading.setting.lower().rpartition(".")[2]


def _is_strict(checked: Checked) -> bool:
    return checked.in_exhibit or any(map(_STRICT.search, checked.headings))


def _plan_texts(registry: Trials) -> Iterator[str]:
    """Where a plan states its settings and thresholds."""
    plan = registry.plan
    yield from (test.rule for test in plan.tests)
    yield from (
        f"{item.label} ; {item.description}"
        for items in (plan.conditions, plan.datasets, plan.metrics)
        for item in items
    )
    yield from map(str, [plan.summary, *plan.seeds, *registry.parameters().values()])


def _numbers_in(texts: Iterable[str]) -> set[float]:
    return {abs(token.quantity.value) for text in texts for token in tokenize(text) if token.quantity}


def _is_known(checked: Checked, known: set[float]) -> bool:
    token = checked.claim.token
    assert token.quantity is not None
    value, unit = abs(token.quantity.value), token.quantity.unit
    ends_scale = token.text in ("0", "1") and not unit and checked.ruling.verdict == "unverifiable"
    as_fraction = unit in ("%", "pp") and any(abs(100 * each - value) < 1e-9 for each in known)
    return value in known or as_fraction or ends_scale or token.spelled


def _is_printable(quantity: Quantity, registry: Trials) -> bool:
    size = Quantity(abs(quantity.value), quantity.step, bound=quantity.bound * (quantity.value == 0.001))
    return any(agrees(size, abs(value) * scale) for value in _statistics(registry) for scale in (1, 100))


def _statistics(registry: Trials) -> Iterator[float]:
    panels = list(product(registry.datasets, registry.metrics))
    for (dataset, metric), name in product(panels, registry.conditions):
        if summary := registry.summary(name, dataset, metric):
            yield from (value for field in _OWN_STATISTICS if (value := getattr(summary, field, None)) is not None)
    yield from range(max(len(registry.conditions), len(registry.datasets), registry.seed_count) + 1)
    for metric, name in product(registry.metrics, registry.conditions):
        with suppress(UnknownReference):
            yield float(registry.resolve(registry.key(name, "", metric, "mean_rank")).value)
    for panel, pair in product(panels, permutations(registry.conditions, 2)):
        if comparison := registry.compare(*pair, *panel):
            yield from (value for field in _PAIR_STATISTICS if (value := getattr(comparison, field)) is not None)


def _no_results() -> Trials:
    unnamed = {"name": "-", "label": "-"}
    plan = Sweep(
        conditions=[Condition.model_validate(unnamed)],
        datasets=[Dataset.model_validate(unnamed)],
        metrics=[Metric.model_validate({**unnamed, "direction": "none"})],
        primary_metric="-",
        seeds=[0],
    )
    return Trials(pd.DataFrame(columns=["condition", "dataset", "seed", "metric", "value"]), plan)
