"""A plan as a person's file. The items of its sweep, if it has one, stand beside `analyses` and `data`."""

import json
from collections.abc import Callable
from pathlib import Path

import yaml
from pydantic import ValidationError

from arc_jupyter.errors import BadInput
from arc_jupyter.journal.files import read_text
from arc_jupyter.schema.base import entry_problems
from arc_jupyter.schema.plan import Plan, Sweep

PARSERS: dict[str, Callable[[str], object]] = {".json": json.loads, ".yaml": yaml.safe_load, ".yml": yaml.safe_load}
REMEDY = "Correct it, or describe the study in a .md or .txt file and let the planner write the plan."


def plan_text(plan: Plan) -> str:
    items = plan.sweep.model_dump(mode="json") if plan.sweep else {}
    items["summary"] = plan.summary or items.get("summary", "")
    if plan.analyses:
        items |= plan.model_dump(mode="json", include={"data", "analyses"})
        items["requirements"] = list(dict.fromkeys([*items.get("requirements", []), *plan.requirements]))
    return json.dumps(items, indent=1, ensure_ascii=False) + "\n"


def read_plan(path: Path) -> Plan:
    try:
        items = PARSERS[path.suffix.lower()](read_text(path))
        if not isinstance(items, dict) or items.keys() <= Plan.model_fields.keys():
            return Plan.model_validate(items)
        of_analyses = {name: items.pop(name) for name in ("data", "analyses") if name in items}
        sweep = Sweep.model_validate(items)
        requirements = sweep.requirements if of_analyses else []
        return Plan(summary=sweep.summary, sweep=sweep, requirements=requirements, **of_analyses)
    except ValidationError as error:
        raise BadInput(f"{path} is not a plan. {entry_problems(error)}.", REMEDY) from None
    except (ValueError, yaml.YAMLError, RecursionError) as error:
        raise BadInput(f"{path} cannot be parsed: {error}", REMEDY) from None
