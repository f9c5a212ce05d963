"""The review workflow: the pipeline's round, repeated on a copy of a paper until code says to stop."""
