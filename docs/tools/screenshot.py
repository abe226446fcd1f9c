"""Take the README's picture: python -m docs.tools.screenshot"""

import tempfile
from pathlib import Path

from tests.browser.lab import at, chromium, jupyterlab

CELL = """import em_tutor as em
rounds = em.Data([0, 1, 2, 3, 3], tosses=3)
widget = em.replay(em.fit(em.ThreeCoins(1 / 2, 2 / 3, 1 / 3), rounds, iterations=6))
widget.picker.label, widget.position = "p, the chance of heads with coin B", 2
widget"""

with (
    tempfile.TemporaryDirectory() as home,
    chromium() as browser,
    jupyterlab(browser, Path(home)) as lab,
    lab.notebook(CELL, size=(1280, 900), device_scale_factor=2) as page,
):
    at(page, 2)
    page.locator(".em-screen").screenshot(path=Path(__file__).parents[1] / "replay.png")
