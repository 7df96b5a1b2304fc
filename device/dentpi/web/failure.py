"""What is served in place of a station that could not start."""

from fastapi import FastAPI, Request, Response
from fastapi.responses import JSONResponse

from dentpi.webcore.app import base_app, templates_of
from dentpi.webcore.serving import WebSettings


def failure_app(reason: str, settings: WebSettings) -> FastAPI:
    app, templates = base_app("dentpi.web", settings, 100_000, {}), templates_of("dentpi.web", "dentpi")

    @app.api_route("/api/{_:path}", methods=["GET", "POST", "PUT", "DELETE"])
    def api() -> Response:
        return JSONResponse({"ready": False, "detail": reason}, 503)

    @app.get("/{_:path}")
    def page(request: Request) -> Response:
        return templates.TemplateResponse(request, "failure.html", {"reason": reason}, 503)

    return app
