"""Putting a stage's files where users look for them."""

from collections.abc import Iterator
from pathlib import Path

from arc_jupyter.journal.files import stored_file
from arc_jupyter.journal.generated import write_generated
from arc_jupyter.pipeline.contract import StageContext
from arc_jupyter.privacy.code import is_configuration, shareable_files
from arc_jupyter.schema.base import StoredFile
from arc_jupyter.schema.evidence import Evidence


def publish(ctx: StageContext, path: Path, content: bytes) -> StoredFile:
    """A version that somebody edited is kept, and the stage notes where."""
    return write_generated(ctx.root, path, content, ctx.note)


def publish_evidence(ctx: StageContext, evidence: Evidence) -> Iterator[StoredFile]:
    if evidence.results:
        yield publish(ctx, ctx.root / "results.csv", (ctx.root / evidence.results.path).read_bytes())
    files = evidence.project.files if evidence.project else []
    for file in shareable_files(files):
        yield publish(ctx, ctx.root / "code" / file.path, file.text.encode())
    if left_out := [file.path for file in files if is_configuration(file.path)]:
        ctx.note(f"code/ leaves out configuration. Add what you want to publish of: {', '.join(left_out[:10])}.")
    # The trials are indexed too, so that `arc verify` notices a change to any raw measurement.
    yield from (stored_file(ctx.root, path) for path in sorted(ctx.root.glob("trials/**/[!.]*")) if path.is_file())
