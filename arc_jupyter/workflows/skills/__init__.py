"""Stand-alone skills as a process, a stage for each. One skill alone is a workflow of one step."""
