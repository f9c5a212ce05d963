"""Run the researcher's script as a trial. Its arguments are the defaults, and the plan varies them."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

SCRIPT = ""
ARGUMENTS: list[str] = []

_SEED = re.compile(r"(.*_)?(seed|random_state)")
_CONDITION = ("model", "method", "algorithm", "algo", "arch", "condition", "estimator", "solver")
_DATASET = ("dataset", "task", "env", "problem")
_RESULTS = (".json", ".jsonl", ".csv", ".tsv")


def trial(condition: Any, case: Any, seed: int) -> dict[str, Any]:
    """In a copy of the code, since a script may write beside itself."""
    source = Path(__file__).parent
    shutil.copytree(source, ".", copy_function=shutil.copyfile, dirs_exist_ok=True)
    for folder in (Path(), *filter(Path.is_dir, Path().rglob("*"))):
        folder.chmod(0o755)
    own = set(Path().rglob("*"))
    command = command_for(condition, case, seed, (source / SCRIPT).read_text(encoding="utf-8"))
    if data := getattr(case, "path", None):
        if not Path(data.name).exists():
            Path(data.name).symlink_to(data)
        command = [re.sub(rf"[^=]*/{re.escape(data.name)}$", lambda _: data.name, word) for word in command]
    print("python", SCRIPT, *command, flush=True)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path[1:])}
    if status := subprocess.run([sys.executable, SCRIPT, *command], env=environment, check=False).returncode:
        raise RuntimeError(f"{SCRIPT} ended with the status {status}.")
    written = (path for path in sorted(Path().rglob("*")) if path not in own and not path.is_symlink())
    return {"results_files": [path for path in written if path.suffix in _RESULTS and path.is_file()]}


def command_for(condition: Any, case: Any, seed: int, script: str) -> list[str]:
    """A parameter of the plan replaces the option of its name, or is added if the script has such an option."""
    values = {
        _plain(name): value for name, value in {**condition.params, **case.params, **_own(condition, case)}.items()
    }
    options = _options(ARGUMENTS)
    for names, chosen in ((_CONDITION, condition), (_DATASET, case)):
        first = next((name for name in names if name in options), "")
        if (
            first
            and first not in values
            and chosen.name != "all"
            and not (chosen is condition and set(values) & set(names))
        ):
            values[first] = chosen.name
    offered = {_plain(flag): flag for flag in re.findall(r"""["'](--\w[\w.-]*)["']""", script)}
    seeds = [name for name in options if _SEED.fullmatch(name)] or [name for name in offered if _SEED.fullmatch(name)]
    values.update(dict.fromkeys(["seed"] if "seed" in seeds else seeds[:1], seed))
    for name, value in values.items():
        flag = options[name][0].partition("=")[0] if name in options else offered.get(name)
        if (
            flag
            and isinstance(value, bool)
            and len(options.get(name, [])) < 2
            and "=" not in options.get(name, [""])[0]
        ):
            options[name] = [flag] if value else []
        elif flag:
            options[name] = (
                [f"{flag}={value}"] if flag.startswith("--") or "=" in options[name][0] else [flag, str(value)]
            )
    return [word for words in options.values() for word in words]


def _own(condition: Any, case: Any) -> dict[str, Any]:
    """Both hold the shared parameters, so where they differ the condition may have its own."""
    return {name: value for name, value in condition.params.items() if case.params.get(name) != value}


def _options(arguments: list[str]) -> dict[str, list[str]]:
    """The words of each option, by its name. Words before the first have the empty name."""
    options: dict[str, list[str]] = {"": []}
    name = ""
    for word in arguments:
        is_value = options[name][-1:] == options[name][:1] and name and "=" not in options[name][0]
        if re.match(r"--?[A-Za-z]", word) or (re.match(r"[A-Za-z_][\w.]*=", word) and not is_value):
            name = _plain(word.partition("=")[0])
            while name in options:
                name += " "
        options.setdefault(name, []).append(word)
    return options


def _plain(name: str) -> str:
    return re.sub(r"[-.]", "_", name.lstrip("-")).lower()
