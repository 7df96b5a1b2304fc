"""The hub over HTTP. A station's token can only send; only people who have signed in can read."""

import logging

from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse
from sqlalchemy.exc import SQLAlchemyError

from dentpi.records.store import UnknownExamError
from dentpi.webcore.app import base_app, templates_of
from dentpi.webcore.serving import WebSettings
from dentpi_hub.erasures import ErasedError, UndatedError
from dentpi_hub.hub import Hub
from dentpi_hub.intake import MAX_FILE_BYTES, ConflictError, GarbledError, NotOfferedError, TooLargeError
from dentpi_hub.stations import UnknownTokenError
from dentpi_hub.web.access import Access
from dentpi_hub.web.commands import command_routes
from dentpi_hub.web.pages import page_routes
from dentpi_hub.web.station_routes import station_routes

log = logging.getLogger(__name__)

_STATUSES = {
    GarbledError: 400,
    UnknownTokenError: 401,
    UnknownExamError: 404,
    NotOfferedError: 404,
    ConflictError: 409,
    UndatedError: 409,
    ErasedError: 410,
    TooLargeError: 413,
}


def hub_app(hub: Hub, settings: WebSettings) -> FastAPI:
    app = base_app("dentpi_hub", settings, MAX_FILE_BYTES, _STATUSES)
    access, templates = Access(hub), templates_of("dentpi_hub", "dentpi hub")
    app.include_router(station_routes(hub, access))
    app.include_router(access.routes(templates))
    app.include_router(command_routes(hub, access))
    app.include_router(page_routes(hub, access, templates))

    @app.exception_handler(SQLAlchemyError)
    async def database_failed(_: Request, error: SQLAlchemyError) -> JSONResponse:
        # Only the kind: a server's own message may quote a row, and with it a patient's code.
        detail = f"The hub's database failed ({type(error).__name__}): check it, then retry"
        log.error(detail)
        return JSONResponse({"detail": detail}, 503)

    return app
