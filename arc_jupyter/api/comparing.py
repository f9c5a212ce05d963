"""Studies side by side, such as two branches."""

from pathlib import Path

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.history import History
from arc_jupyter.paper.markup import fill
from arc_jupyter.schema.analysis import Analysis
from arc_jupyter.schema.discovery import HypothesisDebate
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.study import Study


def compare_studies(*directories: str | Path) -> pd.DataFrame:
    """A column for each study: how far it is the same as the first, its hypotheses, verdicts and headline results."""
    if len(directories) < 2:
        raise BadInput("A comparison needs two studies or more.", "Name their folders.")
    studies = [Study(directory) for directory in directories]
    first = History(studies[0].directory)
    columns = {str(name): _column(study, first) for name, study in zip(directories, studies, strict=True)}
    return pd.DataFrame(columns).fillna("")


def _column(study: Study, first: History) -> dict[str, str]:
    history, status = History(study.directory), study.status()
    pairs = zip(history.stages, first.stages, strict=False)
    same = [own for own, other in pairs if own.mark and (own.mark, own.upstream) == (other.mark, other.upstream)]
    done = sum(stage.mark is not None for stage in history.stages)
    column = {
        "state": f"{status.state}, {done} of {len(history.stages)} stages",
        "as the first up to": same[-1].name if same else "",
        "usage": status.usage.summary,
    }
    debate, analysis = study.latest(HypothesisDebate), study.latest(Analysis)
    registry = study.registry if study.latest(Evidence) else None
    verdicts = {verdict.hypothesis: verdict for verdict in analysis.findings.verdicts} if analysis else {}
    for hypothesis in debate.hypotheses if debate else ():
        column[hypothesis.id] = hypothesis.statement
        if registry and (verdict := verdicts.get(hypothesis.id)):
            column[f"{hypothesis.id} verdict"] = f"{verdict.verdict}: {fill(verdict.reasoning, registry)}"
    if trials := registry.trials if registry else None:
        metric = trials.plan.primary_metric
        for dataset in trials.datasets:
            for condition, mean in trials.means(dataset, metric).items():
                column[f"{metric} of {condition} on {dataset}"] = trials.style(dataset, metric).plain(mean)
    return column
