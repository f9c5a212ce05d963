"""The researcher's own code: a folder, a file, or a command such as `train.py --model knn --seed 3`.

A study works on a copy, so the originals never change.
"""

import ast
import shlex
from pathlib import Path

from arc_jupyter.errors import BadInput
from arc_jupyter.experiment.source import ENTRY, imported_modules, listing, module_name, outlines, parse, trees_of
from arc_jupyter.privacy.code import MAX_FILES, source_paths
from arc_jupyter.privacy.secrets import masked
from arc_jupyter.sandbox.backend import HARNESS
from arc_jupyter.schema.evidence import Project, SourceFile
from arc_jupyter.settings import Settings

MAX_BYTES = 50_000_000
PROMPT_CHARACTERS = 24_000
HOW_TO_PLAN = """\
The researcher's script is the experiment, and runs as it is: `{command}`. A trial runs it once. A parameter or factor \
that has the name of one of the script's options (batch_size for --batch-size) sets that option, so give each \
condition and dataset the parameters that select it, and make a factor of any option that is varied. Options that the \
plan leaves out keep the values above. The seed is passed to the option for it. Metrics are read from the JSON or CSV \
files that the script writes: name them as it does, in snake_case, with no scorer. No dataset is `supervised`. Data \
that the script loads by itself has the origin "generated", with `resampling` if seeds split the same rows."""


def read_folder(folder: Path) -> Project:
    """Source and configuration files, without hidden files, links, environments and studies."""
    files: list[SourceFile] = []
    size = 0
    for path in source_paths(folder):
        size += path.stat().st_size
        if len(files) == MAX_FILES or size > MAX_BYTES:
            raise BadInput(
                f"{folder} holds over {MAX_FILES:,} source files or {MAX_BYTES // 10**6} MB of them.",
                "Name the sub-folder that the experiment needs, and give data files as `data`.",
            )
        files.append(SourceFile(path=path.relative_to(folder).as_posix(), text=_text(path)))
    return _project(files)


def _project(files: list[SourceFile]) -> Project:
    listed = next((file.text for file in files if file.path == "requirements.txt"), "")
    lines = (line.partition("#")[0].strip() for line in listed.splitlines())
    return Project(files=files, requirements=[line for line in lines if line[:1].isalnum()])


