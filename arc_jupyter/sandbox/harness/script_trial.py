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
_DECLARED = re.compile(r"""["'](--\w[\w.-]*)["'](?=([^()]*))""")
_ALIASES = re.compile(r"""["'](-\w+)["'],\s*["'](--[\w.-]+)["']|["'](--[\w.-]+)["'],\s*["'](-\w+)["']""")
_RESULTS = (".json", ".jsonl", ".csv", ".tsv")


def trial(condition: Any, case: Any, seed: int) -> dict[str, Any]:
    """In a copy of the code, since a script may write beside itself."""
    source = Path(__file__).parent
    shutil.copytree(source, ".", copy_function=shutil.copyfile, dirs_exist_ok=True)
    for folder in (Path(), *filter(Path.is_dir, Path().rglob("*"))):
        folder.chmod(0o755)
    for path in Path().rglob("*"):
        os.utime(path, (0, 0))  # whatever is newer was written by the script
    modules = [source / SCRIPT, *(path for path in sorted(source.rglob("*.py")) if path != Path(__file__))]
    command = command_for(condition, case, seed, "\n".join(path.read_text(encoding="utf-8") for path in modules))
    if data := getattr(case, "path", None):
        if not Path(data.name).exists():
            Path(data.name).symlink_to(data)
        command = [re.sub(rf"[^=]*/{re.escape(data.name)}$", lambda _: data.name, word) for word in command]
    print("python", SCRIPT, *command, flush=True)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(Path.cwd()), *sys.path[1:]])}
    if status := subprocess.run([sys.executable, SCRIPT, *command], env=environment, check=False).returncode:
        raise RuntimeError(f"{SCRIPT} ended with the status {status}.")
    written = (path for path in sorted(Path().rglob("*")) if not path.is_symlink() and path.stat().st_mtime)
    return {"results_files": [path for path in written if path.suffix in _RESULTS and path.is_file()]}


def command_for(condition: Any, case: Any, seed: int, code: str) -> list[str]:
    """A parameter of the plan replaces the option of its name, or is added if the code declares such an option."""
    own = _own(condition, case)
    values = {_plain(name): value for name, value in {**condition.params, **case.params, **own}.items()}
    declared: dict[str, tuple[str, str]] = {}
    for flag, declaration in _DECLARED.findall(code):
        declared.setdefault(_plain(flag), (flag, declaration))
    options = _options(ARGUMENTS, {_plain(a or d): _plain(b or c) for a, b, c, d in _ALIASES.findall(code)})
    known = [*options, *declared]
    for names, chosen in ((_CONDITION, condition), (_DATASET, case)):
        is_in_code = re.search(rf"""["']{re.escape(chosen.name)}["']""", code)
        first = next((name for name in names if name in (known if is_in_code else options)), "")
        is_selected = chosen is condition and (set(values) & set(names) or (own and not is_in_code))
        if first and first not in values and chosen.name != "all" and not is_selected:
            values[first] = chosen.name
    if lost := [name for name in own if _plain(name) not in known and own[name] != condition.name]:
        raise ValueError(f"The script has no option for the condition's {', '.join(lost)}. Add it to ARGUMENTS.")
    seeds = [name for name in options if _SEED.fullmatch(name)] or [name for name in known if _SEED.fullmatch(name)]
    values.update(dict.fromkeys(["seed"] if "seed" in seeds else seeds[:1], seed))
    for name in filter(known.__contains__, values):
        flag, declaration = declared.get(name, ("", ""))
        options[name] = _set(options.get(name, [flag]), values[name], declaration)
    return [word for words in options.values() for word in words]


def _set(words: list[str], value: Any, declaration: str) -> list[str]:
    """An option's words with this value. Those after its old value are positional, and stay."""
    flag, equals, _ = words[0].partition("=")
    if "nargs" in declaration:
        return [flag, *re.findall(r"[^\s,\[\]()]+", str(value))]
    is_switch = "action" in declaration or not (equals or words[1:] or "type=" in declaration)
    if isinstance(value, bool) and is_switch:
        off = [f"--no-{flag[2:]}"] if "BooleanOptionalAction" in declaration else []
        return [*([flag] if value else off), *words[1:]]
    joined = [f"{flag}={value}"] if equals or flag.startswith("--") else [flag, str(value)]
    return [*joined, *words[1 if equals else 2 :]]


def _own(condition: Any, case: Any) -> dict[str, Any]:
    """Both hold the shared parameters, so where they differ the condition may have its own."""
    return {name: value for name, value in condition.params.items() if case.params.get(name) != value}


def _options(arguments: list[str], aliases: dict[str, str]) -> dict[str, list[str]]:
    """The words of each option, by its long name. Words before the first have the empty name."""
    options: dict[str, list[str]] = {"": []}
    name = ""
    for word in arguments:
        is_value = options[name][-1:] == options[name][:1] and name and "=" not in options[name][0]
        if re.match(r"--?[A-Za-z]", word) or (re.match(r"\+*[A-Za-z_][\w./]*=", word) and not is_value):
            name = _plain(word.partition("=")[0])
            name = aliases.get(name, name)
            while name in options:
                name += " "
        options.setdefault(name, []).append(word)
    return options


def _plain(name: str) -> str:
    return re.sub(r"[-./]", "_", name.lstrip("-+")).lower()
