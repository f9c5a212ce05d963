"""Cells that failed and the changes that mended them, with the data taken out, for later studies to learn from."""

from collections.abc import Sequence

from arc_jupyter.analysis.editing import DraftCell
from arc_jupyter.analysis.inspecting import Inspection
from arc_jupyter.journal.steps import Journal
from arc_jupyter.privacy.consent import data_consent, without_values
from arc_jupyter.schema.memory import MENDED_STEP, MendedCell
from arc_jupyter.settings import Settings


class MendLog:
    """Follows the first cell that fails, since later failures mostly come of it."""

    def __init__(self, journal: Journal, settings: Settings) -> None:
        self._journal = journal
        # A lesson goes to other studies, and `share_data` holds for this one alone.
        self._consent = data_consent(settings.model_copy(update={"share_data": False}))
        self._broken: Inspection | None = None

    async def follow(self, turn: int, seen: Inspection) -> None:
        if broken := self._broken:
            name = broken.failed[0]
            if seen.failed and (name in seen.failed or name not in seen.runs):
                return

            async def mended() -> MendedCell:
                return self._mend(name, broken, seen)

            await self._journal.step(f"{MENDED_STEP}/{turn}", "local", mended, MendedCell)
        self._broken = seen if seen.failed else None

    def _mend(self, name: str, broken: Inspection, mended: Inspection) -> MendedCell:
        old, new = _lines_up_to(name, broken.cells), _lines_up_to(name, mended.cells)
        errors = [output for output in broken.runs[name].outputs if output["output_type"] == "error"]
        return MendedCell(
            error=errors[-1]["ename"] + ": " + self._message(errors[-1]["evalue"]),
            removed=[without_values(line, self._consent) for line in old if line not in new],
            added=[without_values(line, self._consent) for line in new if line not in old],
        )

    def _message(self, text: str) -> str:
        return self._consent.safe_error(text).strip().partition("\n")[0]


def _lines_up_to(name: str, cells: Sequence[DraftCell]) -> list[str]:
    """Those of the named cell, then those of the cells above it, where the cause may lie."""
    names = [cell.id for cell in cells]
    above = cells[: names.index(name) + 1] if name in names else cells
    lines = (line.strip() for cell in reversed(above) if cell.kind == "code" for line in cell.source.splitlines())
    return [line for line in lines if line and not line.startswith("#")]
