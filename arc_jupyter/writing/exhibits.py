"""The author chooses the paper's tables and figures, then looks at the figures and mends them."""

import asyncio
from collections.abc import Mapping
from pathlib import Path

from arc_jupyter.errors import Unacceptable, reject_if
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.exhibits import exhibit_guide, exhibit_problems
from arc_jupyter.paper.figures import for_viewing, render_figure
from arc_jupyter.paper.ready_made import default_exhibits
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.evidence import Evidence
from arc_jupyter.schema.figures import ChosenExhibits, FigureSpec, ImportedFigure, PlotSpec, TableSpec

Exhibits = tuple[list[TableSpec], list[FigureSpec]]


class ReadyMade(Record):
    name: Text
    caption: Text


class Choice(ChosenExhibits):
    ready_made: list[ReadyMade] = []
    """Those of <ready_made> that the paper should have, each with a caption of yours."""


class SecondLook(Record):
    revised: Choice | None = None
    """The whole choice again, mended. Null if it can stay as it is."""


async def choose_exhibits(
    asker: Asker, material: Mapping[str, object], evidence: Evidence, registry: Registry, root: Path
) -> Exhibits:
    """The user's own figures are always among them."""
    offered_tables, offered_figures = default_exhibits(registry, evidence.figures)
    own = [spec for spec in offered_figures if isinstance(spec, ImportedFigure)]
    offered = {exhibit_name(spec): spec for spec in (*offered_tables, *offered_figures) if spec not in own}
    drawn = {name: result.drawing.png for name, result in registry.figures.items() if result.drawing}

    def specs(choice: Choice) -> Exhibits:
        if unknown := [item.name for item in choice.ready_made if item.name not in offered]:
            raise Unacceptable(f"<ready_made> has no {', '.join(unknown)}.")
        taken = [offered[item.name].model_copy(update={"caption": item.caption}) for item in choice.ready_made]
        tables = [spec for spec in taken if isinstance(spec, TableSpec)]
        figures = [spec for spec in taken if not isinstance(spec, TableSpec)]
        return [*tables, *choice.tables], [*figures, *choice.figures, *own]

    async def check(choice: Choice | None) -> None:
        if choice:
            tables, _ = specs(choice)
            if twice := {item.name for item in choice.ready_made} & set(map(exhibit_name, choice.figures)):
                raise Unacceptable(f"{', '.join(sorted(twice))} is ready-made too. Give your figure another id.")
            reject_if(await asyncio.to_thread(exhibit_problems, [*tables, *choice.figures], registry))

    material = {
        **material,
        "guide": exhibit_guide(registry),
        "ready_made": {name: spec.caption for name, spec in offered.items()},
    }
    choice = await asker.ask(
        "exhibits",
        "paper-exhibits",
        material | {"pictures": list(drawn)},
        returns=Choice,
        check=check,
        images=list(map(for_viewing, drawn.values())),
    )
    if plots := [spec for spec in choice.figures if isinstance(spec, PlotSpec)]:
        look = await asker.ask(
            "second_look",
            "paper-exhibits",
            {name: material.get(name) for name in ("topic", "findings", "guide", "ready_made")}
            | {"your_choice": choice.model_dump(exclude_defaults=True), "pictures": [plot.id for plot in plots]},
            returns=SecondLook,
            check=lambda look: check(look.revised),
            images=[for_viewing(render_figure(spec, registry, root, "png")) for spec in plots],
        )
        choice = look.revised or choice
    return specs(choice)
