"""The base of every stored or model-written type, and the wording of what does not fit one."""

import ast
import inspect
import sys
from datetime import UTC, datetime
from functools import cache
from itertools import pairwise
from typing import Annotated, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, GetJsonSchemaHandler, StringConstraints, ValidationError
from pydantic.json_schema import JsonSchemaValue
from pydantic_core import CoreSchema, ErrorDetails

Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]

_MOST_PROBLEMS = 5
_WORDING = {
    "missing": "fill it in",
    "string_too_short": "fill it in",
    "string_type": "fill it in",
    "too_short": "give at least {min_length}",
    "too_long": "give at most {max_length}",
    "int_parsing": "give a whole number",
    "int_from_float": "give a whole number",
    "int_type": "give a whole number",
    "float_parsing": "give a number",
    "float_type": "give a number",
    "greater_than": "give more than {gt}",
    "greater_than_equal": "give {ge} or more",
    "less_than_equal": "give {le} or less",
    "literal_error": "choose {expected}",
    "value_error": "{error}",
}


class Record(BaseModel):
    """Unknown keys are errors. Types that models fill hold no dicts, which strict schemas cannot express."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False, defer_build=True)

    @classmethod
    def __get_pydantic_json_schema__(cls, core_schema: CoreSchema, handler: GetJsonSchemaHandler) -> JsonSchemaValue:
        schema = handler(core_schema)
        properties = handler.resolve_ref_schema(schema).get("properties", {})
        for name, field in cls.model_fields.items():
            alias = field.validation_alias
            key = alias.choices[0] if isinstance(alias, AliasChoices) else alias or name
            if key in properties and (description := field_docstring(cls, name)):
                properties[key].setdefault("description", description)
        return schema


def field_docstring(record: type[BaseModel], name: str) -> str:
    """Read when it is asked for. Pydantic would read them all at import, which costs each command half a second."""
    owner = next((kind for kind in record.__mro__ if name in inspect.get_annotations(kind)), None)
    is_ours = owner is not None and owner.__module__.startswith("arc_jupyter.")
    return _field_docstrings(owner.__module__).get((owner.__name__, name), "") if owner and is_ours else ""


@cache
def _field_docstrings(module: str) -> dict[tuple[str, str], str]:
    """By class and field."""
    found = {}
    for kind in ast.walk(ast.parse(inspect.getsource(sys.modules[module]))):
        for statements in pairwise(kind.body) if isinstance(kind, ast.ClassDef) else ():
            match kind, statements:
                case ast.ClassDef(name=owner), (ast.AnnAssign(ast.Name(name)), ast.Expr(ast.Constant(str(text)))):
                    found[owner, name] = inspect.cleandoc(text)
    return found


class StoredFile(Record):
    """A file that a stage wrote beside its output."""

    path: str
    """Relative to the study, with forward slashes, so that a study can be moved."""
    sha256: str


class GoBack(Record):
    """A stage's finding that earlier work must be done again."""

    to: str
    cause: Literal["refine", "pivot", "gate"]
    reason: str


def now() -> datetime:
    return datetime.now(UTC)


def field_problems(error: ValidationError, labels: dict[str, str] | None = None) -> str:
    """Such as: Conditions, no. 4, Name: fill it in."""

    def place(part: str | int) -> str:
        return f"no. {part + 1}" if isinstance(part, int) else (labels or {}).get(part, _label(part))

    return " ".join(
        f"{', '.join(map(place, problem['loc'])) or 'The form'}: {_remedy(problem).rstrip('.')}."
        for problem in error.errors()[:_MOST_PROBLEMS]
    )


def entry_problems(error: ValidationError) -> str:
    """For a file that a person wrote, by its own keys. Such as: steps.0.skill: Field required."""
    return "; ".join(
        f"{'.'.join(map(str, problem['loc']))}: {problem['msg'].removeprefix('Value error, ')}".removeprefix(": ")
        for problem in error.errors()[:_MOST_PROBLEMS]
    )


def _label(name: str) -> str:
    return name.replace("_", " ").capitalize()


def _remedy(problem: ErrorDetails) -> str:
    wording = _WORDING.get(problem["type"])
    return wording.format(**problem.get("ctx", {})) if wording else problem["msg"]
