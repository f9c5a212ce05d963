"""The settings of imported results, taken from the user's own configuration."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

from arc_jupyter.errors import BadInput
from arc_jupyter.evidence.readers.results.names import plain
from arc_jupyter.schema.sweep import Condition, Dataset, Parameter, Sweep

MOST_LEVELS = 20
_CONTAINERS = {"conditions", "methods", "models", "datasets", "params", "parameters", "hyperparameters"}


def add_settings(plan: Sweep, config: Mapping[str, Any]) -> None:
    """A value under the name of a condition or dataset, at any depth, belongs to it. The rest are shared."""
    items: list[Condition | Dataset] = [*plan.datasets, *plan.conditions]
    owners = {plain(item.name): item for item in items} | {item.name: item for item in items}
    for path, value in leaves(config, ()):
        named = next((part for part in path if len(path) > 1 and (part in owners or plain(part) in owners)), None)
        owner = plan if named is None else owners.get(named) or owners[plain(named)]
        words = [part for part in path if part != named]
        # In {"detectors": {"svm": {"nu": 0.1}}} the first key only gathers the conditions.
        if len(path) > 2 and path[1] == named and path[0].endswith("s"):
            words = words[1:]
        name = "_".join([word for word in words[:-1] if word.lower() not in _CONTAINERS] + words[-1:])
        owner.parameters.append(Parameter(name=name.strip() or "value", value=value))


def leaves(value: Any, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], bool | int | float | str]]:
    if len(path) > MOST_LEVELS:
        raise BadInput(f"The configuration is nested more than {MOST_LEVELS} levels deep.", "Flatten it.")
    if isinstance(value, Mapping):
        for key, item in value.items():
            yield from leaves(item, (*path, str(key)))
    elif isinstance(value, list | tuple):
        for position, item in enumerate(value, 1):
            name = item.get("name") if isinstance(item, Mapping) else None
            yield from leaves(item, (*path, str(name or position)))
    elif isinstance(value, bool | int) or (isinstance(value, float) and math.isfinite(value)):
        yield path, value
    elif value is not None:
        yield path, str(value)
