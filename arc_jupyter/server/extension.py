"""The routes under `/arc`, and what Jupyter calls to switch them on. The work is done off the server's event loop."""

import asyncio
import json
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path
from typing import Any, NamedTuple

from jupyter_core.utils import ensure_async
from jupyter_server.base.handlers import APIHandler
from jupyter_server.serverapp import ServerApp
from jupyter_server.utils import url_path_join
from pydantic import BaseModel, ValidationError
from tornado import web

from arc_jupyter.errors import (
    ArcError,
    AwaitingDecision,
    BadInput,
    DecisionClosed,
    ProviderUnavailable,
    StudyBusy,
    about_study,
)
from arc_jupyter.schema.base import Record, field_problems
from arc_jupyter.server import messages, notebooks, settings, studies
from arc_jupyter.server.listing import listing
from arc_jupyter.server.root import NotFound, Root


class _Route(NamedTuple):
    permission: str
    """What Jupyter's authorizer must allow on the resource `arc`."""
    takes: type[BaseModel]
    """Read from the query of a GET, and from the body of a POST."""
    work: Callable[[Root, Any], BaseModel | None]


_ROUTES = {
    "GET studies": _Route("read", messages.ListingQuery, listing),
    "GET new": _Route("read", Record, lambda root, _: settings.choices(root)),
    "GET settings": _Route("read", messages.Target, settings.choices),
    "GET details": _Route("read", messages.Target, studies.details),
    "GET manuscript": _Route("read", messages.Target, studies.preview),
    "GET comparison": _Route("read", messages.TwoStudies, studies.compare),
    "POST new": _Route("write", messages.NewStudy, notebooks.start_study),
    "POST notebook": _Route("write", messages.Target, notebooks.notebook_of),
    "POST settings": _Route("write", messages.StudyOptions, settings.change_options),
    "POST model": _Route("write", messages.ModelChoice, lambda _, choice: settings.keep_model(choice)),
    "POST forget-key": _Route("write", messages.Named, lambda _, provider: settings.forget_key(provider.name)),
    "POST decide": _Route("write", messages.DecisionAnswer, studies.decide),
    "POST recording": _Route("write", messages.Target, studies.return_to_recording),
    "POST manuscript": _Route("write", messages.Target, studies.manuscript_file),
    "POST export": _Route("write", messages.Target, studies.export),
    "POST branch": _Route("write", messages.Branch, studies.start_branch),
    "POST resume": _Route("execute", messages.Target, studies.resume),
    "POST live": _Route("execute", messages.GoLive, studies.go_live),
    "POST stop": _Route("execute", messages.Target, studies.stop),
    "POST readiness": _Route("execute", messages.Outlook, settings.readiness),
    "POST test-model": _Route("execute", messages.Named, lambda _, model: settings.try_model(model.name)),
}


class RouteHandler(APIHandler):
    def initialize(self, root: Root, name: str) -> None:
        self._root, self._name = root, name
        # An open sidebar asks all the time, which must not keep an idle server from being shut down.
        self._track_activity = name != "studies"

    @web.authenticated
    async def get(self) -> None:
        route = await self._permitted_route()
        names = route.takes.model_fields.keys() & self.request.query_arguments.keys()
        await self._reply(route, json.dumps({name: self.get_query_argument(name, strip=False) for name in names}))

    @web.authenticated
    async def post(self) -> None:
        await self._reply(await self._permitted_route(), self.request.body)

    async def _may(self, action: str) -> bool:
        return bool(await ensure_async(self.authorizer.is_authorized(self, self.current_user, action, "arc")))

    async def _permitted_route(self) -> _Route:
        route = _ROUTES.get(f"{self.request.method} {self._name}")
        if route is None:
            raise web.HTTPError(HTTPStatus.METHOD_NOT_ALLOWED)
        if not await self._may(route.permission):
            raise web.HTTPError(HTTPStatus.FORBIDDEN, f"User is not authorized to {route.permission} on resource: arc.")
        return route

    async def _reply(self, route: _Route, request: str | bytes) -> None:
        try:
            message = _read(route.takes, request)
            if isinstance(message, messages.DecisionAnswer):
                message.then_run &= await self._may("execute")
            with about_study(self._root.folder / message.path if isinstance(message, messages.Target) else None):
                result = await asyncio.to_thread(route.work, self._root, message)
        except ArcError as error:
            self.set_status(_status_of(error))
            self.finish({"message": str(error)})
        else:
            self.finish(result.model_dump_json() if result else {})


def _read(kind: type[BaseModel], request: str | bytes) -> BaseModel:
    try:
        return kind.model_validate_json(request)
    except ValidationError as error:
        raise BadInput(field_problems(error, messages.LABELS)) from None


def _status_of(error: ArcError) -> HTTPStatus:
    match error:
        case NotFound():
            return HTTPStatus.NOT_FOUND
        case DecisionClosed() | AwaitingDecision() | StudyBusy():
            return HTTPStatus.CONFLICT
        case BadInput():
            return HTTPStatus.BAD_REQUEST
        case ProviderUnavailable():
            return HTTPStatus.BAD_GATEWAY
    return HTTPStatus.INTERNAL_SERVER_ERROR


def _jupyter_server_extension_points() -> list[dict[str, str]]:
    return [{"module": __name__}]


def _load_jupyter_server_extension(server: ServerApp) -> None:
    root, names = Root(Path(server.root_dir)), {route.split()[1] for route in _ROUTES}
    routes = [
        (url_path_join(server.base_url, "arc", name), RouteHandler, {"root": root, "name": name}) for name in names
    ]
    server.web_app.add_handlers(".*$", routes)
