"""Earlier outputs, cut down to what a prompt needs."""

from collections.abc import Sequence
from pathlib import Path

from arc_jupyter.evidence.readers.results.importing import results_of
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.experiment.user_code import describe_code
from arc_jupyter.experiment.user_data import describe_data
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.markup import printed_values
from arc_jupyter.privacy.code import shown_code, shown_text
from arc_jupyter.privacy.consent import data_consent, shown_artifact
from arc_jupyter.schema.analysis import Findings
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.figures import FigureSpec, TableSpec
from arc_jupyter.schema.literature import Cards
from arc_jupyter.settings import Settings

_LONGEST_CODE = 24_000
_READABLE = (".csv", ".tsv", ".txt", ".md", ".json")
_MOST_ARTIFACTS = 6


def card_notes(cards: Cards | None, *, brief: bool = False) -> list[dict[str, object]]:
    """`brief` keeps only what is needed to cite a paper for its findings."""
    fields = {"findings"} if brief else {"problem", "method", "data", "findings", "limits", "basis"}
    return [
        {"key": card.paper.key, "title": card.paper.title, "year": card.paper.year, **card.model_dump(include=fields)}
        for card in (cards.cards if cards else [])
    ]


def hypothesis_notes(debate: HypothesisDebate | None) -> list[dict[str, object]]:
    fields = {"id", "statement", "prediction", "refutation"}
    return [hypothesis.model_dump(include=fields) for hypothesis in (debate.hypotheses if debate else [])]


def exhibit_notes(exhibits: Sequence[TableSpec | FigureSpec]) -> dict[str, object]:
    return {
        exhibit_name(exhibit): exhibit.model_dump(exclude_defaults=True, exclude={"id", "file"}) for exhibit in exhibits
    }


def values_in(findings: Findings, registry: Registry) -> dict[str, str]:
    """The results that the findings rest on, for a prompt that needs no others."""
    texts = [*(verdict.reasoning for verdict in findings.verdicts), *findings.supported_claims, *findings.disputed]
    return printed_values(texts, registry)


def run_notes(evidence: Evidence) -> dict[str, object]:
    """How the experiments went."""
    failed = [f"{trial.condition}/{trial.dataset}/seed {trial.seed}: {trial.status}" for trial in evidence.failures]
    return {"changes": evidence.history, "failed_trials": len(failed) or None, "first_failures": failed[:10]}


def artifact_notes(root: Path, evidence: Evidence, settings: Settings) -> dict[str, str]:
    """The start of the last table or text of each name that the trials returned."""
    paths = {
        path.name: path for name in evidence.artifacts if (path := root / name).suffix in _READABLE and path.is_file()
    }
    consent = data_consent(settings, evidence.project.files if evidence.project else [])
    names = consent.showable_levels(paths)[:_MOST_ARTIFACTS]
    return {name: shown_artifact(paths[name], consent) for name in names}


def design_notes(evidence: Evidence) -> dict[str, object]:
    sweep = evidence.plan
    return {
        "summary": evidence.summary or (sweep.summary if sweep else ""),
        "decision_rules": {test.hypothesis: test.rule for test in (sweep.tests if sweep else []) if test.rule},
        "planned_analyses": evidence.analyses,
    }


def code_listing(evidence: Evidence) -> str:
    """The sweep's files, and the cells of the evidence's notebooks, which may be the user's."""
    files = evidence.project.files if evidence.project else []
    listing = "\n\n".join(f"# file: {file.path}\n{shown_text(file)}" for file in files)
    if len(listing) > _LONGEST_CODE:
        listing = f"{listing[:_LONGEST_CODE]}\n# (the rest is not shown)"
    cells = (
        f"# cell {number} of {notebook.name}\n{shown_code(cell.source)}"
        for notebook in evidence.notebooks
        for number, cell in enumerate(notebook.cells, 1)
        if cell.kind == "code"
    )
    return "\n\n".join(filter(None, [listing, *cells]))


def own_work(settings: Settings) -> dict[str, object]:
    """What the user brought. Of finished results only the names, so that hypotheses are not fitted to values."""
    work: dict[str, object] = {
        "user_data": describe_data(settings.data, settings.share_data),
        "user_code": describe_code(settings) if settings.code else "",
    }
    if settings.results:
        registry = results_of(settings)
        names = {"conditions": registry.conditions, "datasets": registry.datasets, "metrics": registry.metrics}
        work["finished_results"] = names
    return work
