"""The dialogs of settings: what they offer and change, what a study with them would lack, and the choice of a model.

A key comes in here, and never goes back out. The checks' libraries are imported on use, so that Lab starts quickly.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, get_args

from arc_jupyter.errors import ArcError, BadInput
from arc_jupyter.journal.manifest import read_manifest
from arc_jupyter.journal.waits import run_sync
from arc_jupyter.models.specs import PROGRAMS, SERVICES, Spec, find_endpoint, key_variable, parse_spec, url_variable
from arc_jupyter.privacy.keys import SavedAccess, save_models, saved_key, saved_models
from arc_jupyter.schema.calls import Usage
from arc_jupyter.server.messages import (
    Choices,
    ModelChoice,
    Options,
    Outlook,
    ProviderAccess,
    Providers,
    Readiness,
    Said,
    StudyOptions,
    Target,
)
from arc_jupyter.server.root import Root
from arc_jupyter.settings import PATH_SETTINGS, Effort, Mode, Settings, load_settings
from arc_jupyter.workflows.opening import open_study

_ONE_PATH = ("code", "results")


def choices(root: Root, target: Target | None = None) -> Choices:
    """Starting from a study's own settings, or else from those of a new one."""
    if target is None:
        settings = load_settings({"mode": "copilot", "executor": saved_models().executor})
    else:
        settings = _stored_settings(root.study(target.path))
    options = _options_of(root, settings)
    return Choices(modes=list(get_args(Mode)), efforts=list(get_args(Effort)), providers=_providers(), options=options)


def change_options(root: Root, wanted: StudyOptions) -> None:
    """Only what differs from the folder is given, so an input that lies outside the root can stay."""
    folder = root.study(wanted.path)
    settings = _stored_settings(folder)
    shown = _options_of(root, settings)
    named = wanted.model_fields_set & Options.model_fields.keys()
    changed = {name for name in named if getattr(wanted, name) != getattr(shown, name)}
    open_study(folder, None, None, as_settings(root, wanted, changed, settings))


def as_settings(root: Root, options: Options, names: set[str], known: Settings | None = None) -> dict[str, Any]:
    """None stands for a setting that was cleared. Paths lie under the root, unless `known` names them already."""
    given = options.model_dump(include=names & Options.model_fields.keys())
    for name in given.keys() & PATH_SETTINGS:
        kept = {_name_of(root, path): path for path in _paths(known, name)} if known else {}
        paths = [kept.get(each) or root.find(each) for each in given[name]]
        given[name] = paths[0] if name in _ONE_PATH and len(paths) == 1 else paths or None
    for model in filter(None, (given.get("executor"), given.get("reviewer"))):
        parse_spec(model)
    _require_papers(given.get("library") or [])
    return given


def _require_papers(library: list[Path]) -> None:
    from arc_jupyter.literature.library import BIBLIOGRAPHY_SUFFIXES, read_entries

    for path in filter(Path.is_file, library):
        suffix = path.suffix.lower()
        if suffix != ".pdf" and not (suffix in (*BIBLIOGRAPHY_SUFFIXES, ".txt") and read_entries(path, lambda _: None)):
            raise BadInput(
                f"{path.name} is no library: it holds no papers.",
                "Choose a bibliography, a PDF or a folder of them. A table belongs under Data or Results.",
            )


def _stored_settings(study: Path) -> Settings:
    stored = read_manifest(study).settings
    return load_settings(stored, stored)


def _options_of(root: Root, settings: Settings) -> Options:
    values = settings.model_dump(include=set(Options.model_fields))
    names = {name: [_name_of(root, path) for path in _paths(settings, name)] for name in values.keys() & PATH_SETTINGS}
    return Options(**values | names)


def _paths(settings: Settings, name: str) -> list[Path]:
    value = getattr(settings, name)
    return [value] if isinstance(value, Path) else value or []


def _name_of(root: Root, path: Path) -> str:
    path = path.resolve()
    return root.name_of(path) if path.is_relative_to(root.folder) else str(path)


def readiness(root: Root, options: Outlook) -> Readiness:
    from arc_jupyter.api.estimate import estimate
    from arc_jupyter.sandbox.backend_choice import check_sandbox, sandbox_spec

    missing: list[str] = []

    @contextmanager
    def noting_what_is_missing() -> Iterator[None]:
        try:
            yield
        except ArcError as error:
            missing.append(str(error))

    known = None if options.path is None else _stored_settings(root.study(options.path))
    given: dict[str, Any] = {}
    for name in sorted(options.model_fields_set):
        with noting_what_is_missing():
            given |= as_settings(root, options, {name}, known)
    given = {name: value for name, value in given.items() if value is not None}
    settings = load_settings(known.model_dump(include={"sandbox", "image"}) if known else {}, **given)
    with noting_what_is_missing():
        _check_models(settings)
    if not settings.results:
        with noting_what_is_missing():
            run_sync(check_sandbox(sandbox_spec(root.folder / "new-study", "0", settings)))
    return Readiness(estimate=estimate(**given).summary, missing=missing)


def try_model(executor: str) -> Said:
    from arc_jupyter.models.pool import probe_model

    settings = load_settings(executor=executor, reviewer="", max_tokens=None, max_cost=None)
    return Said(message=probe_model("executor", (), settings))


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


def _providers() -> list[ProviderAccess]:
    return [*map(_access_to, SERVICES), *(ProviderAccess(name=name, is_program=True) for name in PROGRAMS)]


def keep_model(choice: ModelChoice) -> Providers:
    """An empty key keeps the saved one, unless the address changes: a key goes only where it was meant to."""
    spec, saved = parse_spec(choice.executor), saved_models()
    saved.executor = choice.executor.strip()
    if spec.provider in SERVICES:
        key, url, before = choice.key.strip(), choice.url.strip(), saved.providers.get(spec.provider)
        access = SavedAccess(key_variable=key_variable(spec), url_variable=url_variable(spec), key=key, url=url)
        if not key and before and before.url == url:
            access = before
        if access.has_key or url:
            _require_usable(spec, access)
        saved.providers[spec.provider] = access
    save_models(saved)
    return Providers(providers=_providers())


def forget_key(provider: str) -> Providers:
    saved = saved_models()
    saved.providers.pop(provider, None)
    save_models(saved)
    return Providers(providers=_providers())


def _require_usable(spec: Spec, access: SavedAccess) -> None:
    if os.environ.get(access.key_variable, "").strip():
        raise BadInput(
            f"{access.key_variable} is set where JupyterLab was started, and wins over what you save here.",
            "Unset it and start JupyterLab again, or leave the key and the address empty.",
        )
    typed = {access.key_variable: saved_key(access), access.url_variable: access.url}
    find_endpoint(spec, {**os.environ, **{name: value for name, value in typed.items() if value}})


def _access_to(provider: str) -> ProviderAccess:
    variable, saved = key_variable(Spec(provider, "")), saved_models().providers.get(provider)
    return ProviderAccess(
        name=provider,
        needs_key=SERVICES[provider].needs_key,
        key_variable=variable if os.environ.get(variable, "").strip() else "",
        has_saved_key=bool(saved and saved.has_key),
        url=saved.url if saved else "",
        default_url=_address_unless_saved(provider),
    )


def _address_unless_saved(provider: str) -> str:
    """Without a password or a query, either of which may be a key."""
    address = os.environ.get(url_variable(Spec(provider, "")), "").strip() or SERVICES[provider].default_url
    return re.sub(r"[^/]*@|[?#].*", "", address)
