"""What is wrong with a form, in the words of its labels."""

from pydantic import ValidationError
from pydantic_core import ErrorDetails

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
