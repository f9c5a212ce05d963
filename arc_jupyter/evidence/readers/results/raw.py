"""Results as they were found, before their columns have roles."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import pandas as pd

from arc_jupyter.evidence.directions import Direction
from arc_jupyter.evidence.readers.results.names import Role

Hint = Role | Literal["parameter", "logged", "run name", "serial"]
"""A parameter was chosen before the run, and what is logged came out of it. A run name may say what was run,
where a serial is often made up by the writer. The values decide the rest."""
Record = dict[str, Any]


@dataclass
class Known:
    """What the program that wrote the results is known to mean by them."""

    writer: str = ""
    hints: dict[str, Hint] = field(default_factory=dict)
    directions: dict[str, Direction] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    headline: str = ""
    is_log: bool = False
    """A later row for the same step then replaces an earlier one, as after resuming."""
    notes: list[str] = field(default_factory=list)


@dataclass
class RawResults:
    cells: pd.DataFrame
    """The index holds each row's number in its file."""
    known: Known = field(default_factory=Known)
    name: str = ""
    """Of the file, without its ending."""
    decimal: str = "."
    """Empty where the file does not show its decimal mark."""

    def without_prefixes(self, prefixes: Mapping[str, Hint]) -> None:
        """Columns such as params.lr take the hint of their prefix, and lose it unless two would then be alike."""
        names: dict[str, str] = {}
        for name in self.cells.columns:
            if prefix := next((prefix for prefix in prefixes if name.startswith(prefix) and name != prefix), ""):
                short = name.removeprefix(prefix)
                is_taken = short in self.cells or short in names.values() or prefixes[prefix] == "ignore"
                names[name] = name if is_taken else short
                self.known.hints.setdefault(names[name], self.known.hints.get(name, prefixes[prefix]))
        self.cells = self.cells.rename(columns=names)

    def hint(self, hint: Hint, *names: str) -> None:
        self.known.hints |= {name: hint for name in names if name in self.cells}

    def has(self, *names: str) -> bool:
        return all(name in self.cells for name in names)
