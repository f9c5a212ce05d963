"""The rebuttal: from reviews to a reply that has passed the gates."""

from arc_jupyter.workflows.rebut.stages import process

__all__ = ["process"]
