"""From a plan to vetted code: the researcher's own, an external agent's, or the built-in agent's."""

from collections import Counter
from collections.abc import Collection
from graphlib import CycleError, TopologicalSorter

from arc_jupyter.errors import BadInput, StageFailed, Unacceptable
from arc_jupyter.experiment.context import ExperimentContext, Setup
from arc_jupyter.experiment.external_agent import hand_off
from arc_jupyter.experiment.scheduling import costs_of
from arc_jupyter.experiment.source import ENTRY, outlines, parse, path_problem, with_files
from arc_jupyter.experiment.user_code import abridged, has_own_trial
from arc_jupyter.experiment.vetting import vet
from arc_jupyter.journal.waits import together
from arc_jupyter.schema.base import Record, Text
from arc_jupyter.schema.evidence import Project, SourceFile
from arc_jupyter.schema.experiment import Blueprint, CodeAuthor, Complexity, Dimension, FileDesign, Implementation
from arc_jupyter.schema.plan import Sweep

HAND_OFF = 0.6


async def implement(context: ExperimentContext, plan: Sweep, failed_generations: int = 0) -> Implementation:
    await _require_software(context)
    complexity = complexity_of(plan, failed_generations)

    async def vetted(
        context: ExperimentContext, project: Project, author: CodeAuthor, blueprint: Blueprint | None = None
    ) -> Implementation:
        run, concerns = await vet(context, Setup(plan, project))
        return Implementation(
            plan=run.setup.plan,
            project=run.setup.project,
            author=author,
            complexity=complexity,
            blueprint=blueprint,
            costs=costs_of(run.results),
            concerns=concerns,
            history=context.history,
        )

    if has_own_trial(context.own_code):
        return await vetted(context, context.own_code, "user")
    if complexity.score >= HAND_OFF:
        delivery = await hand_off(context, plan)
        problem = delivery.problem
        if delivery.project:
            try:
                return await vetted(
                    context.within("external").continuing(context.history), delivery.project, "external agent"
                )
            except StageFailed as error:
                problem = f"its code was not accepted. {error.message.rstrip('.')}"
        context.announce(
            f"With a complexity of {complexity.score:.2f} the plan calls for an external coding agent, "
            f"but {problem}. The built-in agent wrote the code instead."
        )
    blueprint, project = await write_project(context, plan)
    return await vetted(context, project, "built-in agent", blueprint)


async def _require_software(context: ExperimentContext) -> None:
    if missing := await context.sandbox.missing_software():
        raise BadInput(
            f"The profile {context.profile.name} needs software that the sandbox lacks: {', '.join(missing)}.",
            f"Install it, or choose another profile or image, then resume. {context.profile.install_hint}".strip(),
        )


def complexity_of(plan: Sweep, failed_generations: int = 0) -> Complexity:
    demands = plan.demands
    dimensions = [
        Dimension(name="architecture", count=len(demands.components), saturation=5, weight=0.25),
        Dimension(name="files", count=len(demands.modules), saturation=3, weight=0.20),
        Dimension(name="domain difficulty", count=len(demands.techniques), saturation=3, weight=0.20),
        Dimension(name="control flow", count=len(plan.conditions), saturation=8, weight=0.15),
        Dimension(name="history", count=failed_generations, saturation=3, weight=0.10),
        Dimension(name="dependencies", count=len(demands.custom_parts), saturation=3, weight=0.10),
    ]
    score = sum(part.weight * min(part.count / part.saturation, 1) for part in dimensions)
    return Complexity(dimensions=dimensions, score=round(score, 6))


class WrittenFile(Record):
    text: Text
    """The whole file, with no Markdown fence."""


async def write_project(context: ExperimentContext, plan: Sweep) -> tuple[Blueprint, Project]:
    # Whoever writes the code has no need to know which outcomes the hypotheses hope for.
    shared = context.briefing(plan) | {
        "plan": plan.model_dump(exclude={"tests"}),
        "own_code": abridged(context.own_code.files),
    }
    own_paths = {file.path for file in context.own_code.files}
    blueprint = await context.asker.ask(
        "blueprint", "code-blueprint", shared, returns=Blueprint, check=lambda reply: build_order(reply, own_paths)
    )
    written: list[SourceFile] = []
    for wave in build_order(blueprint, own_paths):
        material = shared | {"blueprint": blueprint, "finished_files": outlines(written)}
        written += await together(_write_file(context, design, material) for design in wave)
    requirements = list(dict.fromkeys([*context.own_code.requirements, *blueprint.requirements]))
    return blueprint, with_files(Project(files=context.own_code.files, requirements=requirements), written)


async def _write_file(context: ExperimentContext, design: FileDesign, material: dict[str, object]) -> SourceFile:
    def as_file(reply: WrittenFile) -> SourceFile:
        file = SourceFile(path=design.path, text=f"{reply.text}\n")
        if file.path.endswith(".py") and isinstance(problem := parse(file), str):
            raise Unacceptable(problem)
        return file

    request = material | {"file_to_write": design.path}
    return as_file(
        await context.asker.ask(f"file/{design.path}", "code-file", request, returns=WrittenFile, check=as_file)
    )


def build_order(blueprint: Blueprint, existing: Collection[str] = ()) -> list[list[FileDesign]]:
    """Waves of files that need only earlier waves. Raises Unacceptable if there is no such order."""
    designs = {design.path: design for design in blueprint.files}
    counts = Counter(design.path.lower() for design in blueprint.files)
    problems = [problem for path in designs if (problem := path_problem(path))]
    problems += [f"{path} is listed twice." for path, count in counts.items() if count > 1]
    problems += [f"{path} is the researcher's file; import it." for path in designs if path in existing]
    problems += [
        f"{design.path} depends on {path}, which is not a file of the project."
        for design in blueprint.files
        for path in design.depends_on
        if path not in designs and path not in existing
    ]
    if ENTRY not in designs:
        problems.append(f"There is no {ENTRY}.")
    if problems:
        raise Unacceptable(" ".join(problems))

    sorter = TopologicalSorter({path: designs.keys() & design.depends_on for path, design in designs.items()})
    try:
        sorter.prepare()
    except CycleError as error:
        raise Unacceptable(f"The files depend on each other in a cycle: {' -> '.join(error.args[1])}.") from None
    waves = []
    while ready := sorter.get_ready():
        waves.append([designs[path] for path in sorted(ready)])
        sorter.done(*ready)
    return waves
