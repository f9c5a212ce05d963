"""Handing a complex plan to a coding agent that the researcher has installed."""

import asyncio
import json
import os
import re
import shlex
import shutil
import signal
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from arc_jupyter.errors import BadInput
from arc_jupyter.experiment.context import ExperimentContext
from arc_jupyter.experiment.source import ENTRY, is_safe_path, with_files
from arc_jupyter.experiment.user_code import read_folder
from arc_jupyter.journal.files import write_whole
from arc_jupyter.models.asker import render_material
from arc_jupyter.models.programs import CLAUDE_UNCUSTOMISED, CODEX_UNCUSTOMISED, codex_sign_in
from arc_jupyter.models.specs import program_environment
from arc_jupyter.privacy.code import shown_text, study_redactor
from arc_jupyter.privacy.secrets import is_secret_variable
from arc_jupyter.schema.base import Record
from arc_jupyter.schema.evidence import Project, SourceFile
from arc_jupyter.schema.plan import Sweep

_REQUEST = "Read TASK.md in this folder and do what it says."
_KNOWN_AGENTS = {
    "claude": ["claude", "--print", "--permission-mode", "acceptEdits", "--restricted", *CLAUDE_UNCUSTOMISED],
    "codex": ["codex", "exec", *CODEX_UNCUSTOMISED, "-"],
}
_CHECKS_DISABLED = re.compile(r"dangerous|danger-full-access|bypass.?permissions|yolo|allow-all-tools", re.IGNORECASE)


class HandOff(Record):
    project: Project | None = None
    problem: str = ""


def agent_command(setting: str) -> list[str]:
    try:
        command = _KNOWN_AGENTS.get(setting) or shlex.split(setting)
    except ValueError as error:
        raise BadInput(f"The setting code_agent is not a command: {error}.", "Correct its quotes.") from None
    if option := next(filter(_CHECKS_DISABLED.search, command[1:]), None):
        raise BadInput(
            f"The coding agent would run outside the sandbox with its permission checks disabled ({option}).",
            "Remove that option from code_agent. The agent needs only to write files in its working folder.",
        )
    return command


async def hand_off(context: ExperimentContext, plan: Sweep) -> HandOff:
    """The agent's project, or why there is none. It gets one retry."""
    if not context.settings.code_agent.strip():
        return HandOff(problem="no code_agent is set")
    command = agent_command(context.settings.code_agent)
    program = shutil.which(command[0])
    if program is None:
        return HandOff(problem=f"{command[0]} is not installed")
    command = [str(Path(program).absolute()), *command[1:]]
    if command[1:] == _KNOWN_AGENTS["codex"][1:]:
        command[2:2] = [*codex_sign_in(os.environ), *_codex_confinement(Path(program))]
    journal = context.asker.journal
    first = await journal.step("external-agent/first", "local", lambda: _attempt(context, plan, command, ""), HandOff)
    if first.project:
        return first
    return await journal.step(
        "external-agent/retry", "local", lambda: _attempt(context, plan, command, first.problem), HandOff
    )


def _codex_confinement(program: Path) -> list[str]:
    """A permission profile, since `--sandbox workspace-write` lets commands read every file of the user's.

    Codex starts its own binary inside the sandbox. From npm, that lies in a package beside the launcher's.
    """
    binary = program.resolve()
    installed = next((folder for folder in reversed(binary.parents) if folder.name == "@openai"), binary)
    quoted = json.dumps(str(installed), ensure_ascii=False)
    files = f'":minimal"="read", {quoted}="read", ":workspace_roots"={{"."="write"}}'
    settings = ['default_permissions="arc"', f"permissions.arc.filesystem={{{files}}}"]
    settings += ['approval_policy="never"', "features.view_image=false"]  # nothing is granted beyond the profile
    return [part for setting in settings for part in ("-c", setting)]


async def _attempt(context: ExperimentContext, plan: Sweep, command: list[str], last_problem: str) -> HandOff:
    own = context.own_code
    material = (
        context.briefing(plan)
        | dict(context.asker.advice)
        | {"seconds_allowed": context.profile.agent_seconds, "last_attempt": last_problem}
    )
    task = f"{context.asker.skills.get('code-hand-off').instructions}\n\n{render_material(material)}\n"
    with TemporaryDirectory(prefix="arc-agent-") as scratch:
        workspace = Path(scratch)
        write_whole(workspace / "TASK.md", study_redactor(context.settings).scrub(task))
        given = [SourceFile(path=file.path, text=shown_text(file)) for file in own.files]
        for file in given:
            write_whole(workspace / file.path, file.text)
        if problem := await _run(command, workspace, context.profile.agent_seconds):
            return HandOff(problem=problem)
        try:
            found = read_folder(workspace)
        except BadInput as error:
            return HandOff(problem=error.message.replace(str(workspace), "its workspace").rstrip("."))
    files = [file for file in found.files if is_safe_path(file.path) and file not in given]
    if all(file.path != ENTRY for file in files):
        return HandOff(problem=f"it wrote no {ENTRY}")
    return HandOff(project=with_files(Project(files=own.files, requirements=found.requirements), files))


def _environment(command: list[str]) -> dict[str, str]:
    """No key: an agent that finds one bills it, outside the cap, in place of the subscription it is signed in to."""
    sign_in = "CLAUDE_CODE_OAUTH_TOKEN" if Path(command[0]).stem == "claude" else ""
    kept = program_environment(os.environ).items()
    return {name: value for name, value in kept if name == sign_in or not is_secret_variable(name)}


async def _run(command: list[str], workspace: Path, seconds: float) -> str:
    """What went wrong, if anything. The agent's output is not kept, since it runs as the researcher."""
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            cwd=workspace,
            env=_environment(command),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.DEVNULL,
            stderr=asyncio.subprocess.DEVNULL,
            start_new_session=True,
        )
    except OSError as error:
        return f"it could not be started ({error.strerror})"
    try:
        await asyncio.wait_for(process.communicate(_REQUEST.encode()), seconds)
    except TimeoutError:
        return f"it did not finish in {seconds:g} s"
    finally:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        await process.wait()
    return f"it exited with status {process.returncode}" if process.returncode else ""
