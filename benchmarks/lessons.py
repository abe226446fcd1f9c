"""Run All for each lesson, in a new kernel held to one core, and that kernel's peak memory.

    python -m benchmarks.lessons        (Linux only)

After the last cell, every widget draws all the frames that a browser would fetch ahead.
"""

import os
import time
from pathlib import Path

import nbformat
from nbclient import NotebookClient

AFTERWARDS = """
import gc, resource
for player in [o for o in gc.get_objects() if type(o).__name__ == "Player"]:
    for position in player.showing[1].stops():
        player.showing[1].frame(position)
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024)
"""


def main():
    os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    print("| Lesson | Run All | Peak memory |\n|---|---|---|")
    for path in sorted((Path(__file__).parents[1] / "notebooks").glob("[01][0-9]*.ipynb"))[1:]:
        notebook, marks = nbformat.read(path, 4), []
        notebook.cells.append(nbformat.v4.new_code_cell(AFTERWARDS))

        def mark(marks=marks, **_):
            marks.append(time.perf_counter())

        NotebookClient(notebook, kernel_name="python3", on_cell_execute=mark).execute()
        memory = notebook.cells[-1].outputs[-1].text.strip()
        print(f"| {path.stem} | {marks[-1] - marks[0]:.1f} s | {memory} MB |")


if __name__ == "__main__":
    main()
