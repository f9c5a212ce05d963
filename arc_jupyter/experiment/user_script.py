"""The researcher's command, such as `train.py --model knn --seed 3`, as a project that the harness can run."""

import ast
import shlex
from collections.abc import Iterator
from pathlib import Path

from arc_jupyter.privacy.code import source_paths
from arc_jupyter.sandbox import harness

HOW_TO_PLAN = """\
The researcher's script is the experiment, and runs as it is: `{command}`. A trial runs it once. A parameter or factor \
that has the name of one of the script's options (batch_size for --batch-size) sets that option, so give each \
condition and dataset the parameters that select it, and make a factor of any option that is varied. Options that the \
plan leaves out keep the values above. The seed is passed to the option for it. Metrics are read from the JSON or CSV \
files that the script writes: name them as it does, in snake_case, with no scorer. No dataset is `supervised`. Data \
that the script loads by itself has the origin "generated", with `resampling` if seeds split the same rows."""


def script_files(script: Path, arguments: str) -> list[Path]:
    """The script, the modules beside it that it imports, the configuration that it is given, and its requirements."""
    folder, found = script.parent, {script: None}
    named = (Path(word.rpartition("=")[2]) for word in [*shlex.split(arguments), "requirements.txt"])
    inside = (folder / path for path in named if not path.is_absolute() and ".." not in path.parts)
    found |= dict.fromkeys(path for path in inside if _is_source(path))
    waiting = [script]
    while waiting:
        for name in _imported(waiting.pop()):
            module, package = folder / f"{name}.py", folder / name
            own = [module] if _is_source(module) else source_paths(package) if package.is_dir() else []
            new = [path for path in own if path not in found]
            found |= dict.fromkeys(new)
            waiting += [path for path in new if path.suffix == ".py"]
    return list(found)


def _is_source(path: Path) -> bool:
    is_kind = (
        path.suffix in (".py", ".yaml", ".yml", ".toml", ".ini", ".cfg", ".json") or path.name == "requirements.txt"
    )
    return is_kind and path.is_file() and not path.is_symlink()


def _imported(path: Path) -> Iterator[str]:
    try:
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
    except (SyntaxError, ValueError):  # the run reports it, with its line
        return
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            yield node.module.partition(".")[0]


def trial_source(script: str, arguments: str) -> str:
    text = Path(harness.__file__).with_name("script_trial.py").read_text(encoding="utf-8")
    filled = f"SCRIPT = {script!r}\nARGUMENTS: list[str] = {shlex.split(arguments)!r}\n"
    return text.replace('SCRIPT = ""\nARGUMENTS: list[str] = []\n', filled)
