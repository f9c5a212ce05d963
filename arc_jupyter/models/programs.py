"""The signed-in `claude` and `codex` command-line tools as models. Each call runs in an empty folder."""

import asyncio
import json
import os
import shutil
import signal
import sys
import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, CompletedProcess
from tempfile import TemporaryDirectory
from typing import Any

from arc_jupyter.errors import BadInput
from arc_jupyter.models.backend import (
    Format,
    ImagesRefused,
    ModelBackend,
    OnText,
    strict_schema,
    system_for,
)
from arc_jupyter.models.faults import Overdue, Rejected, TransientFault
from arc_jupyter.models.provider import Request, transcript
from arc_jupyter.models.specs import Spec
from arc_jupyter.schema.calls import Reply, Usage

# Without the user's hooks, MCP servers, plugins, skills and project instructions, and keeping no session.
CLAUDE_UNCUSTOMISED = ("--strict-mcp-config", "--safe-mode", "--no-session-persistence")
CODEX_UNCUSTOMISED = (
    *("--skip-git-repo-check", "--ephemeral", "--ignore-user-config", "--ignore-rules"),
    *("-c", "project_doc_max_bytes=0", "-c", "skills.include_instructions=false"),
    *("-c", "features.hooks=false", "-c", "features.plugins=false", "-c", "features.apps=false"),
)
# A read-only sandbox still lets a command read the user's data and keys.
_NO_TOOLS = ("-c", "features.shell_tool=false", "-c", "features.unified_exec=false", "-c", "features.view_image=false")


def codex_sign_in(environment: Mapping[str, str]) -> list[str]:
    """The configuration that codex is told to ignore also says whether the sign-in is in a file or a keyring."""
    config = Path(environment.get("CODEX_HOME") or Path.home() / ".codex", "config.toml")
    with suppress(OSError, ValueError):
        if store := tomllib.loads(config.read_text(encoding="utf-8")).get("cli_auth_credentials_store"):
            return ["-c", f"cli_auth_credentials_store={json.dumps(store)}"]
    return []


def require_process_groups(what: str) -> None:
    """Without them a tool's own children would outlive an interrupt, and go on spending."""
    if sys.platform == "win32":
        raise BadInput(f"{what} cannot be run from Windows itself.", "Run arc-jupyter in WSL, or use a model's API.")


def find_program(name: str, environment: Mapping[str, str]) -> str:
    if path := shutil.which(name, path=environment.get("PATH")):
        return str(Path(path).absolute())
    raise BadInput(f"The program {name} was not found.", "Install it and put it on PATH, or choose another model.")


class _Program(ModelBackend):
    formats: tuple[Format, ...] = ("json_schema", "prompt")

    def __init__(self, spec: Spec, timeout: float, environment: Mapping[str, str]) -> None:
        require_process_groups(str(spec))
        self._spec = spec
        self._timeout = timeout
        self._environment = environment
        self._name = spec.provider.removesuffix("-cli")
        self._path = find_program(self._name, environment)

    async def _run(self, arguments: list[str], prompt: str, folder: str) -> CompletedProcess[str]:
        try:
            process = await asyncio.create_subprocess_exec(
                self._path,
                *arguments,
                stdin=PIPE,
                stdout=PIPE,
                stderr=PIPE,
                cwd=folder,
                env=self._environment,
                start_new_session=True,
            )
        except OSError as error:
            raise BadInput(f"{self._path} cannot be started: {error.strerror}.", "Check its installation.") from None
        try:
            out, err = await asyncio.wait_for(process.communicate(prompt.encode()), self._timeout)
        except TimeoutError:
            raise Overdue(
                f"It had not finished after {self._timeout:g} seconds.",
                "Raise model_timeout or lower reasoning_effort, then resume.",
            ) from None
        finally:
            with suppress(ProcessLookupError, PermissionError):  # macOS gives the latter for a group that has ended
                os.killpg(process.pid, signal.SIGKILL)
            status = await process.wait()
        return CompletedProcess(arguments, status, out.decode(errors="replace"), err.decode(errors="replace"))

    def _failure(self, said: str) -> TransientFault | Rejected:
        remedy = f"Run `{self._name}` yourself to check that it is signed in and offers {self._spec.model}."
        message = f"{self._name} failed: {said.strip() or 'it gave no reply'}"
        return Rejected(message, remedy) if "schema" in said.lower() else TransientFault(message, remedy, stubborn=True)


