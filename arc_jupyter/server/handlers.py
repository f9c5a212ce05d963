"""The routes under `/arc`. Handlers only translate: the work is done off the server's event loop."""

import asyncio
from collections.abc import Callable
from http import HTTPStatus
from typing import TypeVar

from jupyter_server.auth.decorator import authorized
from jupyter_server.base.handlers import APIHandler
from pydantic import BaseModel, ValidationError
from tornado import web

from arc_jupyter.errors import ArcError, AwaitingDecision, BadInput, DecisionClosed, StudyBusy
from arc_jupyter.server import notebooks
from arc_jupyter.server.messages import GoLive, NewStudy, Target, Verdict
from arc_jupyter.server.root import NotFound
from arc_jupyter.server.workspace import Workspace

M = TypeVar("M", bound=BaseModel)


def _status_of(error: ArcError) -> HTTPStatus:
    match error:
        case NotFound():
            return HTTPStatus.NOT_FOUND
        case DecisionClosed() | AwaitingDecision() | StudyBusy():
            return HTTPStatus.CONFLICT
        case BadInput():
            return HTTPStatus.BAD_REQUEST
    return HTTPStatus.INTERNAL_SERVER_ERROR


class _Handler(APIHandler):
    auth_resource = "arc"

    def initialize(self, workspace: Workspace) -> None:
        self.workspace = workspace

    def body_as(self, kind: type[M]) -> M:
        try:
            return kind.model_validate_json(self.request.body)
        except ValidationError as error:
            problem = error.errors()[0]
            raise BadInput(f"{'.'.join(map(str, problem['loc'])) or 'The request'}: {problem['msg']}.") from None

    async def reply_with(self, work: Callable[[], BaseModel | None]) -> None:
        try:
            result = await asyncio.to_thread(work)
        except ArcError as error:
            self.set_status(_status_of(error))
            self.finish({"message": str(error)})
        else:
            self.finish(result.model_dump_json() if result else {})


class StudiesHandler(_Handler):
    # An open sidebar asks all the time, which must not keep an idle server from being shut down.
    _track_activity = False

    @web.authenticated
    @authorized
    async def get(self) -> None:
        selected = self.get_query_argument("selected", None, strip=False)
        await self.reply_with(lambda: self.workspace.listing(selected))


class NewStudyHandler(_Handler):
    @web.authenticated
    @authorized
    async def get(self) -> None:
        await self.reply_with(notebooks.choices)

    @web.authenticated
    @authorized
    async def post(self) -> None:
        await self.reply_with(lambda: notebooks.start_study(self.workspace.root, self.body_as(NewStudy)))


class NotebookHandler(_Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        root = self.workspace.root
        await self.reply_with(lambda: notebooks.notebook_of(root, root.study(self.body_as(Target).path)))


class DecideHandler(_Handler):
    @web.authenticated
    @authorized
    async def post(self) -> None:
        await self.reply_with(lambda: self.workspace.decide(self.body_as(Verdict)))


class ResumeHandler(_Handler):
    @web.authenticated
    @authorized(action="execute")  # type: ignore[untyped-decorator]
    async def post(self) -> None:
        await self.reply_with(lambda: self.workspace.resume(self.body_as(Target).path))


class GoLiveHandler(_Handler):
    @web.authenticated
    @authorized(action="execute")  # type: ignore[untyped-decorator]
    async def post(self) -> None:
        await self.reply_with(lambda: self.workspace.go_live(self.body_as(GoLive)))


class StopHandler(_Handler):
    @web.authenticated
    @authorized(action="execute")  # type: ignore[untyped-decorator]
    async def post(self) -> None:
        await self.reply_with(lambda: self.workspace.stop(self.body_as(Target).path))


ROUTES = {
    "studies": StudiesHandler,
    "new": NewStudyHandler,
    "notebook": NotebookHandler,
    "decide": DecideHandler,
    "resume": ResumeHandler,
    "live": GoLiveHandler,
    "stop": StopHandler,
}
