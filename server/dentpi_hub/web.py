"""The hub over HTTP. A station's token can only send; only the signed-in keeper can read."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.templating import Jinja2Templates
from starlette.requests import ClientDisconnect

from dentpi.records.store import UnknownExamError
from dentpi.sync.protocol import Standing
from dentpi.webcore.app import base_app, templates_of
from dentpi.webcore.exam_files import file_response
from dentpi.webcore.serving import WebSettings
from dentpi.webcore.sign_in import SignIn, bearer_token
from dentpi_hub.hub import Hub
from dentpi_hub.intake import MAX_FILE_BYTES, ConflictError, GarbledError, NotOfferedError, TooLargeError
from dentpi_hub.stations import UnknownTokenError

PAGE_LENGTH = 50
_STATUSES = {
    GarbledError: 400,
    UnknownTokenError: 401,
    UnknownExamError: 404,
    NotOfferedError: 404,
    ConflictError: 409,
    TooLargeError: 413,
}


def hub_app(hub: Hub, settings: WebSettings) -> FastAPI:
    app = base_app("dentpi_hub", settings, MAX_FILE_BYTES, _STATUSES)
    sign_in, templates = SignIn(hub.token_file), templates_of("dentpi_hub", "dentpi hub")
    app.include_router(sign_in.routes(templates))
    app.include_router(_upload_routes(hub))
    app.include_router(_reading_routes(hub), dependencies=[Depends(sign_in.require)])
    app.include_router(_pages(hub, templates), dependencies=[Depends(sign_in.require_for_page)])
    return app


def _upload_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/api/exams")

    def sender(request: Request) -> int:
        return hub.stations.identify(bearer_token(request))

    async def body(request: Request, _: Annotated[int, Depends(sender)]) -> bytes:
        """Read only once the sender is known."""
        try:
            return await request.body()
        except ClientDisconnect:
            raise HTTPException(400, "The upload was cut short: send it again") from None

    @router.put("/{exam_id}")
    def offer(
        exam_id: UUID, station: Annotated[int, Depends(sender)], manifest: Annotated[bytes, Depends(body)]
    ) -> Standing:
        return hub.intake.offer(station, exam_id, manifest)

    @router.put("/{exam_id}/files/{name}", status_code=204)
    def put_file(exam_id: UUID, name: str, content: Annotated[bytes, Depends(body)]) -> None:
        hub.intake.put_file(exam_id, name, content)

    return router


def _reading_routes(hub: Hub) -> APIRouter:
    router = APIRouter(prefix="/api/exams")

    @router.get("/{exam_id}")
    def exam(exam_id: UUID) -> Response:
        return Response(hub.archive.exam(exam_id)[1].model_dump_json(), media_type="application/json")

    @router.get("/{exam_id}/files/{name}")
    def file(exam_id: UUID, name: str) -> Response:
        return file_response(hub.archive.exam(exam_id)[1], name, hub.archive.file)

    return router


def _pages(hub: Hub, templates: Jinja2Templates) -> APIRouter:
    router = APIRouter()

    @router.get("/")
    def exams(
        request: Request, before: Annotated[int | None, Query(ge=0, lt=2**63)] = None, patient: str = ""
    ) -> Response:
        found = hub.archive.newest(PAGE_LENGTH + 1, before, patient.strip())
        context = {
            "exams": found[:PAGE_LENGTH],
            "more": len(found) > PAGE_LENGTH,
            "patient": patient,
            "stations": hub.stations.all(),
        }
        return templates.TemplateResponse(request, "exams.html", context)

    @router.get("/exams/{exam_id}")
    def exam(request: Request, exam_id: UUID) -> Response:
        return templates.TemplateResponse(request, "exam.html", {"listed": hub.archive.exam(exam_id)[0]})

    return router
