"""The tokens that a model may spend on one reply, its thinking included."""

from pathlib import Path

from arc_jupyter.journal.files import read_if_present, write_whole
from arc_jupyter.models.provider import FIRST_OUTPUT_LIMIT
from arc_jupyter.schema.base import Record

HIGHEST_OUTPUT_LIMIT = 128_000


class _Raised(Record):
    by_model: dict[str, int] = {}


class OutputLimits:
    """A limit that cut a reply off is doubled, and the study at `root` remembers that. A `fixed` one never changes."""

    def __init__(self, fixed: int | None, root: Path | None) -> None:
        self._fixed = fixed
        self._file = root / ".output-limits.json" if root else None
        self._raised = (read_if_present(self._file, _Raised) if self._file else None) or _Raised()

    def of(self, model: str) -> int:
        return self._fixed or self._raised.by_model.get(model, FIRST_OUTPUT_LIMIT)

    def raise_above(self, model: str, reached: int) -> None:
        if self._fixed or reached < self.of(model):  # the cap set that limit, or another call has raised it since
            return
        self._raised.by_model[model] = min(2 * reached, HIGHEST_OUTPUT_LIMIT)
        if self._file:
            write_whole(self._file, self._raised)
