"""A chairside round and a kiosk visit in Chromium, with simulated devices in real time."""

import shutil
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Page, sync_playwright

from dentpi.assemble import Simulation
from dentpi.cli.running import running
from dentpi.station.config import load_config
from dentpi.webcore.sign_in import sign_in_link

ROUND = [*range(17, 10, -1), *range(21, 28), *range(37, 30, -1), *range(41, 48)]
VISITS = 5


@contextmanager
def station(mode: str) -> Iterator[tuple[str, Path, Simulation]]:
    with tempfile.TemporaryDirectory() as name:
        folder, world = Path(name), Simulation.showing(None, one_mouth=True)
        with running(load_config(None, {"data_dir": folder, "mode": mode, "web.port": 0}), world) as up:
            yield up.url, folder, world


def chairside(page: Page) -> None:
    with station("chairside") as (url, folder, _):
        page.goto(sign_in_link(url, folder / "operator.token"))
        page.get_by_label("Patient code").fill("A17")
        page.keyboard.press("Enter")
        page.wait_for_selector("#measure")
        start = time.perf_counter()
        for tooth in ROUND:
            page.keyboard.press("Space")
            page.wait_for_selector(f"[data-tooth='{tooth}'] .pip", state="attached")
            page.wait_for_selector("#measure")
        print(f"28 teeth by pedal, without the hand's travel  {time.perf_counter() - start:6.1f} s")
        page.goto("about:blank")


def kiosk(page: Page) -> None:
    frames: list[float] = []
    page.on("response", lambda answer: frames.append(time.perf_counter()) if "/look" in answer.url else None)

    def visit(ending: str) -> float:
        page.get_by_role("button", name="Start").click()
        page.get_by_label("I am 18").check()
        frames.clear()
        start = time.perf_counter()
        page.get_by_role("button", name="Share my photo").click()
        page.wait_for_selector(ending, timeout=60_000)
        seconds = time.perf_counter() - start
        page.get_by_role("button", name="Done").click()
        return seconds

    with station("kiosk") as (url, _, world):
        page.goto(url)
        seconds, rates = [], []
        for world.camera.turn in range(VISITS):
            world.camera.capture()  # drawing the mouth is the simulator's cost
            seconds.append(visit("#result"))
            rates.append((len(frames) - 1) / (frames[-1] - frames[0]))
        print(f"Kiosk guidance, median                        {statistics.median(rates):6.1f} frames/s")
        print(f"Consent to result, well placed, median        {statistics.median(seconds):6.1f} s")
        world.camera.view = "blurred"
        print(f"Consent to advice, three blurred photos       {visit('#stopped'):6.1f} s")


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=shutil.which("chromium"), args=["--disable-quic"]
        )
        for measure in (chairside, kiosk):
            measure(browser.new_page(viewport={"width": 800, "height": 480}))
