"""What may be registered. The host holds what it reads to the same rules."""

from __future__ import annotations

import re
import unicodedata

# The payload is one line of JSON, as text: notebook files would spread a JSON type over a line for each value.
MEDIA_TYPE = "application/vnd.arc.result"
RESERVED = ("measurements", "summaries", "comparisons", "setting", "table", "figure")
MAX_ROWS = 250_000
MAX_COLUMNS = 1_000
MAX_CELLS = 3_000_000
MAX_FIGURE_BYTES = 20_000_000
_LONGEST_NAME = 64
_LONGEST_KEY = 80
_SIGNS = {
    r"<=|≤": " le ",
    r">=|≥": " ge ",
    "<": " lt ",
    ">": " gt ",
    r"\+": " plus ",
    "%": " pct ",
    "×": " x ",
    r"(?<![\w)\]])[-−](?=\.?\d)": " minus ",
}


class RegistrationError(ValueError):
    """A value cannot be registered. The message says what to do instead."""


def checked_name(name: object) -> str:
    """In lower case, as references are read."""
    if not isinstance(name, str):
        raise RegistrationError('The name comes first, as in register("mean_age", value).')
    if not re.fullmatch(r"[A-Za-z][A-Za-z0-9_]*", name) or "__" in name or len(name) > _LONGEST_NAME:
        raise RegistrationError(
            f"{name[:100]!r} cannot be a result's name. Use up to {_LONGEST_NAME} letters, digits and single "
            'underscores, starting with a letter, such as "mean_age".'
        )
    if name.lower() in RESERVED:
        raise RegistrationError(f'The name "{name}" is reserved. Choose another, such as "{name}_1".')
    return name.lower()


def check_size(name: str, rows: int, columns: int) -> None:
    if rows > MAX_ROWS or columns > MAX_COLUMNS or rows * columns > MAX_CELLS:
        raise RegistrationError(
            f'The table "{name}" is too large: {rows:,} rows by {columns:,} columns. The limits are {MAX_ROWS:,} rows, '
            f"{MAX_COLUMNS:,} columns and {MAX_CELLS:,} cells. Register a summary of it."
        )


def key_of(label: str) -> str:
    """A label as references spell it: "Age ≥ 65" is age_ge_65, and -0.5 is minus_0_5."""
    if not (label.isascii() and label.isalnum()):
        for sign, word in _SIGNS.items():
            label = re.sub(sign, word, label)
        letters = (letter for letter in unicodedata.normalize("NFKD", label) if not "\u0300" <= letter <= "\u036f")
        label = "_".join(re.findall(r"[^\W_]+", unicodedata.normalize("NFC", "".join(letters)).lower()))
    return label.lower()[:_LONGEST_KEY] or "blank"


def distinct(keys: list[str]) -> list[str]:
    """A repeated key gets _2, _3 and so on, in order."""
    taken = set(keys)
    if len(taken) == len(keys):
        return keys
    seen: dict[str, int] = {}
    found = []
    for key in keys:
        number = seen.get(key, 0) + 1
        while number > 1 and f"{key}_{number}" in taken:
            number += 1
        seen[key] = number
        found.append(key if number == 1 else f"{key}_{number}")
        taken.add(found[-1])
    return found
