"""A revision of a whole manuscript, by an author who sees what the first draft was written from."""

import asyncio
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from arc_jupyter.assurance.claims.manuscripts import CAPTION, Exhibit, parts_of, with_parts
from arc_jupyter.assurance.drafts import Sources
from arc_jupyter.assurance.pictures import ask_with_pictures
from arc_jupyter.errors import reject_if
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.paper.document import exhibit_name
from arc_jupyter.paper.exhibits import exhibit_guide, exhibit_problems
from arc_jupyter.schema.figures import CellFigure, ImportedFigure, PlotSpec, ResultTableSpec, TableSpec
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.review import Change, Comment, Response
from arc_jupyter.writing.drafting import AuthorBrief
from arc_jupyter.writing.revising import RevisionReply, request_in, to_be_revised, unanswered, with_edits

_MENTION = re.compile(r"\{\{\s*(table|figure)\s*:\s*(\w+)\s*\}\}")


class ReplyWithExhibits(RevisionReply):
    tables: list[ResultTableSpec] = []
    """New ones, and whole specs that replace those of the same id."""
    figures: list[PlotSpec | CellFigure] = []
    """Likewise."""
    drop: list[str] = []
    """Exhibits to take out, by names such as figure:main."""


@dataclass(frozen=True)
class Rewritten:
    manuscript: Manuscript
    changes: list[Change] = field(default_factory=list)
    responses: list[Response] = field(default_factory=list)
    request: str = ""
    """An analysis that the author wants first. Nothing has changed then."""


def exhibits_of(manuscript: Manuscript) -> dict[str, Exhibit]:
    return {exhibit_name(spec): spec for spec in (*manuscript.tables, *manuscript.figures)}


def mentioned_in(parts: Sequence[Section]) -> set[str]:
    return {":".join(found) for part in parts for found in _MENTION.findall(part.text)}


def with_exhibits(manuscript: Manuscript, specs: Sequence[Exhibit]) -> Manuscript:
    return manuscript.model_copy(
        update={
            "tables": [spec for spec in specs if isinstance(spec, TableSpec)],
            "figures": [spec for spec in specs if not isinstance(spec, TableSpec)],
        }
    )


def researchers_exhibits(manuscript: Manuscript, parts: Sequence[Section]) -> set[str]:
    imported = {name for name, spec in exhibits_of(manuscript).items() if isinstance(spec, ImportedFigure)}
    return imported | {part.heading.removeprefix(CAPTION) for part in parts if part.locked}


def _with_sent(manuscript: Manuscript, reply: ReplyWithExhibits) -> Manuscript:
    specs = exhibits_of(manuscript) | {exhibit_name(spec): spec for spec in (*reply.tables, *reply.figures)}
    return with_exhibits(manuscript, [spec for name, spec in specs.items() if name not in reply.drop])


def _exhibit_faults(reply: ReplyWithExhibits, before: Manuscript, after: Manuscript, sources: Sources) -> Iterator[str]:
    old, old_parts = exhibits_of(before), parts_of(before, sources.registry)
    mentioned, fixed = mentioned_in(parts_of(after, sources.registry)), researchers_exhibits(before, old_parts)
    sent = [exhibit_name(spec) for spec in (*reply.tables, *reply.figures)]
    for name in (*sent, *reply.drop):
        if name in fixed:
            yield f"{name} is the researcher's own, and stays."
    for name in reply.drop:
        if name in mentioned:
            yield f"{name} is dropped, but the text still names it."
        elif name not in old and name not in mentioned_in(old_parts):
            yield f"There is no {name} to drop."
    yield from (f"Mention the new {name} in the text." for name in sent if name not in {*old, *mentioned})
    yield from new_exhibit_problems(before, after, sources)


def new_exhibit_problems(before: Manuscript, after: Manuscript, sources: Sources) -> list[str]:
    """An edit does not answer for the faults that the exhibits had before it."""
    old, new = list(exhibits_of(before).values()), list(exhibits_of(after).values())
    if old == new:
        return []
    registry, citable = sources.registry or Registry(), [card.paper.key for card in sources.cards]
    inherited = exhibit_problems(old, registry, citable)
    return [problem for problem in exhibit_problems(new, registry, citable) if problem not in inherited]


def exhibit_changes(before: Manuscript, after: Manuscript, names: Sequence[str]) -> Iterator[Change]:
    def written(manuscript: Manuscript, name: str) -> str:
        spec = exhibits_of(manuscript).get(name)
        return spec.model_dump_json(exclude_defaults=True, indent=1) if spec else ""

    for name in dict.fromkeys(names):
        if written(before, name) != written(after, name):
            yield Change(section=name, before=written(before, name), after=written(after, name))


async def rewrite(
    brief: AuthorBrief, manuscript: Manuscript, comments: Sequence[Comment], *, step: str, can_run: str = ""
) -> Rewritten:
    """Words, captions, tables and figures may change. What a person locked or supplied stays."""
    if not comments:
        return Rewritten(manuscript)
    registry = brief.sources.registry
    parts = parts_of(manuscript, registry)

    def applied(reply: ReplyWithExhibits) -> Rewritten:
        if request := request_in(reply, can_run):
            return Rewritten(manuscript, request=request)
        edited, changes = with_edits(parts, reply.edits)
        after = _with_sent(with_parts(manuscript, edited, registry), reply)
        touched = [*map(exhibit_name, reply.tables), *map(exhibit_name, reply.figures), *reply.drop]
        changes += exhibit_changes(manuscript, after, touched)
        sources, new_parts = (
            replace(brief.sources, exhibits=list(exhibits_of(after).values())),
            parts_of(after, registry),
        )
        reject_if(
            [
                *unanswered(reply, comments, new_parts, bool(changes)),
                *(p for part in new_parts if part not in parts for p in sources.examine(part.heading, part.text)[1]),
                *_exhibit_faults(reply, manuscript, after, sources),
            ]
        )
        return Rewritten(after, changes, reply.responses)

    material = {
        **brief.material,
        "guide": exhibit_guide(registry) if registry else None,
        **to_be_revised(parts, comments),
        "can_run": can_run,
    }
    reply = await ask_with_pictures(
        brief.asker,
        step,
        "paper-revision",
        material,
        brief.pictures,
        returns=ReplyWithExhibits,
        check=lambda reply: asyncio.to_thread(applied, reply),
    )
    return applied(reply)
