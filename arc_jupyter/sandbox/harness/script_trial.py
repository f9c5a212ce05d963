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
FOLDERS: list[str] = []

_SEED = re.compile(r"(.*_)?(seed|random_state)")
_CONDITION = ("model", "method", "algorithm", "algo", "arch", "condition", "estimator", "solver")
_DATASET = ("dataset", "task", "env", "problem")
_DECLARED = re.compile(r"""["'](--\w[\w.-]*)["'](?=([^()]*))""")
_ALIASES = re.compile(r"""["'](-\w+)["'],\s*["'](--[\w.-]+)["']|["'](--[\w.-]+)["'],\s*["'](-\w+)["']""")
_PLACE = re.compile(r"(?:^|(?<==))\{(\w+)\}$")
# What follows a name that is given a literal: a type, an equals sign or colon, and a call such as `typer.Option(`.
_ASSIGNED = r"""["']?\s*(?:: *[\w |]+(?:\[(?s:.{0,300}?)\])? *=|[:=])\s*(?:[\w.]+\(\s*(?:default=)?)?"""
_LITERAL = r"""(-?\d[\d_.e-]*|["'][^"'\n]*["']|true|false)"""
_RESULTS = (".json", ".jsonl", ".csv", ".tsv")


def trial(condition: Any, case: Any, seed: int) -> dict[str, Any]:
    """In a copy of the code, since a script may write beside itself."""
    source = Path(__file__).parent
    shutil.copytree(source, ".", copy_function=shutil.copyfile, dirs_exist_ok=True)
    for folder in (Path(), *filter(Path.is_dir, Path().rglob("*"))):
        folder.chmod(0o755)
    for name in FOLDERS:
        Path(name).mkdir(parents=True, exist_ok=True)
    for path in Path().rglob("*"):
        os.utime(path, (0, 0))  # whatever is newer was written by the script
    others = (path for path in sorted(source.rglob("*")) if path.is_file() and path != Path(__file__))
    texts = {path: path.read_text(encoding="utf-8", errors="replace") for path in (source / SCRIPT, *others)}
    code = "\n".join(text for path, text in texts.items() if path.suffix == ".py")
    command = command_for(condition, case, seed, code, "\n".join(texts.values()))
    if data := getattr(case, "path", None):
        if not Path(data.name).exists():
            Path(data.name).symlink_to(data)
        command = [re.sub(rf"[^=]*/{re.escape(data.name)}$", lambda _: data.name, word) for word in command]
    is_module = re.search(r"(?m)^\s*from \.[\w.]* import ", texts[source / SCRIPT])
    command = [*(["-m", SCRIPT[:-3].replace("/", ".")] if is_module else [SCRIPT]), *command]
    print("python", *command, flush=True)
    environment = {**os.environ, "PYTHONPATH": os.pathsep.join([str(Path.cwd()), *sys.path[1:]])}
    if status := subprocess.run([sys.executable, *command], env=environment, check=False).returncode:
        raise RuntimeError(f"{SCRIPT} ended with the status {status}.")
    written = (path for path in sorted(Path().rglob("*")) if not path.is_symlink() and path.stat().st_mtime)
    return {"results_files": [path for path in written if path.suffix in _RESULTS and path.is_file()]}


