"""What the sidebar asks of one study. The pipeline is imported on use, so that JupyterLab starts quickly."""

import shlex

from arc_jupyter.api.background import resume_in_background, stop_runner, wait_for_runner
from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.journal.history import History
from arc_jupyter.models.specs import parse_spec
from arc_jupyter.privacy.keys import saved_models
from arc_jupyter.server.messages import (
    Branch,
    Built,
    DecisionAnswer,
    Details,
    GoLive,
    Preview,
    StudyComparison,
    Target,
    TwoStudies,
)
from arc_jupyter.server.notebooks import free_folder, notebook_beside, require_applied
from arc_jupyter.server.root import Root
from arc_jupyter.study import Study
from arc_jupyter.workflows.opening import notice_for


def details(root: Root, target: Target) -> Details:
    from arc_jupyter.pipeline.answers import departure
    from arc_jupyter.pipeline.briefs import brief_of

    folder = root.study(target.path)
    history = History(folder)
    decision = history.pending
    return Details(
        **brief_of(Study(folder).show(decision.stage)).model_dump() if decision else {},
        notice=notice_for(folder),
        left_recording=departure(history) is not None,
    )


def decide(root: Root, answer: DecisionAnswer) -> None:
    study = Study(root.study(answer.path))
    study.decide(answer.id, answer.action, answer.text)
    if answer.then_run:
        wait_for_runner(study.directory)
        if study.next_stage and not study.pending:
            resume(root, answer)


def return_to_recording(root: Root, target: Target) -> None:
    Study(root.study(target.path)).return_to_recording()


def resume(root: Root, target: Target) -> None:
    folder = root.study(target.path)
    notebook = notebook_beside(root, folder)
    require_applied(notebook, folder)
    resume_in_background(folder, notebook.parent)


def go_live(root: Root, choice: GoLive) -> None:
    folder = root.study(choice.path)
    executor = choice.executor.strip() or Study(folder).settings.executor or saved_models().executor
    parse_spec(executor)
    Study(folder, live=True, executor=executor, max_tokens=choice.max_tokens)
    resume(root, choice)


def stop(root: Root, target: Target) -> None:
    if not stop_runner(root.study(target.path)):
        raise BadInput("The study is not running.")


def manuscript_file(root: Root, target: Target) -> Target:
    manuscript = Study(root.study(target.path)).manuscript
    root.require_inside([manuscript.path])
    manuscript.text  # noqa: B018 - reading brings the file up to date with the study
    return Target(path=root.name_of(manuscript.path))


def preview(root: Root, target: Target) -> Preview:
    """A manuscript that is being edited is often wrong for a while, which is no failure of the request."""
    from arc_jupyter.paper.html import to_html

    folder = root.study(target.path)
    try:
        paper = Study(folder).manuscript.paper()
        return Preview(html=to_html(paper.manuscript, paper.registry, folder))
    except ArcError as error:
        return Preview(problem=str(error))


def export(root: Root, target: Target) -> Built:
    folder = root.study(target.path)
    report = Study(folder).export()
    command = f"arc export {shlex.quote(str(folder))} --read"  # in full, since Lab's terminals open in any folder
    return Built(notes=report.notes, untraced=report.untraced, unread=report.unread, read_command=command)


def start_branch(root: Root, wanted: Branch) -> Target:
    folder = root.study(wanted.path)
    if folder == root.folder:
        raise BadInput(
            "A branch lies beside its study, which is outside the server's root.",
            f"In a terminal, run: arc branch DIR NEW --after {wanted.after}",
        )
    target = free_folder(folder.parent, wanted.name.strip() or f"branch of {folder.name}")
    branch = Study(folder).branch(target, after=wanted.after)
    if wanted.guidance.strip():
        branch.rerun(wanted.after, wanted.guidance)
    return Target(path=root.name_of(target))


def compare(root: Root, pair: TwoStudies) -> StudyComparison:
    from arc_jupyter.api.comparing import compare_studies

    folders = root.study(pair.path), root.study(pair.other)
    if folders[0] == folders[1]:
        raise BadInput("These are the same study.", "Choose another one to compare it with.")
    return StudyComparison(rows=list(compare_studies(*folders).itertuples(name=None)))
