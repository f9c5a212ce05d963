"""Registered results, read out of a notebook's outputs. A cell can display anything, so nothing in them is trusted."""

import binascii
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from pydantic import ValidationError
from pydantic_core import from_json

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.registered import frame_of
from arc_jupyter.journal.files import digest
from arc_jupyter.privacy.consent import DataConsent
from arc_jupyter.sandbox.harness.registering import rules
from arc_jupyter.schema.results import Author, Drawing, Origin, RegisteredResult

CellJson = Mapping[str, Any]
"""As nbformat stores it."""

MAX_RESULTS = 5_000
_LONGEST_CAPTION = 5_000


class BadResult(BadInput):
    """What a cell registered cannot be used. The message names the cell."""


def author_of(cell: CellJson) -> Author:
    return "model" if cell.get("metadata", {}).get("arc_author") == "model" else "user"


def read_results(
    cells: Sequence[CellJson],
    notebook: str,
    *,
    planned: Collection[str] = (),
    consent: DataConsent | None = None,
    taken: Mapping[str, str] | None = None,
    modules: Mapping[str, str] | None = None,
    data_hashes: Mapping[str, str] | None = None,
    packages: Sequence[str] = (),
) -> list[RegisteredResult]:
    """All that a notebook's cells registered. `taken` gives the places of names that are registered elsewhere."""
    results: list[RegisteredResult] = []
    places = dict(taken or {})
    code, data, environment = digest(modules or {}), digest(data_hashes or {}), digest(sorted(packages))
    for number, cell in enumerate(cells, 1):
        if cell["cell_type"] != "code":
            continue
        code = digest(code, "".join(cell["source"]))
        origin = Origin(
            author=author_of(cell),
            notebook=notebook,
            cell=number,
            code_hash=code,
            data_hash=data,
            environment=environment,
        )
        found = read_cell(cell.get("outputs", []), origin, planned=planned, consent=consent, taken=places)
        places.update({result.name: origin.place for result in found})
        results += found
        if len(results) > MAX_RESULTS:
            raise BadResult(
                f"By {origin.place}, more than {MAX_RESULTS:,} results are registered.", "Gather them in tables."
            )
    return results


def read_cell(
    outputs: Iterable[Mapping[str, Any]],
    origin: Origin,
    *,
    planned: Collection[str] = (),
    consent: DataConsent | None = None,
    taken: Mapping[str, str] | None = None,
) -> list[RegisteredResult]:
    """What one cell registered. With a `consent`, each result says whether it is held back from models."""
    results: dict[str, RegisteredResult] = {}
    planned_names = {name.lower() for name in planned}
    for payload in _payloads(outputs):
        result = _checked(payload, origin)
        if earlier := origin.place if result.name in results else (taken or {}).get(result.name):
            raise BadResult(
                f'The name "{result.name}" is used twice: in {earlier} and again in {origin.place}.',
                "Give each result a name of its own.",
            )
        result.origin = origin.model_copy(update={"planned": result.name in planned_names})
        result.held_back = (held_back(result, consent) if consent else None) or ""
        results[result.name] = result
    return list(results.values())


def held_back(result: RegisteredResult, consent: DataConsent) -> str | None:
    """Why no model may see the result."""
    if not consent.restricted:
        return None
    if result.drawing:
        return consent.held_back_figure([result.caption, *result.drawing.texts], result.drawing.image_side)
    for columns in filter(None, [result.columns, result.overall]):
        labelled = frame_of(columns).set_axis([column.label for column in columns], axis="columns")
        if reason := consent.held_back(labelled):
            return reason
    return consent.held_back_text([result.caption])


def _payloads(outputs: Iterable[Mapping[str, Any]]) -> Iterator[object]:
    return (output["data"][rules.MEDIA_TYPE] for output in outputs if rules.MEDIA_TYPE in output.get("data", {}))


def _checked(payload: Any, origin: Origin) -> RegisteredResult:
    try:
        given = from_json("".join(payload), allow_inf_nan=False)
        result = RegisteredResult.model_validate(given | {"origin": origin, "held_back": ""})
        result.name = rules.checked_name(result.name)
        rules.check_size(result.name, len(result.rows), sum(not column.names_rows for column in result.columns))
        if result.drawing:
            _check_drawing(result.drawing)
        if len(result.caption) > _LONGEST_CAPTION:
            raise rules.RegistrationError(f'The caption of "{result.name}" is over {_LONGEST_CAPTION:,} characters.')
    except rules.RegistrationError as error:
        raise BadResult(f"In {origin.place}: {error}") from None
    except (ValidationError, ValueError, TypeError, binascii.Error):
        raise BadResult(
            f"An output of {origin.place} poses as a result, but is not one that register() made.",
            "Register results with register(name, value).",
        ) from None
    return result


def _check_drawing(drawing: Drawing) -> None:
    png, pdf = drawing.png, drawing.pdf
    if not (png.startswith(b"\x89PNG") and pdf.startswith(b"%PDF")) or max(len(png), len(pdf)) > rules.MAX_FIGURE_BYTES:
        raise ValueError("not a picture")
