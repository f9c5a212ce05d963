"""What the sidebar asks about one study when its state changes, and the preview of its paper."""

from pathlib import Path

from arc_jupyter.errors import ArcError
from arc_jupyter.journal.history import History
from arc_jupyter.server.messages import Details, Preview, Said, Target
from arc_jupyter.server.root import Root
from arc_jupyter.study import Study
from arc_jupyter.workflows.opening import notice_for

# The pipeline is imported on use, so that JupyterLab starts quickly.


def details(folder: Path) -> Details:
    from arc_jupyter.pipeline.briefs import brief_of
    from arc_jupyter.pipeline.rewinding import departure

    history = History(folder)
    decision = history.pending
    return Details(
        **brief_of(Study(folder).show(decision.stage)).model_dump() if decision else {},
        notice=notice_for(folder),
        left_recording=departure(history) is not None,
    )


def manuscript_file(root: Root, folder: Path) -> Target:
    manuscript = Study(folder).manuscript
    root.require_inside([manuscript.path])
    manuscript.text  # noqa: B018 - reading brings the file up to date with the study
    return Target(path=root.name_of(manuscript.path))


def preview(folder: Path) -> Preview:
    """A manuscript that is being edited is often wrong for a while, which is no failure of the request."""
    from arc_jupyter.paper.html import to_html

    try:
        paper = Study(folder).manuscript.paper()
        return Preview(html=to_html(paper.manuscript, paper.registry, folder))
    except ArcError as error:
        return Preview(problem=str(error))


def export(folder: Path) -> Said:
    return Said(message=" ".join(["The PDF is built.", *Study(folder).export().notes]))
