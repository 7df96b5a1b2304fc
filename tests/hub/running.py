"""A real hub on loopback, behind a link that can be made to fail."""

from contextlib import contextmanager
from types import SimpleNamespace

from dentpi.sync.settings import HubSettings
from dentpi.webcore.serving import WebSettings, serving
from dentpi_hub.hub import open_hub
from dentpi_hub.web import hub_app


class Link:
    """`fault(path)` gives an ASGI app to answer in the hub's place, or None."""

    def __init__(self, app):
        self.app, self.paths, self.fault = app, [], lambda path: None

    async def __call__(self, scope, receive, send):
        self.paths.append(scope["path"])
        await (self.fault(scope["path"]) or self.app)(scope, receive, send)


@contextmanager
def running_hub(folder, port=0, **web):
    settings, token_file = WebSettings(port=port, **web), folder / "van.token"
    with open_hub(folder / "hub") as hub:
        if not token_file.exists():
            token_file.write_text(hub.stations.add("van") + "\n")
        link = Link(hub_app(hub, settings))
        with serving(link, settings) as url:
            yield SimpleNamespace(
                **vars(hub),
                url=url,
                link=link,
                folder=folder / "hub",
                station_token=token_file.read_text().strip(),
                settings=HubSettings(url=url, token_file=token_file, longest_wait_s=0.3),
                ids=lambda: [exam.id for exam in hub.archive],
            )
