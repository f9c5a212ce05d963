"""`study.manuscript`: the paper's source, and the changes that others suggest."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import write_whole
from arc_jupyter.paper.source.parts import FILE, BadManuscript, label_of, named_parts
from arc_jupyter.paper.source.reading import decoded, read_source
from arc_jupyter.paper.source.writing import part_text, read_part, write_source
from arc_jupyter.paper.word import read_returned
from arc_jupyter.pipeline.manuscript.current import CurrentPaper, current_paper
from arc_jupyter.pipeline.manuscript.store import ManuscriptStore, open_manuscript
from arc_jupyter.pipeline.session import Session
from arc_jupyter.schema.manuscript import Manuscript, Suggestion
from arc_jupyter.writing.authorship import decline, suggest_changes, with_part


@dataclass(frozen=True, repr=False)
class ManuscriptFile:
    """A view of `manuscript.md`, which any editor may change at any time."""

    _session: Callable[[], Session]

    def __repr__(self) -> str:
        return f"ManuscriptFile({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self._session().root / FILE

    @property
    def text(self) -> str:
        """Even of a file that has an error."""
        try:
            return self.paper().source.text
        except BadManuscript:
            return decoded(self.path.read_bytes())

    def paper(self) -> CurrentPaper:
        """The file as it stands, beside the study's results."""
        return current_paper(self._session())

    def write(self, text: str, *, replacing: str | None = None) -> None:
        """Save your version. It is refused if it cannot be read, or if the file is no longer `replacing`."""
        session = self._session()
        read_source(text, session.root)
        if replacing not in (None, self.text):
            raise BadInput(f"{FILE} was changed after you opened it here.", "Copy your text, and open it again.")
        write_whole(self.path, text)
        self.paper()

    @property
    def suggestions(self) -> list[Suggestion]:
        """Those that wait, each against the text as it is now."""
        with open_manuscript(self._session()) as store:
            for suggestion in store.record.suggestions:
                suggestion.before = _text_now(store, suggestion)
            store.record.suggestions = [each for each in store.record.suggestions if each.before != each.after]
            return store.record.suggestions

    def suggest(self, changed: str | Manuscript, *, by: str, sent: str | Manuscript | None = None) -> list[Suggestion]:
        """Turn a co-author's version into suggestions. `sent` is what they started from, if not today's file."""
        with open_manuscript(self._session()) as store:
            start, end = (
                read_source(version if isinstance(version, str) else write_source(version), store.root).manuscript
                for version in (sent or store.record.base, changed)
            )
            return suggest_changes(store.record, start, end, by)

    def take_back(self, file: str | Path) -> list[str]:
        """Turn a co-author's Word file, or their copy of the source, into suggestions.

        Returns the changes that cannot be suggested, such as one to a cell of a table.
        """
        path = Path(file).expanduser()
        if not path.is_file():
            raise BadInput(f"There is no file {path}.", "Check the path.")
        if path.suffix.lower() != ".docx":
            self.suggest(decoded(path.read_bytes()), by=path.name)
            return []
        sent, returned, notes = read_returned(path, self._session().root)
        self.suggest(returned, by=path.name, sent=sent)
        return notes

    def accept(self, suggestion_id: int) -> None:
        with open_manuscript(self._session()) as store:
            suggestion = _waiting(store, suggestion_id)
            if suggestion.before != _text_now(store, suggestion):
                raise BadInput(
                    f"You have changed {label_of(suggestion.part)} since suggestion {suggestion_id} was shown.",
                    "List the suggestions again, to see what it would replace now.",
                )
            part = read_part(suggestion.part, suggestion.after, store.root)
            accepted = with_part(store.record.base, suggestion.part, part, suggestion.follows)
            by_a_person = suggestion.by not in self._session().manifest.stages
            store.edit(accepted, typed=by_a_person)
            store.record.edited_in_file = True
            store.record.suggestions.remove(suggestion)

    def refuse(self, suggestion_id: int) -> None:
        with open_manuscript(self._session()) as store:
            suggestion = _waiting(store, suggestion_id)
            decline(store.record, read_part(suggestion.part, suggestion.after, store.root))
            store.record.suggestions.remove(suggestion)


def _text_now(store: ManuscriptStore, suggestion: Suggestion) -> str:
    return part_text(suggestion.part, named_parts(store.record.base).get(suggestion.part))


def _waiting(store: ManuscriptStore, suggestion_id: int) -> Suggestion:
    waiting = {suggestion.id: suggestion for suggestion in store.record.suggestions}
    if suggestion_id not in waiting:
        others = f"These wait: {', '.join(map(str, waiting))}." if waiting else "None is waiting."
        raise BadInput(f"There is no open suggestion {suggestion_id}.", others)
    return waiting[suggestion_id]
