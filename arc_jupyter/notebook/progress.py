"""Live progress: events arrive on the runner's thread, and are drawn a few times a second on another."""

import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property

from IPython.display import display
from pydantic_core import from_json

from arc_jupyter.errors import for_study
from arc_jupyter.journal.live import Tracker
from arc_jupyter.journal.progress import Event, Listener, step_label
from arc_jupyter.journal.status import Status
from arc_jupyter.notebook.controls import WHEN_ENDED, in_background, remember, turn_to_run
from arc_jupyter.study import Study
from arc_jupyter.views.templating import render

_REDRAW_SECONDS = 0.25
_INTERRUPTED = "This run has ended. Run the cell again to go on: finished work is kept."
_STEPS_SHOWN, _NOTES_SHOWN, _CHARACTERS_SHOWN = 4, 3, 700
_STRING = re.compile(r'("(?:[^"\\]|\\.)*"?)(\s*:)?')


def readable(stream: str) -> list[str]:
    """The last sentences of a JSON reply that is still arriving, without its keys and punctuation."""
    if not stream.lstrip().startswith(("{", "[", "`")):
        return [stream[-_CHARACTERS_SHOWN:]] if stream else []
    passages: list[str] = []
    room = _CHARACTERS_SHOWN
    for quoted, is_key in reversed(_STRING.findall(stream)):
        # One word may be an id, or a key whose colon has yet to come.
        if room > 0 and not is_key and " " in quoted:
            with suppress(ValueError):
                text = from_json(quoted, allow_partial="trailing-strings")
                passages.insert(0, text if len(text) <= room else f"…{text[-room:]}")
                room -= len(text)
    return passages


@dataclass
class _Step:
    name: str
    stream: str = ""
    done: bool = False

    @property
    def passages(self) -> list[str]:
        return readable(self.stream)


@dataclass
class _ShownCell:
    name: str
    source: str
    failed: bool
    drawn: Sequence[bytes]

    @cached_property
    def pictures(self) -> list[str]:
        from arc_jupyter.views.page import for_screen  # slow to import, and most stages draw nothing

        return [for_screen(png) for png in self.drawn]


class Board:
    """A listener that can draw what it has heard."""

    def __init__(self, status: Status) -> None:
        self._status = status
        self._tracker = Tracker(status.usage)
        self._steps: dict[str, _Step] = {}
        self._notes: list[str] = []
        self._cells: dict[str, _ShownCell] = {}
        self._went_live = status.went_live

    def __call__(self, event: Event) -> None:
        self._tracker(event)
        match event.kind:
            case "stage_started":
                self._steps, self._notes, self._cells = {}, [], {}
            case "step_started":
                self._steps[event.step] = _Step(step_label(event.step))
                self._went_live |= event.live and self._status.replayed
            case "text" if event.step in self._steps:
                self._steps[event.step].stream += event.text
            case "step_done" if event.step in self._steps:
                self._steps[event.step].done = True
            case "cell":
                self._cells[event.step] = _ShownCell(event.step, event.text, event.failed, event.pictures)
            case "note":
                self._notes.append(for_study(event.text, self._status.directory))

    def html(self) -> str:
        progress, steps = self._tracker.progress, list(self._steps.values())
        # A debater who has finished keeps their column while there is room.
        spare = [step for step in steps if step.done and step.stream][-(_STEPS_SHOWN - 1) :]
        shown = [*(step for step in steps if not step.done), *spare][:_STEPS_SHOWN]
        return render(
            "progress.html",
            stage=next((stage for stage in self._status.stages if stage.name == progress.stage), None),
            total=len(self._status.stages),
            replayed=self._status.replayed and not self._went_live,
            went_live=self._went_live,
            progress=progress,
            steps=[step for step in steps if step in shown],
            cells=list(self._cells.values()),
            notes=self._notes[-_NOTES_SHOWN:],
        )


@contextmanager
def watch(study: Study, draw: Callable[[str], None]) -> Iterator[Listener]:
    """Gives `draw` each new picture while the body runs, and an empty one at the end."""
    board, finished = Board(study.status()), threading.Event()

    def redraw() -> None:
        drawn = ""
        while not finished.wait(_REDRAW_SECONDS):
            if (latest := board.html()) != drawn:
                draw(drawn := latest)

    drawing = in_background(redraw)
    try:
        yield board
    finally:
        finished.set()
        drawing.join()
        draw("")


@contextmanager
def watch_in_cell(study: Study) -> Iterator[Listener]:
    """Plain display updates, which work without widgets and leave no state in the saved notebook."""
    remember(study)
    output = display({"text/plain": ""}, raw=True, display_id=True)

    def draw(html: str) -> None:
        output.update(
            {"text/html": html, "text/plain": "Running…" if html else ""},
            raw=True,
            metadata={WHEN_ENDED: _INTERRUPTED} if html else {},
        )

    with turn_to_run(study), watch(study, draw) as listener:
        yield listener
