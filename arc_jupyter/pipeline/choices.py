"""What a person chose at a stage, from a query to a hypothesis or the seeds, stays when that stage runs again."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count, pairwise
from typing import Any

from pydantic import BaseModel, ValidationError
from pydantic_core import to_json
from rapidfuzz import fuzz

from arc_jupyter.errors import Unacceptable
from arc_jupyter.journal.files import DamagedFile, as_yaml
from arc_jupyter.journal.history import StageHistory
from arc_jupyter.literature.merge import with_keys
from arc_jupyter.literature.text import title_key
from arc_jupyter.pipeline.contract import Stage, StageContext
from arc_jupyter.schema.discovery import Goal, HypothesisDebate, QuestionTree, Synthesis
from arc_jupyter.schema.literature import SearchStrategy, Shortlist
from arc_jupyter.schema.plan import Plan
from arc_jupyter.schema.writing import Draft, Outline
from arc_jupyter.writing.authorship import ALIKE, changed, is_reordered, merged

Items = dict[str, Any]

_NAMING_FIELDS = (("id",), ("name",), ("location",), ("question",), ("gap",), ("hypothesis", "metric", "condition"))


def _record_items(record: BaseModel) -> Items:
    """By their paths, such as `sweep.seeds` and `sweep.conditions: ridge`. An entry of a list is one item."""
    return dict(_items(record, ""))


def _record_fields(items: Mapping[str, Any]) -> dict[str, Any]:
    """What a record can be validated from."""
    fields: dict[str, Any] = {}
    for name, item in items.items():
        path, is_entry, _ = name.partition(": ")
        *parents, last = path.split(".")
        holder = fields
        for parent in parents:
            holder = holder.setdefault(parent, {})
        if is_entry:
            holder.setdefault(last, []).append(item)
        else:
            holder[last] = item
    return fields


def _items(record: BaseModel, prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in record:
        if isinstance(value, BaseModel):
            yield from _items(value, f"{prefix}{key}.")
        elif isinstance(value, list) and all(names := [_name(entry) for entry in value]):
            for place, (name, entry) in enumerate(zip(names, value, strict=True)):
                namesakes = names[:place].count(name)
                yield f"{prefix}{key}: {name}{f' ({namesakes + 1})' if namesakes else ''}", entry
        elif value is not None:
            yield prefix + key, value


def _name(entry: object) -> str:
    """Empty for a number, which means nothing apart from its list."""
    if isinstance(entry, str):
        return entry
    fields = next((fields for fields in _NAMING_FIELDS if all(hasattr(entry, name) for name in fields)), ())
    return " ".join(str(getattr(entry, name)) for name in fields)


@dataclass(frozen=True)
class _Itemised:
    items: Callable[[Any], Items]
    rebuilt: Callable[[Any, Items], BaseModel]


def _shortlist(fresh: Shortlist, items: Items) -> Shortlist:
    papers = with_keys([item.paper for item in items.values()])
    kept = [item.model_copy(update={"paper": paper}) for item, paper in zip(items.values(), papers, strict=True)]
    dropped = [item for item in (*fresh.kept, *fresh.dropped) if title_key(item.paper.title) not in items]
    return Shortlist(kept=kept, dropped=dropped)


_RECORD = _Itemised(_record_items, lambda fresh, items: type(fresh).model_validate(_record_fields(items)))
"""Its items depend on each other, so the model is told which are fixed, and the result is checked as an edit is."""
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
    **dict.fromkeys((Goal, QuestionTree, Synthesis, HypothesisDebate, Plan), _RECORD),
}


@dataclass
class _Choices:
    kind: _Itemised
    versions: list[BaseModel] = field(default_factory=list)
    """Before and after each edit. The last is the person's."""
    own: list[str] = field(default_factory=list)
    ordered: bool = False

    @property
    def items(self) -> Items:
        return self.kind.items(self.versions[-1])


def _choices(at: StageHistory, output: type[BaseModel]) -> _Choices | None:
    if output not in _KINDS:
        return None
    choices = _Choices(_KINDS[output])
    for before, after in pairwise(attempt for attempt in at.attempts if attempt.has_output):
        if after.opening.cause == "edit":
            with suppress(DamagedFile):  # running the stage again is the remedy for that
                choices.versions += [before.output(output), after.output(output)]
                old, mine = map(choices.kind.items, choices.versions[-2:])
                choices.own = list(dict.fromkeys([*choices.own, *changed(old, mine)]))
                choices.ordered |= is_reordered(old, mine)
    return choices if choices.versions else None


def tell_choices(ctx: StageContext, stage: Stage, at: StageHistory) -> None:
    choices = _choices(at, stage.output_type)
    if choices and choices.kind is _RECORD and choices.own:
        fixed = to_json({name: choices.items.get(name) for name in choices.own}).decode()
        told = f"The researcher fixed these parts, and removed those that are null. Make the rest fit them: {fixed}"
        ctx.tell(guidance=[*ctx.guidance, told])


def with_choices(
    ctx: StageContext, stage: Stage, at: StageHistory, fresh: BaseModel, inputs: Mapping[str, BaseModel | None]
) -> BaseModel:
    """An edit of any other output is about evidence that has changed, or was sent back, so it is only named."""
    choices = _choices(at, type(fresh))
    if choices is None:
        last = next((attempt for attempt in reversed(at.attempts) if attempt.has_output), None)
        if last and last.opening.cause == "edit" and not isinstance(fresh, Draft):
            ctx.note(f"Your edit of this stage is kept apart: arc show DIR {at.name} --attempt {last.number}")
        return fresh
    kind, mine = choices.kind, choices.items
    theirs = kind.items(_renumbered(fresh, choices) if isinstance(fresh, HypothesisDebate) else fresh)
    try:
        output = kind.rebuilt(fresh, merged(theirs, mine, choices.own, choices.ordered))
        if kind is _RECORD and stage.accept_edit:
            stage.accept_edit(ctx, output, fresh, **inputs)
    except (ValidationError, Unacceptable) as misfit:
        output = choices.versions[-1]
        if kind is _RECORD:
            why = misfit.message if isinstance(misfit, Unacceptable) else "Too little, or too much, is left."
            ctx.needs_person = f"The model's new version does not fit your edits, so yours stands whole. {why}"
    if kind is _RECORD and output != fresh:
        parts = ", ".join(name for name in choices.own if theirs.get(name) != mine.get(name)) or "this stage"
        suggested = ctx.store("suggested.yaml", as_yaml(fresh)).path
        ctx.note(f"Your version of {parts} stays. To take the model's: arc edit DIR {at.name} DIR/{suggested}")
    return output


def _renumbered(fresh: HypothesisDebate, choices: _Choices) -> HypothesisDebate:
    """After a pivot the model's H1 is no rewording of the person's H1, so it joins that under a free number."""
    debates = [version for version in choices.versions if isinstance(version, HypothesisDebate)]
    own = [each for debate in debates for each in debate.hypotheses if f"hypotheses: {each.id}" in choices.own]
    taken = {each.id for each in (*own, *fresh.hypotheses)}
    free = (name for number in count(1) if (name := f"H{number}") not in taken)
    hypotheses = []
    for new in fresh.hypotheses:
        likeness = [fuzz.ratio(new.statement, each.statement) for each in own if each.id == new.id]
        if likeness and max(likeness) < ALIKE:
            new = new.model_copy(update={"id": next(free)})
        is_moved_copy = any(each.statement == new.statement and each.id != new.id for each in own)
        if not is_moved_copy:
            hypotheses.append(new)
    return fresh.model_copy(update={"hypotheses": hypotheses})
