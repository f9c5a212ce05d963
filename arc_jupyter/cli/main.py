"""The `arc` command. A command's module is loaded only when that command runs."""

import atexit
import codecs
import gc
import json
import sys
from importlib import import_module
from io import TextIOWrapper
from pathlib import Path
from typing import Any

import typer
from typer.core import TyperArgument, TyperCommand, TyperGroup

from arc_jupyter import __version__
from arc_jupyter.errors import ArcError, about_study

# name: (where it is defined, what it does)
_COMMANDS = {
    "Studies": {
        "demo": ("studies:demo", "Replay the bundled study, offline. Its experiments really run."),
        "run": ("studies:run", "Take a question through all 23 stages."),
        "resume": ("studies:resume", "Go on with a study."),
        "status": ("decisions:status", "Show where a study stands."),
        "show": ("decisions:show", "Read a stage's result, or save it as YAML to edit."),
        "decide": ("decisions:decide", "Answer the decision that a study waits for."),
        "discuss": ("decisions:discuss", "Ask the model about a stage's result."),
        "edit": ("decisions:edit", "Replace a finished stage's output."),
        "attach": ("papers:attach", "Run your notebook, and add what it registers to a study."),
        "export": ("papers:export", "Build the paper from manuscript.md. No model."),
        "suggestions": ("papers:suggestions", "Accept or refuse changes to the text that you wrote."),
        "branch": ("studies:branch", "Start a second study that shares the work up to a stage."),
        "compare": ("studies:compare", "Show studies side by side."),
        "batch": ("studies:batch", "Run many studies under papermill, and compare them."),
        "stages": ("studies:stages", "Run a study under papermill, one notebook to a stage."),
        "stop": ("studies:stop", "Stop a running study."),
        "mcp": ("studies:mcp", "Serve studies, audits and the wiki to an agent."),
        "record": ("studies:record", "Save a study's replies and decisions for replay."),
    },
    "Workflows": {
        "ideas": ("workflows:ideas", "From a topic to piloted ideas, a proposal and a plan."),
        "experiment": ("workflows:experiment", "From a plan to reviewed code, results and ablations."),
        "write": ("workflows:write", "From results and a narrative to a paper, or from a topic to a survey."),
        "review": ("workflows:review", "Review a paper, run what it lacks, and revise a copy."),
        "rebut": ("workflows:rebut", "From reviews to a gated reply within the limit."),
        "estimate": ("workflows:estimate", "Show the effort, calls and cost of a run before it starts."),
    },
    "Checks": {
        "verify": ("checks:verify", "Recompute a finished study's hashes and checks."),
        "audit": ("checks:audit", "Check any paper's claims against its results."),
        "citations": ("checks:citations", "Check that a bibliography's papers exist and say what is claimed."),
        "cascade": ("checks:cascade", "Audit a paper's experiment, claims and sentences with a reviewer."),
        "report": ("papers:report", "Turn your notebook or your results into a PDF. No model."),
        "bench": ("checks:bench", "Run ARC-Bench topics and grade them."),
        "doctor": ("doctor:doctor", "Check models, sandbox and tools on this machine."),
    },
    "Memory": {
        "lessons": ("memory:lessons_app", "List, edit, pin and delete lessons."),
        "meta": ("skills:meta_app", "Improve skills from the journals, with your approval."),
        "skills": ("skills:skills_app", "List, edit and run skills, alone or as a workflow of your own."),
        "wiki": ("memory:wiki_app", "Search and check the research wiki."),
    },
}
_LOCATIONS = {name: location for group in _COMMANDS.values() for name, (location, _) in group.items()}
_VALUE_NAMES = {"path": "PATH", "file": "FILE", "dir": "DIR", "float": "NUMBER", "int": "N"}


class _Command(TyperCommand):
    def invoke(self, ctx: Any) -> Any:
        folder = ctx.params.get("directory")
        with about_study(Path(folder) if folder else None):
            return super().invoke(ctx)


class _LazyGroup(TyperGroup):
    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        for panel, group in _COMMANDS.items():
            for name, (_, summary) in group.items():
                self.commands[name] = TyperCommand(name, help=summary, rich_help_panel=panel)

    def resolve_command(self, ctx: Any, args: list[str]) -> Any:
        if location := _LOCATIONS.get(args[0]):
            module, _, attribute = location.partition(":")
            defined = getattr(import_module(f"arc_jupyter.cli.{module}"), attribute)
            if isinstance(defined, typer.Typer):
                self.commands[args[0]] = typer.main.get_group(defined)
            else:
                holder = typer.Typer(add_completion=False)
                holder.command(args[0], cls=_Command)(defined)
                self.commands[args[0]] = typer.main.get_command(holder)
            _name_values(self.commands[args[0]], ctx)
        return super().resolve_command(ctx, args)

    def format_help(self, ctx: Any, formatter: Any) -> None:
        _name_values(self, ctx)
        super().format_help(ctx, formatter)


app = typer.Typer(cls=_LazyGroup, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(__version__)
        raise typer.Exit


@app.callback()
def _arc(
    _version: bool = typer.Option(False, "--version", callback=_show_version, is_eager=True, help="Show the version."),
) -> None:
    """From a question to a paper that prints only what was measured.

    Begin with `arc demo`, which needs no key. `arc doctor` says what a study of your own needs.

    Exit status: 0 done, 1 a check or stage failed, 2 bad input or settings, 3 waiting for a decision.
    """


def _escaped(error: UnicodeError) -> tuple[str, int]:
    """A terminal that lacks a character must neither end a study nor spoil --json, so it gets JSON's escape."""
    assert isinstance(error, UnicodeEncodeError)
    return json.dumps(error.object[error.start : error.end])[1:-1], error.end


def main() -> None:
    # Searching the libraries' objects for garbage, while they load and again at exit, takes a second and finds none.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # nbformat imports jsonschema, which spends two seconds on this optional grammar of IRIs. No notebook holds one.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    if isinstance(sys.stdout, TextIOWrapper):
        codecs.register_error("json", _escaped)
        sys.stdout.reconfigure(errors="json")
    try:
        app(prog_name="arc")
    except ArcError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_status)


def _name_values(command: Any, ctx: Any) -> None:
    """In the help of this command and its subcommands. Typer would show Python's types, such as <list[Path]>."""
    for parameter in command.get_params(ctx):
        if isinstance(parameter, TyperArgument):
            _name_argument(parameter)
        elif parameter.is_flag:
            parameter.metavar = ""
        elif parameter.metavar is None:
            kind = parameter.display_type(ctx).lower()
            parameter.metavar = next((name for word, name in _VALUE_NAMES.items() if word in kind), "TEXT")
    for subcommand in getattr(command, "commands", {}).values():
        _name_values(subcommand, ctx)


def _name_argument(argument: TyperArgument) -> None:
    argument.metavar = argument.metavar or argument.name.upper()
    usage = argument.metavar if argument.required else f"[{argument.metavar}]"
    usage += "" if argument.nargs == 1 else "..."
    # Typer has no setting for either.
    vars(argument).update(display_type_rich=lambda ctx: "", get_usage_pieces=lambda ctx: [usage])
