"""What a skill declares in its front matter (parameters, output and tools), and its entry in the list of skills."""

import math
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    create_model,
    model_validator,
)

from arc_jupyter.errors import BadInput
from arc_jupyter.schema.base import Record, Text, entry_problems
from arc_jupyter.skills.loader import Skill, SkillLibrary

M = TypeVar("M", bound=BaseModel)
Name = Annotated[str, StringConstraints(pattern=r"^[a-z][a-z0-9_-]*$", max_length=60)]
Tool = Literal["study", "literature", "wiki"]
Value = str | int | float

_MOST_FIELDS, _MOST_ITEMS = 40, 100
_Citation = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^\[@[^\]\s]+\]$")]
Source = Literal["project", "user", "bundled"]
SOURCES: tuple[Source, ...] = ("project", "user", "bundled")
"""In the order of `SkillLibrary.of`."""


class _Typed(Record):
    type: str
    description: str = ""
    choices: list[Text] = []

    @model_validator(mode="after")
    def _choices_go_with_a_choice(self) -> Self:
        if (self.type == "choice") != bool(self.choices):
            raise ValueError("`choices` goes with the type choice, and only with it")
        return self


class SkillParameter(_Typed):
    type: Literal["text", "number", "choice", "file"] = "text"
    default: Value | None = None
    """A parameter without one is required."""

    @model_validator(mode="after")
    def _default_fits(self) -> Self:
        if self.default is not None:
            self.read(self.default, Path())
        return self

    def read(self, value: object, folder: Path) -> Value:
        """`value` as this type, or ValueError. A file becomes its path, which starts from `folder`."""
        text = str(value).strip()
        if self.type == "number":
            return _number(text)
        if self.type == "choice":
            if chosen := [choice for choice in self.choices if choice.casefold() == text.casefold()]:
                return chosen[0]
            raise ValueError(f"{text!r} is not one of {', '.join(self.choices)}")
        if not text and self.default is None:
            raise ValueError("it is empty")
        return str(folder.absolute() / Path(text).expanduser()) if self.type == "file" and text else text


def _number(text: str) -> Value:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not math.isfinite(number):
        raise ValueError(f"{text!r} is not a number")
    return int(number) if number.is_integer() else number


class Leaf(_Typed):
    """There is no type for a measurement: those are references inside text, which code fills in."""

    type: Literal["text", "choice", "integer", "paper"] = "text"

    @property
    def annotation(self) -> Any:
        return Literal[tuple(self.choices)] if self.choices else _LEAVES[self.type]


_LEAVES = {"text": Text, "integer": Annotated[int, Field(ge=0, le=_MOST_ITEMS)], "paper": _Citation}


class SkillListing(Record):
    type: Literal["list"]
    description: str = ""
    fields: dict[Name, Leaf] = Field({}, max_length=_MOST_FIELDS)
    """Of each item. With none, the items are texts."""
    min: int = Field(1, ge=0)
    max: int = Field(20, le=_MOST_ITEMS)

    @model_validator(mode="after")
    def _can_be_filled(self) -> Self:
        if self.min > self.max:
            raise ValueError("`min` is above `max`")
        return self

    @property
    def annotation(self) -> Any:
        item: Any = reply_type(self.fields, "Item") if self.fields else Text
        return Annotated[list[item], Field(min_length=self.min, max_length=self.max)]


Part = Annotated[Leaf | SkillListing, Field(discriminator="type")]


def reply_type(parts: Mapping[str, Leaf | SkillListing], title: str = "Reply") -> type[BaseModel]:
    # Declared names are aliases, as some (`copy`, `schema`) are attributes of every pydantic model.
    fields: dict[str, Any] = {
        f"field_{number}": (part.annotation, Field(alias=name, description=part.description or None))
        for number, (name, part) in enumerate(parts.items())
    }
    return create_model(title, __base__=Record, **fields)


def _words(value: object) -> object:
    return value.replace(",", " ").split() if isinstance(value, str) else value


class Signature(Record):
    model_config = ConfigDict(alias_generator=lambda name: name.replace("_", "-"), serialize_by_alias=True)

    argument_hint: str = ""
    allowed_tools: Annotated[list[Tool], BeforeValidator(_words)] = []
    parameters: dict[Name, SkillParameter] = Field({}, max_length=_MOST_FIELDS)
    output: dict[Name, Part] = Field({}, max_length=_MOST_FIELDS)
    pdf: Literal["slides", "poster"] | None = None
    """In place of `output`: the reply is a talk or a poster, which code typesets."""

    @model_validator(mode="after")
    def _is_complete(self) -> Self:
        if bool(self.output) == bool(self.pdf):
            raise ValueError("give either `output` or `pdf`")
        if self.pdf and "study" not in self.allowed_tools:
            raise ValueError("`pdf` needs the tool study")
        if "literature" in self.allowed_tools and not self.parameters:
            raise ValueError("the tool literature searches for the first parameter, and there is none")
        return self


def declared(kind: type[M], content: object, path: Path) -> M:
    """What a user wrote in a file, or BadInput naming each entry that is wrong."""
    try:
        return kind.model_validate(content)
    except ValidationError as error:
        remedy = "Correct the file; `arc skills validate` checks it."
        raise BadInput(f"{path}: {entry_problems(error)}.", remedy) from None


def signature_of(skill: Skill) -> Signature | None:
    """None for a prompt of the pipeline, whose material and reply are set by its stage."""
    keys = {field.alias for field in Signature.model_fields.values()}
    front = {key: value for key, value in skill.front_matter.items() if key in keys}
    return declared(Signature, front, skill.path) if front else None


def bind(
    parameters: Mapping[str, SkillParameter], given: Mapping[str, object], owner: str, folder: Path
) -> dict[str, Value]:
    """A value for each parameter: the given one, else its default."""
    for name in sorted(given.keys() - parameters.keys()):
        raise BadInput(f"{owner} has no parameter {name!r}.", f"It takes: {', '.join(parameters) or 'none'}.")
    values = {}
    for name, parameter in parameters.items():
        value = given.get(name)
        if value is None and parameter.default is None:
            raise BadInput(f"{owner} needs the parameter {name}. {parameter.description}".strip(), _how_to_give(name))
        try:
            values[name] = parameter.read(parameter.default if value is None else value, folder)
        except ValueError as error:
            raise BadInput(f"The parameter {name} of {owner} cannot be used: {error}.", _how_to_give(name)) from None
    return values


def _how_to_give(name: str) -> str:
    return f"Give it as --param {name}=VALUE, or under `with` in a workflow file."


class SkillEntry(Record):
    name: str
    description: str = ""
    source: Source
    path: Path
    overrides: list[Source] = []
    signature: Signature | None = None
    """Of a skill that runs alone."""
    problem: str = ""
    """Why it cannot be used."""


def describe(library: SkillLibrary, name: str) -> SkillEntry:
    """A damaged skill is described too, so that it never hides the others."""
    copies = library.copies(name)
    source, *overrides = (SOURCES[library.folders.index(path.parent.parent)] for path in copies)
    entry = SkillEntry(name=name, source=source, path=copies[0], overrides=overrides)
    try:
        skill = library.get(name)
        entry.description, entry.signature = skill.description, signature_of(skill)
        entry.problem = _fault(skill)
    except BadInput as error:
        entry.problem = error.message
    return entry


def _fault(skill: Skill) -> str:
    if skill.name != skill.path.parent.name:
        return f"{skill.path} is named {skill.name!r}, but its folder is {skill.path.parent.name!r}."
    return "" if skill.instructions else f"{skill.path} has no instructions below its front matter."
