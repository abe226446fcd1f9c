"""A replay and an exported page in Firefox, driven by Mozilla's own client."""

import os
import shutil

import pytest
from marionette_driver import By, Wait
from marionette_driver.keys import Keys
from marionette_driver.marionette import Marionette

import em_tutor as em
from tests.browser.lab import KERNEL, free_port
from tests.examples import five

FIREFOX = os.environ.get("FIREFOX") or shutil.which("firefox-esr") or shutil.which("firefox")
REPLAY = "import em_tutor as em; em.replay(em.fit(em.ThreeCoins(0.5, 0.6, 0.3), [1, 0, 1, 1, 0]))"


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    if not FIREFOX:
        pytest.skip("Firefox is not on PATH: install it, or set FIREFOX to its location")
    home = tmp_path_factory.mktemp("firefox")
    driver = Marionette(
        bin=os.path.realpath(FIREFOX),
        port=free_port(),
        headless=True,
        workspace=str(home),
        gecko_log=str(home / "log"),
    )
    try:
        driver.start_session()
        driver.set_window_rect(width=1280, height=900)
        yield driver
    finally:
        driver.cleanup()


def until(firefox, expression):
    Wait(firefox, timeout=60).until(
        lambda _: firefox.execute_script(f"return {expression}", sandbox=None), message=expression
    )


def shows(firefox, selector, text):
    until(firefox, f"document.querySelector({selector!r})?.innerText.includes({text!r})")


def press(firefox, key):
    firefox.actions.sequence("key", "keyboard").key_down(key).key_up(key).perform()


def step_through_and_present(firefox):
    shows(firefox, ".em-badge", "Start")
    firefox.find_element(By.CSS_SELECTOR, "[data-do=next]").click()
    shows(firefox, ".em-side", "γ₁ = 0.3 / 0.45 = 2/3")
    until(firefox, "document.querySelector('.em-picture').naturalWidth > 700")
    press(firefox, Keys.ARROW_RIGHT)
    shows(firefox, ".em-caption", "q moves from 0.3 to 0.44")
    firefox.find_element(By.CSS_SELECTOR, "[data-do=present]").click()
    until(firefox, "Boolean(document.fullscreenElement)")
    firefox.find_element(By.CSS_SELECTOR, ".em-picture").click()
    press(firefox, Keys.END)
    shows(firefox, ".em-verdict", "ridge")
    firefox.execute_script("return document.exitFullscreen()", sandbox=None)


def test_an_exported_page_plays(firefox, tmp_path):
    em.export(five(), path := tmp_path / "run.html")
    firefox.navigate(path.as_uri())
    step_through_and_present(firefox)


def test_a_replay_plays_in_jupyterlab(firefox, lab):
    firefox.navigate(lab.address(lab.write(REPLAY)))
    until(firefox, f"{KERNEL}?.status === 'idle' && !document.querySelector('#jupyterlab-splash')")
    firefox.execute_script("jupyterapp.commands.execute('notebook:run-all-cells')", sandbox=None)
    step_through_and_present(firefox)
    until(firefox, "document.querySelector('.jp-RenderedImage img').offsetWidth === 0")
    firefox.execute_script(f"return {KERNEL}.restart()", sandbox=None)
    shows(firefox, ".em-kernel", "run this cell again")
    firefox.execute_script(f"return {KERNEL}.shutdown()", sandbox=None)
