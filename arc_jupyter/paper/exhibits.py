"""For a model that writes the specs of tables and figures: a guide, and the faults of what it wrote."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path

from arc_jupyter.errors import ArcError
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.figures import TALLEST, draw
from arc_jupyter.paper.problems import markup_problems
from arc_jupyter.paper.tables import build_table
from arc_jupyter.paper.tabular.rows import Rows
from arc_jupyter.paper.tabular.sources import find_source, listing
from arc_jupyter.schema.figures import FigureSpec, ImportedFigure, Plot, PlotSpec, ResultTableSpec, TableSpec
from arc_jupyter.skills.loader import guide

# Shrunk further than this, the smallest lettering falls below six points.
_MOST_SHRINKING = 1.25
_DECIMAL = re.compile(r"(?<![\w.])\d*\.\d+")
_CONVENTIONS = {0.001, 0.01, 0.05, 0.1, 0.5, 0.9, 0.95, 0.99, 2.5, 97.5}


def exhibit_problems(
    specs: Sequence[TableSpec | FigureSpec], registry: Registry, citable: Collection[str] = ()
) -> list[str]:
    """One message for each fault, with its remedy; empty if all can be printed. What is held back does not exist."""
    registry = registry.for_models()
    names = [exhibit_name(spec) for spec in specs]
    problems = [f"Several specs are {name}. Give each its own id." for name, n in Counter(names).items() if n > 1]
    for spec, name in zip(specs, names, strict=True):
        place = name.replace(":", " ").capitalize()
        faults = markup_problems(spec.caption, registry=registry, citable=citable, exhibits=names)
        problems += [f"{place}, caption: {fault}" for fault in faults]
        try:
            problems += [f"{place}: {fault}" for fault in _faults(spec, registry)]
        except ArcError as error:
            problems.append(f"{error.message} {error.remedy}".strip())
    return problems


def _faults(spec: TableSpec | FigureSpec, registry: Registry) -> Iterator[str]:
    if isinstance(spec, TableSpec):
        build_table(spec, registry)
    elif not isinstance(spec, ImportedFigure):
        height = draw(spec, registry, Path()).height
        if isinstance(spec, PlotSpec) and height > _MOST_SHRINKING * TALLEST:
            yield f"it would be {height / TALLEST:.1f} pages tall. Show fewer rows, series or panels, or split it."
    if isinstance(spec, PlotSpec | ResultTableSpec):
        yield from _label_faults(spec, registry)


def exhibit_guide(registry: Registry) -> str:
    """For the prompt of a model that writes specs: how to, and what there is to show."""
    registry = registry.for_models()
    lines = [guide("exhibits"), "\n### What can be shown"]
    for name, frame in registry.tables.items():
        if frame.size > 1:
            rows = Rows(find_source(registry, name), [])
            columns = [_described(rows, column) for column in frame.columns]
            lines.append(f"- table `{name}`, {len(frame):,} rows: {'; '.join(columns)}")
    lines += [f"- figure `{name}`: {result.caption}".rstrip(": ") for name, result in registry.figures.items()]
    if registry.trials:
        lines.append(
            "`measurements` has a row for each seed, `summaries` their statistics, and `comparisons` each pair of "
            "conditions in both orders. Fix `metric` in `where`, or make it the `panel` or `across`."
        )
    return "\n".join(lines)


def _described(rows: Rows, column: str) -> str:
    is_named = column in rows.row_names or not rows.is_numeric(column)
    if is_named and column not in ("seed", "step", "trial"):
        return f"{column} ({listing(level or '(missing)' for level in rows.levels(column))})"
    return column


def _label_faults(spec: PlotSpec | ResultTableSpec, registry: Registry) -> Iterator[str]:
    """Nothing judges the labels inside a table or figure, so they may not state a result."""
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
