"""Reference keys: how names are spelt in them, and the entries that they stand for."""

import difflib
import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from arc_jupyter.errors import ArcError

_RESERVED = {"vs", "setting"}
_MOST_COMPARED = 2000


def slug(name: str) -> str:
    """Lower-case ASCII words joined by underscores; empty if the name has none."""
    plain = unicodedata.normalize("NFKD", name.replace("+", " plus "))
    plain = "".join(character for character in plain if not unicodedata.combining(character))
    return "_".join(re.findall(r"[a-z0-9]+", plain.lower()))


def unique_slugs(names: Iterable[str], kind: str) -> dict[str, str]:
    """A distinct slug for each name. A name that is a slug already keeps it, whatever else is named."""
    ordered = list(dict.fromkeys(names))
    slugs = {name: name for name in ordered if re.fullmatch(r"[a-z0-9_]+", name) and name not in _RESERVED}
    taken = _RESERVED | set(slugs)
    for position, name in enumerate(ordered, 1):
        if name in slugs:
            continue
        stem = slug(name)
        candidate = stem or f"{kind}_{position}"
        while candidate in taken:
            candidate = f"{candidate}_{position}"
        slugs[name] = candidate
        taken.add(candidate)
    return slugs


class UnknownReference(ArcError):
    """A key names nothing that was measured."""


@dataclass(frozen=True)
class Entry:
    key: str
    value: bool | int | float | str
    """Unscaled, even where it prints as a percentage. The mean for `mean_std`; the lower end for `ci`."""
    formatted: str
    condition: str = ""
    against: str = ""
    dataset: str = ""
    metric: str = ""
    statistic: str = ""
    """For a setting, "setting"."""
    method: str = ""
    """The test or the kind of interval behind it, if any."""


def nearest(word: str, known: Iterable[str]) -> list[str]:
    return difflib.get_close_matches(word, list(islice(known, _MOST_COMPARED)), n=8, cutoff=0)
