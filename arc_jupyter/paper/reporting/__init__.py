"""The parts of a report that code writes from results."""
