"""The queries, papers and headings that a person chose stay chosen when their stage runs again."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

from pydantic import BaseModel, ValidationError

from arc_jupyter.journal.attempts import Attempt
from arc_jupyter.journal.files import DamagedFile
from arc_jupyter.journal.history import StageHistory
from arc_jupyter.literature.merge import with_keys
from arc_jupyter.literature.text import title_key
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.schema.literature import SearchStrategy, Shortlist
from arc_jupyter.schema.writing import Draft, Outline
from arc_jupyter.writing.authorship import changed, is_reordered, merged

Items = dict[str, Any]


@dataclass(frozen=True)
class _Itemised:
    items: Callable[[Any], Items]
    rebuilt: Callable[[Any, Items], BaseModel]


def _shortlist(fresh: Shortlist, items: Items) -> Shortlist:
    papers = with_keys([item.paper for item in items.values()])
    kept = [item.model_copy(update={"paper": paper}) for item, paper in zip(items.values(), papers, strict=True)]
    dropped = [item for item in (*fresh.kept, *fresh.dropped) if title_key(item.paper.title) not in items]
    return Shortlist(kept=kept, dropped=dropped)


_KINDS: dict[type[BaseModel], _Itemised] = {
    SearchStrategy: _Itemised(
        lambda strategy: {query.text.casefold(): query for query in strategy.queries},
        lambda _, items: SearchStrategy(queries=list(items.values())),
    ),
    Shortlist: _Itemised(lambda shortlist: {title_key(item.paper.title): item for item in shortlist.kept}, _shortlist),
    Outline: _Itemised(
        lambda outline: {"": outline.title} | {section.heading: section for section in outline.sections},
        lambda _, items: Outline(title=items[""], sections=[item for name, item in items.items() if name]),
    ),
}


def with_choices(ctx: StageContext, at: StageHistory, fresh: BaseModel) -> BaseModel:
    """An edit of any other output was made for evidence that has changed, or was sent back, so it is only named."""
    finished = [attempt for attempt in at.attempts if attempt.has_output]
    edits = [(before, after) for before, after in pairwise(finished) if after.opening.cause == "edit"]
    if not edits or isinstance(fresh, Draft):
        return fresh
    if type(fresh) not in _KINDS:
        if finished[-1] is edits[-1][1]:
            ctx.note(f"Your edit of this stage is kept apart: arc show DIR {at.name} --attempt {finished[-1].number}")
        return fresh
    try:
        return _merged(fresh, edits)
    except DamagedFile:
        return fresh  # running the stage again is the remedy for that


def _merged(fresh: BaseModel, edits: list[tuple[Attempt, Attempt]]) -> BaseModel:
    kind, own, ordered = _KINDS[type(fresh)], set[str](), False
    for before, after in edits:
        edited = after.output(type(fresh))
        old, mine = kind.items(before.output(type(fresh))), kind.items(edited)
        own.update(changed(old, mine))
        ordered |= is_reordered(old, mine)
    try:
        return kind.rebuilt(fresh, merged(kind.items(fresh), mine, own, ordered))
    except ValidationError:
        return edited  # too little, or too much, is left beside the person's choices
