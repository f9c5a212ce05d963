"""Nothing judges the labels inside a table or figure, so they may not state a result."""

import re
from collections.abc import Iterator

from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.tabular.rows import Rows
from arc_jupyter.paper.tabular.sources import find_source
from arc_jupyter.schema.figures import Plot, PlotSpec, ResultTableSpec

_DECIMAL = re.compile(r"(?<![\w.])\d*\.\d+")
_CONVENTIONS = {0.001, 0.01, 0.05, 0.1, 0.5, 0.9, 0.95, 0.99, 2.5, 97.5}


def label_problems(spec: PlotSpec | ResultTableSpec, registry: Registry) -> Iterator[str]:
    for part in spec.plots if isinstance(spec, PlotSpec) else [spec]:
        for label in _labels(part):
            if re.search(r"\{\{|\$.+\$|\\[A-Za-z]{2,}", label):
                yield f'"{label}" is printed as it is typed. Use plain Unicode; references and formulas go in captions.'
            elif (typed := _decimals(label)) and (unknown := typed - _of_the_design(part, registry)):
                yield f'"{label}" holds the typed number {min(unknown):g}. Give results in the caption, as references.'


def _decimals(text: str) -> set[float]:
    return {float(number) for number in _DECIMAL.findall(text)}


def _labels(part: Plot | ResultTableSpec) -> Iterator[str]:
    yield from (label for levels in part.where for label in (levels.heading, *levels.labels))
    if isinstance(part, ResultTableSpec):
        yield from (column.header for column in (*part.rows, *part.columns))
        return
    yield part.title
    for axis in (part.x_axis, part.y_axis, part.colour_axis):
        yield from (axis.label, *(line.label for line in axis.lines))


def _of_the_design(part: Plot | ResultTableSpec, registry: Registry) -> set[float]:
    """Levels, thresholds and settings: numbers that were chosen, not found."""
    rows = Rows(find_source(registry, part.table), [])
    texts = [cell.source for notebook in registry.notebooks for cell in notebook.cells if cell.kind == "code"]
    texts += [level for column in rows.row_names for level in rows.levels(column)]
    texts += [*rows.source.headings.values(), registry.trials.plan.model_dump_json() if registry.trials else ""]
    texts += [levels.model_dump_json(include={"keep", "drop", "at_least", "at_most"}) for levels in part.where]
    if isinstance(part, Plot):
        texts += [str(line.at) for axis in (part.x_axis, part.y_axis, part.colour_axis) for line in axis.lines]
    return _CONVENTIONS.union(*map(_decimals, texts))
