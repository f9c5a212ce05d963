"""A run of the notebook as its author may see it, what keeps it from being finished, and what mended a failure."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from arc_jupyter.analysis.draft import CellResult, DraftCell
from arc_jupyter.analysis.results import BadResult, read_cell
from arc_jupyter.evidence.expectations import estimate_of
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.journal.files import digest
from arc_jupyter.journal.steps import Journal
from arc_jupyter.privacy.consent import DataConsent, data_consent, without_values
from arc_jupyter.schema.memory import MENDED_STEP, MendedCell
from arc_jupyter.schema.plan import PlannedAnalysis, planned_names
from arc_jupyter.schema.results import Origin, RegisteredResult
from arc_jupyter.settings import Settings
from arc_jupyter.skills.results_listing import describe, registered_results

NOTEBOOK = "analysis.ipynb"


@dataclass(frozen=True)
class Shown:
    notebook: str
    results: str
    pictures: dict[str, bytes]


@dataclass
class Inspection:
    cells: Sequence[DraftCell]
    runs: Mapping[str, CellResult]
    analyses: Sequence[PlannedAnalysis]
    consent: DataConsent
    taken: Mapping[str, str]
    """The places of the names that the user's own notebooks have registered."""

    def __post_init__(self) -> None:
        self._refused: dict[str, str] = {}
        results: list[RegisteredResult] = []
        places, planned = dict(self.taken), planned_names(self.analyses)
        for number, cell in enumerate(self.cells, 1):
            origin = Origin(author="model", notebook=NOTEBOOK, cell=number)
            outputs = self.runs[cell.id].outputs if cell.id in self.runs else []
            try:
                found = read_cell(outputs, origin, planned=planned, consent=self.consent, taken=places)
            except BadResult as error:
                self._refused[cell.id] = self.consent.safe_error(str(error), self._code)
            else:
                places |= {result.name: origin.place for result in found}
                results += found
        self.registry = Registry(results=results, analyses=self.analyses)

    @property
    def listing(self) -> str:
        return "\n\n".join(self._listed(number, cell) for number, cell in enumerate(self.cells, 1))

    @property
    def pictures(self) -> dict[str, bytes]:
        figures = self.registry.for_models().figures
        return {name: result.drawing.png for name, result in figures.items() if result.drawing}

    def shown(self) -> Shown:
        return Shown(self.listing, registered_results(self.registry) if self.registry.results else "", self.pictures)

    def shown_since(self, earlier: "Inspection") -> Shown:
        """The cells and results that differ from the earlier run's. The others are only named."""
        new = self._new_results(earlier)
        behind = {result.origin.cell for result in new.values()}
        cells = (
            self._listed(number, cell) if number in behind or cell not in earlier.cells else _heading(number, cell)
            for number, cell in enumerate(self.cells, 1)
        )
        same = ", ".join(name for name in self.registry.results if name not in new)
        results = [*map(describe, new.values()), f"Unchanged: {same}" if same else ""]
        pictures = {name: png for name, png in self.pictures.items() if name in new}
        return Shown("\n\n".join(cells), "\n\n".join(filter(None, results)), pictures)

    @property
    def fingerprint(self) -> str:
        """What a reply to this run rests on."""
        return digest(self.registry.fingerprint(), self.failed)

    def shows_no_more_than(self, earlier: "Inspection") -> bool:
        """Whether the author, who has seen the earlier run, has seen every result and figure of this one."""
        return not self._new_results(earlier)

    def _new_results(self, earlier: "Inspection") -> dict[str, RegisteredResult]:
        seen = {_content(result) for result in earlier.registry.results.values()}
        return {name: result for name, result in self.registry.results.items() if _content(result) not in seen}

    def problems(self, given_up: Collection[str]) -> list[str]:
        if self.failed or self._refused:
            return [*(f"The cell {name} failed." for name in self.failed), *self._refused.values()]
        missing = [problem for item in self.analyses if item.name not in given_up for problem in self._missing(item)]
        return missing or ([] if self.registry.for_models().results else ["The notebook registers no usable result."])

    def _missing(self, analysis: PlannedAnalysis) -> Iterator[str]:
        for name in dict.fromkeys(filter(None, [analysis.name, analysis.key])):
            if name not in self.registry.results:
                yield f"The planned result {name} is not registered."
            elif name in self.registry.held_back:
                yield f"The planned result {name} is held back."
            elif name == analysis.key and estimate_of(self.registry, name) is None:
                yield f"{name} must be one computed estimate: a dict with estimate, low and high, or a number."

    @cached_property
    def failed(self) -> list[str]:
        return [name for name, run in self.runs.items() if run.failed]

    @cached_property
    def _code(self) -> str:
        return "\n".join(cell.source for cell in self.cells if cell.kind == "code")

    def _listed(self, number: int, cell: DraftCell) -> str:
        text = f"{_heading(number, cell)}\n{cell.source}"
        if cell.kind != "code":
            return text
        if cell.id not in self.runs:
            return f"{text}\n# --> not reached"
        shown = self.consent.shown(self.runs[cell.id].outputs, self._code)
        return f"{text}\n# --> output\n{shown}" if shown else text


def _heading(number: int, cell: DraftCell) -> str:
    return f"# %% cell {number}, id {cell.id}, {cell.kind}"


def _content(result: RegisteredResult) -> str:
    return digest(result.model_dump_json(exclude={"origin": True, "caption": True, "drawing": {"pdf_base64"}}))


class MendLog:
    """Cells that failed and the changes that mended them, with the data taken out, for later studies to learn from.

    It follows the first cell that fails, since later failures mostly come of it.
    """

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
