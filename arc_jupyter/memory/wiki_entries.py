"""Writing a study's outputs into the wiki. Every method may be called again without effect."""

from collections.abc import Callable, Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass

from arc_jupyter.journal.files import DamagedFile
from arc_jupyter.memory.store import shortened
from arc_jupyter.memory.wiki import Wiki
from arc_jupyter.privacy.memory import MemoryFilter
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.discovery import Hypothesis, HypothesisDebate, Synthesis
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Card, Cards
from arc_jupyter.schema.memory import IdeaNote, PageKind, Relation, Status

_STATUS: dict[str, Status] = {"supported": "positive", "refuted": "negative", "inconclusive": "inconclusive"}
_EDGE: dict[Status, Relation] = {"positive": "supports", "negative": "invalidates"}


@dataclass(frozen=True)
class Recorder:
    wiki: Wiki
    study: str
    private: MemoryFilter

    def cards(self, cards: Cards) -> dict[str, str]:
        """Returns page ids by citation key."""
        return {card.paper.key: self._paper(card) for card in cards.cards}

    def synthesis(self, synthesis: Synthesis, cards: Cards) -> None:
        papers = self.cards(cards)
        for card in cards.cards:
            if themes := [theme.name for theme in synthesis.themes if card.paper.key in theme.papers]:
                self.wiki.write("paper", _paper_title(card), study=self.study, themes=themes)
        for gap in synthesis.gaps:
            page = self.wiki.write("gap", gap.gap, gap.why_it_matters, study=self.study)
            for key in filter(papers.__contains__, gap.papers):
                self._link(papers[key], "addresses_gap", page)

    def hypotheses(self, debate: HypothesisDebate) -> None:
        for hypothesis in debate.hypotheses:
            self._hypothesis(hypothesis)

    def ideas(self, ideas: Iterable[IdeaNote], cards: Cards | None = None) -> list[str]:
        """Ranked, rejected or piloted ideas. Returns their page ids."""
        papers, pages = self.cards(cards) if cards else {}, []
        for idea in ideas:
            page = self._write("idea", idea.statement, idea.detail, status=idea.status, reason=idea.reason)
            for key in filter(papers.__contains__, idea.papers):
                self._link(page, "inspired_by", papers[key])
            for gap in idea.gaps:
                self._link(page, "addresses_gap", self.wiki.write("gap", gap, study=self.study))
            pages.append(page)
        return pages

    def experiment(self, evidence: Evidence) -> str:
        """Returns the page's id. Each plan of a study has its own page."""
        plan, prose = evidence.plan, self.private.prose
        changes = " ".join(map(self.private.message, evidence.history))
        if plan is None:
            names = ", ".join(name for notebook in evidence.notebooks for name in notebook.names)
            text = _facts(Plan=prose(evidence.summary), Results=prose(names), Changes=changes)
            title = shortened(prose(evidence.summary or f"Analysis of {names or 'the data'}"), 160)
            return self.wiki.write("experiment", title, text, study=self.study, scope=self.study + names)
        conditions = ", ".join(prose(condition.label) for condition in plan.conditions)
        text = _facts(
            Plan=prose(plan.summary),
            Conditions=conditions,
            Data=", ".join(prose(dataset.label) for dataset in plan.datasets),
            Metrics=", ".join(prose(metric.label) for metric in plan.metrics),
            Seeds=str(len(plan.seeds)),
            Changes=changes,
            Flags=" ".join(prose(flag.message) for flag in evidence.flags),
        )
        title = shortened(prose(plan.summary) or conditions, 160)
        return self.wiki.write("experiment", title, text, study=self.study, scope=self.study + plan.model_dump_json())

    def analysis(
        self,
        analysis: Analysis,
        evidence: Evidence,
        debate: HypothesisDebate | None,
        fill: Callable[[str], str],
        mixed: Collection[str] = (),
    ) -> None:
        """Ban refuted hypotheses, and those in `mixed`: ids whose tests were met here and contradicted there."""
        experiment = self.experiment(evidence)
        hypotheses = {hypothesis.id: hypothesis for hypothesis in debate.hypotheses} if debate else {}
        for verdict in analysis.findings.verdicts:
            if verdict.hypothesis not in hypotheses:
                continue
            status: Status = "mixed" if verdict.hypothesis in mixed else _STATUS[verdict.verdict]
            reason = fill(verdict.reasoning)
            if status in ("negative", "mixed") and _badly_measured(verdict.hypothesis, evidence):
                status, reason = "inconclusive", f"Trials failed or collapsed, so this is no refutation. {reason}"
            page = self._hypothesis(hypotheses[verdict.hypothesis])
            statement = self.private.prose(hypotheses[verdict.hypothesis].statement)
            reason = self.private.prose(reason)
            outcome = _facts(**{f"Outcome ({status})": reason})
            self.wiki.write("idea", statement, outcome, study=self.study, status=status, reason=reason)
            self._tested(page, experiment, status)
        for claim in analysis.findings.supported_claims:
            page = self._write("claim", fill(claim), status="positive")
            self._tested(page, experiment, "positive")
        for claim in analysis.findings.unsupported_claims:
            page = self._write("claim", fill(claim), status="inconclusive")
            self._tested(page, experiment, "inconclusive")

    def _write(self, kind: PageKind, title: str, text: str = "", *, status: Status, reason: str = "") -> str:
        title, text, reason = map(self.private.prose, (title, text, reason))
        return self.wiki.write(kind, title, text, study=self.study, status=status, reason=reason)

    def _link(self, source: str, relation: Relation, target: str) -> None:
        with suppress(DamagedFile):  # `Wiki.problems` reports it, and the other pages must still be written
            self.wiki.link(source, relation, target)

    def _tested(self, page: str, experiment: str, status: Status) -> None:
        self._link(page, "tested_by", experiment)
        if status in _EDGE:
            self._link(experiment, _EDGE[status], page)

    def _hypothesis(self, hypothesis: Hypothesis) -> str:
        prose = self.private.prose
        text = _facts(
            Rationale=prose(hypothesis.rationale),
            Prediction=prose(hypothesis.prediction),
            Refutation=prose(hypothesis.refutation),
        )
        return self.wiki.write("idea", prose(hypothesis.statement), text, study=self.study)

    def _paper(self, card: Card) -> str:
        paper = card.paper
        text = _facts(
            Authors="; ".join(paper.authors),
            Source=" ".join(filter(None, [paper.venue, paper.doi or paper.arxiv_id or paper.url])),
            Problem=card.problem,
            Method=card.method,
            Data=card.data,
            Findings=" ".join(card.findings),
            Limits=card.limits,
            Basis=card.basis + (" (retracted)" if paper.retracted else ""),
        )
        return self.wiki.write("paper", _paper_title(card), text, study=self.study)


def _paper_title(card: Card) -> str:
    """Citation keys differ between libraries, so a paper is known by its title and year."""
    title = card.paper.title.rstrip(". ") or card.paper.key
    return f"{title} ({card.paper.year})" if card.paper.year else title


def _facts(**facts: str) -> str:
    return "\n".join(f"- **{name}:** {' '.join(text.split())}" for name, text in facts.items() if text.strip())


def _badly_measured(hypothesis: str, evidence: Evidence) -> bool:
    """True if a failed trial or a collapse touches the conditions that decide the hypothesis."""
    if evidence.plan is None:
        return any(flag.effect != "warn" for flag in evidence.flags)
    tests = [test for test in evidence.plan.tests if test.hypothesis == hypothesis]
    conditions = {name for test in tests for name in (test.condition, test.against)}
    conditions = conditions or {condition.name for condition in evidence.plan.conditions}
    return any(trial.condition in conditions for trial in evidence.failures) or any(
        flag.effect != "warn" and (not flag.conditions or not conditions.isdisjoint(flag.conditions))
        for flag in evidence.flags
    )