def command_for(condition: Any, case: Any, seed: int, code: str, all_text: str = "") -> list[str]:
    """A value of the plan fills its `{name}` and sets the option of its name, if that is typed or declared.

    Raises ValueError if the trial would be recorded under a value that the script was not given.
    """
    own, of_case = ({n: v for n, v in each.params.items() if case._shared.get(n) != v} for each in (condition, case))
    if both := [name for name in own if of_case.get(name, own[name]) != own[name]]:
        raise ValueError(f"The condition and the dataset both set {', '.join(both)}. Leave it to one of them.")
    values = {_plain(name): value for name, value in {**condition.params, **of_case, **own}.items()}
    varied = {_plain(name) for name in (*case._varied, *(name for name in own if own[name] != condition.name))}
    declared: dict[str, tuple[str, str]] = {}
    for flag, declaration in _DECLARED.findall(code):
        declared.setdefault(_plain(flag), (flag, declaration))
    options = _options(ARGUMENTS, {_plain(a or d): _plain(b or c) for a, b, c, d in _ALIASES.findall(code)})
    places = [_plain(name) for word in ARGUMENTS for name in _PLACE.findall(word)]
    settable = [name for name in (*options, *declared) if not any(map(_PLACE.search, options.get(name, [])[:2]))]
    typed, known, lost = [*places, *options], [*places, *settable], []

    for kind, names, chosen in (("condition", _CONDITION, condition), ("dataset", _DATASET, case)):
        is_in_code = re.search(rf"""["']{re.escape(chosen.name)}["']""", code)
        first = next((name for name in names if name in known and (is_in_code or name in typed)), "")
        has_own = any(name not in of_case and value != chosen.name for name, value in own.items())
        is_selected = chosen is condition and (set(values) & set(names) & set(known) or (has_own and not is_in_code))
        if first and first not in values and chosen.name != "all" and (first in places or not is_selected):
            values[first] = chosen.name
        if any(values.get(name) == chosen.name for name in known):
            values = {name: value for name, value in values.items() if name in known or value != chosen.name}
        elif chosen.name in case._twins[kind]:
            lost.append(kind)
    seeds = [name for name in known if _SEED.fullmatch(name) and (name == "seed" or name not in varied)]
    seeds = [name for name in seeds if name in typed] or seeds
    values.pop("seed", None)
    values["seed" if "seed" in seeds or not seeds else seeds[0]] = seed
    lost += [
        name
        for name, value in values.items()
        if name not in known and (name in varied or (name != "seed" and _is_set_otherwise(name, value, all_text)))
    ]
    if lost:
        raise ValueError(
            f"The script has no option for the plan's {', '.join(lost)}. Write {{{lost[0]}}} in its command "
            "(ARGUMENTS) where it takes that value. If it takes none, add the option to the script."
        )
    if empty := [name for name in places if name not in values]:
        raise ValueError(f"The command has {{{empty[0]}}}. Give every trial a parameter or factor of that name.")
    for name in filter(settable.__contains__, values):
        if name in options or name not in places:
            flag, declaration = declared.get(name, ("", ""))
            options[name] = _set(options.get(name, [flag]), values[name], declaration)
    return [_PLACE.sub(lambda at: str(values[_plain(at[1])]), word) for words in options.values() for word in words]


def _is_set_otherwise(name: str, value: Any, text: str) -> bool:
    """A parameter that never varies may only describe the script, but must not contradict it."""

    def read(literal: object) -> object:
        try:
            return float(str(literal))
        except ValueError:
            return str(literal).strip("\"'").lower()

    found = re.findall(rf"(?i)\b{re.escape(name)}{_ASSIGNED}{_LITERAL}", text)
    return bool(found) and not isinstance(value, list) and read(value) not in map(read, found)


def _set(words: list[str], value: Any, declaration: str) -> list[str]:
    """An option's words with this value. Those after its old value are positional, and stay."""
    flag, equals, _ = words[0].partition("=")
    if "nargs" in declaration:
        return [flag, *re.findall(r"[^\s,\[\]()]+", str(value))]
    is_switch = "action" in declaration or not (equals or words[1:] or "type=" in declaration)
    if isinstance(value, bool) and is_switch:
        off = [f"--no-{flag[2:]}"] if "BooleanOptionalAction" in declaration else []
        return [*([flag] if value else off), *words[1:]]
    if value is False and re.search(r"type=bool\b", declaration):
        value = ""  # argparse takes any other text for true
    joined = [f"{flag}={value}"] if equals or flag.startswith("--") else [flag, str(value)]
    return [*joined, *words[1 if equals else 2 :]]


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
