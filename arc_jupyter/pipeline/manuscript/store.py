"""`manuscript.md` and the record of who wrote what in it, kept in step with each other and with the stages."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

from filelock import FileLock

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.attempts import Attempt
from arc_jupyter.journal.files import DamagedFile, read_if_present, write_whole
from arc_jupyter.journal.generated import keep_if_edited
from arc_jupyter.journal.history import History
from arc_jupyter.paper.source.parts import FILE, named_parts, with_named_parts
from arc_jupyter.paper.source.reading import ManuscriptSource, decoded, read_source
from arc_jupyter.paper.source.writing import write_source
from arc_jupyter.pipeline.session import Session
from arc_jupyter.schema.manuscript import Authorship, FrontMatter, Manuscript
from arc_jupyter.schema.writing import Draft
from arc_jupyter.settings import Settings
from arc_jupyter.writing.authorship import changed, is_reordered, merged, take_note

_RECORD = "authorship.json"
_LOCK = ".manuscript.lock"


@dataclass
class ManuscriptStore:
    """The file as it is now. `record.base` is its manuscript."""

    root: Path
    record: Authorship
    source: ManuscriptSource
    replaces_an_edit: bool = False
    """The file on disk holds words of a person's that this version lacks."""

    def write(self, manuscript: Manuscript) -> None:
        """A version that no person wrote."""
        self.source = read_source(write_source(manuscript, self.source), self.root)
        self.record.base = self.source.manuscript

    def edit(self, manuscript: Manuscript, *, typed: bool = True) -> None:
        """A person's version."""
        self.source = read_source(write_source(manuscript, self.source), self.root)
        take_note(self.record, self.source.manuscript, typed=typed)


def draft_attempts(session: Session, history: History) -> list[Attempt]:
    """Those that gave a manuscript, oldest first."""
    stages = _drafting_stages(session)
    return [attempt for attempt in history.attempts if attempt.stage in stages and attempt.has_output]


def _drafting_stages(session: Session) -> list[str]:
    return [stage.name for stage in session.process.stages if issubclass(stage.output_type, Draft)]


def draft_of(session: Session, attempt: Attempt) -> Draft:
    draft = attempt.output(session.process[attempt.stage].output_type)
    assert isinstance(draft, Draft)
    return draft


def has_manuscript(session: Session) -> bool:
    return (session.root / _RECORD).exists() or bool(draft_attempts(session, History(session.root)))


def read_authorship(root: Path) -> Authorship | None:
    return read_if_present(root / _RECORD, Authorship)


def read_manuscript(session: Session, first: Manuscript | None = None) -> ManuscriptStore:
    """With all that a person did since it was last saved. `first` starts it, in a study that has no draft."""
    attempts = draft_attempts(session, History(session.root))
    record = read_authorship(session.root) or _first_record(session, attempts, first)
    source = read_source(_text_on_disk(session.root) or write_source(record.base), session.root)
    store = ManuscriptStore(session.root, record, source)
    record.edited_in_file |= list(named_parts(source.manuscript).items()) != list(named_parts(record.base).items())
    take_note(record, source.manuscript)
    for attempt, before, after in _stage_edits(session, attempts, record):
        _take_edit(store, before, after)
        record.edits.append(attempt.name)
    _take_settings(store, session.settings)
    return store


@contextmanager
def open_manuscript(session: Session, first: Manuscript | None = None) -> Iterator[ManuscriptStore]:
    """Saves both files, unless the body fails. The text goes first: after a crash it counts as a person's."""
    root = session.root
    with FileLock(root / _LOCK):
        found = _text_on_disk(root)
        store = read_manuscript(session, first)
        yield store
        if store.source.text != found:
            if store.replaces_an_edit or _text_on_disk(root) != found:
                keep_if_edited(root, root / FILE, lambda _: None)  # the study's status lists kept files
            write_whole(root / FILE, store.source.text)
        if store.record != read_authorship(root):
            write_whole(root / _RECORD, store.record)


def _text_on_disk(root: Path) -> str:
    return decoded((root / FILE).read_bytes()) if (root / FILE).exists() else ""


def _first_record(session: Session, attempts: list[Attempt], first: Manuscript | None) -> Authorship:
    """A study from before the file existed starts from its last draft, and the edits in that are still a person's."""
    latest = first or (draft_of(session, attempts[-1]).manuscript if attempts else None)
    if latest is None:
        if stages := _drafting_stages(session):
            raise BadInput("The study has no manuscript yet.", f"Run it up to the stage {stages[0]}.")
        raise BadInput(f"This kind of study has no {FILE}.", "Its own stages write its files, so it needs no export.")
    record = Authorship(base=read_source(write_source(latest), session.root).manuscript)
    for attempt, before, after in _stage_edits(session, attempts, record):
        edited, standing = named_parts(after), named_parts(latest)
        own = [name for name in changed(named_parts(before), edited) if edited.get(name) == standing.get(name)]
        record.parts = list(dict.fromkeys([*record.parts, *own]))
        record.edits.append(attempt.name)
    return record


def _stage_edits(
    session: Session, attempts: list[Attempt], record: Authorship
) -> Iterator[tuple[Attempt, Manuscript, Manuscript]]:
    for before, after in pairwise(sorted(attempts, key=lambda attempt: (attempt.stage, attempt.number))):
        if after.opening.cause == "edit" and after.name not in record.edits:
            with suppress(DamagedFile):  # reported by whatever builds on that output
                yield after, draft_of(session, before).manuscript, draft_of(session, after).manuscript


def _take_edit(store: ManuscriptStore, before: Manuscript, after: Manuscript) -> None:
    """The later of a person's two versions of a part stands, and the file with the earlier one is kept."""
    old, new, current = named_parts(before), named_parts(after), named_parts(store.record.base)
    names = changed(old, new)
    store.replaces_an_edit |= any(
        name in store.record.parts and current.get(name) not in (old.get(name), new.get(name)) for name in names
    )
    parts = merged(current, new, names, is_reordered(old, new))
    front = after.front if after.front != before.front else store.record.base.front
    store.edit(with_named_parts(after, parts).model_copy(update={"front": front}))
    store.record.parts = list(dict.fromkeys([*store.record.parts, *names]))


def _take_settings(store: ManuscriptStore, settings: Settings) -> None:
    """Of a setting and the front matter, the one that was changed last holds."""
    record = store.record
    now, front = FrontMatter(authors=settings.authors, venue=settings.venue), record.base.front
    news = {
        name: value
        for name, value in now
        if value != getattr(record.settings, name)
        and (
            getattr(front, name) == getattr(record.settings, name)
            or (record.settings.venue and value != Settings.model_fields[name].default)
        )
    }
    if news:
        store.write(record.base.model_copy(update={"front": front.model_copy(update=news)}))
    record.settings = now
