"""Finding the user's own `Study` for a folder, since only it knows a `model=` object."""

import threading
from pathlib import Path

from IPython import get_ipython

from arc_jupyter.study import Study

_last_used: dict[Path, Study] = {}
_turns: dict[Path, "threading.RLock"] = {}


def remember(study: Study) -> None:
    _last_used[study.directory] = study


def turn_to_run(study: Study) -> "threading.RLock":
    """A cell waits for the run that a panel's button started, where it would otherwise find the study busy."""
    return _turns.setdefault(study.directory, threading.RLock())


def study_at(directory: Path) -> Study:
    shell = get_ipython()
    variables = [value for name, value in shell.user_ns.items() if not name.startswith("_")] if shell else []
    named = [value for value in variables if isinstance(value, Study) and value.directory == directory]
    used = _last_used.get(directory)
    return named[-1] if named and used not in named else used or Study(directory)
