"""Which column of a results file plays which role."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.directions import words_of
from arc_jupyter.evidence.trials.frames import COLUMNS

_USUAL = {
    "condition": "condition method model algorithm algo approach variant system estimator classifier optimizer "
    "strategy treatment arm solver policy agent config configuration experiment",
    "dataset": "dataset data task benchmark problem case environment env corpus scenario",
    "seed": "seed randomseed randomstate run repeat repetition rep replicate replication trial",
    "fold": "fold folds kfold cvfold outerfold testfold cvsplit foldidx foldno foldnum",
    "holdout": "resample splitseed",
    "metric": "metric measure variable",
    "value": "value score result",
    "split": "split subset partition",
    "step": "step epoch iteration iter round",
    "unit": "unit",
    "provenance": "provenance",
}
_ROLES = [*_USUAL, "factor", "ignore"]


@dataclass(frozen=True)
class Layout:
    roles: dict[str, list[str]]
    """The columns that play each role. Several seed, condition or dataset columns count in combination.

    Folds and holdouts are among the seed columns too.
    """
    others: list[str]


def plain(name: str) -> str:
    """What is left of a name when letter case, spaces and punctuation do not count."""
    return "".join(words_of(name))


def find_name(wanted: str, names: Iterable[str], kind: str) -> str:
    known = list(names)
    matches = [name for name in known if name == wanted] or [name for name in known if plain(name) == plain(wanted)]
    if len(matches) != 1:
        raise BadInput(f'There is no {kind} "{wanted}".', f"The {kind}s are: {', '.join(known[:40])}.")
    return matches[0]


def find_layout(frame: pd.DataFrame, options: Sequence[str]) -> Layout:
    """`options` are ROLE=COLUMN, and outrank the usual names."""
    roles = _chosen(frame, options)
    free = [name for name in frame.columns if not any(name in names for names in roles.values())]
    own = list(frame.columns[: len(COLUMNS)]) == COLUMNS  # a study's results.csv, whose further columns are factors
    if own:
        roles["factor"] = [*roles.get("factor", []), *(name for name in free if name not in COLUMNS)]
        free = [name for name in free if name in COLUMNS]
    for role in _USUAL:
        if role not in roles and (found := _usual(role, free, frame)):
            roles[role] = found
    if "metric" not in roles:
        # Without a metric column, a column called score is a metric like any other.
        roles.pop("value", None)
    if "split" in roles and _all_match(frame[roles["split"][0]], r"(split|fold)?[ _]?\d+"):
        roles["fold"] = roles.get("fold", []) + roles.pop("split")
    seeds = roles.get("seed", [])
    folds = [name for name in seeds if _is_usual("fold", name) or _all_match(frame[name], r"(split|fold)[ _-]?\w+")]
    if folds := list(dict.fromkeys(roles.get("fold", []) + folds)):
        roles["fold"] = folds
    if seeds := list(dict.fromkeys(seeds + folds + roles.get("holdout", []))):
        roles["seed"] = seeds
    taken = {name for names in roles.values() for name in names}
    return Layout(roles, [name for name in frame.columns if name not in taken])


def _chosen(frame: pd.DataFrame, options: Sequence[str]) -> dict[str, list[str]]:
    roles: dict[str, list[str]] = {}
    for option in options:
        role, equals, column = (part.strip() for part in option.partition("="))
        if not equals or role.lower() not in _ROLES:
            raise BadInput(f'"{option}" is not ROLE=COLUMN.', f"The roles for --column are: {', '.join(_ROLES)}.")
        roles.setdefault(role.lower(), []).append(find_name(column, frame.columns, "column"))
    return roles


def _all_match(cells: pd.Series, pattern: str) -> bool:
    return all(re.fullmatch(pattern, str(cell).strip(), re.IGNORECASE) for cell in cells.unique())


def _stem(name: str) -> str:
    return plain(name).removesuffix("name").removesuffix("id").removesuffix("number").removesuffix("index")


def _is_usual(role: str, name: str) -> bool:
    return _stem(name) in _USUAL[role].split()


def _usual(role: str, columns: list[str], frame: pd.DataFrame) -> list[str]:
    found = [name for name in columns if _is_usual(role, name)]
    exact = [name for name in found if plain(name) == role]
    if role in ("seed", "fold"):
        # Seeds and folds combine. A run or trial beside a seed only names the row.
        return [name for name in found if not (exact and _stem(name) in ("run", "trial"))]
    if exact or len(found) < 2:
        return exact[:1] or found
    varying = [name for name in found if frame[name].nunique() > 1] or found[:1]
    if len(varying) > 1:
        raise BadInput(
            f"Several columns could hold the {role}: {', '.join(varying)}.",
            f'Choose with --column "{role}={varying[0]}"; give the option twice to combine two columns.',
        )
    return varying
