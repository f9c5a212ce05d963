"""What a model may read of a trial's log, error, units and artifacts."""

from functools import cache
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.data_files import read_table
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.schema.trials import TrialResult

_ARTIFACT_START = 2000
_SANDBOX = Path(__file__).parents[1] / "sandbox"


@cache
def _harness_text() -> str:
    """The harness words its refusals itself, so its source holds all that they say apart from values."""
    return "\n".join(path.read_text(encoding="utf-8") for path in sorted(_SANDBOX.rglob("*.py")))


def safe_result(result: TrialResult, consent: DataConsent, code: str) -> TrialResult:
    if not consent.restricted:
        return result
    units = {unit: consent.pseudonym(unit) for unit in {row.unit for row in result.rows} if unit}
    if any(unit != shown for unit, shown in units.items()):
        rows = [row.model_copy(update={"unit": units.get(row.unit, "")}) for row in result.rows]
        result = result.model_copy(update={"rows": rows})
    if not (result.log or result.error):
        return result
    if 'File "' in result.error:
        error = consent.safe_log(result.error, code)
    else:
        error = consent.safe_error(result.error, f"{code}\n{_harness_text()}")
    return result.model_copy(update={"error": error, "log": consent.safe_log(result.log, code)})


def shown_artifact(path: Path, consent: DataConsent) -> str:
    """Its start. Where the data is private, only a table of aggregates can be told to be safe."""
    if not consent.restricted:
        return path.read_bytes()[:_ARTIFACT_START].decode(errors="replace")
    if path.suffix in (".csv", ".tsv"):
        try:
            table = read_table(path).frame
        except BadInput:
            pass
        else:
            if not consent.held_back(table):
                return table.to_csv(index=False)[:_ARTIFACT_START]
    return "(Not shown, since it may hold the researcher's data.)"
