"""Units of time and size, as a table's cell prints them and as a column's name states them."""

import re

_SECONDS = {
    "ns": 1e-9,
    "us": 1e-6,
    "µs": 1e-6,
    "μs": 1e-6,
    "ms": 1e-3,
    "s": 1,
    "sec": 1,
    "seconds": 1,
    "min": 60,
    "h": 3600,
}
UNIT = rf"(?:[kKMGT]i?B|B)(?:/s)?|{'|'.join(_SECONDS)}|[kKMG]"
_ENDING = re.compile(rf"[\s_(\[]({UNIT})[)\]]?\Z", re.IGNORECASE)


def conversion(name: str, unit: str, kilo: int) -> float | None:
    """What turns a value of the named result into that unit. `kilo` is 1000 or 1024: "kB" is used for both."""
    stated = _ENDING.search(name)
    if not (stated and unit):
        return None
    (size, kind), (printed_size, printed_kind) = _worth(stated[1], kilo), _worth(unit, kilo)
    return size / printed_size if kind and kind == printed_kind else None


def _worth(unit: str, kilo: int) -> tuple[float, str]:
    if unit.lower() in _SECONDS:
        return _SECONDS[unit.lower()], "time"
    match = re.fullmatch(r"([kmgt]?)(i?)(b(?:/s)?)", unit.lower())
    if match is None:
        return 1, ""
    return (1024 if match[2] else kilo) ** " kmgt".index(match[1] or " "), match[3]
