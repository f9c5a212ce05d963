"""The experiment bridge: from a plan to reviewed code, measurements and ablations."""
