"""A model reads the numbers that the grammar could not attribute. It never sees a result; code still judges."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from arc_jupyter.assurance.checker import Checked, Checker
from arc_jupyter.assurance.claims.claim import Reading
from arc_jupyter.assurance.claims.judge import judge
from arc_jupyter.assurance.claims.lexicon import Sense
from arc_jupyter.assurance.claims.measurements import TESTS
from arc_jupyter.assurance.documents.blocks import plain
from arc_jupyter.errors import Unacceptable
from arc_jupyter.evidence.trials.measured import Trials
from arc_jupyter.journal.steps import together
from arc_jupyter.models.asker import Asker
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.writing import Finding

_AT_ONCE = 30
_LEAD_IN = 400
_Paired = Literal["difference", "relative", "ratio", "p"]


class Extracted(Record):
    id: int
    statistic: (
        Literal["mean", "median", "std", "sem", "best seed", "worst seed", "ci low", "ci high", "setting"]
        | Literal["seeds won", "datasets won"]
        | _Paired
    )
    condition: str = ""
    against: str = ""
    dataset: str = ""
    metric: str = ""
    sense: Sense | None = None
    setting: str = ""


class Extraction(Record):
    claims: list[Extracted]


async def findings_with_leftovers(checker: Checker, asker: Asker) -> list[Finding]:
    checked = list(checker.check())
    left = [index for index, each in enumerate(checked) if _is_leftover(each)]
    batches = [left[start : start + _AT_ONCE] for start in range(0, len(left), _AT_ONCE)]
    replies = await together(_extract(asker, checker.registry, checked, batch) for batch in batches)
    findings = [checker.finding(each) for each in checked]
    for extracted in (claim for reply in replies for claim in reply.claims):
        fields = extracted.model_dump(exclude={"id"})
        readings = [Reading(**fields, test=test) for test in (TESTS if extracted.statistic == "p" else [""])]
        claim = replace(checked[extracted.id].claim, readings=readings, doubts=[], certain=True)
        finding = checker.finding(
            replace(checked[extracted.id], claim=claim, ruling=judge(claim, checker.measurements))
        )
        finding.explanation = f"{finding.explanation} A model read this claim; code judged it.".strip()
        findings[extracted.id] = finding
    return findings


def _is_leftover(checked: Checked) -> bool:
    claim = checked.claim
    return checked.ruling.verdict == "unverifiable" and claim.token.quantity is not None and claim.kind != "cited"


async def _extract(asker: Asker, registry: Trials, checked: Sequence[Checked], batch: list[int]) -> Extraction:
    names = {
        "condition": registry.conditions,
        "dataset": registry.datasets,
        "metric": registry.metrics,
        "setting": list(registry.parameters()),
    }

    def check(reply: Extraction) -> None:
        for claim in reply.claims:
            if claim.id not in batch:
                raise Unacceptable(f"There is no number with the id {claim.id}.")
            needed = ["setting"] if claim.statistic == "setting" else ["condition", "metric"]
            needed += ["against"] * (claim.statistic in ("difference", "relative", "ratio", "p"))
            for field in ("condition", "against", "dataset", "metric", "setting"):
                given, allowed = getattr(claim, field), names.get(field, registry.conditions)
                if (given or field in needed) and given not in allowed:
                    raise Unacceptable(f"The {field} of number {claim.id} must be one of the given names.")

    material = {"names": names, "numbers": [_shown(index, checked[index]) for index in batch]}
    return await asker.ask(f"from-{batch[0]}", "extract-claims", material, returns=Extraction, check=check)


def _shown(index: int, checked: Checked) -> dict[str, object]:
    token, text = checked.claim.token, checked.passage.text
    return {
        "id": index,
        "number": plain(text[token.start : token.end]),
        "sentence": checked.quote,
        "text_before": plain(text[max(0, token.start - _LEAD_IN) : token.start]),
        "headings": checked.headings,
    }
