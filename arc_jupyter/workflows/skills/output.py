"""A skill's reply, checked and set as Markdown, JSON and, for a talk or a poster, a PDF."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from textwrap import indent
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json

from arc_jupyter.assurance.claim_check import ClaimCheck, ClaimContext
from arc_jupyter.assurance.submission import Code
from arc_jupyter.assurance.tokens import Sources
from arc_jupyter.errors import Unacceptable, reject_if
from arc_jupyter.evidence.registry import Registry
from arc_jupyter.models.asker import Asker
from arc_jupyter.paper.document import Document, Unprintable
from arc_jupyter.paper.markdown_source import MarkdownWriter
from arc_jupyter.paper.markup import fill, parse
from arc_jupyter.paper.slides import DISCLOSURE, render_poster, render_slides
from arc_jupyter.paper.typeset import TypesetFailed
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.schema.base import Record, StoredFile
from arc_jupyter.schema.literature import Card
from arc_jupyter.schema.manuscript import Manuscript, Section
from arc_jupyter.schema.writing import Deck, Poster
from arc_jupyter.skills.signatures import reply_type
from arc_jupyter.skills.workflow_file import SkillStep
from arc_jupyter.workflows.skills.snapshot import Snapshot

_NOT_MEASURED = "Values that it proposes or derives are the model's own, and were not measured."
Content = dict[str, Any]


class SkillResult(Record):
    skill: str
    content: Content
    """The skill's typed output. Results in its text are references."""
    filled: Content
    """The same, with the measured values."""
    cards: list[Card]
    """The papers that it could cite."""
    search_gaps: list[str]
    files: list[StoredFile]


def title_of(name: str) -> str:
    return name.replace("-", " ").replace("_", " ").capitalize()


@dataclass(frozen=True)
class SkillOutput:
    """Nothing that a skill declares or says can loosen its checks."""

    ctx: StageContext
    step: SkillStep
    snapshot: Snapshot | None
    cards: Sequence[Card]
    search_gaps: Sequence[str]

    @property
    def registry(self) -> Registry | None:
        return self.snapshot.registry if self.snapshot else None

    @cached_property
    def reply_type(self) -> type[BaseModel]:
        signature = self.step.signature
        if not signature.pdf:
            return reply_type(signature.output)
        return Deck if signature.pdf == "slides" else Poster

    def parts(self, content: Content) -> list[Section]:
        """Each text of a reply, for the check of claims."""
        heading = "Results" if self.registry else title_of(self.step.name)
        return [Section(heading=heading, text=text) for text in _texts_in(content)]

    def checked(self, reply: BaseModel) -> Content:
        """The reply, if its tokens can be printed. Raises Unacceptable."""
        content = reply.model_dump(by_alias=True)
        reject_if(list(_token_problems(self.parts(content), Sources(self.registry, self.cards))))
        return content

    def claim_check(self, asker: Asker, given: Mapping[str, object]) -> ClaimCheck:
        snapshot = self.snapshot
        project = snapshot.handover.evidence.project if snapshot and snapshot.handover.evidence else None
        files = project.files if project else []
        # Which of the study's files are the user's is not known here, so all are treated as such.
        code = Code(files, {file.path for file in files})
        exhibits = snapshot.exhibits if snapshot and self.step.signature.pdf else []
        return ClaimCheck(
            asker, self.ctx.settings, self.registry, self.cards, ClaimContext(self.ctx.root, exhibits, code, given)
        )

    def render(self, content: Content) -> dict[str, bytes]:
        """The files, by suffix. Raises Unacceptable for a page that cannot be set."""
        document = Document(self._manuscript(content), self.registry, self.ctx.root)
        stored = {
            "format_version": 1,
            "skill": self.step.skill,
            "output": self._filled(content),
            "references": document.bibliography,
            "search_gaps": self.search_gaps,
        }
        files = {"md": _markdown(document, self.search_gaps).encode(), "json": to_json(stored, indent=1) + b"\n"}
        return files | {"pdf": self._typeset(content)} if self.step.signature.pdf else files

    def publish(self, reply: BaseModel) -> SkillResult:
        content = self.checked(reply)
        files = [
            self.ctx.publish(f"output/{self.step.name}.{suffix}", data) for suffix, data in self.render(content).items()
        ]
        return SkillResult(
            skill=self.step.skill,
            content=content,
            filled=self._filled(content),
            cards=list(self.cards),
            search_gaps=list(self.search_gaps),
            files=files,
        )

    def _filled(self, content: Content) -> Content:
        registry = self.registry
        return _each_text(content, lambda text: fill(text, registry)) if registry else content

    def _manuscript(self, content: Content) -> Manuscript:
        return Manuscript.model_construct(
            title=title_of(self.step.name),
            abstract="",
            sections=[
                Section(heading=title_of(name), text=_as_markdown(value) or "None.") for name, value in content.items()
            ],
            bibliography=[card.paper for card in self.cards],
        )

    def _typeset(self, content: Content) -> bytes:
        snapshot, settings = self.snapshot, self.ctx.settings
        assert snapshot is not None
        render: Callable[..., bytes] = render_slides if self.reply_type is Deck else render_poster
        try:
            return render(
                self.reply_type.model_validate(content),
                snapshot.registry,
                self.ctx.root,
                exhibits=snapshot.exhibits,
                papers=[card.paper for card in self.cards],
                authors=[] if settings.anonymous else settings.authors or snapshot.conclusions.authors,
            )
        except (Unprintable, TypesetFailed) as error:
            raise Unacceptable(error.message, error.remedy) from error


def _as_markdown(value: object) -> str:
    if isinstance(value, dict):
        return "\n\n".join(_labelled(name, str(item)) for name, item in value.items() if item != "")
    if isinstance(value, list):
        items = (indent(_as_markdown(item), " " * 5).lstrip() for item in value)
        return "\n\n".join(f"{f'{number}.':5}{item}" for number, item in enumerate(items, 1))
    return str(value)


def _labelled(name: str, text: str) -> str:
    runs_on = [token.type for token in parse(text)][:1] == ["paragraph_open"]
    return f"**{title_of(name)}.**" + (" " if runs_on else "\n\n") + text


def _markdown(document: Document, caveats: Sequence[str]) -> str:
    writer = MarkdownWriter(document)
    entries = "".join(f"{n}. {writer.reference(paper)}\n" for n, paper in enumerate(document.bibliography, 1))
    references = f"## References\n\n{entries}" if entries else ""
    notice = writer.text(" ".join([DISCLOSURE, _NOT_MEASURED, *caveats]))
    body = writer.sections(appendix=False)
    return f"# {document.manuscript.title}\n\n> {notice}\n\n{body}{references}".rstrip() + "\n"


def _each_text(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, dict):
        return {name: _each_text(item, change) for name, item in value.items()}
    if isinstance(value, list):
        return [_each_text(item, change) for item in value]
    return change(value) if isinstance(value, str) and value else value


def _texts_in(value: object) -> Iterator[str]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _texts_in(item)
    elif isinstance(value, str) and value.strip():
        yield value


def _token_problems(parts: Sequence[Section], sources: Sources) -> Iterator[str]:
    for part in parts:
        yield from sources.problems(part.text)
        if any(token.type == "heading_open" for token in parse(part.text)):
            yield "A text holds a heading. Write paragraphs and lists only."
