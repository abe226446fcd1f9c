import pytest

from tests.browser.lab import CHROMIUM, chromium, jupyterlab


@pytest.fixture(scope="session")
def browser():
    if not CHROMIUM:
        pytest.skip("Chromium is not on PATH: install it, or set CHROMIUM to its location")
    with chromium() as running:
        yield running


@pytest.fixture(scope="session")
def lab(browser, tmp_path_factory):
    with jupyterlab(browser, tmp_path_factory.mktemp("home")) as running:
        yield running
