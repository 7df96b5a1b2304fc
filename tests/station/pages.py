"""The Pi's own touch screen. A conftest imports `page` from here."""

import pytest
from playwright.sync_api import expect

WIDTH, HEIGHT = 800, 480

expect.set_options(timeout=30_000)


@pytest.fixture
def page(page):
    """A script error fails the test."""
    errors = []
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.set_viewport_size({"width": WIDTH, "height": HEIGHT})
    yield page
    assert not errors, errors


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def type_code(page, code):
    page.get_by_label("Patient code").fill(code)
    page.keyboard.press("Enter")
    expect(page.locator("#patient")).to_have_text(code)


def fits_the_screen(page):
    size = page.evaluate("[document.documentElement.scrollWidth, document.documentElement.scrollHeight]")
    return size == [WIDTH, HEIGHT]
