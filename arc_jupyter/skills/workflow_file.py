"""A user's workflow file, checked whole and turned into steps before any model is asked."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

import yaml
from pydantic import Field

from arc_jupyter.errors import BadInput
from arc_jupyter.schema.base import Record
from arc_jupyter.skills.loader import SkillLibrary, read_short_text
from arc_jupyter.skills.signatures import Name, Signature, SkillParameter, Value, bind, declared, signature_of

_MOST_STEPS = 99
_REFERENCE = re.compile(r"\$\{([\w-]+)(?:\.([\w-]+))?\}")
_HOW_TO_REFER = "Write a whole value as ${PARAMETER} or ${EARLIER_STEP.FIELD}."


class _WrittenStep(Record):
    skill: Name
    name: Name | None = None
    given: dict[Name, Value] = Field({}, alias="with")
    uses: list[Name] = []
    pause: bool = False


class Workflow(Record):
    format_version: Literal[1] = 1
    name: Name
    description: str = ""
    parameters: dict[Name, SkillParameter] = {}
    steps: list[_WrittenStep] = Field(min_length=1, max_length=_MOST_STEPS)


class SkillStep(Record):
    """One run of a skill. It is kept in `study.toml`, so that later edits of the skill cannot change its form."""

    name: str
    skill: str
    signature: Signature
    values: dict[str, Value] = {}
    links: dict[str, tuple[str, str]] = {}
    """By parameter: the earlier step, and the field of its output."""
    uses: list[str] = []
    pause: bool = False


def stage_name(step: str) -> str:
    return step.replace("-", "_")


def read_workflow(path: Path) -> Workflow:
    try:
        content = yaml.safe_load(read_short_text(path))
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise BadInput(f"{path} is not YAML: {error}", "Correct the file.") from None
    return declared(Workflow, content, path)


def single_step(library: SkillLibrary, skill: str, given: Mapping[str, object]) -> SkillStep:
    signature = _runnable(library, skill)
    return SkillStep(
        name=skill, skill=skill, signature=signature, values=bind(signature.parameters, given, skill, Path())
    )


def plan_steps(library: SkillLibrary, workflow: Workflow, folder: Path, given: Mapping[str, object]) -> list[SkillStep]:
    """Files that the workflow names start from its own `folder`; those in `given`, from the working directory."""
    defaults = {name: p.read(p.default, folder) for name, p in workflow.parameters.items() if p.default is not None}
    values = bind(workflow.parameters, defaults | dict(given), workflow.name, Path())
    steps: dict[str, SkillStep] = {}
    for written in workflow.steps:
        step = _plan(written, _runnable(library, written.skill), values, steps, folder)
        if stage_name(step.name) in map(stage_name, steps):
            raise BadInput(f"Two steps are named {step.name}.", "Give each its own `name`.")
        steps[step.name] = step
    return list(steps.values())


def check_workflow(library: SkillLibrary, path: Path) -> None:
    """Plan it with a sample for each required parameter."""
    workflow = read_workflow(path)
    required = {name: parameter for name, parameter in workflow.parameters.items() if parameter.default is None}
    plan_steps(library, workflow, path.parent, {name: [*p.choices, "1"][0] for name, p in required.items()})


def _runnable(library: SkillLibrary, name: str) -> Signature:
    signature = signature_of(library.get(name))
    if signature is None:
        raise BadInput(
            f"{name} declares no output, so only a stage can use it.", "`arc skills` marks those that run alone."
        )
    return signature


def _plan(
    written: _WrittenStep,
    signature: Signature,
    values: Mapping[str, Value],
    earlier: Mapping[str, SkillStep],
    folder: Path,
) -> SkillStep:
    name = written.name or written.skill
    for used in sorted(set(written.uses) - earlier.keys()):
        raise BadInput(f"The step {name} uses {used}, which is not an earlier step.", "Correct the name or the order.")
    given: dict[str, Value] = {}
    links = {}
    for parameter, value in written.given.items():
        reference = _REFERENCE.search(str(value))
        if reference is None:
            given[parameter] = value
        elif reference[0] != value:
            raise BadInput(f"The step {name} has {reference[0]} inside a longer text.", _HOW_TO_REFER)
        elif not reference[2] and reference[1] in values:
            given[parameter] = values[reference[1]]
        elif reference[1] in earlier and reference[2] in earlier[reference[1]].signature.output:
            if parameter not in signature.parameters or signature.parameters[parameter].type != "text":
                raise BadInput(f"The step {name} has no text parameter {parameter!r} to take {value}.", _HOW_TO_REFER)
            links[parameter] = (reference[1], reference[2])
        else:
            raise BadInput(f"The step {name} refers to {value}, which is not defined before it.", _HOW_TO_REFER)
    unlinked = {key: parameter for key, parameter in signature.parameters.items() if key not in links}
    return SkillStep(
        name=name,
        skill=written.skill,
        signature=signature,
        values=bind(unlinked, given, f"the step {name}", folder),
        links=links,
        uses=written.uses,
        pause=written.pause,
    )
