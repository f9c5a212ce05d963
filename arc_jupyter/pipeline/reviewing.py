"""What the three review stages read from a study."""

from dataclasses import dataclass
from functools import cached_property

from arc_jupyter.assurance.cascade import run_cascade
from arc_jupyter.assurance.ledger import claims_of_analysis
from arc_jupyter.assurance.reviewer import executors_of
from arc_jupyter.assurance.work import Code, Work
from arc_jupyter.journal.history import History
from arc_jupyter.pipeline.claims import code_of
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.pipeline.dossier import Dossier
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.literature import Cards
from arc_jupyter.schema.manuscript import Manuscript
from arc_jupyter.schema.review import Audits, LedgerEntry


@dataclass
class Desk(Dossier):
    @classmethod
    def of(
        cls,
        ctx: StageContext,
        cards: Cards | None,
        debate: HypothesisDebate | None,
        evidence: Evidence | None,
        analysis: Analysis | None,
    ) -> "Desk":
        return cls(ctx, cards, None, debate, evidence, analysis, None)

    @cached_property
    def executors(self) -> set[str]:
        return executors_of(History(self.ctx.root))

    @cached_property
    def claims(self) -> list[LedgerEntry]:
        if not (self.analysis and self.registry):
            return []
        statements = {item.id: item.statement for item in self.debate.hypotheses} if self.debate else {}
        return claims_of_analysis(self.analysis.findings, statements, self.registry)

    @cached_property
    def _code(self) -> Code:
        return code_of(self)

    def work(self, manuscript: Manuscript) -> Work:
        return Work.of_manuscript(manuscript, self.registry, self.ctx.root, self._code)

    async def cascade(self, work: Work, earlier: Audits | None = None) -> Audits:
        failures = self.evidence.failures if self.evidence else []
        unfinished = [f"{trial.condition} on {trial.dataset}, seed {trial.seed}" for trial in failures]
        return await run_cascade(self.asker, self.ctx.settings, work, self.claims, unfinished, earlier)
