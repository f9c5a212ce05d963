"""The review workflow: the pipeline's round, repeated on a copy of a paper until code says to stop."""

from arc_jupyter.workflows.review.stages import process

__all__ = ["process"]
