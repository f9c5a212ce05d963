"""How a report's results were read, as a form that corrects the role of a column."""

from contextlib import suppress
from html import escape

import ipywidgets as widgets

from arc_jupyter.api.report import report
from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.readers.results.choices import NOTATIONS, ROLES, as_options
from arc_jupyter.evidence.readers.results.importing import results_of
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.notebook.controls import button, row, show_controls
from arc_jupyter.study import Study

_MOST_COLUMNS = 80


class ReadingForm:
    def __init__(self, study: Study) -> None:
        self._study = study
        self._summary, self.message, self._grid = widgets.HTML(), widgets.HTML(), row()
        self._grid.layout.flex_flow = "row wrap"
        self.headline = widgets.Dropdown(description="Headline")
        self.apply = button("Read again", self._read_again, "primary", "Make the report with these roles")
        self._fill()

    def show(self) -> None:
        fallback = (
            f"{self._study.registry.required_trials.plan.summary} To correct a role, pass columns=['ROLE=COLUMN']."
        )
        show_controls(self._summary, self._grid, row(self.headline, self.apply), self.message, fallback=fallback)

    def _fill(self) -> None:
        reading = results_of(self._study.settings)
        self._read, plan = reading.roles, reading.plan
        self._summary.value = escape(plan.summary)
        self.roles = {
            name: widgets.Dropdown(options=ROLES, value=role, description=name, tooltip=name)
            for name, role in list(reading.roles.items())[:_MOST_COLUMNS]
        }
        self._grid.children = list(self.roles.values())
        self.headline.options = [metric.name for metric in plan.metrics]
        self.headline.value = self._first_headline = plan.primary_metric

    def _read_again(self) -> None:
        settings = self._study.settings
        changed = {name: choice.value for name, choice in self.roles.items() if choice.value != self._read[name]}
        kept = [
            option
            for option in settings.columns
            if option.partition("=")[2] not in changed or option.partition("=")[0] in NOTATIONS
        ]
        columns = [*kept, *(f"{role}={name}" for name, role in changed.items())]
        headline = settings.primary_metric if self.headline.value == self._first_headline else self.headline.value
        self.apply.disabled = True
        try:
            assert settings.results is not None
            self._study = report(settings.results, self._study.directory, columns=columns, primary_metric=headline)
            self._fill()
            self.message.value = escape(f"The report is up to date. {as_options(columns)}")
        except ArcError as error:
            self.message.value = escape(str(error))
        finally:
            self.apply.disabled = False


def show_reading(study: Study) -> None:
    """Nothing for another kind of study, or if the file has moved or can no longer be read."""
    if study.settings.results and read_manifest(study.directory).workflow == "report":
        with suppress(ArcError):
            ReadingForm(study).show()
