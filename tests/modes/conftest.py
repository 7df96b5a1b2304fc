import pytest
from playwright.sync_api import expect

expect.set_options(timeout=30_000)


@pytest.fixture
def page(page):
    """The Pi's own touch screen. A script error fails the test."""
    errors = []
    page.on("pageerror", lambda error: errors.append(error))
    page.set_viewport_size({"width": 800, "height": 480})
    yield page
    assert errors == []
