"""What a person wrote is theirs. Somebody else's version of it becomes a suggestion, and nothing more."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import pairwise
from typing import TypeVar

from rapidfuzz import fuzz

from arc_jupyter.journal.files import digest
from arc_jupyter.paper.source.parts import SECTION, Part, named_parts, with_named_parts, words_of
from arc_jupyter.paper.source.writing import part_text
from arc_jupyter.schema.manuscript import Authorship, Manuscript, Section, Suggestion
from arc_jupyter.sentences import sentence_spans

T = TypeVar("T")
ALIKE = 60
"""Out of 100, for two versions of one text, such as a section before and after it got another heading."""


def changed(before: Mapping[str, T], after: Mapping[str, T]) -> list[str]:
    """The names of what was added, altered or removed."""
    return [name for name in {**after, **before} if before.get(name) != after.get(name)]


def merged(theirs: Mapping[str, T], mine: Mapping[str, T], own: Collection[str], ordered: bool = False) -> dict[str, T]:
    """`theirs`, but whatever is named in `own` is as in `mine`, or absent as there. If `ordered`, so is the order."""
    items = {name: item for name, item in theirs.items() if name not in own}
    items |= {name: item for name, item in mine.items() if name in own}
    leading, other = (mine, theirs) if ordered else (theirs, mine)
    order, place = [name for name in leading if name in items], 0
    for name in (name for name in other if name in items):
        if name not in order:
            order.insert(place, name)
        place = order.index(name) + 1
    return {name: items[name] for name in order}


def is_reordered(before: Collection[str], after: Collection[str]) -> bool:
    return [name for name in before if name in after] != [name for name in after if name in before]


def take_note(record: Authorship, manuscript: Manuscript, *, typed: bool = True) -> None:
    """Whatever differs from the record's base is the person's from now on. They `typed` it, or else accepted it."""
    before, after = named_parts(record.base), named_parts(manuscript)
    names = changed(before, after)
    for old, new in _renamed(before, after):
        record.renamed = {first: new if last == old else last for first, last in record.renamed.items()} | {old: new}
    record.parts = list(dict.fromkeys([*record.parts, *names]))
    record.ordered |= is_reordered(_sections(before), _sections(after))
    record.declined = list(dict.fromkeys([*record.declined, *(_version(before.get(name)) for name in names)]))
    known = set(_sentences(before))
    record.sentences = [each for each in _sentences(after) if each in record.sentences or (typed and each not in known)]
    record.base = manuscript


def with_own_parts(record: Authorship, theirs: Manuscript) -> Manuscript:
    """A model's manuscript, with the person's parts and front matter in their places."""
    parts = merged(_as_renamed(record, theirs), named_parts(record.base), record.parts, record.ordered)
    return with_named_parts(theirs, parts).model_copy(update={"front": record.base.front})


def suggest_for_own_parts(record: Authorship, theirs: Manuscript, by: str) -> list[Suggestion]:
    """What a person removed is not questioned, and a model that lacks a part has no view on it."""
    mine, offered = named_parts(record.base), _as_renamed(record, theirs)
    open_parts = [name for name in record.parts if name in mine]
    return [
        suggest(record, name, offered[name], by)
        for name in open_parts
        if name in offered and offered[name] != mine[name] and _version(offered[name]) not in record.declined
    ]


def suggest_changes(record: Authorship, sent: Manuscript, returned: Manuscript, by: str) -> list[Suggestion]:
    """One for each part that a co-author changed in the version that they were sent."""
    mine, theirs = named_parts(record.base), named_parts(returned)
    follows = {name: previous for previous, name in pairwise(theirs)}
    names = [name for name in changed(named_parts(sent), theirs) if mine.get(name) != theirs.get(name)]
    return [suggest(record, name, theirs.get(name), by, follows.get(name, "")) for name in names]


def suggest(record: Authorship, name: str, part: Part | None, by: str, follows: str = "") -> Suggestion:
    """It replaces an earlier one from the same source."""
    before, after = part_text(name, named_parts(record.base).get(name)), part_text(name, part)
    record.last_suggestion += 1
    new = Suggestion(id=record.last_suggestion, part=name, by=by, before=before, after=after, follows=follows)
    record.suggestions = [*(old for old in record.suggestions if (old.part, old.by) != (name, by)), new]
    return new


def decline(record: Authorship, part: Part | None) -> None:
    record.declined.append(_version(part))


def with_part(manuscript: Manuscript, name: str, part: Part | None, follows: str = "") -> Manuscript:
    parts = named_parts(manuscript)
    offered = {} if part is None else {follows if follows in parts else next(reversed(parts)): part, name: part}
    return with_named_parts(manuscript, merged(parts, offered, [name]))


def _version(part: Part | None) -> str:
    return digest(part.text if isinstance(part, Section) else part)[:16]


def _sections(parts: Mapping[str, Part]) -> list[str]:
    return [name for name in parts if name.startswith(SECTION)]


def _sentences(parts: Mapping[str, Part]) -> Sequence[str]:
    headings = [part.heading for part in parts.values() if isinstance(part, Section)]
    texts = [*map(words_of, parts.values()), *headings]
    return list(dict.fromkeys(sentence for text in texts for _, sentence in sentence_spans(text)))


def _renamed(before: Mapping[str, Part], after: Mapping[str, Part]) -> Iterator[tuple[str, str]]:
    added = [name for name in _sections(after) if name not in before]
    for old in (name for name in _sections(before) if name not in after):
        likeness = {new: fuzz.ratio(words_of(before[old]), words_of(after[new])) for new in added}
        if likeness and max(likeness.values()) >= ALIKE:
            added.remove(new := max(likeness, key=likeness.__getitem__))
            yield old, new


def _as_renamed(record: Authorship, theirs: Manuscript) -> dict[str, Part]:
    """A model's section takes the heading that the person gave it, or spells with other capitals."""
    mine, offered = named_parts(record.base), named_parts(theirs)
    names = {name.casefold(): name for name in record.parts}
    names |= {old.casefold(): new for old, new in record.renamed.items() if old not in mine}
    parts: dict[str, Part] = {}
    for name, part in offered.items():
        new = names.get(name.casefold(), name)
        new = name if new in offered or new in parts else new
        if isinstance(part, Section) and new in record.parts and isinstance(own := mine.get(new), Section):
            parts[new] = own.model_copy(update={"text": part.text})
        else:
            parts[new] = part
    return parts
