"""The skill library: listing, copying, checking and running skills."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from arc_jupyter.api.starting import start_workflow
from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import write_once
from arc_jupyter.journal.history import History
from arc_jupyter.models.provider import Provider
from arc_jupyter.schema.base import Record
from arc_jupyter.settings import load_settings
from arc_jupyter.skills.loader import Skill, SkillLibrary, read_short_text
from arc_jupyter.skills.signatures import SOURCES, SkillEntry, describe
from arc_jupyter.skills.workflow_file import SkillStep, check_workflow, plan_steps, read_workflow, single_step
from arc_jupyter.study import Study


def _library(settings: Mapping[str, Any]) -> SkillLibrary:
    given = {name: value for name, value in settings.items() if value is not None}
    return SkillLibrary.of(Path.cwd(), load_settings(**given).home)


def _is_workflow(name: str | Path) -> bool:
    return Path(name).suffix.lower() in (".yaml", ".yml")


def list_skills(**settings: Any) -> list[SkillEntry]:
    """Every skill as it would be used from the working directory, with where it comes from."""
    library = _library(settings)
    return [describe(library, name) for name in library.names()]


def show_skill(name: str, **settings: Any) -> Skill:
    """The copy that is in use."""
    return _library(settings).get(name)


def copy_skill(name: str, to: Literal["project", "user"] = "project", **settings: Any) -> Path:
    """Copy a skill to where it can be edited, and return the copy's path. No file is ever replaced."""
    if to not in SOURCES[:2]:
        raise BadInput(f"A skill cannot be copied to {to!r}.", "Choose project or user.")
    library = _library(settings)
    source = library.copies(name)[0]
    target = library.folders[SOURCES.index(to)] / name / "SKILL.md"
    if not write_once(target, source.read_bytes()):
        raise BadInput(f"{target} exists already.", "Edit that copy, or delete it to start afresh.")
    return target


def validate_skills(*names: str | Path, **settings: Any) -> list[str]:
    """A sentence for each problem of these skills or workflow files; with none named, of every skill."""
    library = _library(settings)
    problems = []
    for name in names or library.names():
        if not _is_workflow(name):
            problems.append(describe(library, str(name)).problem)
            continue
        try:
            check_workflow(library, Path(name))
        except BadInput as error:
            problems.append(f"{error.message} {error.remedy}")
    return list(filter(None, problems))


def run_skill(
    name: str | Path,
    directory: str | Path,
    parameters: Mapping[str, object] | None = None,
    *,
    study: str | Path | Study | None = None,
    run: bool = True,
    model: Provider | None = None,
    **settings: Any,
) -> Study:
    """Run a skill, or a YAML file of steps, to the end or the next decision. Results go to `directory/output`.

    `study` is a finished one, whose measurements and papers the skills may use. With `run=False` it is only opened.
    """
    library, path = _library(settings), Path(name).expanduser()
    if _is_workflow(name):
        workflow = read_workflow(path)
        topic = workflow.description or workflow.name
        steps = plan_steps(library, workflow, path.parent, parameters or {})
    else:
        topic = library.get(str(name)).description
        steps = [single_step(library, str(name), parameters or {})]
    documents = _study_documents(steps, study) | _take_files(steps)
    inputs = {"steps": [step.model_dump(mode="json", exclude_none=True) for step in steps]}
    return start_workflow(
        "skills", directory, topic, inputs=inputs, documents=documents, model=model, run=run, **settings
    )


def _study_documents(steps: Sequence[SkillStep], study: str | Path | Study | None) -> dict[str, bytes | Record]:
    from arc_jupyter.workflows.skills.snapshot import snapshot_documents

    if study is None:
        for step in steps:
            if step.signature.pdf:
                raise BadInput(f"{step.skill} presents a study, and none was given.", "Name one with --study DIR.")
        return {}
    if not any("study" in step.signature.allowed_tools for step in steps):
        raise BadInput("No skill here may read a study.", "Leave it out, or add study to the skill's allowed-tools.")
    source = study if isinstance(study, Study) else Study(study)
    return snapshot_documents(History(source.directory), source.settings)


def _take_files(steps: Sequence[SkillStep]) -> dict[str, bytes]:
    """The text of each file parameter. Its step keeps only the file's name, which holds on any machine."""
    from arc_jupyter.paper.pdf import pdf_text
    from arc_jupyter.workflows.skills.stages import document_name

    documents = {}
    for step in steps:
        for name, parameter in step.signature.parameters.items():
            if parameter.type == "file" and step.values[name]:
                path = Path(str(step.values[name]))
                text = pdf_text(path) if path.suffix.lower() == ".pdf" and path.is_file() else read_short_text(path)
                if not text.strip():
                    raise BadInput(f"{path} holds no text.", f"Give another file as {name}.")
                documents[document_name(step, name)], step.values[name] = text.encode(), path.name
    return documents
