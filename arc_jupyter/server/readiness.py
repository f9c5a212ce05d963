"""What a study with these settings would cost and lack, and whether its model answers."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.journal.bridge import run_sync
from arc_jupyter.schema.calls import Usage
from arc_jupyter.server.messages import Outlook, Readiness, Said
from arc_jupyter.server.options import as_settings, stored_settings
from arc_jupyter.server.root import Root
from arc_jupyter.settings import Settings, load_settings

# The checks' libraries are imported on use, so that JupyterLab starts quickly.


def readiness(root: Root, options: Outlook) -> Readiness:
    from arc_jupyter.api.estimate import estimate

    known = None if options.path is None else stored_settings(root.study(options.path))
    given: dict[str, Any] = {}
    missing: list[str] = []

    def attempt(check: Callable[[], object]) -> None:
        try:
            check()
        except ArcError as error:
            missing.append(str(error))

    def take(name: str) -> None:
        given.update(as_settings(root, options, {name}, known))

    for name in sorted(options.model_fields_set):
        attempt(partial(take, name))
    given = {name: value for name, value in given.items() if value is not None}
    settings = load_settings(known.model_dump(include={"sandbox", "image"}) if known else {}, **given)
    attempt(lambda: _check_models(settings))
    if not settings.results:
        attempt(lambda: _check_sandbox(root.folder, settings))
    return Readiness(estimate=estimate(**given).summary, missing=missing)


def try_model(executor: str) -> Said:
    from arc_jupyter.models.pool import probe_model

    return Said(
        message=probe_model(
            "executor", (), load_settings(executor=executor, reviewer="", max_tokens=None, max_cost=None)
        )
    )


def _check_models(settings: Settings) -> None:
    from arc_jupyter.models.pool import ModelPool
    from arc_jupyter.models.prices import how_to_price, price_of

    if not settings.executor:
        raise BadInput("No model is chosen.", "Choose a provider, name one of its models, and enter your key.")
    pool = ModelPool(settings, Usage())
    try:
        pool.require()
    finally:
        run_sync(pool.aclose())
    if price_of(settings.executor, settings.home) is None and not settings.max_tokens:
        raise BadInput(
            f"The price of {settings.executor} is not known, so only a budget in tokens can limit it.",
            how_to_price(settings.executor, settings.home),
        )


def _check_sandbox(folder: Path, settings: Settings) -> None:
    from arc_jupyter.sandbox.backend_choice import check_sandbox, sandbox_spec

    run_sync(check_sandbox(sandbox_spec(folder / "new-study", "0", settings)))
