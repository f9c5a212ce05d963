"""The analyst: ask for cells, run them, show what came back, and finish with a clean run that gives the same."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import aclosing
from dataclasses import dataclass, replace
from functools import partial
from itertools import count

from arc_jupyter.analysis.debate import ResultsDebate
from arc_jupyter.analysis.draft import (
    CellResult,
    DraftCell,
    NotebookRunner,
    Turn,
    as_notebook,
    cells_of,
    edited,
    tried_notebook,
)
from arc_jupyter.analysis.execution import CellFailed, NotebookJob, NotebookRun, run_notebook, store_run
from arc_jupyter.analysis.inspection import NOTEBOOK, Inspection, MendLog
from arc_jupyter.errors import StageFailed, Unacceptable
from arc_jupyter.evidence.expectations import collapsed_estimates
from arc_jupyter.evidence.notebooks import differences
from arc_jupyter.experiment.context import ExperimentContext
from arc_jupyter.journal.files import write_whole
from arc_jupyter.journal.progress import Event
from arc_jupyter.paper.figures import for_viewing
from arc_jupyter.privacy.consent import data_consent
from arc_jupyter.schema.discovery import Voice
from arc_jupyter.schema.evidence import CollapseFlag
from arc_jupyter.schema.plan import PlannedAnalysis
from arc_jupyter.schema.results import ExecutedNotebook, RegisteredResult

TRIED = "tried.ipynb"
_MOST_PICTURES = 12
TURNS_AFTER_DEBATE = 3
_OUT_OF_TURNS = "out_of_turns"
_LAST_LOOK = (
    "You called the notebook finished, so you see only the cells, results and figures that your last edits changed. "
    "Check them, mend what is wrong, and set `done`. To see everything again, send nothing and leave `done` false."
)


@dataclass(frozen=True)
class FinishedNotebook:
    notebook: ExecutedNotebook
    flags: list[CollapseFlag]
    debate: list[Voice]


@dataclass(frozen=True)
class Continuation:
    """The terms for a notebook that a paper already rests on."""

    standing: Sequence[RegisteredResult]
    turns: int
    new_rows: bool = False
    """True if the sweep has grown, so that only the names of the standing results must last."""

    def breaches(self, results: Mapping[str, RegisteredResult]) -> Iterator[str]:
        """A figure may be drawn anew."""
        for old in self.standing:
            if old.name not in results:
                yield f"The paper rests on {old.name}, so it must stay registered."
            elif not (self.new_rows or old.drawing) and any(differences(old, results[old.name])):
                yield f"The paper rests on {old.name}, so it may not change. Register another version under a new name."


class Analyst:
    def __init__(
        self,
        context: ExperimentContext,
        job: NotebookJob,
        analyses: Sequence[PlannedAnalysis],
        brief: Mapping[str, object],
        continuation: Continuation | None = None,
        convene: Callable[[Inspection], Awaitable[ResultsDebate]] | None = None,
    ) -> None:
        """`job` has all but the cells. `brief` opens every prompt. `convene` is called on the first sound run."""
        self._context = context
        self._job = job
        self._analyses = analyses
        self._brief = brief
        self._continuation = continuation
        self._convene = convene
        self._debate: ResultsDebate | None = None
        self._consent = data_consent(context.settings)
        self._seconds = context.settings.time_budget
        self._tried: dict[str, tuple[DraftCell, CellResult]] = {}
        self._given_up: dict[str, str] = {}
        opening = partial(context.sandbox.open_kernel, job.files, job.requirements)
        self._runner = NotebookRunner(context.asker.journal, opening, self._seconds)

    async def work(self, earlier: ExecutedNotebook | None = None) -> FinishedNotebook:
        """Write the notebook, or continue an earlier one."""
        last_turn, mends = self._last_turn(), MendLog(self._context.asker.journal, self._context.settings)
        async with aclosing(self._runner):
            seen = await self._run(cells_of(self._context.root / earlier.file.path) if earlier else [])
            inherited = set(self._tried)
            problems = self._problems(seen) if earlier else []
            if problems and self._continuation and not self._continuation.new_rows:
                raise StageFailed(f"{NOTEBOOK} no longer gives its results on these data. {problems[0]}")
            signed: Inspection | None = None
            for number in count(1):
                turn = await self._ask(number, last_turn - number, seen, problems, signed)
                before, seen = seen, await self._run(edited(seen.cells, turn))
                await mends.follow(number, seen)
                problems = self._problems(seen)
                signed = before if turn.done else None
                if self._convene and not (problems or self._debate):
                    self._debate, signed = await self._convene(seen), None
                    if self._open_checks(seen):
                        last_turn = max(last_turn, number + TURNS_AFTER_DEBATE)
                is_signed = turn.done and seen.shows_no_more_than(before) and not self._open_checks(seen)
                if not problems and (number >= last_turn or is_signed):
                    await self._runner.aclose()
                    job = replace(self._job, notebook=as_notebook(seen.cells))
                    run, problems = await self._run_again(job, seen)
                    if run:
                        job.cells_tried += len(self._tried.keys() - inherited)
                        return self._finish(job, run, seen)
                if number >= last_turn:
                    raise self._out_of_turns(number, problems)
        raise AssertionError("unreachable")

    def _problems(self, seen: Inspection) -> list[str]:
        problems = seen.problems(self._given_up)
        return problems or (list(self._continuation.breaches(seen.registry.results)) if self._continuation else [])

    def _open_checks(self, seen: Inspection) -> list[str]:
        return list(self._debate.open_checks(seen.registry.results, self._given_up)) if self._debate else []

    async def _ask(
        self, number: int, turns_left: int, seen: Inspection, problems: Sequence[str], signed: Inspection | None
    ) -> Turn:
        """`signed` is the run that the analyst had seen when it called its edits the last."""
        problems = [*problems, *self._open_checks(seen)]
        since = None if problems else signed
        shown = seen.shown_since(since) if since else seen.shown()
        pictures = dict(list(shown.pictures.items())[-_MOST_PICTURES:])
        material = {
            **self._brief,
            "what_you_see": self._consent.instructions,
            "debate": self._debate.requests if self._debate else None,
            "last_look": _LAST_LOOK if since else None,
            "notebook": shown.notebook,
            "results": shown.results,
            "pictures": list(pictures),
            "problems": [*problems, *(flag.message for flag in collapsed_estimates(seen.registry))],
            "limits": {
                "seconds": self._seconds,
                "seconds_of_the_last_run": round(sum(run.seconds for run in seen.runs.values())),
                "turns_after_this_one": max(turns_left, 0),
            },
        }

        def check(turn: Turn) -> None:
            edited(seen.cells, turn)
            if not (since or turn.cells or turn.remove or turn.cannot_do or turn.done):
                raise Unacceptable("The reply changes nothing.", "Send cells, or set `done`.")
            checks = [item for voice in (self._debate.voices if self._debate else []) for item in voice.checks]
            known = {item.name for item in self._analyses} | {item.name for item in checks}
            if unknown := {item.name for item in turn.cannot_do} - known:
                raise Unacceptable(f"The plan has no analysis named {', '.join(sorted(unknown))}.")

        asker, images = self._context.asker.seeing(seen.fingerprint), list(map(for_viewing, pictures.values()))
        turn = await asker.ask(
            f"turn/{number}", "analysis-notebook", material, returns=Turn, check=check, images=images
        )
        self._given_up |= {item.name: item.reason for item in turn.cannot_do}
        return turn

    async def _run(self, cells: Sequence[DraftCell]) -> Inspection:
        def keep(cell: DraftCell, result: CellResult) -> None:
            self._tried[cell.source] = (cell, result)
            event = Event("cell", step=cell.id, text=cell.source, failed=result.failed, pictures=result.pictures)
            self._context.asker.journal.emit(event)

        return Inspection(cells, await self._runner.run(cells, keep), self._analyses, self._consent, self._job.taken)

    async def _run_again(self, job: NotebookJob, seen: Inspection) -> tuple[NotebookRun | None, list[str]]:
        """The run that counts, or why there is none."""
        try:
            run = await run_notebook(self._context.sandbox, job, self._consent, self._seconds)
        except CellFailed as error:
            return None, [f"In a second run, cell {error.cell} failed: {self._consent.shown(error.outputs)}"]
        first, second = seen.registry.results, {result.name: result for result in run.results}
        changed = first.keys() ^ second.keys()
        changed |= {name for name in first.keys() & second.keys() if any(differences(first[name], second[name]))}
        if changed:
            return None, [f"A second run gave other values for {', '.join(sorted(changed))}. Seed what is random."]
        return run, []

    def _finish(self, job: NotebookJob, run: NotebookRun, seen: Inspection) -> FinishedNotebook:
        kept = {cell.source for cell in seen.cells}
        if dropped := [pair for source, pair in self._tried.items() if source not in kept]:
            write_whole(self._context.folder / TRIED, tried_notebook(dropped))
        flags = list(collapsed_estimates(seen.registry))
        for analysis in self._analyses:
            if {analysis.name, analysis.key or analysis.name} - seen.registry.results.keys():
                message = f"The planned analysis {analysis.name} was not carried out: {self._given_up[analysis.name]}"
                flags.append(CollapseFlag(check="not_carried_out", effect="warn", message=message))
        debate = self._debate.record(seen.registry, self._given_up) if self._debate else []
        return FinishedNotebook(store_run(job, run, self._context.root, self._context.folder), flags, debate)

    def _last_turn(self) -> int:
        """A resume after the turns ran out gets as many again. A study can do without a continuation."""
        if self._continuation:
            return self._continuation.turns
        spent = [int(path.name) for path in (self._context.folder / _OUT_OF_TURNS).glob("[0-9]*")]
        return max(spent, default=0) + self._context.settings.preset.notebook_turns

    def _out_of_turns(self, number: int, problems: Sequence[str]) -> StageFailed:
        write_whole(self._context.folder / _OUT_OF_TURNS / str(number), "\n".join(problems))
        write_whole(self._context.folder / TRIED, tried_notebook(list(self._tried.values())))
        tried = (self._context.folder / TRIED).relative_to(self._context.root).as_posix()
        return StageFailed(
            f"{NOTEBOOK} is not finished after {number} turns. {' '.join(problems[:3])}",
            f"The cells and their errors are in {tried}. Resume for more turns, add guidance, or change the plan.",
        )
