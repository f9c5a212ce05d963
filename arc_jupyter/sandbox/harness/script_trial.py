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
    line, design, shared = CommandLine(code), case._design, case._design["shared"]
    own, of_case = ({n: v for n, v in each.params.items() if shared.get(n) != v} for each in (condition, case))
    if both := [name for name in own if of_case.get(name, own[name]) != own[name]]:
        raise ValueError(f"The condition and the dataset both set {', '.join(both)}. Leave it to one of them.")
    values = {_plain(name): value for name, value in {**condition.params, **of_case, **own}.items()}
    varied = {_plain(name) for name in (*design["varied"], *(name for name in own if own[name] != condition.name))}

    # A condition that its parameters select is not also given by name.
    has_own = any(name not in of_case and value != condition.name for name, value in own.items())
    is_selected = bool(set(values) & set(_CONDITION) & set(line.known)) or (has_own and not line.quotes(condition.name))
    lost = []
    for kind, options, name in (("condition", _CONDITION, condition.name), ("dataset", _DATASET, case.name)):
        option = line.option_for(name, options)
        if option and option not in values and (option in line.places or not (kind == "condition" and is_selected)):
            values[option] = name
        if any(values.get(known) == name for known in line.known):
            values = {key: value for key, value in values.items() if key in line.known or value != name}
        elif name in design["twins"][kind]:
            lost.append(kind)
    values.pop("seed", None)
    values[line.seed_option(varied)] = seed
    for name, value in values.items():
        if name not in line.known and (name in varied or (name != "seed" and _is_set_otherwise(name, value, all_text))):
            lost.append(name)
    if lost:
        raise ValueError(
            f"The script has no option for the plan's {', '.join(lost)}. Write {{{lost[0]}}} in its command "
            "(ARGUMENTS) where it takes that value. If it takes none, add the option to the script."
        )
    return line.filled(values)


class CommandLine:
    """What the script can be given: the options that are typed or that its code declares, and names in braces."""

    def __init__(self, code: str) -> None:
        self._code = code
        self._declared: dict[str, tuple[str, str]] = {}
        for flag, declaration in _DECLARED.findall(code):
            self._declared.setdefault(_plain(flag), (flag, declaration))
        self._options = _options(ARGUMENTS, {_plain(a or d): _plain(b or c) for a, b, c, d in _ALIASES.findall(code)})
        self.places = [_plain(name) for word in ARGUMENTS for name in _PLACE.findall(word)]
        holding = {name for name, words in self._options.items() if any(map(_PLACE.search, words[:2]))}
        self._settable = [name for name in (*self._options, *self._declared) if name not in holding]
        self._typed, self.known = [*self.places, *self._options], [*self.places, *self._settable]

    def quotes(self, name: str) -> bool:
        return re.search(rf"""["']{re.escape(name)}["']""", self._code) is not None

    def option_for(self, name: str, usual: tuple[str, ...]) -> str:
        """The first of the usual options that could take this name of a condition or dataset, if any."""
        found = (option for option in usual if option in self.known and (option in self._typed or self.quotes(name)))
        return "" if name == "all" else next(found, "")

    def seed_option(self, varied: set[str]) -> str:
        seeds = [name for name in self.known if _SEED.fullmatch(name) and (name == "seed" or name not in varied)]
        seeds = [name for name in seeds if name in self._typed] or seeds
        return "seed" if "seed" in seeds or not seeds else seeds[0]

    def filled(self, values: dict[str, Any]) -> list[str]:
        if empty := [name for name in self.places if name not in values]:
            raise ValueError(f"The command has {{{empty[0]}}}. Give every trial a parameter or factor of that name.")
        options = dict(self._options)
        for name in filter(self._settable.__contains__, values):
            if name in options or name not in self.places:
                flag, declaration = self._declared.get(name, ("", ""))
                options[name] = _set(options.get(name, [flag]), values[name], declaration)
        words = (word for option in options.values() for word in option)
        return [_PLACE.sub(lambda place: str(values[_plain(place[1])]), word) for word in words]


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
