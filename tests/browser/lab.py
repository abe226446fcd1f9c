"""A real JupyterLab, started by `em-tutor`, and a Chromium to drive it."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import ipywidgets
import nbformat
from playwright.sync_api import expect, sync_playwright

CHROMIUM = os.environ.get("CHROMIUM") or next(
    filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None
)
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
SETTINGS = {
    "apputils-extension/notification": {"fetchNews": "false", "checkForUpdates": False},
    # Every cell stays in the page, on screen or not, so that a test can find it.
    "notebook-extension/tracker": {"windowingMode": "none"},
}
KERNEL = "window.jupyterapp?.shell.currentWidget?.sessionContext?.session?.kernel"

SEVEN = ipywidgets.__version__.startswith("7")


def faults(error):
    """Every error counts, except that the front end of ipywidgets 7 throws some of its own on any
    page. The player is loaded from a blob."""
    stack = error.stack or str(error)
    return [] if SEVEN and "blob:" not in stack and "anywidget" not in stack else [stack]


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=QUIET)
        yield browser
        browser.close()


class Lab:
    def __init__(self, browser, home, port, token):
        self.browser, self.folder, self.port, self.token = browser, home / "em-lessons", port, token

    def write(self, *cells):
        """The name of a new notebook of these code cells."""
        name = f"{uuid.uuid4().hex[:8]}.ipynb"
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(c) for c in cells])
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.folder / name)
        return name

    def notebook(self, *cells, **options):
        return self.open(self.write(*cells), **options)

    def address(self, name, app="lab", port=None):
        place = f"lab/workspaces/{uuid.uuid4().hex}/tree" if app == "lab" else "notebooks"
        return f"http://127.0.0.1:{port or self.port}/{place}/{name}?token={self.token}"

    @contextmanager
    def open(self, name, run=True, dark=False, port=None, size=(1280, 720), app="lab", **options):
        """The page of a notebook in a workspace of its own, with all its cells run."""
        viewport = {"width": size[0], "height": size[1]}
        page = self.browser.new_page(viewport=viewport, **options)
        page.errors = []
        page.on("pageerror", lambda error: page.errors.extend(faults(error)))
        page.goto(self.address(name, app, port))
        wait_until_idle(page)
        theme = "JupyterLab Dark" if dark else "JupyterLab Light"
        if page.locator("body").get_attribute("data-jp-theme-name") != theme:
            command(page, "apputils:change-theme", {"theme": theme})
            page.wait_for_selector(f"body[data-jp-theme-name='{theme}']", state="attached")
        page.wait_for_selector("#jupyterlab-splash", state="detached")
        try:
            if run:
                page.errors.clear()  # Notebook 7 throws as it starts, even on a page with no code
                command(page, "notebook:run-all-cells")
            yield page
        finally:
            page.evaluate(f"async () => await {KERNEL}?.shutdown()")
            page.close()


def command(page, name, arguments=None):
    script = "async ([name, given]) => { await jupyterapp.commands.execute(name, given) }"
    page.evaluate(script, [name, arguments or {}])


def wait_until_idle(page):
    page.wait_for_function(f"{KERNEL}?.status === 'idle'", timeout=60_000)


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@contextmanager
def jupyterlab(browser, home: Path):
    """Run `em-tutor` in `home`, which also holds every file that Jupyter writes."""
    for plugin, values in SETTINGS.items():
        path = home / "config/lab/user-settings/@jupyterlab" / f"{plugin}.jupyterlab-settings"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(values))
    places = {"JUPYTER_CONFIG_DIR": "config", "JUPYTER_DATA_DIR": "data", "IPYTHONDIR": "ipython"}
    places["JUPYTER_RUNTIME_DIR"] = "runtime"
    environment = os.environ | {name: str(home / place) for name, place in places.items()}
    options = ["--no-browser", f"--port={free_port()}", "--LabApp.expose_app_in_browser=True"]
    options.append("--JupyterNotebookApp.expose_app_in_browser=True")
    options.append("--LabApp.extension_manager=readonly")  # the default one goes online
    with (home / "log").open("w") as log:
        server = subprocess.Popen(
            [sys.executable, "-m", "em_tutor", *options],
            cwd=home,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
        )
    try:
        deadline = time.monotonic() + 60
        while not (written := "".join(map(Path.read_text, home.glob("runtime/jpserver-*.json")))):
            assert server.poll() is None and time.monotonic() < deadline, (home / "log").read_text()
            time.sleep(0.1)
        facts = json.loads(written)
        lab = Lab(browser, home, facts["port"], facts["token"])
        lab.facts = facts
        yield lab
    finally:
        server.terminate()
        server.wait(30)


def button(scope, name):
    return scope.get_by_role("button", name=name, exact=True)


def at(player, position, timeout=15_000):
    expect(player.locator(".em-frame")).to_have_attribute(
        "data-position", str(position), timeout=timeout
    )


def run_in_kernel(page, code, wait=True):
    script = f"""async ([code, wait]) => {{
        const reply = {KERNEL}.requestExecute({{ code }}).done;
        if (wait) return (await reply).content.status;
    }}"""
    assert page.evaluate(script, [code, wait]) == ("ok" if wait else None)


def wait_in_kernel(page, condition):
    """Until this Python expression is true there."""
    script = f"""async (holds) => {{
        const request = {{ code: "", silent: true, user_expressions: {{ holds }} }};
        const reply = await {KERNEL}.requestExecute(request).done;
        return reply.content.user_expressions.holds.data["text/plain"];
    }}"""
    deadline = time.monotonic() + 30
    while page.evaluate(script, condition) != "True":
        assert time.monotonic() < deadline, condition
        page.wait_for_timeout(50)