def _text(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        raise BadInput(f"{path} cannot be read: {error}.", "Make it readable, and save it as UTF-8.") from None


def users_code(settings: Settings) -> Project:
    """The researcher's code. A command comes with a `trial` that runs it."""
    if settings.code is None:
        return Project(files=[])
    path = settings.code.expanduser()
    return _command_project(path, settings.code_arguments or "") if _is_command(settings) else read_code(path)


def _is_command(settings: Settings) -> bool:
    """Arguments may be left over from other code, so a folder or a file that defines `trial` has none."""
    if settings.code is None or settings.code_arguments is None or not settings.code.expanduser().is_file():
        return False
    return not has_own_trial(read_code(settings.code.expanduser()))


def read_code(path: Path) -> Project:
    """The code as a project. It has an `experiment.py` exactly if the researcher wrote `trial` themselves."""
    if path.is_dir():
        project = read_folder(path)
    elif path.suffix == ".py" and path.is_file():
        project = Project(files=[SourceFile(path=path.name, text=_text(path))])
        if isinstance(problem := parse(project.files[0]), str):
            raise BadInput(problem, "Correct the file, then try again.")
    else:
        raise BadInput(f"{path} is neither a folder nor a Python file.", "Correct the setting `code`.")
    trees = trees_of(project.files)
    if not trees:
        raise BadInput(f"{path} holds no valid Python file.", "Correct the setting `code`.")
    entries = [name for name, tree in trees.items() if _defines_trial(tree)]
    return project if ENTRY in entries else _with_entry(project, entries)


def _defines_trial(tree: ast.Module) -> bool:
    return any(isinstance(node, ast.FunctionDef) and node.name == "trial" for node in tree.body)


def _with_entry(project: Project, entries: list[str]) -> Project:
    if len(entries) > 1:
        raise BadInput(f"Several files define trial(): {', '.join(entries)}.", f"Name the one to run {ENTRY}.")
    new_names = {ENTRY: f"own_{ENTRY}"} | {name: ENTRY for name in entries if len(project.files) == 1}
    files = [SourceFile(path=new_names.get(file.path, file.path), text=file.text) for file in project.files]
    if entries and len(files) > 1:
        forward = f"from importlib import import_module\n\ntrial = import_module({module_name(entries[0])!r}).trial\n"
        files.append(SourceFile(path=ENTRY, text=forward))
    return project.model_copy(update={"files": files})


def has_own_trial(project: Project) -> bool:
    return any(file.path == ENTRY for file in project.files)


def abridged(files: list[SourceFile]) -> str:
    """Python files for a prompt: whole if they are short, else as outlines. Configuration is only named."""
    python = [file for file in files if file.path.endswith(".py")]
    text = listing(python)
    if len(text) > PROMPT_CHARACTERS:
        text = f"Outlines only:\n{outlines(python)}"
    if others := [file.path for file in files if not file.path.endswith(".py")]:
        text += f"\n\nOther files: {', '.join(others)}"
    return text if len(text) <= 2 * PROMPT_CHARACTERS else f"{text[: 2 * PROMPT_CHARACTERS]}\n(The rest is left out.)"


def describe_code(settings: Settings) -> str:
    """For the planner."""
    project = users_code(settings)
    if settings.code and _is_command(settings):
        command = masked(f"{settings.code.name} {settings.code_arguments}".strip(), "command.sh")
        return f"{HOW_TO_PLAN.format(command=command)}\n\n{abridged([f for f in project.files if f.path != ENTRY])}"
    use = (
        "The researcher wrote trial() themselves, and it runs as it is. Plan exactly the conditions, datasets, "
        "parameters and metrics that it handles, under the names that it uses."
        if has_own_trial(project)
        else "The researcher's code base. The experiment imports it and does not reimplement it."
    )
    return f"{use}\n\n{abridged(project.files)}"


def _command_project(script: Path, arguments: str) -> Project:
    names = {path: path.relative_to(script.parent).as_posix() for path in _script_files(script, arguments)}
    names |= {path: f"own_{ENTRY}" for path, name in names.items() if name == ENTRY}
    files = [SourceFile(path=name, text=_text(path)) for path, name in names.items()]
    template = (HARNESS / "script_trial.py").read_text(encoding="utf-8")
    filled = f"SCRIPT = {names[script]!r}\nARGUMENTS: list[str] = {shlex.split(arguments)!r}\n"
    trial = template.replace('SCRIPT = ""\nARGUMENTS: list[str] = []\n', filled)
    return _project([*files, SourceFile(path=ENTRY, text=trial)])


def command_files(settings: Settings) -> list[Path]:
    """Those that the command in `code` runs on; none if `code` is no command."""
    if settings.code is None or not _is_command(settings):
        return []
    return _script_files(settings.code.expanduser(), settings.code_arguments or "")


def _script_files(script: Path, arguments: str) -> list[Path]:
    """The script, the modules beside it that it imports, the configuration that it is given, and its requirements."""
    folder, found = script.parent, {script: None}
    named = (Path(word.rpartition("=")[2]) for word in [*shlex.split(arguments), "requirements.txt"])
    inside = (folder / path for path in named if not path.is_absolute() and ".." not in path.parts)
    found |= dict.fromkeys(path for path in inside if _is_source(path))
    waiting = [script]
    while waiting:
        importer = waiting.pop()
        tree = parse(SourceFile(path=importer.name, text=_text(importer)))
        if isinstance(tree, str):  # the run reports a syntax error, with its line
            continue
        for name in imported_modules(tree):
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
