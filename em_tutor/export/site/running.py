"""Running the lessons, several at once, each in a kernel of its own."""

import os
import subprocess
from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event
from typing import Any

import nbformat
from jupyter_client.kernelspec import KernelSpecManager
from nbclient import NotebookClient
from nbclient.exceptions import CellExecutionError

from em_tutor.language import VARIABLE, refusal

MOST_KERNELS = 4  # each takes a few hundred MB
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}


def run_all(
    lessons: Sequence[Path], preamble: str, language: str
) -> Generator[tuple[Path, Any], None, None]:
    """Each lesson with its notebook, as it finishes. `preamble` is run first, and not kept."""
    clients: list[NotebookClient] = []
    stopped = Event()

    def go_on(**_: Any) -> None:
        if stopped.is_set():
            raise InterruptedError

    def run(lesson: Path) -> tuple[Path, Any]:
        notebook = nbformat.read(lesson, as_version=4)
        if any(cell.cell_type == "code" for cell in notebook.cells):
            notebook.cells.insert(0, nbformat.v4.new_code_cell(preamble))
            clients.append(client := NotebookClient(notebook, on_cell_start=go_on))
            _execute(client, lesson, language)
            del notebook.cells[0]
        return lesson, notebook

    pool = ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_KERNELS))
    try:
        # The largest go first, so that no core idles at the end.
        order = sorted(lessons, key=lambda lesson: -lesson.stat().st_size)
        yield from (job.result() for job in as_completed([pool.submit(run, n) for n in order]))
    finally:
        stopped.set()
        pool.shutdown(wait=False, cancel_futures=True)
        for client in clients:
            with suppress(AttributeError):  # its kernel has ended, or has not begun
                client.km.provisioner.process.kill()  # type: ignore[union-attr]
        pool.shutdown()


def _execute(client: NotebookClient, lesson: Path, language: str) -> None:
    client.kernel_name, client.record_timing, client.store_widget_state = "python3", False, False
    client.shutdown_kernel = "immediate"
    # With no folders to look in it finds this Python, whichever kernels the user has installed.
    client.create_kernel_manager().kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
    try:
        with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            environment = os.environ | ONE_THREAD | {"IPYTHONDIR": scratch, VARIABLE: language}
            client.execute(cwd=scratch, env=environment, stderr=subprocess.DEVNULL, cleanup_kc=True)
        # A widget that cannot be displayed leaves an error, though its cell succeeds.
        for output in (output for cell in client.nb.cells for output in cell.get("outputs", [])):
            if output.output_type == "error":
                raise CellExecutionError("", output.ename, output.evalue)
    except (CellExecutionError, RuntimeError) as error:
        why = f"{error.ename}: {error.evalue}" if isinstance(error, CellExecutionError) else error
        raise refusal(
            "{lesson} did not run to its end ({why}), so no site was written.",
            lesson=lesson.name,
            why=why,
        ) from error