class ClaudeProgram(_Program):
    async def send(self, request: Request, form: Format, on_text: OnText) -> Reply:
        if request.images:
            raise ImagesRefused(f"{self._spec} takes no images.")
        arguments = ["-p", "--output-format", "json", "--tools", "", *CLAUDE_UNCUSTOMISED]
        arguments += ["--model", self._spec.model]
        if request.reasoning_effort:
            arguments += ["--effort", request.reasoning_effort]
        if request.schema and form == "json_schema":
            arguments += ["--json-schema", json.dumps(strict_schema(request.schema))]
        with TemporaryDirectory() as folder:
            done = await self._run(
                [*arguments, "--system-prompt", system_for(request, form)], transcript(request), folder
            )
        result = next((event for event in _events(done.stdout) if "is_error" in event), {})
        if done.returncode or result.get("is_error", True):
            raise self._failure(str(result.get("result") or done.stderr or done.stdout))
        structured = result.get("structured_output")
        text = (result.get("result") or "") if structured is None else json.dumps(structured, ensure_ascii=False)
        on_text(text)
        models = result.get("modelUsage") or {self._spec.model: {}}  # a small model may do chores beside the one asked
        model = max(models, key=lambda name: models[name].get("outputTokens", 0))
        return Reply(text=text, model=model, usage=_claude_usage(result))


class CodexProgram(_Program):
    async def send(self, request: Request, form: Format, on_text: OnText) -> Reply:
        arguments = ["exec", *CODEX_UNCUSTOMISED, *codex_sign_in(self._environment), "-s", "read-only", *_NO_TOOLS]
        if request.reasoning_effort:
            arguments += ["-c", f'model_reasoning_effort="{request.reasoning_effort}"']
        with TemporaryDirectory() as folder:
            for number, png in enumerate(request.images):
                Path(folder, f"{number}.png").write_bytes(png)
                arguments += ["-i", f"{number}.png"]
            if request.schema and form == "json_schema":
                Path(folder, "schema.json").write_text(json.dumps(strict_schema(request.schema)), encoding="utf-8")
                arguments += ["--output-schema", "schema.json"]
            answer = Path(folder, "answer.txt")
            arguments += ["--json", "-o", answer.name, "-m", self._spec.model, "-"]
            done = await self._run(arguments, f"{system_for(request, form)}\n\n{transcript(request)}", folder)
            events = _events(done.stdout)
            if done.returncode or not answer.exists():
                raise self._failure(next((str(e["error"]) for e in events if "error" in e), done.stderr))
            text = answer.read_text(encoding="utf-8", errors="replace")
        on_text(text)
        counts: dict[str, int] = next((event["usage"] for event in events if "usage" in event), {})
        usage = Usage(
            calls=1,
            input_tokens=counts.get("input_tokens", 0),
            cached_tokens=counts.get("cached_input_tokens", 0),
            output_tokens=counts.get("output_tokens", 0),
            unpriced_calls=1,
        )
        return Reply(text=text, model=self._spec.model, usage=usage)


def _events(output: str) -> list[dict[str, Any]]:
    """The JSON objects that a program printed, among whatever else it had to say. A verbose claude prints a list."""
    events = []
    for line in output.split("\n"):
        with suppress(ValueError):
            printed = json.loads(line)
            events += printed if isinstance(printed, list) else [printed]
    return [event for event in events if isinstance(event, dict)]


def _claude_usage(result: dict[str, Any]) -> Usage:
    counts, cost = result.get("usage") or {}, result.get("total_cost_usd")
    cached = counts.get("cache_read_input_tokens", 0)
    return Usage(
        calls=1,
        input_tokens=counts.get("input_tokens", 0) + counts.get("cache_creation_input_tokens", 0) + cached,
        cached_tokens=cached,
        output_tokens=counts.get("output_tokens", 0),
        cost=cost or 0,
        unpriced_calls=int(cost is None),
    )
